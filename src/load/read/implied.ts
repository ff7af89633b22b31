import { fieldOf } from '../../schema/describe.ts';
import { codeFieldOf, ruleOf } from '../../schema/rules.ts';
import type { Row } from '../../core/row.ts';
import type { Run } from '../run.ts';
import { idsOf } from '../store/stage.ts';
import { isWritten, type Table } from '../model/table.ts';

/** Stages the rows that the table's own rows need and that no entry loads, such as the statuses of campaign members. */
export async function stageImpliedRows({ stage, org }: Run, table: Table): Promise<void> {
  const { object = '', same = '', values = {} } = table.rule.implies ?? {};
  const [name, from] = Object.entries(values)[0] ?? [];
  if (!name || !from || !table.fields.some((field) => field.name === from)) return;
  const describe = await org.catalog.describe(object);
  if (!describe?.createable) return;
  const columns = [same, ...Object.keys(values)];
  const loading = stage.tablesOf(table.set).filter((other) => other.describe === describe && isWritten(other));
  const needed = stage.db.all<{ n: number; parent: number }>(
    `SELECT min(r.n) AS n, l.parent FROM rows r JOIN content c USING (n) JOIN links l ON l.child = r.n AND l.field = ?1
     WHERE r.tableId = ?2 AND NOT r.filtered AND c.data ->> ?3 IS NOT NULL GROUP BY l.parent, lower(c.data ->> ?3)`,
    same,
    table.id,
    from,
  );
  let implied: Table | undefined;
  for (const { n, parent } of needed) {
    const { data, line } = stage.row(n);
    const isListed = stage.db.get(
      `SELECT 1 FROM links l JOIN rows r ON r.n = l.child JOIN content c USING (n)
       WHERE l.parent = ? AND r.tableId IN ${idsOf(loading)} AND NOT r.filtered AND lower(c.data ->> ?) = lower(?)`,
      parent,
      name,
      data[from]!,
    );
    if (isListed) continue;
    implied ??= stage.addTable({
      ...{ set: table.set, describe, rule: ruleOf(object), operation: 'Insert', path: table.path, columns },
      ...{ keys: [], holds: [], fields: columns.flatMap((column) => fieldOf(describe, column) ?? []) },
      lookups: [{ field: fieldOf(describe, same)!, parents: [], paths: [] }],
    });
    const own: Row = {};
    for (const [field, source] of Object.entries(values)) if (data[source]) own[field] = data[source];
    const row = stage.addRow(implied, own, { line, identity: `${stage.row(parent).identity ?? parent} ${own[name]}` });
    stage.db.run('INSERT INTO links (child, field, parent) VALUES (?, ?, ?)', row, same, parent);
  }
}

/** An org without state and country picklists often holds codes as text. One that has them takes those only as codes. */
export function readPlacesAsCodes({ stage }: Run, table: Table): void {
  const places = table.fields.flatMap(({ name }) => {
    const code = fieldOf(table.describe, codeFieldOf(name) ?? '');
    return code?.createable && !table.fields.includes(code) ? { name, code } : [];
  });
  for (const { name, code } of places) {
    table.fields = [...table.fields, code];
    const codes = code.picklistValues.filter(({ active }) => active).map(({ value }) => value);
    stage.db.run(
      `UPDATE content SET data = json_set(data, '$.' || ?1, upper(trim(data ->> ?2)))
       WHERE n IN (SELECT n FROM rows WHERE tableId = ?3) AND upper(trim(data ->> ?2)) IN (SELECT value FROM json_each(?4))`,
      code.name,
      name,
      table.id,
      JSON.stringify(codes),
    );
  }
}
