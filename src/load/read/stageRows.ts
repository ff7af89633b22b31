import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import { isEncryptedText, looksMasked } from '../../schema/encryptedText.ts';
import type { FileRow } from '../../transform/cellReader.ts';
import type { InputFile } from '../../transform/inputFile.ts';
import type { CheckContext } from '../target/context.ts';
import type { Stage } from '../store/stage.ts';
import { isWritten, type Lookup, type Table } from '../model/table.ts';
import { keepReplacedCells } from './identity.ts';
import { joinedColumns, keyIn, splitJoined, staleKeyIn } from './keys.ts';
import { realId } from './referenceOnly.ts';
import { MASTER_RECORD_TYPE, splitDeveloperName } from './recordTypes.ts';
import { textScanner } from './textIds.ts';

const messages = bundle('load.read');

/** How Salesforce's own data export spells an empty lookup. */
const NO_ID = '000000000000000AAA';
const AUDIT = /^(SystemModstamp|(Created|LastModified)(Date|ById|By\..+))$/;

/** The columns in which a row can name the parent of one lookup. They are spelt once, and not for every row. */
type ParentColumns = { name: string; paths: string[]; prefix: string; parentId: string; firstKeyPart: string };

/** What `addRow` needs to know of a file's columns. */
type Columns = { unused: string[]; parents: ParentColumns[] };

/** Stages a file's rows, each with a link for every parent that it names. `linkRows` then finds the parents. */
export async function stageRows(context: CheckContext, table: Table, input: InputFile): Promise<void> {
  const { stage, progress } = context;
  const joined = joinedColumns(input.columns);
  const inEveryRow = input.columns.filter((name) => !input.optionalColumns?.includes(name));
  // Parsed, since V8 copies such an object much faster than one that was built key by key.
  const blank = JSON.parse(JSON.stringify(Object.fromEntries(inEveryRow.map((name) => [name, null])))) as Row;
  if (context.plan.csv.insertNulls) table.blank = blank;
  table.headers = input.headers;
  table.shiftedColumns = input.shiftedColumns;
  const columns = { unused: unusedAuditColumns(table), parents: table.lookups.map(parentColumnsOf) };
  const scanText = textScanner(stage, table);
  for await (const page of input.pages()) {
    dropMaskedFields(context, table, page);
    for (const { row } of page) for (const column of joined) splitJoined(row, column);
    for (const fileRow of page) scanText(addRow(stage, table, fileRow, columns), fileRow.row);
    progress.detail(messages.getMessage('progress.read', [table.describe.name, page.at(-1)?.line ?? 0]));
  }
  if (isWritten(table)) checkRepeatedIds(context, table);
}

/** A file from a user without View Encrypted Data holds masks, such as `*****6789`, in place of classic encrypted text. */
function dropMaskedFields({ diagnostics }: CheckContext, table: Table, page: FileRow[]): void {
  for (const field of table.fields.filter(isEncryptedText)) {
    if (!page.some(({ row }) => looksMasked(field, row[field.name]))) continue;
    table.fields = table.fields.filter((other) => other !== field);
    diagnostics.warn(messages.getMessage('warning.maskedText', [table.path, field.name]));
  }
}

/** The audit columns that are neither written nor part of a key. */
function unusedAuditColumns({ columns, fields, keys, matchesFully }: Table): string[] {
  const used = [...fields.map(({ name }) => name), ...keys.flat()];
  if (used.some((name) => AUDIT.test(name))) return [];
  // Matching by values tells by the date that an older record is no copy of the row.
  return columns.filter((column) => AUDIT.test(column) && !(matchesFully && column === 'CreatedDate'));
}

function parentColumnsOf({ field: { name, relationshipName }, paths }: Lookup): ParentColumns {
  const prefix = `${relationshipName}.`;
  return { name, paths, prefix, parentId: `${prefix}Id`, firstKeyPart: prefix + (paths[0] ?? '_type') };
}

/** Returns the row's number. */
function addRow(stage: Stage, table: Table, fileRow: FileRow, { unused, parents }: Columns): number {
  const { row, line, filtered } = fileRow;
  const identity = realId(table.describe, row.Id);
  // Dropping these saves space, but a row with no real id is known by all its cells.
  if (identity) for (const column of unused) row[column] = null;
  else keepReplacedCells(fileRow);
  if (table.rule.infer) Object.assign(row, table.rule.infer(row));
  if (table.describe.name === 'RecordType') Object.assign(row, splitDeveloperName(row));
  for (const parent of parents) fillIdCell(row, parent);
  const isCopy = table.rule.isCopyIf !== undefined && row[table.rule.isCopyIf]?.toLowerCase() === 'true';
  const n = stage.staged.add(table, row, { line, filtered: filtered || isCopy, identity });
  for (const { name, paths, prefix } of parents) {
    const id = row[name] ?? null;
    if (id === MASTER_RECORD_TYPE) continue;
    if (id ?? keyIn(row, paths, prefix) ?? staleKeyIn(row, paths, prefix)) stage.links.addLookup(n, name, id);
  }
  return n;
}

/** Puts the parent's id under the lookup's own name. Null there clears the lookup, unless a key names a parent. */
function fillIdCell(row: Row, { name, parentId, firstKeyPart }: ParentColumns): void {
  const cells = [row[name], row[parentId]];
  const keyIsEmpty = row[firstKeyPart] === null;
  if (keyIsEmpty || cells.some((cell) => cell !== undefined))
    row[name] = cells.find((cell) => cell && cell !== NO_ID) ?? null;
}

/** A row that is repeated whole, Id and all, is one row. An Id that two different rows claim is refused. */
function checkRepeatedIds({ stage: { staged, links }, diagnostics }: CheckContext, table: Table): void {
  if (!staged.firstRepeatedId(table)) return;
  const removed = staged.removeRepeats(table);
  for (const n of removed) links.removeAllOf(n);
  if (removed.length > 0) diagnostics.info(messages.getMessage('note.repeatedRows', [table.path, removed.length]));
  const clash = staged.firstRepeatedId(table);
  if (!clash) return;
  const lines = `${clash.firstLine}, ${clash.lastLine}`;
  diagnostics.error(messages.createError('error.repeatedId', [table.path, clash.sourceId, lines]));
}
