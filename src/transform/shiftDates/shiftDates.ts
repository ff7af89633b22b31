import { bundle } from '../../core/messages.ts';
import { inTarget } from '../../plan/bind.ts';
import { targetField, targetObject } from '../../plan/fieldMapping.ts';
import { writesRows } from '../../plan/plan.ts';
import { fieldOf, namesOf, sameName, type FieldDescribe } from '../../schema/describe.ts';
import { nearestNames } from '../../schema/nearest.ts';
import { replaceCell } from '../cellReader.ts';
import type { Column } from '../columns.ts';
import type { ImportContext, ImportStep, RowTransform } from '../rowTransform.ts';
import { addDays } from './days.ts';

const messages = bundle('shiftDates');

const AUDIT_FIELD = /^(CreatedDate|LastModifiedDate|SystemModstamp)$/;
/** `Birthdate`, `PersonBirthdate`, `Date_of_Birth__c`, `Spouse_DOB__c`, or a label such as "Born on". */
const BIRTH_DATE = /birth|(?<![a-z])(dob|born)(?![a-z])/i;

/** `shiftDates`: moves dates and times by the days since the export. */
export const shiftDates: RowTransform = {
  async prepareImport(context) {
    const { plan, shiftDays = 0 } = context;
    if (!plan.shiftDates) return undefined;
    const fixed = new Set([...(await exceptedFields(context, plan.shiftDates.except)), ...(await keyFields(context))]);
    // A column such as `Order.EffectiveDate` names a parent, and must move with the parent's own column.
    const moves = ({ field, origin }: Column): boolean =>
      field !== undefined && writesRows(origin?.entry?.operation) && isShiftable(field) && !fixed.has(field);
    return { bind: ({ columns }) => shiftColumns([...new Set(namesOf(columns.filter(moves)))], shiftDays) };
  },
};

function shiftColumns(shiftedColumns: string[], days: number): ImportStep {
  return {
    shiftedColumns,
    apply(rows) {
      if (days === 0) return;
      for (const fileRow of rows) {
        for (const name of shiftedColumns) {
          const value = fileRow.row[name];
          if (value) replaceCell(fileRow, name, addDays(value, days));
        }
      }
    },
  };
}

const holdsDate = ({ type }: FieldDescribe): boolean => type === 'date' || type === 'datetime';

const isShiftable = (field: FieldDescribe): boolean =>
  holdsDate(field) && !AUDIT_FIELD.test(field.name) && !BIRTH_DATE.test(`${field.name} ${field.label}`);

/** The fields that any key of the plan ends at. A child's key `Order.EffectiveDate` keeps the order's own date too. */
async function keyFields({ plan, org }: ImportContext): Promise<FieldDescribe[]> {
  const fields: FieldDescribe[] = [];
  for (const entry of plan.sets.flatMap(({ entries }) => entries.map(inTarget))) {
    const describe = await org.catalog.describe(entry.object);
    if (!describe) continue;
    for (const path of entry.externalId ?? []) {
      const end = await org.catalog.resolvePath(describe, path);
      if (end) fields.push(end.field);
    }
  }
  return fields;
}

/** A name that is no date field of the target is refused, since the field that was meant would move. */
async function exceptedFields({ plan, org, diagnostics }: ImportContext, except: string[]): Promise<FieldDescribe[]> {
  const entries = plan.sets.flatMap((set) => set.entries);
  const fields: FieldDescribe[] = [];
  for (const path of except) {
    const [object, name] = path.split('.') as [string, string];
    const entry = entries.find((candidate) => sameName(candidate.object, object));
    const describe = await org.catalog.describe(entry ? targetObject(entry) : object);
    const field = describe && fieldOf(describe, targetField(entry, name));
    if (field && holdsDate(field)) {
      fields.push(field);
      continue;
    }
    const known = describe
      ? describe.fields.filter(holdsDate).map((date) => `${object}.${date.name}`)
      : entries.map((other) => `${other.object}.${name}`);
    diagnostics.error(messages.createError('error.unknownDateField', [path], [nearestNames(path, known).join(', ')]));
  }
  return fields;
}
