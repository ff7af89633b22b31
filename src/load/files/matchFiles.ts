import type { SfError } from '@salesforce/core/sfError';
import { fullId } from '../../core/ids.ts';
import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import { DOCUMENT, LINK, operationOnFiles, VERSION } from '../../plan/files.ts';
import type { Entry, ObjectSet } from '../../plan/plan.ts';
import { fieldOf } from '../../schema/describe.ts';
import { positionOf } from '../model/plannedSteps.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { isEmpty, toUpdate } from '../model/rowChanges.ts';
import type { CheckContext } from '../target/context.ts';
import type { FileParent } from '../store/rows/fileRows.ts';
import type { TargetFile } from '../store/targetFiles.ts';
import {
  DOCUMENT_ID,
  documentTableOf,
  entryOf,
  fileTableOf,
  fileTablesOf,
  parentRowsOf,
  type FileTable,
} from './fileTables.ts';
import { downloadChecksums, isInScope, queryTargetFiles } from './queryTargetFiles.ts';

const messages = bundle('files');

const FIRST_PARENT = 'FirstPublishLocationId';

/** A row with what matching needs to know of it. `parents` are the rows that it belongs to and that are loaded. */
type FileRow = { row: StagedRow; entry: Entry; checksum: string; parents: FileParent[] };

const mayInsert = ({ entry }: FileRow): boolean => operationOnFiles(entry) !== 'Update';
const mayUpdate = ({ entry }: FileRow): boolean => operationOnFiles(entry) !== 'Insert';

/** Whether the row has a record, or is going to get one. */
const willExist = ({ target, action, error }: FileParent): boolean => target !== null || (action !== 'none' && !error);

/** The values in which a file in the target differs from its row. */
export const changedValues = (table: FileTable, row: StagedRow, { record }: TargetFile): Row =>
  toUpdate(table, { ...row, current: record }).record;

/**
 * Queries the target's files, and decides what to do with each row of the set's file tables, or of `only` one.
 * Returns an error for each row that fits several files.
 */
export async function matchFiles(context: CheckContext, set: ObjectSet, only?: FileTable): Promise<SfError[]> {
  const { stage } = context;
  const tables = fileTablesOf(stage, set);
  const versions = fileTableOf(stage, set, VERSION);
  await queryTargetFiles(context, {
    entries: set.entries,
    parentIds: () => stage.files.parentRecordIds(tables),
    documentIds: versions && stage.staged.unfiltered(versions).flatMap((row) => mappedIds(context, versions, row)),
  });
  const errors: SfError[] = [];
  for (const table of only ? [only] : tables) {
    await downloadChecksums(context, table);
    errors.push(...new FileMatcher(context, table).matchAll());
  }
  return errors;
}

/** The file that the row became in an earlier run, if any. The id map knows a version by its document. */
function mappedIds({ journal }: CheckContext, { fileKind }: FileTable, { identity }: StagedRow): string[] {
  const mapped = identity && fullId(identity) && journal.idMap.get(fileKind.fileObject, identity);
  return mapped ? [mapped.target] : [];
}

class FileMatcher {
  readonly #context: CheckContext;
  readonly #table: FileTable;
  readonly #errors: SfError[] = [];

  constructor(context: CheckContext, table: FileTable) {
    this.#context = context;
    this.#table = table;
  }

  matchAll(): SfError[] {
    const { stage } = this.#context;
    const { fileKind, set } = this.#table;
    stage.files.forgetDecisions(this.#table);
    if (fileKind === VERSION) stage.files.forgetDecisions(documentTableOf(stage, set)!);
    // Every row gets its surest match before any row gets a weaker one.
    const ways = fileKind === LINK ? [this.#byDocument] : [this.#byIdMap, this.#byContent, this.#byKey];
    for (const find of ways) {
      for (const file of this.#undecided()) {
        const match = find.call(this, file);
        if (match) this.#markMatched(file, match);
      }
    }
    for (const file of this.#undecided()) this.#markUnmatched(file);
    return this.#errors;
  }

  #undecided(): IteratorObject<FileRow> {
    const { stage } = this.#context;
    return stage.staged
      .unfiltered(this.#table)
      .filter(({ action }) => !action)
      .map((row) => ({
        row: this.#withoutFailedLookups(row),
        entry: entryOf(stage, this.#table, row),
        checksum: stage.files.contentOf(row.n).checksum,
        parents: parentRowsOf(stage, this.#table, row).filter(({ filtered }) => !filtered),
      }));
  }

  /** A file is loaded even if the row that one of its custom lookups points at has failed. */
  #withoutFailedLookups(row: StagedRow): StagedRow {
    const { stage } = this.#context;
    for (const { name, custom } of this.#table.fields) {
      if (!custom || !row.links[name] || willExist(stage.files.parentOf(row.n, name)!)) continue;
      stage.links.remove(row.n, name);
      delete row.links[name];
    }
    return row;
  }

  #byDocument(file: FileRow): TargetFile | undefined {
    const documentId = file.row.links[DOCUMENT_ID]!.target;
    return this.#filesOnParents(file).find(({ record }) => record[DOCUMENT_ID] === documentId);
  }

  #byIdMap(file: FileRow): TargetFile | undefined {
    const match = this.#context.stage.targetFiles.get(mappedIds(this.#context, this.#table, file.row)[0]);
    if (!match || !this.#isFree(match)) return undefined;
    if (this.#filesOnParents(file).some(({ id }) => id === match.id)) return match;
    // A document outlives the records that it was linked to. Linking it again keeps each refresh from storing another copy.
    const isReusable = this.#table.fileKind === VERSION && mayInsert(file) && file.parents.some(willExist);
    return isReusable && (mayUpdate(file) || match.checksum === file.checksum) ? match : undefined;
  }

  #byContent(file: FileRow): TargetFile | undefined {
    const { name } = this.#table.fileKind;
    return this.#filesOnParents(file)
      .filter(({ checksum, record }) => checksum === file.checksum && record[name] === file.row.data[name])
      .filter(
        (match) => isInScope(this.#context, file.entry, match) || this.#context.journal.undoLog.wasInserted(match.id),
      )
      .find((match) => this.#isFree(match));
  }

  #byKey(file: FileRow): TargetFile | undefined {
    const { fileKind, describe } = this.#table;
    const plannedKey = fileKind === VERSION ? file.entry.files?.externalId : undefined;
    const key = fieldOf(describe, plannedKey ?? fileKind.name)?.name ?? fileKind.name;
    const value = file.row.data[key];
    if (!value || !mayUpdate(file)) return undefined;
    const matches = this.#filesOnParents(file)
      .filter(({ record }) => record[key]?.toLowerCase() === value.toLowerCase())
      .filter((match) => this.#isFree(match) && isInScope(this.#context, file.entry, match));
    const ids = [...new Set(matches.map(({ id }) => id))];
    if (ids.length < 2) return matches[0];
    const error = messages.createError('error.ambiguousFile', [file.entry.place, describe.name, value, ids.join(', ')]);
    this.#errors.push(error);
    this.#context.stage.files.decide(file.row.n, { action: 'none', outcome: 'failed', error: error.message });
    return undefined;
  }

  #markMatched(file: FileRow, match: TargetFile): void {
    const { stage, journal } = this.#context;
    const { row } = file;
    const kind = this.#table.fileKind;
    const hasOtherContent = kind !== LINK && match.checksum !== file.checksum;
    const differs = hasOtherContent || !isEmpty(changedValues(this.#table, row, match));
    // The org gives a new document's first link its own ShareType, which even Insert corrects.
    const updates = differs && (mayUpdate(file) || (kind === LINK && journal.undoLog.wasInserted(match.id)));
    if (kind === VERSION) {
      stage.links.remove(row.n, FIRST_PARENT);
      stage.files.decide(row.links[DOCUMENT_ID]!.parent, { action: 'keep', outcome: 'unchanged', target: match.id });
    }
    if (kind === VERSION && updates && hasOtherContent) {
      // A version's bytes cannot change, so the document gets a new version.
      stage.files.decide(row.n, { action: 'insert', outcome: 'updated', uploads: true });
      return;
    }
    const target = match.record.Id!;
    stage.found.save(this.#table, match.record);
    // The first link of a document that this run has uploaded counts as inserted, although the org created it.
    const isNew = kind === LINK && this.#versionOf(row)?.outcome === 'inserted';
    const outcome = updates ? 'updated' : 'unchanged';
    stage.files.decide(row.n, {
      action: updates ? 'update' : 'keep',
      outcome: isNew ? 'inserted' : outcome,
      target,
      uploads: updates && hasOtherContent,
    });
  }

  #markUnmatched(file: FileRow): void {
    const { stage } = this.#context;
    const { fileKind } = this.#table;
    const { n, links } = file.row;
    const parent = file.parents.find(willExist);
    const version = fileKind === LINK ? this.#versionOf(file.row) : undefined;
    const awaitsDocument = version?.action === 'insert' && !version.target && !version.error;
    const hasDocument = fileKind !== LINK || Boolean(links[DOCUMENT_ID]!.target) || awaitsDocument;
    if (!mayInsert(file) || !parent || !hasDocument) {
      const keptOut = [...file.parents, version].find((other) => other?.error);
      const error = keptOut && messages.getMessage('parentFailed', [keptOut.error]);
      const failedParent = keptOut && (stage.totals.failureOf(keptOut.n).failedParent ?? keptOut.n);
      stage.files.decide(n, { action: 'none', outcome: 'skipped', error, failedParent });
      return;
    }
    stage.files.decide(n, { action: 'insert', outcome: 'inserted', uploads: true });
    if (fileKind !== VERSION) return;
    // A new document is published to its first record, where it can be found if the response is lost.
    stage.links.remove(n, FIRST_PARENT);
    stage.links.addLookupTo(n, FIRST_PARENT, parent.n);
  }

  #versionOf(link: StagedRow): FileParent | undefined {
    const { stage } = this.#context;
    const versions = fileTableOf(stage, this.#table.set, VERSION);
    return versions && stage.files.versionOf(link.links[DOCUMENT_ID]!.parent, versions);
  }

  #filesOnParents({ parents }: FileRow): TargetFile[] {
    const { targetFiles } = this.#context.stage;
    return parents.flatMap(({ target }) => (target ? targetFiles.onParent(this.#table.describe.name, target) : []));
  }

  /** Whether no other row of the set has matched the file, and no earlier step deletes it. */
  #isFree({ id }: TargetFile): boolean {
    const { stage } = this.#context;
    const { set } = this.#table;
    const isTaken = stage.matches.rowsOf(id).some((row) => {
      const table = stage.tableOf(row);
      return table === this.#table || (table.set === set && table.fileKind === DOCUMENT);
    });
    return !isTaken && !stage.deletes.isDeletedBefore(id, positionOf(set, 'load'));
  }
}
