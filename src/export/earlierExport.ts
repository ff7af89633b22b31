/** What an export notes of its files, and what it makes of the files that an earlier export left. */
import { existsSync } from 'node:fs';
import { SfError } from '@salesforce/core/sfError';
import { bundle } from '../core/messages.ts';
import { MASKED_COLUMN } from '../csv/cells.ts';
import type { Draft, ExportNote } from '../csv/publish.ts';
import { CsvReader } from '../csv/reader.ts';
import { findCsv } from '../csv/text.ts';
import type { Plan } from '../plan/plan.ts';
import { sameName } from '../schema/describe.ts';
import type { SourceContext } from '../source/recordSource.ts';
import { appliedTo } from '../transform/exportHistory.ts';
import { hasMasks } from '../transform/mask/plan.ts';
import { secretsIn } from '../transform/mask/secret.ts';
import { exportFingerprints } from '../transform/transforms.ts';
import type { CsvPart } from './csvParts.ts';

const messages = bundle('exportFolder');

/** The columns that export writes for the users that a set points at. */
const USER_KEYS = /^(Id|Username|FederationIdentifier|Email|Name|_\w+)$/i;

/** Notes on a draft which filters and masks its rows have been through, and warns if the masks have a new secret. */
export function noteTransforms(
  { plan, diagnostics }: SourceContext,
  draft: Draft,
  parts: CsvPart[],
  note?: ExportNote,
): void {
  const filters = parts.flatMap(({ set, object, isLoaded }) => (isLoaded ? exportFingerprints(set, object) : []));
  const masks = parts.flatMap((part) => part.masks);
  if (filters.length + masks.length === 0) return;
  draft.applied = appliedTo(draft.from, plan.csv, [...new Set([...filters, ...masks])]);

  const secret = secretsIn(masks).join();
  const earlier =
    secret && secretsIn(masksInFile(plan, draft.to) ?? note?.files[draft.to]?.applied?.fingerprints ?? []).join();
  if (earlier && earlier !== secret) diagnostics.info(messages.getMessage('warning.otherSecret'));
}

/** The first row's `_masked` cell. Unlike `.subset/`, that is also there in a fresh clone. */
function masksInFile(plan: Plan, path: string): string[] | undefined {
  return readIfSound(plan, path, (reader) => {
    const [first] = reader.rows();
    return first && reader.column(MASKED_COLUMN)(first)?.split(' ');
  });
}

/**
 * The files of excluded objects that are to be removed although `.subset/` does not know them, as in a fresh clone.
 * That is only a `User.csv` of nothing but keys. Under masks, any other is named, since it may hold real values.
 */
export function filesOfExcludedObjects(
  { plan, diagnostics }: SourceContext,
  replaced: string[],
  note?: ExportNote,
): string[] {
  const removable = new Set<string>();
  for (const { folder, excludedObjects } of plan.sets) {
    const entries = plan.sets.filter((set) => set.folder === folder).flatMap((set) => set.entries);
    for (const object of excludedObjects) {
      const path = findCsv(folder, object);
      if (!path || replaced.includes(path) || entries.some((entry) => sameName(entry.object, object))) continue;
      const hasOnlyKeys = (reader: CsvReader): boolean =>
        reader.header?.names.every((name) => USER_KEYS.test(name)) ?? false;
      if (sameName(object, 'User') && !note?.files[path] && readIfSound(plan, path, hasOnlyKeys)) removable.add(path);
      else if (hasMasks({ plan })) diagnostics.info(messages.getMessage('warning.excludedFileStays', [path, object]));
    }
  }
  return [...removable];
}

/** Undefined for a file that is missing or is no sound CSV, and so is not an export's. */
export function readIfSound<T>(plan: Plan, path: string, read: (reader: CsvReader) => T): T | undefined {
  try {
    return existsSync(path) ? read(new CsvReader(path, plan.csv, () => true)) : undefined;
  } catch (error) {
    if (error instanceof SfError) return undefined;
    throw error;
  }
}
