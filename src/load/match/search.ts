import pMap from 'p-map';
import type { FieldDescribe } from '../../schema/describe.ts';
import { bundle } from '../../core/messages.ts';
import { allOf, literal } from '../../org/soql.ts';
import type { Row } from '../../core/row.ts';
import { keyIn } from '../read/keys.ts';
import { realId } from '../read/outside.ts';
import type { Run } from '../run.ts';
import { matchesByKey, placeOf, type Table } from '../model/table.ts';
import type { CandidateSink } from './claims.ts';
import { fieldsToRead } from './found.ts';
import { Offers, type Wish } from './offers.ts';
import { isPromised } from './promised.ts';

const messages = bundle('load.match');

/** A key's part with so few values is worth adding to the query as a second filter. */
const FEW_VALUES = 50;

/** The keys of fewer rows are searched for in one call anyway. */
const MANY_ROWS = 1000;

/** Whether the target has no row of the object, as in a new org. One small query then spares a search for every key. */
export async function hasNothingToFind(run: Run, table: Table): Promise<boolean> {
  if (run.stage.count(table) < MANY_ROWS) return false;
  // Some objects cannot be queried without a filter. Any other failure will meet the search too.
  const found = await run.org.read.all({ object: table.describe.name, fields: ['Id'], limit: 1 }).catch(() => {});
  return found?.length === 0;
}

/**
 * Refuses a key that Salesforce cannot filter on, such as an encrypted name, where nothing else could have found the
 * row. "No match" would be untrue there, since the org was never asked.
 */
export async function checkSearchableKeys(run: Run, table: Table): Promise<void> {
  if (!matchesByKey(table)) return;
  const { stage, diagnostics } = run;
  const keyFields = await Promise.all(table.keys.map((paths) => fieldsOf(run, table, paths)));
  const unsearchable = table.keys.filter(
    (_, index) => keyFields[index]!.length > 0 && !keyFields[index]!.some(({ filterable }) => filterable),
  );
  if (unsearchable.length === 0) return;
  const searchable = table.keys.filter((paths) => !unsearchable.includes(paths));
  for (const { n, data } of stage.matches.unmatched(table, { onlyAmbiguous: false }).flatMap((page) => page)) {
    const key = unsearchable.find((paths) => keyIn(data, paths));
    const isNeeded = table.entry !== undefined || stage.matches.childrenOf(n).length > 0;
    if (!key || !isNeeded || searchable.some((paths) => keyIn(data, paths))) continue;
    const object = table.describe.name;
    diagnostics.error(messages.createError('error.keyNotSearchable', [placeOf(table), key.join(';')], [object]));
    return;
  }
}

async function fieldsOf({ org }: Run, { describe }: Table, paths: string[]): Promise<FieldDescribe[]> {
  const ends = await Promise.all(paths.map((path) => org.catalog.resolvePath(describe, path)));
  return ends.flatMap((end) => end?.field ?? []);
}

/** Asks the whole target for the rows that have these keys, all of the same paths, and offers them to `claims`. */
export async function searchByKey(
  run: Run,
  table: Table,
  wishes: Wish[],
  claims: CandidateSink,
  { priority, isOrgEmpty }: { priority: number; isOrgEmpty: boolean },
): Promise<void> {
  const paths = wishes[0]?.key.paths ?? [];
  const fields = await fieldsOf(run, table, paths);
  if (paths.length === 0 || fields.length < paths.length) return;
  // An encrypted field cannot be searched. `checkSearchableKeys` reports the rows that are left without a match.
  if (!fields.some(({ filterable }) => filterable)) return;

  const offers = new Offers(table, wishes, fields, claims, priority);
  const { foresight } = claims;
  const clearable = foresight.clearable.map(({ name }) => name);
  const read = { object: table.describe.name, fields: [...fieldsToRead(table), ...paths, ...clearable] };
  const possibleAt = (index: number, values: string[]): string[] =>
    values.filter((value) =>
      paths[index] === 'Id'
        ? realId(table.describe, value) === value
        : fields[index]!.type !== 'reference' || !isPromised(value),
    );
  const literalsAt = (index: number, values: string[]): string[] => [
    ...new Set(possibleAt(index, values).flatMap((value) => literal(value, fields[index]!.type) ?? [])),
  ];
  const unseen = new Set(wishes.flatMap(({ key }) => foresight.given(key)));
  const offer = (rows: Row[]): void =>
    run.stage.db.transaction(() => {
      for (const row of rows) {
        unseen.delete(row.Id!);
        offers.add(row);
      }
    });
  await pMap(isOrgEmpty ? [] : probesFor(wishes, fields), ({ probe, others }) => {
    const filters = others.map(({ index, values }) => ({ path: paths[index], literals: literalsAt(index, values) }));
    const where = allOf(
      ...filters.map(({ path, literals }) => (literals.length > 0 ? `${path} IN (${literals.join()})` : undefined)),
    );
    const filter = {
      path: paths[probe.index]!,
      field: fields[probe.index]!,
      values: possibleAt(probe.index, probe.values),
    };
    return foresight.search.find(run.org, { ...read, where }, filter, (rows) =>
      offer(rows.map((row) => foresight.applied(row))),
    );
  });
  if (unseen.size > 0) await foresight.read(run.org, read.fields, [...unseen], offer);
  offers.shareAmongAlike();
}

type Part = { index: number; values: string[] };

/** One query for each pattern of empty parts: on the part that narrows most, filtered by those with few values. */
function probesFor(wishes: Wish[], fields: FieldDescribe[]): Array<{ probe: Part; others: Part[] }> {
  const patterns = Map.groupBy(
    wishes,
    ({ key }) => key.values?.map((value) => Boolean(value?.trim())).join() ?? 'joined',
  );
  return [...patterns].flatMap(([pattern, group]) => {
    const parts = fields.flatMap(({ filterable }, index) => {
      // Text that could not be split says only that some part is one of its pieces, or begins it.
      const values = group.flatMap(({ key }) =>
        key.values ? key.values[index]?.trim() || [] : beginnings(key.joined),
      );
      return filterable && values.length > 0 ? [{ index, values: [...new Set(values)] }] : [];
    });
    if (pattern === 'joined') return parts.map((probe) => ({ probe, others: [] }));
    const [probe, ...others] = parts.sort((a, b) => b.values.length - a.values.length);
    return probe ? [{ probe, others: others.filter(({ values }) => values.length <= FEW_VALUES) }] : [];
  });
}

const beginnings = (joined: string): string[] =>
  joined.split(';').map((_, index, pieces) => pieces.slice(0, index + 1).join(';'));
