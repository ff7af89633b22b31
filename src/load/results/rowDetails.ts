/** Describes a row that was not loaded, so that a person can find and fix it without opening its file. */
import { relative } from 'node:path';
import { shortened } from '../../core/format.ts';
import { bundle } from '../../core/messages.ts';
import { sameName } from '../../schema/describe.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import type { Stage } from '../store/stage.ts';
import type { CheckContext } from '../target/context.ts';
import type { RowValues } from './causes.ts';

const messages = bundle('failedRows');

export type RowDetails = {
  name?: string;
  file?: string;
  line?: number;
  /** The fields that the org's error names. A lookup has its parent's name as the value. */
  fields: Array<{ field: string; value: string | null }>;
  /** For a skipped row: the row above it that the org rejected. */
  failedParent?: string;
};

const LONGEST_VALUE = 300;
/** A plan need not select an object's name field: a contact's Name and a case's number cannot be written. */
const OTHER_NAMES = [['Name'], ['FirstName', 'LastName'], ['Subject'], ['Title']];

export function detailsOf(context: CheckContext, n: number): RowDetails {
  const { stage } = context;
  const row = stage.staged.get(n);
  const { failedParent } = stage.totals.failureOf(n);
  const fields = fieldsAtFault(stage, row).map((field) => ({ field, value: shownValue(stage, row, field) }));
  const details: RowDetails = { name: nameOf(stage, row), ...placeInFiles(context, row), fields };
  if (failedParent !== null) details.failedParent = describeParent(context, stage.staged.get(failedParent));
  return details;
}

/** As in `Title = Boss; Phone = (empty)`. */
export const fieldsText = ({ fields }: RowDetails): string =>
  fields.map(({ field, value }) => `${field} = ${value ?? messages.getMessage('empty')}`).join('; ');

/** The values that a row's error may repeat. The error of a skipped row is its failed parent's. */
export function valuesInError(stage: Stage, n: number): RowValues {
  const row = stage.staged.get(stage.totals.failureOf(n).failedParent ?? n);
  const likely = [nameOf(stage, row), ...fieldsAtFault(stage, row).map((field) => row.data[field])];
  const isText = (value: unknown): value is string => typeof value === 'string';
  return { likely: likely.filter(isText), others: Object.values(row.data).filter(isText) };
}

function fieldsAtFault(stage: Stage, row: StagedRow): string[] {
  const { outcome, error, errorFields } = stage.totals.failureOf(row.n);
  if (outcome !== 'failed') return [];
  const { columns } = stage.tableOf(row);
  // Some errors list no field and name it in their text, as in "duplicate value found: Code__c duplicates value…".
  const named = errorFields?.split(',') ?? columns.filter((column) => namesCustomField(error, column));
  return [...new Set(named.map((field) => columns.find((column) => sameName(column, field)) ?? field))];
}

const namesCustomField = (error: string, column: string): boolean =>
  column.endsWith('__c') && error.split(/\W+/).includes(column);

function shownValue(stage: Stage, row: StagedRow, field: string): string | null {
  const link = row.links[field];
  const value = (link && nameOf(stage, stage.staged.get(link.parent))) ?? row.data[field];
  return value ? shortened(value, LONGEST_VALUE) : null;
}

/** The row's name, or else its key. */
function nameOf(stage: Stage, row: StagedRow): string | undefined {
  const { describe, keys } = stage.tableOf(row);
  const nameField = describe.fields.filter((field) => field.nameField).map(({ name }) => name);
  const texts = [nameField, ...OTHER_NAMES, ...keys].map((fields) =>
    fields.flatMap((field) => row.data[field] || []).join(' '),
  );
  const name = texts.find(Boolean);
  return name && shortened(name, LONGEST_VALUE);
}

function placeInFiles({ stage, plan }: CheckContext, row: StagedRow): Pick<RowDetails, 'file' | 'line'> {
  const { path } = stage.tableOf(row);
  return { file: path && relative(plan.dir, path), line: row.line };
}

function describeParent(context: CheckContext, parent: StagedRow): string {
  const { stage } = context;
  const record = [stage.tableOf(parent).describe.name, nameOf(stage, parent) ?? parent.sourceId].filter(Boolean);
  return messages.getMessage('parent', [record.join(' '), parent.line]);
}
