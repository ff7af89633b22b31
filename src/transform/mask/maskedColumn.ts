/**
 * The `_masked` column, which tells import which masks a row has been through.
 *
 * Every row has a short code for all the plan's masks, such as `m3f2a1c`. While the plan has that code, no mask is left
 * to apply. The first row also lists each mask, for an import whose plan has changed since:
 * `m3f2a1c secret:9b1e 51c0a7:1a2b3c 0d44e2:77f0aa`. Older files name their masks in every row: `contact.email:1a2b3c`.
 */
import { hash } from 'node:crypto';
import { cached } from '../../core/cached.ts';
import { bundle } from '../../core/messages.ts';
import type { Diagnostics } from '../../core/diagnostics.ts';
import { MASKED_COLUMN } from '../../csv/cells.ts';
import type { CsvReader } from '../../csv/reader.ts';
import type { Plan } from '../../plan/plan.ts';
import { fingerprintOfMask } from './rules.ts';

const messages = bundle('masks');

const PLAN_CODE = /^m[0-9a-f]{6}$/;

const shortHash = (text: string): string => hash('sha256', text).slice(0, 6);

const withoutSettings = (fingerprint: string): string => fingerprint.replace(/:.*/, '');

/** Puts a hash in place of the field's name. A fingerprint that names no field stays as it is. */
const shortened = (fingerprint: string): string => fingerprint.replace(/^\w+\.\w+/, shortHash);

const plannedMasks = ({ sets }: Plan): string[] =>
  sets.flatMap(({ entries }) => entries.flatMap((entry) => entry.masks.map((mask) => fingerprintOfMask(entry, mask))));

export const planCodeOf = (plan: Plan): string => `m${shortHash([...new Set(plannedMasks(plan))].sort().join())}`;

/** The cells for a file whose rows have been through these masks. The plan's code is one of the fingerprints. */
export function maskedCells(fingerprints: string[]): { first: string; others: string } | undefined {
  const code = fingerprints.find((fingerprint) => PLAN_CODE.test(fingerprint));
  if (!code) return undefined;
  const masks = new Set(fingerprints.filter((fingerprint) => fingerprint !== code).map(shortened));
  return { first: [code, ...[...masks].sort()].join(' '), others: code };
}

/**
 * Gives a function that tells, for a cell of the file, which of the plan's masks need not be applied again.
 * Without a `reader`, each cell must list its masks itself.
 */
export function maskedCellReader(
  { plan, diagnostics }: { plan: Plan; diagnostics: Diagnostics },
  reader?: CsvReader,
): (cell: string) => Set<string> {
  const planned = plannedMasks(plan);
  const planCode = planCodeOf(plan);

  const doneOf = (cell: string): Set<string> => {
    const [code = cell] = cell.split(' ');
    if (code === planCode) return new Set(planned);
    const listed = (reader && PLAN_CODE.test(code) ? cellWithList(reader, code) : cell).split(' ').map(shortened);
    // Release 0.1.0 listed its masks without their settings.
    const done = planned.filter((mask) =>
      [mask, withoutSettings(mask)].some((form) => listed.includes(shortened(form))),
    );
    const known = planned.map(shortened);
    const outdated = listed.filter((mask) => mask.includes(':') && !known.includes(mask)).map(withoutSettings);
    for (const name of planned.map(withoutSettings)) {
      if (outdated.includes(shortened(name))) diagnostics.info(messages.getMessage('note.maskChanged', [name]));
    }
    return new Set(done);
  };
  const doneByCell = new Map<string, Set<string>>();
  return (cell) => cached(doneByCell, cell, () => doneOf(cell));
}

/** The rows may have been sorted, so the list is looked for in all of them. */
function cellWithList(reader: CsvReader, code: string): string {
  const cellOf = reader.column(MASKED_COLUMN);
  const cell = reader
    .rows()
    .map(cellOf)
    .find((candidate) => candidate?.startsWith(`${code} `));
  if (!cell) throw messages.createError('error.maskListMissing', [reader.path]);
  return cell;
}
