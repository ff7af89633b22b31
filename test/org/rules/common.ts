import { reject } from '../errors.ts';
import { countries } from '../schema/features.ts';

export const INTEGRITY = 'FIELD_INTEGRITY_EXCEPTION';

export const isSet = (value) => value !== null && value !== undefined;

/** Whether the save gives the field a new value; on insert, any value. */
export const changed = (row, old, name: string) => (row[name] ?? null) !== (old?.[name] ?? null);

export function assignOwner(row, { data, object, autoAssign }) {
  if (!autoAssign) return;
  for (const rule of data.automation.assignmentRules)
    if (rule.object === object) row.OwnerId = rule.owner(row) ?? row.OwnerId;
}

export function checkOwner(row, { data, object, old }) {
  if (!row.OwnerId || row.OwnerId === data.userId || !changed(row, old, 'OwnerId')) return;
  const owner = data.row(row.OwnerId);
  if (owner.IsActive === false && !data.features.inactiveOwners)
    reject(
      'INACTIVE_OWNER_OR_USER',
      `operation performed with inactive user [${owner.Id.slice(0, 15)}] as owner of ${object.name.toLowerCase()}`,
    );
  if (owner.UserType === 'Guest')
    reject('OP_WITH_INVALID_USER_TYPE_EXCEPTION', 'Operation not valid for this user type');
  if (
    owner.Id.startsWith('00G') &&
    !(owner.Type === 'Queue' && data.find('QueueSobject', { QueueId: owner.Id, SobjectType: object.name }).length)
  )
    reject('INVALID_OPERATION', 'Queue not associated with this SObject type');
}

export function settleRecordType(row, { data, object, old }) {
  if (!old && !row.RecordTypeId) {
    const isPerson = object.name === 'Account' && row.LastName && !row.Name;
    row.RecordTypeId = object.recordTypes.find((type) => (isPerson ? type.person : type.default))?.id ?? null;
  } else if (row.RecordTypeId && changed(row, old, 'RecordTypeId')) {
    const { SobjectType, IsActive } = data.row(row.RecordTypeId);
    const isWithheld = object.recordTypes.find((type) => type.id === row.RecordTypeId)?.available === false;
    if (SobjectType !== object.name || ((isWithheld || !IsActive) && data.features.recordTypeAvailability))
      reject(
        'INVALID_CROSS_REFERENCE_KEY',
        `Record Type ID: this ID value isn't valid for the user: ${row.RecordTypeId}`,
        'RecordTypeId',
      );
  }
}

export function checkDuplicates(row, { data, object, allowDuplicates }) {
  for (const { object: ruled, fields, action } of data.automation.duplicateRules) {
    if (ruled !== object || (action === 'alert' && allowDuplicates) || !fields.every((name) => isSet(row[name])))
      continue;
    const alike = data.find(object.name, Object.fromEntries(fields.map((name) => [name, row[name]])));
    if (alike.some((other) => other.Id !== row.Id)) reject('DUPLICATES_DETECTED', 'Use one of these records?');
  }
}

/** Brings a state's or country's text and code into line. Where they disagree, the code wins on insert and an update fails. */
function settlePlace(row, old, name: string, labels: Record<string, string>) {
  const codeName = `${name}Code`;
  const refuse = () =>
    reject(
      INTEGRITY,
      `There's a problem with this ${/State$/.test(name) ? 'state' : 'country'}, even though it may appear correct. Please select one from the list of valid values.`,
      name,
    );
  const codeOfText = Object.keys(labels).find((code) => labels[code].toLowerCase() === row[name]?.toLowerCase());
  if (changed(row, old, codeName)) {
    if (old && changed(row, old, name) && row[name] && codeOfText !== row[codeName]) refuse();
  } else if (changed(row, old, name)) row[codeName] = row[name] ? (codeOfText ?? refuse()) : null;
  if (row[codeName]) row[name] = labels[row[codeName]] ?? refuse();
  else if (changed(row, old, codeName)) row[name] = null;
}

export function settleAddresses(row, { data, object, old }) {
  if (!data.features.stateAndCountryPicklists) return;
  const names = Object.fromEntries(Object.entries(countries).map(([code, country]) => [code, country.name]));
  for (const field of object.fields.filter(({ type }) => type === 'address')) {
    const prefix = field.name.replace(/Address$/, '');
    settlePlace(row, old, `${prefix}Country`, names);
    settlePlace(row, old, `${prefix}State`, countries[row[`${prefix}CountryCode`]]?.states ?? {});
  }
}
