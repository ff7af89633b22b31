import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import { isEncryptedText, looksMasked } from '../../schema/encryptedText.ts';
import type { SourceRow } from '../../transform/rows.ts';
import type { Source } from '../../transform/source.ts';
import type { Run } from '../run.ts';
import type { Stage } from '../store/stage.ts';
import { isWritten, type Lookup, type Table } from '../model/table.ts';
import { joinedColumns, keyIn, splitJoined, staleKeyIn } from './keys.ts';
import { realId } from './outside.ts';
import { MASTER_RECORD_TYPE, splitDeveloperName } from './recordTypes.ts';

const messages = bundle('load.read');

/** How Salesforce's own data export spells an empty lookup. */
const NO_ID = '000000000000000AAA';
const AUDIT = /^(SystemModstamp|(Created|LastModified)(Date|ById|By\..+))$/;

/** Stages a file's rows, each with a link, as yet to no row, for every parent that it names. */
export async function stageRows(run: Run, table: Table, source: Source): Promise<void> {
  const { stage, progress } = run;
  const joined = joinedColumns(source.columns);
  // Parsed, since V8 copies such an object much faster than one that was built key by key.
  const blank = JSON.parse(JSON.stringify(Object.fromEntries(source.columns.map((name) => [name, null])))) as Row;
  if (run.plan.csv.insertNulls) table.blank = blank;
  table.headers = source.headers;
  const idle = idleAuditColumns(table);
  for await (const page of source.pages()) {
    dropMaskedFields(run, table, page);
    for (const { row } of page) for (const column of joined) splitJoined(row, column);
    stage.db.transaction(() => page.forEach((row) => addRow(stage, table, row, idle)));
    progress.detail(messages.getMessage('progress.read', [table.describe.name, page.at(-1)?.line ?? 0]));
  }
  if (isWritten(table)) settleRepeatedIds(run, table);
}

/** A file from a user without View Encrypted Data holds masks, such as `*****6789`, in place of classic encrypted text. */
function dropMaskedFields({ diagnostics }: Run, table: Table, page: SourceRow[]): void {
  for (const field of table.fields.filter(isEncryptedText)) {
    if (!page.some(({ row }) => looksMasked(field, row[field.name]))) continue;
    table.fields = table.fields.filter((other) => other !== field);
    diagnostics.warn(messages.getMessage('warning.maskedText', [table.path, field.name]));
  }
}

/** The audit columns that are neither written nor part of a key. */
function idleAuditColumns({ columns, fields, keys, matchesFully }: Table): string[] {
  const used = [...fields.map(({ name }) => name), ...keys.flat()];
  if (used.some((name) => AUDIT.test(name))) return [];
  // Matching by values tells by the date that an older record is no copy of the row.
  return columns.filter((column) => AUDIT.test(column) && !(matchesFully && column === 'CreatedDate'));
}

function addRow(stage: Stage, table: Table, { row, line, filtered }: SourceRow, idle: string[]): void {
  const identity = realId(table.describe, row.Id);
  // A row with no real id is known by all its cells.
  if (identity) for (const column of idle) row[column] = null;
  if (table.rule.infer) Object.assign(row, table.rule.infer(row));
  if (table.describe.name === 'RecordType') Object.assign(row, splitDeveloperName(row));
  for (const lookup of table.lookups) fillIdCell(row, lookup);
  const isCopy = table.rule.copyIf !== undefined && row[table.rule.copyIf]?.toLowerCase() === 'true';
  const n = stage.addRow(table, row, { line, filtered: filtered || isCopy, identity });
  for (const { field, paths } of table.lookups) {
    const [id = null, prefix] = [row[field.name], `${field.relationshipName}.`];
    if (id === MASTER_RECORD_TYPE) continue;
    if (id ?? keyIn(row, paths, prefix) ?? staleKeyIn(row, paths, prefix))
      stage.db.run('INSERT INTO links (child, field, sourceId) VALUES (?, ?, ?)', n, field.name, id);
  }
}

/** Puts the parent's id under the lookup's own name. Null there clears the lookup, unless a key names a parent. */
function fillIdCell(row: Row, { field, paths }: Lookup): void {
  const { name, relationshipName } = field;
  const cells = [row[name], row[`${relationshipName}.Id`]];
  const keyIsEmpty = row[`${relationshipName}.${paths[0] ?? '_type'}`] === null;
  if (keyIsEmpty || cells.some((cell) => cell !== undefined))
    row[name] = cells.find((cell) => cell && cell !== NO_ID) ?? null;
}

/** A row that is repeated whole, Id and all, is one row. An Id that two different rows claim is refused. */
function settleRepeatedIds({ stage: { db }, diagnostics }: Run, { id, path }: Table): void {
  const repeated = 'FROM rows WHERE tableId = ?1 AND sourceId IS NOT NULL GROUP BY sourceId HAVING count(*) > 1';
  const firstRepeat = (): { sourceId: string; lines: string } | undefined =>
    db.get(`SELECT sourceId, min(line) || ', ' || max(line) AS lines ${repeated}`, id);
  if (!firstRepeat()) return;
  const copies = `SELECT n FROM (SELECT n, row_number() OVER (PARTITION BY data ORDER BY n) AS copy
    FROM rows JOIN content USING (n) WHERE tableId = ?1 AND sourceId IN (SELECT sourceId ${repeated})) WHERE copy > 1`;
  db.run(`DELETE FROM links WHERE child IN (${copies})`, id);
  const dropped = db.run(`DELETE FROM rows WHERE n IN (${copies})`, id);
  if (dropped > 0) diagnostics.info(messages.getMessage('note.repeatedRows', [path, dropped]));
  const clash = firstRepeat();
  if (clash) diagnostics.error(messages.createError('error.repeatedId', [path, clash.sourceId, clash.lines]));
}
