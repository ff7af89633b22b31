/** What an entry's `set` means for its table. transform/overrides/ puts the values into the rows. */
import type { Entry } from '../../plan/plan.ts';
import { fieldOf, type FieldDescribe, type ObjectDescribe } from '../../schema/describe.ts';
import { targetParentColumn } from '../../transform/overrides/overrides.ts';
import type { Table } from '../model/table.ts';
import type { CheckContext } from '../target/context.ts';
import { referencedParent, referenceOnlyTable } from './referenceOnly.ts';

/** These are written whatever the query selects. */
export const overriddenFields = ({ overrides = [] }: Entry, describe: ObjectDescribe): FieldDescribe[] =>
  overrides.flatMap(({ field }) => fieldOf(describe, field) ?? []);

/** Points each lookup that `set` has given a record of the target at that record, and never at a row of the files. */
export async function linkOverriddenLookups(context: CheckContext, table: Table): Promise<void> {
  const { stage, org } = context;
  const overridden = table.entry ? overriddenFields(table.entry, table.describe) : [];
  for (const { field } of table.lookups.filter((lookup) => overridden.includes(lookup.field))) {
    const column = targetParentColumn(field);
    for (const { n, data } of stage.staged.withValue(table, column)) {
      const parents = referenceOnlyTable(context, table.set, (await org.catalog.describe(data[column]!))!);
      stage.links.setParent(n, field.name, referencedParent(context, parents, data[field.name]));
    }
  }
}
