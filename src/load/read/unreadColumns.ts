/** Tells the user of everything that the query or the file has, and that will not reach the target. */
import { bundle } from '../../core/messages.ts';
import { fieldOf, lookupOf, sameName, type FieldDescribe } from '../../schema/describe.ts';
import { idlePaths, parentsOf, selectedFields } from '../../schema/fields.ts';
import type { Entry } from '../../plan/plan.ts';
import { API_NAME } from '../../transform/headers.ts';
import { inTarget } from '../../plan/bind.ts';
import { targetStep } from '../../plan/fieldMapping.ts';
import type { CheckContext } from '../target/context.ts';
import { unsuppliedFields, type EntryTable } from './bindTable.ts';

const messages = bundle('load.read');
const planMessages = bundle('plan');

export function reportUnreadColumns(context: CheckContext, table: EntryTable): void {
  const { stage, diagnostics } = context;
  const { entry, describe, columns, path } = table;
  for (const idle of idlePaths(entry, describe)) {
    if (columns.some((column) => sameName(column, idle.path)))
      diagnostics.warn(planMessages.getMessage('warning.idlePath', [entry.place, idle.path, idle.lookup]));
  }
  const unsupplied = unsuppliedFields(table).map(({ name }) => name);
  if (unsupplied.length > 0)
    diagnostics.warn(messages.getMessage('warning.columnMissing', [path, unsupplied.join(', ')]));

  const lacking = columnsThatTargetLacks(table).filter((column) => !isOfLookupMappedToText(table, column));
  const counted = lacking.map((column) =>
    messages.getMessage('fieldWithValues', [column, stage.staged.countWithValue(table, column)]),
  );
  if (lacking.length > 0)
    diagnostics.warn(messages.getMessage('warning.fieldsLacking', [entry.place, counted.join(', ')]));
  reportOtherColumns(context, table, lacking);
}

/** A lookup that is mapped to a text field is loaded by its id, so its parent's key, such as `Book__r.Name`, is no loss. */
function isOfLookupMappedToText({ set, entry, describe }: EntryTable, column: string): boolean {
  const [step = column, ...rest] = column.split('.');
  const planned = set.entries.find((other) => inTarget(other) === entry);
  return rest.length > 0 && targetStep(planned, step) !== step && !lookupOf(describe, targetStep(planned, step));
}

function columnsThatTargetLacks({ describe, entry, rule, columns }: EntryTable): string[] {
  const isLacking = (column: string): boolean => {
    const [step = '', rest] = column.split('.');
    if (!rest) return !fieldOf(describe, column);
    // A lookup is named once, by its id column if it has one.
    const idColumn = step.endsWith('__r') ? step.replace(/r$/, 'c') : `${step}Id`;
    return !lookupOf(describe, step) && !columns.includes(idColumn);
  };
  const named = selectedFields(entry, describe).unknown.map(
    (name) => columns.find((column) => sameName(column, name)) ?? name,
  );
  const byKeyword = entry.query.keywords.length > 0 ? columns.filter((column) => !column.includes('$$')) : [];
  const notWanted = [...entry.excludedFields, ...(rule.alwaysExported ?? [])];
  return [...new Set([...named, ...byKeyword.filter(isLacking)])].filter(
    (column) => !notWanted.some((name) => sameName(name, column)),
  );
}

/** Names the columns that are no field, and those that name a parent whose lookup the query does not select. */
function reportOtherColumns(context: CheckContext, table: EntryTable, reported: string[]): void {
  const { describe, entry, path } = table;
  const conditions = entry.overrides?.map(({ where }) => where) ?? [];
  const filters = [entry.sourceRecordsFilter, entry.targetRecordsFilter, ...conditions].join(' ').toLowerCase();
  const accountedFor = [...reported, ...entry.excludedFields, ...(table.rule.alwaysExported ?? [])];
  const unknown: string[] = [];
  for (const [column, written] of table.headers ?? []) {
    const isAccountedFor = accountedFor.some((name) => sameName(name, column));
    if (isAccountedFor || filters.includes(written.toLowerCase()) || column.startsWith('$$')) continue;
    if (isOfLookupMappedToText(table, column)) continue;
    const [step = column, ...rest] = column.split('.');
    const lookup = rest.length > 0 ? lookupOf(describe, step) : undefined;
    if (lookup && isForgotten(context, table, lookup, column))
      context.diagnostics.info(
        messages.getMessage('note.lookupNotSelected', [path, written, lookup.name, entry.place]),
      );
    // A path through a lookup that the target lacks is reported with that lookup's own column.
    else if (rest.length === 0 ? !fieldOf(describe, column) : !lookup && !API_NAME.test(written)) unknown.push(written);
  }
  if (unknown.length > 0)
    context.diagnostics.info(messages.getMessage('note.unknownColumns', [path, describe.name, unknown.join(', ')]));
}

/** Whether the lookup could be loaded, and no entry of the object selects it, names the column, or leaves it out on purpose. */
function isForgotten({ plan }: CheckContext, table: EntryTable, lookup: FieldDescribe, column: string): boolean {
  const { describe, fields, keys, set } = table;
  const isInKey = keys.flat().some((part) => part === lookup.name || part.startsWith(`${lookup.relationshipName}.`));
  if (!lookup.createable || fields.includes(lookup) || isInKey) return false;
  if (parentsOf(lookup, table.entry, set.excludedObjects).length === 0) return false;
  const knowsOfIt = (entry: Entry): boolean =>
    selectedFields(entry, describe).fields.includes(lookup) ||
    [...entry.excludedFields, ...entry.query.fields.map(({ name }) => name)].some(
      (name) => sameName(name, lookup.name) || sameName(name, column),
    );
  const entries = plan.sets.flatMap((other) => other.entries.map(inTarget));
  return !entries.some((entry) => sameName(entry.object, describe.name) && knowsOfIt(entry));
}
