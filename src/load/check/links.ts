/** Reports what matching could not settle: ambiguous keys, lookups that cannot be set, and writes that are not allowed. */
import { bundle } from '../../core/messages.ts';
import { writesRows } from '../../plan/plan.ts';
import { fieldOf } from '../../schema/describe.ts';
import { isRequired } from '../../schema/fields.ts';
import { isRestamped } from '../../schema/rules.ts';
import { labelOf } from '../match/missingParents.ts';
import { whereRows } from '../match/whereRows.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { inserts, isWritten, placeOf, type Table } from '../model/table.ts';
import { keyIn } from '../read/keys.ts';
import { differsIn } from '../model/rowChanges.ts';
import type { CheckContext } from '../target/context.ts';
import type { UnsetLookups } from '../store/rows/rowActions.ts';

const messages = bundle('load.match');

/** Refuses rows whose key fits two records, or which share a key that fits one. */
export function checkKeys(context: CheckContext, table: Table): void {
  if (table.operation === 'Readonly') return;
  const { count, key, line } = context.stage.matches.ambiguousRows(table);
  if (count === 0) return;
  const tokens = [placeOf(table), count, table.keys.at(-1)?.join(';'), key, whereRows(context, table, line)];
  context.diagnostics.error(messages.createError('error.ambiguousKey', tokens));
}

export function checkLinks(context: CheckContext, table: Table): void {
  const { stage, diagnostics } = context;
  const { entry, rule, describe, fields, operation } = table;
  if (rule.createdOnlyWith && !describe.createable && writesRows(entry?.operation))
    diagnostics.info(messages.getMessage('note.permissionNeeded', [describe.name, rule.createdOnlyWith]));
  if (!isWritten(table)) return;

  reportRowsThatCannotBeUpdated(context, table);
  const skipped = inserts(table) ? stage.actions.countSkippedAutoCreated(table) : 0;
  if (skipped > 0) diagnostics.warn(messages.getMessage('warning.autoCreatedSkipped', [placeOf(table), skipped]));
  const unset = stage.actions.unsetLookups(table, {
    newActions: rule.autoCreation?.orInsert ? ['insert', 'matchAfterParent'] : ['insert'],
    onInsert: fields.filter(({ createable }) => createable).map(({ name }) => name),
    onUpdate: fields.filter(({ updateable }) => updateable && operation !== 'Insert').map(({ name }) => name),
  });
  for (const lookups of unset) reportUnsetLookups(context, table, lookups);
}

/** Refuses the job if the rows need the lookup, or if their parent is ambiguous. Otherwise it warns. */
function reportUnsetLookups({ stage, diagnostics, plan, org }: CheckContext, table: Table, unset: UnsetLookups): void {
  const { describe } = table;
  const { field, rows, newRows, ambiguous } = unset;
  const lookup = `${describe.name}.${field}`;
  const parent = stage.staged.get(unset.parent);
  const parentTable = stage.tableOf(parent);
  const parentObject = parentTable.describe.name;
  const label = labelOf(stage, parent);
  // A user has several keys. That two users share one of them, such as an email, only shows that it is no key.
  const hasOtherKeys =
    parentTable.rule.renamedInSandboxes && parentTable.keys.filter((paths) => keyIn(parent.data, paths)).length > 1;
  if (ambiguous > 0 && !hasOtherKeys) {
    diagnostics.error(messages.createError('error.ambiguousParent', [lookup, ambiguous, label], [parentObject]));
  } else if (field === 'OwnerId') {
    table.ownersReplaced = newRows || undefined;
    const tokens = [describe.name, newRows, label, plan.fallbackOwner ?? org.username];
    if (newRows > 0) diagnostics.warn(messages.getMessage('warning.ownerReplaced', tokens));
  } else if (newRows > 0 && isRequired(describe, fieldOf(describe, field)!)) {
    diagnostics.error(messages.createError('error.requiredParentMissing', [lookup, newRows, label], [parentObject]));
  } else if (field === 'RecordTypeId') {
    diagnostics.warn(messages.getMessage('warning.recordTypeLacking', [lookup, rows, label]));
  } else {
    diagnostics.warn(messages.getMessage('warning.parentMissing', [lookup, rows, label, parentObject]));
  }
}

/** With full matching, an Upsert that has to run as Insert loses something only where a matched row differs. */
function reportRowsThatCannotBeUpdated(context: CheckContext, table: Table): void {
  const { stage, diagnostics } = context;
  if (!table.matchesFully || table.operation !== 'Insert' || table.entry?.skipExistingRecords) return;
  const differs = (row: StagedRow): boolean =>
    table.fields.some((field) => !isRestamped(field.name) && differsIn(table, row, field));
  const differing = stage.actions.rowsWith(table, ['keep']).filter(differs);
  const lines = differing.map(({ line }) => line).toArray();
  if (lines.length === 0) return;
  const tokens = [placeOf(table), lines.length, whereRows(context, table, lines[0]!)];
  diagnostics.warn(messages.getMessage('warning.notUpdateable', tokens));
}
