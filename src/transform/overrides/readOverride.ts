/** Reads one item of an entry's `set` against the target: its field, and its value by the field's type. */
import { fullId } from '../../core/ids.ts';
import { bundle } from '../../core/messages.ts';
import { isText, ValueReader } from '../../csv/values.ts';
import { quote } from '../../org/soql.ts';
import { activeUsersNamed } from '../../org/users.ts';
import type { Entry, Override } from '../../plan/plan.ts';
import { fieldOf, namesOf, type FieldDescribe, type ObjectDescribe } from '../../schema/describe.ts';
import { nearestNames } from '../../schema/nearest.ts';
import { ruleOf } from '../../schema/rules.ts';
import type { ImportContext } from '../rowTransform.ts';

const messages = bundle('overrides');

/** `value` is canonical. For a lookup it is the id of a record of the target, and `parentObject` is that record's. */
export type FieldOverride = { field: FieldDescribe; value: string | null; parentObject?: string; where?: string };

type Subject = { context: ImportContext; place: string; describe: ObjectDescribe; field: FieldDescribe };
type Reading = Pick<FieldOverride, 'value' | 'parentObject'>;

/** `entry` and `override` are under the target's names. Undefined if the override is refused. */
export async function readOverride(
  context: ImportContext,
  { place }: Entry,
  describe: ObjectDescribe,
  { field: name, value: text, where }: Override,
): Promise<FieldOverride | undefined> {
  const field = fieldOf(describe, name);
  if (!field) {
    const nearest = nearestNames(name, namesOf(describe.fields)).join(', ');
    context.diagnostics.error(messages.createError('error.unknownSetField', [place, name, describe.name], [nearest]));
    return undefined;
  }
  const isWritable = (field.createable || field.updateable) && field.type !== 'base64';
  if (!isWritable || ruleOf(describe.name).neverSent?.includes(field.name)) {
    context.diagnostics.error(messages.createError('error.unwritableSetField', [place, field.name]));
    return undefined;
  }
  if (!text.trim()) return { field, value: null, where };
  const subject = { context, place, describe, field };
  const reading = field.type === 'reference' ? await findParent(subject, text.trim()) : readValue(subject, text);
  return reading && { field, ...reading, where };
}

function readValue({ context, place, field }: Subject, text: string): Reading | undefined {
  const { plan, diagnostics } = context;
  if (isText(field.type)) {
    // The org trims what it saves.
    const value = text.trim();
    if (!field.length || value.length <= field.length || plan.allowFieldTruncation) return { value };
    diagnostics.error(messages.createError('error.setValueTooLong', [place, field.name, value.length, field.length]));
    return undefined;
  }
  const reader = new ValueReader({ dayFirst: plan.csv.dayFirstDates, expectsPoint: true, typedCells: () => [] });
  const value = reader.read(text.trim(), field.type);
  if (typeof value === 'string') return { value };
  diagnostics.error(messages.createError('error.invalidSetValue', [place, field.name, text, field.type]));
  return undefined;
}

/** A user is given by username, a record type by its API name, and any parent by its id in the target. */
async function findParent(subject: Subject, text: string): Promise<Reading | undefined> {
  const { context, place, field } = subject;
  const id = fullId(text);
  const byId = id && (await findById(subject, id));
  if (byId) return byId;
  if (field.referenceTo.includes('User')) return findUser(subject, text);
  if (field.name === 'RecordTypeId') return findRecordType(subject, text);
  const parents = field.referenceTo.join(', ');
  context.diagnostics.error(messages.createError('error.unknownSetParent', [place, field.name, text], [parents]));
  return undefined;
}

async function findById({ context: { org }, field }: Subject, id: string): Promise<Reading | undefined> {
  const parent = (await org.catalog.objects()).find(
    ({ name, keyPrefix }) => field.referenceTo.includes(name) && keyPrefix === id.slice(0, 3),
  );
  if (!parent?.queryable) return undefined;
  const found = await org.read.all({ object: parent.name, fields: ['Id'], where: `Id = ${quote(id)}` });
  return found.length > 0 ? { value: id, parentObject: parent.name } : undefined;
}

async function findUser({ context, place, field }: Subject, username: string): Promise<Reading | undefined> {
  const { org, diagnostics } = context;
  const users = await activeUsersNamed(org, username);
  if (users.length === 1) return { value: users[0]!.Id!, parentObject: 'User' };
  const tokens = [place, field.name, username, users.map(({ Username }) => Username).join(', ')];
  if (users.length === 0) diagnostics.error(messages.createError('error.unknownSetUser', tokens.slice(0, -1)));
  else diagnostics.error(messages.createError('error.ambiguousSetUser', tokens));
  return undefined;
}

async function findRecordType({ context, place, describe }: Subject, name: string): Promise<Reading | undefined> {
  const where = `SobjectType = ${quote(describe.name)} AND DeveloperName = ${quote(name)} AND IsActive = true`;
  const [found] = await context.org.read.all({ object: 'RecordType', fields: ['Id'], where, orderBy: 'Id' });
  if (found) return { value: found.Id!, parentObject: 'RecordType' };
  context.diagnostics.error(messages.createError('error.unknownSetRecordType', [place, name, describe.name]));
  return undefined;
}
