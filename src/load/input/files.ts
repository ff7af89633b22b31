import { join } from 'node:path';
import { findCsv } from '../../csv/text.ts';
import { fieldOf, lookupOf, sameName, type ObjectDescribe } from '../../graph/describe.ts';
import { selectedFields } from '../../graph/fields.ts';
import { referenceKeys } from '../../graph/keys.ts';
import { ruleOf } from '../../graph/rules.ts';
import { bundle } from '../../messages.ts';
import { fullId, type Row } from '../../org/values.ts';
import { deletesByQuery, type Entry, type ObjectSet } from '../../plan/plan.ts';
import { asInTarget } from '../../transform/mapping.ts';
import { openSource, type Source } from '../../transform/source.ts';
import type { Run } from '../run.ts';
import { isWritten, type Table } from '../table.ts';
import { bindEntry } from './bind.ts';
import { joinedColumns, keyIn, splitJoined } from './keys.ts';

const messages = bundle('load');

/** How a set's files are read: the mask for each, and which of them export wrote. */
export type Reading = {
  maskFor: (file: string) => ((row: Row) => Row) | undefined;
  exported: (path: string) => boolean;
};

/** Stages the files of a set's entries, then those of the parents that it does not list. */
export async function stageFiles(run: Run, set: ObjectSet, { maskFor, exported }: Reading): Promise<void> {
  for (const planned of set.entries) {
    if (deletesByQuery(planned) || planned.operation === 'DeleteSource') continue;
    const entry = asInTarget(planned, set);
    const describe = await run.org.catalog.describe(entry.object);
    if (!describe) continue;
    const source = await openSource(run, {
      set,
      file: planned.object,
      entry: planned,
      describe,
      mask: maskFor(planned.object),
      exported: exported(join(set.folder, `${planned.object}.csv`)),
    });
    const table = await bindEntry(run, set, entry, describe, source);
    if (source) await stageRows(run, table, source, lackedBy(describe, entry, source.columns));
  }

  const listed = run.stage.tablesOf(set);
  const unlisted = [...new Set(listed.flatMap(({ lookups }) => lookups.flatMap(({ parents }) => parents)))].filter(
    (name) =>
      !listed.some(({ describe }) => describe.name === name) &&
      (name === 'User' || name === 'Group' || findCsv(set.folder, name)),
  );
  for (const describe of await Promise.all(unlisted.map((name) => run.org.catalog.describe(name)))) {
    const source =
      describe && (await openSource(run, { set, file: describe.name, describe, mask: maskFor(describe.name) }));
    if (source) await stageRows(run, outsideTable(run, set, describe, source), source, []);
  }
}

/** The set's table for rows of this object that are pointed at and never written. */
export function outsideTable({ stage }: Run, set: ObjectSet, describe: ObjectDescribe, source?: Source): Table {
  return (
    stage.tablesOf(set).find((table) => !table.entry && table.describe === describe) ??
    stage.addTable({
      ...{ set, describe, rule: ruleOf(describe.name), operation: 'Readonly', keys: referenceKeys(describe) },
      ...{ path: source?.path, columns: source?.columns ?? [], fields: [], lookups: [], holds: [] },
    })
  );
}

/** The text as an id of this object, unless someone made it up. Custom objects' prefixes differ between orgs. */
export function realId(describe: ObjectDescribe, text: string | null | undefined): string | null {
  const id = text ? fullId(text) : undefined;
  return id && (id.startsWith(describe.keyPrefix ?? '') || (describe.custom && /^[a-z]/.test(id))) ? id : null;
}

/** The columns that the query asks for and the target has no field for. */
function lackedBy(describe: ObjectDescribe, entry: Entry, columns: string[]): string[] {
  const { unknown } = selectedFields(entry, describe);
  const isUnknown = (column: string): boolean =>
    column.includes('.') ? !lookupOf(describe, column.split('.')[0]!) : !fieldOf(describe, column);
  const byKeyword =
    entry.query.keywords.length > 0 ? columns.filter((name) => !name.includes('$$') && isUnknown(name)) : [];
  const idOf = (column: string): string => column.replace(/__r\..*/, '__c').replace(/\..*/, 'Id');
  return [...unknown, ...byKeyword]
    .filter((name) => !name.includes('.') || !columns.includes(idOf(name)))
    .filter((name, index, all) => all.findIndex((other) => sameName(other, name)) === index)
    .filter(
      (name) =>
        ![...entry.excludedFields, ...(ruleOf(describe.name).carry ?? [])].some((other) => sameName(other, name)),
    );
}

async function stageRows(
  { stage, findings, progress }: Run,
  table: Table,
  source: Source,
  lacked: string[],
): Promise<void> {
  const joined = joinedColumns(source.columns);
  const columnOf = (name: string): string => source.columns.find((column) => sameName(column, name)) ?? name;
  const lost = new Map(lacked.map((name) => [columnOf(name), 0]));
  for await (const page of source.pages()) {
    stage.db.transaction(() => {
      for (const { row, line, filtered } of page) {
        for (const column of joined) splitJoined(row, column);
        for (const [column, count] of lost) if (row[column]) lost.set(column, count + 1);
        if (table.rule.infer) Object.assign(row, table.rule.infer(row));
        const linked = table.lookups.filter(({ field, paths }) => {
          const id = row[field.name] ?? row[`${field.relationshipName}.Id`];
          if (id !== undefined || row[`${field.relationshipName}.${paths[0]}`] === null) row[field.name] = id ?? null;
          return id || keyIn(row, paths, `${field.relationshipName}.`);
        });
        const n = stage.addRow(table, row, { line, filtered, identity: realId(table.describe, row.Id) });
        for (const { field } of linked) {
          stage.db.run(
            'INSERT INTO links (child, field, sourceId) VALUES (?, ?, ?)',
            n,
            field.name,
            row[field.name] ?? null,
          );
        }
      }
    });
    progress.detail(messages.getMessage('progress.read', [table.describe.name, page.at(-1)?.line ?? 0]));
  }
  if (!isWritten(table)) return;

  if (lost.size > 0) {
    const list = [...lost].map(([column, count]) => messages.getMessage('fieldWithValues', [column, count])).join(', ');
    findings.warn(messages.getMessage('warning.fieldsLacking', [table.entry?.place, list]));
  }
  const repeated = stage.db.get<{ sourceId: string; lines: string }>(
    `SELECT sourceId, min(line) || ', ' || max(line) AS lines FROM rows WHERE tableId = ? AND sourceId IS NOT NULL
     GROUP BY sourceId HAVING count(*) > 1`,
    table.id,
  );
  if (repeated)
    findings.problem(messages.createError('error.repeatedId', [source.path, repeated.sourceId, repeated.lines]));
}
