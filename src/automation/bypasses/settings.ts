// The running user's own record of a hierarchy custom setting, which has other values for the length of the job.
import { hash } from 'node:crypto';
import type { Diagnostics } from '../../core/diagnostics.ts';
import { bundle } from '../../core/messages.ts';
import { isNumeric } from '../../core/numbers.ts';
import type { Row } from '../../core/row.ts';
import type { SetupApi } from '../../org/setup/setupApi.ts';
import { literal, quote } from '../../org/soql.ts';
import { canonicalText } from '../../org/values.ts';
import type { RowError } from '../../org/writer.ts';
import type { AutomationBlock } from '../../plan/plan.ts';
import { customFieldsOf, fieldOf, namesOf, type ObjectDescribe } from '../../schema/describe.ts';
import { nearestNames } from '../../schema/nearest.ts';
import type { SwitchErrors, Switcher, SwitchState } from '../model.ts';
import type { SwitchOf } from '../pauseList.ts';

const messages = bundle('automation');

type Setting = SwitchOf<'setting'>;
type FieldChange = Setting['fields'][number];

const OWNER = 'SetupOwnerId';

export const settings: Switcher<Setting> = {
  read: (api, switches) => Promise.all(switches.map((setting) => readState(api, setting))),
  pause: (api, switches) => inTurn(switches, (setting) => setValues(api, setting)),
  restore: (api, switches) => inTurn(switches, (setting) => restoreValues(api, setting)),
};

/** The plan's settings, but for the values that the user has already. A mistake is reported to the diagnostics. */
export async function settingSwitches(
  api: SetupApi,
  wanted: AutomationBlock['settings'],
  diagnostics: Diagnostics,
): Promise<Setting[]> {
  const { userId } = await api.org.identity();
  const switches = Object.entries(wanted).map(async ([name, values]): Promise<Setting[]> => {
    const describe = await api.catalog.describe(name);
    if (!describe || !isSetting(describe)) {
      diagnostics.error(messages.createError('error.unknownSetting', [name, api.org.name]));
      return [];
    }
    const own = await recordOf(api, describe, userId);
    const current = own ?? (await inheritedValues(api, describe, userId));
    const fields = Object.entries(values)
      .flatMap(([field, value]) => fieldChange(describe, field, value, current, diagnostics) ?? [])
      .filter(({ original, temporary }) => !isSameValue(original, temporary));
    if (fields.length === 0) return [];
    const createdWith = own ? undefined : digestOfOtherValues(describe, current, fields);
    return [{ kind: 'setting', name: describe.name, userId, fields, createdWith }];
  });
  return (await Promise.all(switches)).flat();
}

const isSetting = (describe: ObjectDescribe): boolean => describe.custom && fieldOf(describe, OWNER) !== undefined;

/** The org stores an email address in lower case. */
const isSameValue = (a: string | null | undefined, b: string): boolean => a?.toLowerCase() === b.toLowerCase();

function fieldChange(
  describe: ObjectDescribe,
  name: string,
  value: string,
  current: Row,
  diagnostics: Diagnostics,
): FieldChange | undefined {
  const field = fieldOf(describe, name);
  if (!field || !customFieldsOf(describe).includes(field)) {
    const known = nearestNames(name, namesOf(customFieldsOf(describe))).join(', ');
    diagnostics.error(messages.createError('error.unknownSettingField', [describe.name, name], [known]));
    return undefined;
  }
  const temporary = canonicalText(field.type)(value);
  // The org would round such a number, and the restore would then take the value for someone else's.
  const hasTooManyDecimals = isNumeric(field.type) && (temporary.split('.')[1]?.length ?? 0) > field.scale;
  if (literal(temporary, field.type) === undefined || hasTooManyDecimals) {
    diagnostics.error(messages.createError('error.badSettingValue', [describe.name, field.name, field.type, value]));
    return undefined;
  }
  return { name: field.name, original: current[field.name] ?? null, temporary };
}

/** The setting's describe, and the user's own record of it. */
async function readSetting(api: SetupApi, setting: Setting): Promise<{ describe: ObjectDescribe; record?: Row }> {
  const describe = await api.catalog.describe(setting.name);
  if (!describe || !isSetting(describe)) throw messages.createError('error.objectHidden', [setting.name]);
  return { describe, record: await recordOf(api, describe, setting.userId) };
}

/** The record of one user or profile, or the org's default. */
async function recordOf(api: SetupApi, describe: ObjectDescribe, ownerId: string): Promise<Row | undefined> {
  const fields = ['Id', 'LastModifiedById', ...namesOf(customFieldsOf(describe))];
  return (await api.query({ object: describe.name, fields, where: `${OWNER} = ${quote(ownerId)}` }))[0];
}

/** The values that hold for a user who has no record: the profile's, else the org's. */
async function inheritedValues(api: SetupApi, describe: ObjectDescribe, userId: string): Promise<Row> {
  const [user] = await api.query({ object: 'User', fields: ['ProfileId'], where: `Id = ${quote(userId)}` });
  const ownerIds = [user?.ProfileId, (await api.org.identity()).id].filter((id) => typeof id === 'string');
  const records = await Promise.all(ownerIds.map((id) => recordOf(api, describe, id)));
  const values = customFieldsOf(describe).map(({ name, type, defaultValue }) => {
    const unset = type === 'boolean' ? String(defaultValue === true) : null;
    return [name, records.find((record) => record?.[name])?.[name] ?? unset];
  });
  return Object.fromEntries(values) as Row;
}

/** A digest, because the list is shared with the whole org, and a setting's other fields may hold secrets. */
function digestOfOtherValues(describe: ObjectDescribe, record: Row, changed: FieldChange[]): string {
  const others = namesOf(customFieldsOf(describe)).filter((name) => !namesOf(changed).includes(name));
  const values = others.toSorted().map((name) => [name, record[name]]);
  return hash('sha256', JSON.stringify(values));
}

const stillTemporary = (record: Row, { fields }: Setting): FieldChange[] =>
  fields.filter(({ name, temporary }) => isSameValue(record[name], temporary));

const valuesOf = (fields: FieldChange[], value: 'original' | 'temporary'): Row =>
  Object.fromEntries(fields.map((field) => [field.name, field[value]]));

async function readState(api: SetupApi, setting: Setting): Promise<SwitchState> {
  const { record } = await readSetting(api, setting);
  if (!record) return setting.createdWith ? 'original' : 'changed';
  if (stillTemporary(record, setting).length > 0) return 'paused';
  const hasOriginalValues = setting.fields.every(({ name, original }) => record[name] === original);
  return hasOriginalValues && !setting.createdWith ? 'original' : 'changed';
}

async function setValues(api: SetupApi, setting: Setting): Promise<RowError | undefined> {
  const { describe, record } = await readSetting(api, setting);
  const values = valuesOf(setting.fields, 'temporary');
  if (record) return (await api.updateRecords(describe, [{ Id: record.Id!, ...values }]))[0]?.error;
  // A new record's checkboxes would be false whatever the org's default is, so it starts with the inherited values.
  const inherited = await inheritedValues(api, describe, setting.userId);
  return (await api.insertRecords(describe, [{ ...inherited, ...values, [OWNER]: setting.userId }]))[0]?.error;
}

/** Deletes a record that the pause created, unless someone has edited it. Any other gets its original values back. */
async function restoreValues(api: SetupApi, setting: Setting): Promise<RowError | undefined> {
  const { describe, record } = await readSetting(api, setting);
  if (!record) return undefined;
  // Anyone can upload a list. This keeps a user from having an admin's restore set values that the user may not set.
  const isOwnPause = (await api.org.identity()).userId === setting.userId;
  if (!isOwnPause && record.LastModifiedById !== setting.userId)
    return { code: 'CHANGED_BY_ANOTHER_USER', message: messages.getMessage('settingOfOtherUser'), fields: [] };

  const fields = stillTemporary(record, setting);
  const isUnedited =
    fields.length === setting.fields.length && setting.createdWith === digestOfOtherValues(describe, record, fields);
  if (isUnedited) return (await api.deleteRecord(record.Id!)).error;
  const [result] = await api.updateRecords(describe, [{ ...valuesOf(fields, 'original'), Id: record.Id! }]);
  return result?.error;
}

async function inTurn(
  switches: Setting[],
  write: (setting: Setting) => Promise<RowError | undefined>,
): Promise<SwitchErrors> {
  const errors: SwitchErrors = new Map();
  for (const setting of switches) errors.set(setting, await write(setting));
  return errors;
}
