import type { Relationship } from '../schema/relationships.ts';
import type { Context } from '../org/context.ts';
import { bundle } from '../core/messages.ts';
import { count as figure } from '../core/format.ts';
import type { Itinerary } from './itinerary.ts';
import { queryRows } from './questions.ts';
import type { SetSelection } from './result.ts';
import type { Source } from './source.ts';
import type { Starts } from './starts.ts';
import { tableOf } from './tables.ts';

const messages = bundle('select');

/** What can be told before any row is read. */
export function warnOfItinerary({ diagnostics }: Context, { bound, origins, reached }: Itinerary): void {
  const whole = new Set(origins.map((origin) => 'entry' in origin && origin.entry));
  for (const table of bound.tables) {
    const { place } = table.entries[0];
    if (!reached.has(table)) {
      diagnostics.warn(
        messages.getMessage(bound.block ? 'warning.unreached' : 'warning.unrelated', [place, table.name]),
      );
    }
    for (const entry of table.entries) {
      const isIdle = entry.query.offset || (bound.block && entry.query.limit !== undefined);
      if (isIdle && !whole.has(entry)) diagnostics.warn(messages.getMessage('warning.limitIdle', [entry.place]));
    }
  }
}

export function warnOfEmptyGroups({ context, store }: Source, { origins }: Itinerary, starts: Starts): void {
  for (const origin of origins) {
    const lists = starts.all.filter((start) => start.origin === origin).map(({ list }) => list);
    if (!('criteria' in origin) || lists.some((list) => list === undefined || store.ledger.length(list) > 0)) continue;
    const positions = origin.criteria.map(({ position }) => position);
    context.diagnostics.warn(
      positions.length > 1
        ? messages.getMessage('warning.emptyAnd', [
            store.bound.block?.place,
            positions.join(' AND '),
            positions.join(' OR '),
          ])
        : messages.getMessage('warning.emptyCriterion', [origin.criteria[0]?.place]),
    );
  }
}

/** Counts the lookups into the set that point at no held row. */
export function warnOfLooseEnds(source: Source, { bound, origins }: Itinerary): Pick<SetSelection, 'excluded'> {
  const { context, store } = source;
  const { db, ledger } = store;
  const isWhole = (name: string): boolean =>
    origins.some((origin) => {
      const question = 'entry' in origin && origin.table.name === name && queryRows(origin.table, origin.entry);
      return question && !question.where && !question.orderBy && !bound.block;
    });
  const count = ({ child, field }: Relationship, test: (id: string) => string): number =>
    db.number(`SELECT count(*) FROM ${store.held(tableOf(bound, child))} AND ${test(`r."${field.name}"`)}`);
  const dangling = (relationship: Relationship): number => {
    const partial = relationship.parents.filter((name) => !isWhole(name)).map((name) => tableOf(bound, name));
    const isPolymorphic = relationship.field.referenceTo.length > 1;
    return partial.reduce((sum, parent) => {
      const points = (id: string): string =>
        isPolymorphic ? `substr(${id}, 1, 3) = '${parent.describe.keyPrefix}'` : `${id} IS NOT NULL`;
      const test = (id: string): string =>
        `${points(id)} AND NOT ${store.holds(parent, id)} AND NOT ${ledger.leavesOut(id)}`;
      return sum + count(relationship, test);
    }, 0);
  };
  const report = (key: string, counts: Array<[string, number]>): number => {
    const found = counts.filter(([, rows]) => rows > 0);
    const total = found.reduce((sum, [, rows]) => sum + rows, 0);
    const list = found.map(([name, rows]) => `${name}: ${figure(rows)}`).join(', ');
    if (total > 0) context.diagnostics.warn(messages.getMessage(key, [bound.set.number, figure(total), list]));
    return total;
  };
  const each = (measure: (relationship: Relationship) => number): Array<[string, number]> =>
    bound.relationships.map((relationship) => [relationship.name, measure(relationship)]);

  if (!bound.block) report('warning.dangling', each(dangling));
  else if (db.get(`SELECT 1 FROM ${ledger.barred} WHERE reason = 'absent'`)) report('warning.unseen', each(dangling));
  if (!bound.block?.exclusions.length) return {};
  const dropped = bound.tables.map((table): [string, number] => {
    const rows = `SELECT id FROM ${store.nameOf(table)}`;
    return [
      table.name,
      db.number(`SELECT count(*) FROM ${ledger.barred} WHERE reason = 'dropped' AND id IN (${rows})`),
    ];
  });
  const emptied = each((relationship) => count(relationship, (id) => ledger.leavesOut(id)));
  return {
    excluded: { droppedRows: report('warning.dropped', dropped), emptiedLookups: report('warning.emptied', emptied) },
  };
}
