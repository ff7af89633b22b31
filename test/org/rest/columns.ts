import { type Call, json } from '../http/call.ts';
import { AGGREGATES } from '../soql/terms.ts';
import { openScope } from '../soql/queries.ts';

const column = (columnName: string, joinColumns = [], aggregate = false) => ({
  columnName,
  displayName: columnName,
  aggregate,
  joinColumns,
});

function fieldColumn([name, ...rest]: string[]) {
  return column(name, rest.length ? [fieldColumn(rest)] : []);
}

function itemColumns(items) {
  let unnamed = 0;
  return items
    .filter((item) => item.path || !item.fn)
    .map((item) => {
      if (item.subquery) return column(item.subquery.from.text, itemColumns(item.subquery.select), true);
      if (AGGREGATES.test(item.fn)) return column(item.alias ?? `expr${unnamed++}`, [], true);
      return fieldColumn((item.path ?? item.typeOf).split('.'));
    });
}

/** The response to `query?columns=true`, from which `sf data query` lays out its table. */
export function columnMetadata(call: Call, soql: string, data = call.org.data) {
  const { query, scope } = openScope(data, soql, { root: call.root });
  return json({
    columnMetadata: itemColumns(query.select),
    entityName: scope.object.name,
    groupBy: Boolean(query.groupBy),
    keyPrefix: scope.object.keyPrefix,
  });
}
