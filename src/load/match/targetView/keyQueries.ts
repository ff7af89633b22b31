import type { FieldDescribe } from '../../../schema/describe.ts';
import type { Key } from '../../read/keys.ts';

/** `path` is the field's name, or the way to it through lookups, as in `Account.Name`. */
export type FieldFilter = { path: string; field: FieldDescribe; values: string[] };

/** `main` may be long, and is split over several requests. `others` are short, and are added to each of them. */
export type KeyQuery = { main: FieldFilter; others: FieldFilter[] };

const FEW_VALUES = 50;

/**
 * Plans the queries for keys of several parts, such as `Name;Account.Name`. SOQL cannot filter on a list of pairs, so
 * each query filters on the part with the most different values. Keys with other parts empty need their own query.
 */
export function keyQueries(keys: Key[], fields: FieldDescribe[]): KeyQuery[] {
  const filtersFor = (group: Key[], valuesOf: (key: Key, index: number) => string[]): FieldFilter[] =>
    fields.flatMap((field, index) => {
      const values = [...new Set(group.flatMap((key) => valuesOf(key, index)))];
      return field.filterable && values.length > 0 ? [{ path: group[0]!.paths[index]!, field, values }] : [];
    });
  const split = keys.filter(({ values }) => values);
  const byEmptyParts = Map.groupBy(split, ({ values }) => values!.map((value) => Boolean(value?.trim())).join());
  const queries = [...byEmptyParts.values()].flatMap((group) => {
    const filters = filtersFor(group, ({ values }, index) => [values![index]?.trim() || []].flat());
    const [main, ...others] = filters.sort((a, b) => b.values.length - a.values.length);
    return main ? [{ main, others: others.filter(({ values }) => values.length <= FEW_VALUES) }] : [];
  });
  // A `$$` cell such as `a;b;c` for a key of two parts cannot be split. Some part must be `a`, `a;b` or `a;b;c`.
  const unsplit = keys.filter(({ values }) => !values);
  return [...queries, ...filtersFor(unsplit, ({ joined }) => beginnings(joined)).map((main) => ({ main, others: [] }))];
}

const beginnings = (joined: string): string[] =>
  joined.split(';').map((_, index, pieces) => pieces.slice(0, index + 1).join(';'));
