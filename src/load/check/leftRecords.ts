/** Tells of the records that an earlier import loaded, and whose rows have since left the files. Nothing deletes them. */
import { hash } from 'node:crypto';
import pMap from 'p-map';
import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import { noneIfUnreadable } from '../../org/faults.ts';
import { sameName } from '../../schema/describe.ts';
import { isCopy } from '../match/matching.ts';
import { plannedDeletes } from '../model/plannedSteps.ts';
import { inserts, placeOf, type Table } from '../model/table.ts';
import type { MappedRow } from '../store/journal/idMap.ts';
import type { CheckContext } from '../target/context.ts';

const messages = bundle('load.check');

/** Of each object. This bounds the memory and the API calls after a plan has dropped a great many rows. */
const MOST_LOOKED_UP = 10_000;
const IDS_NAMED = 3;

/**
 * Call once every set is matched. Returns how many records it told of. With `onlyIfChanged`, it passes over an object
 * whose left records are those that it last told of, so that an unchanged import makes no API call.
 */
export async function noteLeftRecords(context: CheckContext, { onlyIfChanged = false } = {}): Promise<number> {
  const { stage, journal, plan } = context;
  const counts = await pMap(
    Map.groupBy(stage.tables, ({ describe }) => describe.name),
    async ([object, tables]) => {
      const table = tableToTellOf(context, tables);
      if (!table) return 0;
      const candidates = mappedRowsThatLeft(context, object, tables).take(MOST_LOOKED_UP).toArray();
      // Each copy has a plan of its own, so there is no last time to compare with.
      const remembers = onlyIfChanged && !isCopy(table);
      if (remembers && digestOf(candidates) === journal.leftRecordsOf(plan, object)) return 0;

      const records = await readRecords(context, table, candidates).catch(noneIfUnreadable);
      if (!records) return 0;
      if (remembers) journal.noteLeftRecords(plan, object, digestOf(candidates));
      const left = [...records.values()].filter((record) => !isCopy(table) || isChildOfCopied(context, table, record));
      if (left.length > 0) note(context, table, left, { mayBeMore: candidates.length === MOST_LOOKED_UP });
      return left.length;
    },
  );
  return counts.reduce((sum, count) => sum + count, 0);
}

/** Of one object's tables. There is none for reference data, which is meant to stay, or where the plan has its own delete. */
function tableToTellOf({ plan, stage }: CheckContext, tables: Table[]): Table | undefined {
  const loading = tables.filter((table) => inserts(table) && table.entry && table.path);
  const table = loading.find(({ entry }) => !entry?.skipExistingRecords);
  if (!table || !loading.every((other) => stage.lackingMappedRecords.has(other))) return undefined;
  const deleting = plannedDeletes(plan).flatMap(({ entries }) => entries);
  return deleting.some(({ entry }) => sameName(entry.object, table.describe.name)) ? undefined : table;
}

/** The id map's rows that no file holds, and whose record no other row has matched and no step deletes. */
function* mappedRowsThatLeft({ stage, journal }: CheckContext, object: string, tables: Table[]): Generator<MappedRow> {
  for (const page of journal.idMap.pagesOf(object)) {
    const unmatched = new Set(stage.matches.withoutRow(page.map(({ target }) => target)));
    yield* page.filter(
      ({ identity, target }) =>
        unmatched.has(target) &&
        !stage.deletes.isDeletedBefore(target, Infinity) &&
        !tables.some((table) => stage.staged.hasIdentity(table, identity)),
    );
  }
}

/** Undefined for no rows. */
const digestOf = (rows: MappedRow[]): string | undefined =>
  rows.length > 0 ? hash('sha1', rows.map(({ target }) => target).join(), 'base64url') : undefined;

/** Those of the rows' records that still exist, by their ids. */
async function readRecords({ org }: CheckContext, table: Table, rows: MappedRow[]): Promise<Map<string, Row>> {
  const records = new Map<string, Row>();
  const read = { object: table.describe.name, fields: ['Id', ...lookupsToCopiedParents(table)] };
  await org.read.byIds(read, new Set(rows.map(({ target }) => target)), (found) => {
    for (const record of found) records.set(record.Id!, record);
  });
  return records;
}

/** The lookups by which copy takes a record's children. */
function lookupsToCopiedParents(table: Table): string[] {
  if (!isCopy(table)) return [];
  const followed = table.set.subset!.children?.map(({ relationship }) => relationship.split('$')[0]) ?? [];
  const names = table.lookups.map(({ field }) => field.name);
  return names.filter((name) => followed.includes(`${table.describe.name}.${name}`) || table.rule.partOf?.[name]);
}

/** The id map also holds what other copies loaded, which this copy is not meant to have. */
function isChildOfCopied({ stage }: CheckContext, table: Table, record: Row): boolean {
  return lookupsToCopiedParents(table)
    .flatMap((name) => record[name] ?? [])
    .flatMap((parent) => stage.matches.rowsOf(parent))
    .some(({ n }) => !stage.staged.get(n).parentOnly);
}

function note(
  { diagnostics }: CheckContext,
  table: Table,
  records: Row[],
  { mayBeMore }: { mayBeMore: boolean },
): void {
  const ids = records.slice(0, IDS_NAMED).map(({ Id }) => Id);
  const place = isCopy(table) ? table.describe.name : placeOf(table);
  const remedy = messages.getMessage(isCopy(table) ? 'remedy.leftByCopy' : 'remedy.leftByImport');
  const sentences = mayBeMore ? [messages.getMessage('moreLeftRecords'), remedy] : [remedy];
  diagnostics.info(
    messages.getMessage('note.leftRecords', [place, records.length, ids.join(', '), sentences.join(' ')]),
  );
}
