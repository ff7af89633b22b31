/** Adds the rows and the values that a file implies and does not hold. */
import type { Row } from '../../core/row.ts';
import { fieldOf } from '../../schema/describe.ts';
import { codeFieldOf } from '../../schema/rules.ts';
import { isWritten, newTable, type Table } from '../model/table.ts';
import type { CheckContext } from '../target/context.ts';
import type { Stage } from '../store/stage.ts';

/** Stages the rows that the table's own rows need and that no entry loads, such as the statuses of campaign members. */
export async function stageImpliedRows({ stage, org }: CheckContext, table: Table): Promise<void> {
  if (!table.rule.implies) return;
  const { object, same: lookup, values } = table.rule.implies;
  // For a campaign member: the status's `Label`, and the member's own `Status`.
  const [nameField, ownField] = Object.entries(values)[0]!;
  if (!table.fields.some(({ name }) => name === ownField)) return;
  const describe = await org.catalog.describe(object);
  if (!describe?.createable) return;

  const loading = stage.tablesOf(table.set).filter((other) => other.describe === describe && isWritten(other));
  const missing = stage.staged
    .firstOfEachValue(table, lookup, ownField)
    .filter(
      ({ data, links }) => !stage.staged.hasChildWithValue(links[lookup]!.parent, loading, nameField, data[ownField]!),
    );
  if (missing.length === 0) return;
  const columns = [lookup, ...Object.keys(values)];
  const implied = stage.addTable({
    ...newTable({ set: table.set, describe, operation: 'Insert' }, { path: table.path, columns }),
    fields: columns.flatMap((column) => fieldOf(describe, column) ?? []),
    lookups: [{ field: fieldOf(describe, lookup)!, parents: [], paths: [] }],
  });
  for (const { data, line, links } of missing) {
    const parent = stage.staged.get(links[lookup]!.parent);
    const cells: Row = {};
    for (const [field, from] of Object.entries(values)) if (data[from]) cells[field] = data[from];
    const n = stage.staged.add(implied, cells, {
      line,
      identity: `${parent.identity ?? parent.n} ${cells[nameField]}`,
    });
    stage.links.addLookupTo(n, lookup, parent.n);
  }
}

/** An org without state and country picklists often holds `DE` as text. One that has them takes that only as a code. */
export function readPlacesAsCodes(stage: Stage, table: Table): void {
  for (const { name } of table.fields) {
    const codeName = codeFieldOf(name);
    const codeField = codeName && fieldOf(table.describe, codeName);
    if (!codeField || !codeField.createable || table.fields.includes(codeField)) continue;
    table.fields = [...table.fields, codeField];
    const codes = codeField.picklistValues.filter(({ active }) => active).map(({ value }) => value);
    stage.staged.copyCodes(table, name, codeField.name, codes);
  }
}
