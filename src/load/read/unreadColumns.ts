import { bundle } from '../../core/messages.ts';
import { fieldOf, lookupOf, sameName, type FieldDescribe } from '../../schema/describe.ts';
import { parentsOf, selectedFields } from '../../schema/fields.ts';
import type { Entry } from '../../plan/plan.ts';
import { API_NAME } from '../../transform/headers.ts';
import { asInTarget } from '../../transform/mapping.ts';
import type { Source } from '../../transform/source.ts';
import type { Run } from '../run.ts';
import type { EntryTable } from './bind.ts';

const messages = bundle('load.read');

/** Names the columns that are no field, and those that name a parent whose lookup the query does not select. */
export function reportUnreadColumns(run: Run, table: EntryTable, source: Source, reported: string[]): void {
  const { describe, entry, path } = table;
  const filters = `${entry.sourceRecordsFilter} ${entry.targetRecordsFilter}`.toLowerCase();
  const unknown: string[] = [];
  for (const [column, written] of source.headers) {
    const isAccountedFor = [...reported, ...entry.excludedFields, ...(table.rule.carry ?? [])].some((name) =>
      sameName(name, column),
    );
    if (isAccountedFor || filters.includes(written.toLowerCase()) || column.startsWith('$$')) continue;
    const [step = column, ...rest] = column.split('.');
    const lookup = rest.length > 0 ? lookupOf(describe, step) : undefined;
    if (lookup && isForgotten(run, table, lookup, column))
      run.diagnostics.info(messages.getMessage('note.lookupNotSelected', [path, written, lookup.name, entry.place]));
    // A path through a lookup that the target lacks is reported with that lookup's own column.
    else if (rest.length === 0 ? !fieldOf(describe, column) : !lookup && !API_NAME.test(written)) unknown.push(written);
  }
  if (unknown.length > 0)
    run.diagnostics.info(messages.getMessage('note.unknownColumns', [path, describe.name, unknown.join(', ')]));
}

/** Whether the lookup could be loaded, and no entry of the object selects it, names the column, or leaves it out on purpose. */
function isForgotten({ plan }: Run, table: EntryTable, lookup: FieldDescribe, column: string): boolean {
  const { describe, fields, keys, set } = table;
  const isInKey = keys.flat().some((part) => part === lookup.name || part.startsWith(`${lookup.relationshipName}.`));
  if (!lookup.createable || fields.includes(lookup) || isInKey) return false;
  if (parentsOf(lookup, table.entry, set.excludedObjects).length === 0) return false;
  const knowsOfIt = (entry: Entry): boolean =>
    selectedFields(entry, describe).fields.includes(lookup) ||
    [...entry.excludedFields, ...entry.query.fields.map(({ name }) => name)].some(
      (name) => sameName(name, lookup.name) || sameName(name, column),
    );
  const entries = plan.sets.flatMap((other) => other.entries.map((entry) => asInTarget(entry, other)));
  return !entries.some((entry) => sameName(entry.object, describe.name) && knowsOfIt(entry));
}
