import { reject } from '../errors.ts';
import { fullName } from '../schema/declaration.ts';
import { changed, INTEGRITY, isSet } from './common.ts';

const PERSON_FIELD = /^(FirstName|LastName|MiddleName|Suffix|Salutation)$|^Person(?!ContactId)|__pc$/;
const PERSON_OPERATION = 'INVALID_PERSON_ACCOUNT_OPERATION';

export function settlePersonAccount(row, { data, object, old, sent }) {
  if (!data.features.personAccounts) return;
  row.IsPersonAccount = Boolean(object.recordTypes.find((type) => type.id === row.RecordTypeId)?.person);
  if (old && changed(row, old, 'IsPersonAccount'))
    reject(PERSON_OPERATION, 'Cannot change between a person and a business record type here', 'RecordTypeId');
  const isForeign = (name: string) =>
    row.IsPersonAccount ? name === 'Name' || name === 'ParentId' : PERSON_FIELD.test(name);
  const foreign = Object.keys(sent).filter((name) => isForeign(name) && isSet(sent[name]));
  if (foreign.length && data.features.personFieldsChecked)
    reject(
      'INVALID_FIELD_FOR_INSERT_UPDATE',
      `Account: bad field names on insert/update call: ${foreign.join(', ')}`,
      ...foreign,
    );
  const needed = row.IsPersonAccount ? 'LastName' : 'Name';
  if (!row[needed]) reject('REQUIRED_FIELD_MISSING', `Required fields are missing: [${needed}]`, needed);
  if (row.IsPersonAccount) row.Name = fullName(row);
}

export function mirrorPersonContact(row, { data }) {
  if (!row.IsPersonAccount) return;
  const own = Object.entries(row).filter(([name]) => PERSON_FIELD.test(name));
  const contact = {
    ...Object.fromEntries(own.map(([name, value]) => [name.replace(/^Person/, '').replace(/__pc$/, '__c'), value])),
    OwnerId: row.OwnerId,
  };
  if (row.PersonContactId) data.patch(row.PersonContactId, contact);
  else
    data.patch(row.Id, {
      PersonContactId: data.create('Contact', { ...contact, AccountId: row.Id, IsPersonAccount: true }),
    });
}

export function guardPersonContact(row, { data, old }) {
  if (!data.features.personAccounts || !changed(row, old, 'AccountId')) return;
  if (old?.IsPersonAccount || data.row(row.AccountId)?.IsPersonAccount)
    reject(PERSON_OPERATION, 'Can not select a person account for a contact, nor move its own contact', 'AccountId');
}

export function keepPersonContact(row, { cascaded }) {
  if (row.IsPersonAccount && !cascaded) reject(PERSON_OPERATION, 'cannot delete a person contact: delete its account');
}

export function relateDirectly(row, { data, old }) {
  if (!data.features.contactsToMultipleAccounts || !changed(row, old, 'AccountId')) return;
  const relations = data.find('AccountContactRelation', { ContactId: row.Id });
  const former = relations.find((relation) => relation.IsDirect);
  if (former) data.store.remove(data.schema.get('AccountContactRelation'), former, true);
  const existing = relations.find((relation) => relation.AccountId === row.AccountId);
  if (existing) data.patch(existing.Id, { IsDirect: true });
  else if (row.AccountId)
    data.create('AccountContactRelation', { AccountId: row.AccountId, ContactId: row.Id, IsDirect: true });
}

export function checkRelation(row, { data, old }) {
  if (old) return;
  if (data.find('AccountContactRelation', { ContactId: row.ContactId, AccountId: row.AccountId }).length)
    reject('INVALID_CROSS_REFERENCE_KEY', 'The contact already has a relationship with this account.', 'ContactId');
  if (!data.row(row.ContactId).AccountId)
    reject('INVALID_CROSS_REFERENCE_KEY', "You can't associate a private contact with an account.", 'ContactId');
}

export function keepDirectRelation(row, { cascaded }) {
  if (row.IsDirect && !cascaded)
    reject(
      'INVALID_OPERATION',
      "A direct relationship can't be deleted. Change the contact's primary account or delete the contact.",
    );
}

export function checkConversion(row, { old }) {
  if (old?.IsConverted) reject('CANNOT_UPDATE_CONVERTED_LEAD', 'cannot reference converted lead');
  if (row.IsConverted && !row.ConvertedAccountId)
    reject(INTEGRITY, 'Converted Account empty for a Converted Lead.: Converted Account ID', 'ConvertedAccountId');
}

export function checkUsername(row, { data }) {
  if (data.find('User', { Username: row.Username }).some((user) => user.Id !== row.Id))
    reject('DUPLICATE_USERNAME', 'Duplicate Username.', 'Username');
}

export function dateClosing(row, { data, old }) {
  if (changed(row, old, 'Status')) row.ClosedDate = row.Status === 'Closed' ? (row.ClosedDate ?? data.now()) : null;
}

export function checkAssetHolder(row) {
  if (!row.AccountId && !row.ContactId)
    reject(
      INTEGRITY,
      'Every asset needs an account, a contact, or both.: Account ID, Contact ID',
      'AccountId',
      'ContactId',
    );
}
