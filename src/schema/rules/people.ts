import type { Row } from '../../core/row.ts';
import { KB, type Rule } from '../rule.ts';

const isTrue = (value?: string | null): boolean => value?.toLowerCase() === 'true';
const isPerson = (row: Row): boolean => (row.IsPersonAccount ? isTrue(row.IsPersonAccount) : Boolean(row.LastName));
const isPersonField = (field: string): boolean =>
  /^(Person[A-Z]\w*|FirstName|MiddleName|LastName|Suffix|Salutation|\w+__pc)$/.test(field) && !field.endsWith('__c');
const PERSON_ACCOUNTS = { field: 'IsPersonAccount', feature: 'person accounts' };

/** Accounts, contacts and leads. A person account is one record that shows as an Account and as a Contact. */
export const PEOPLE_RULES: Record<string, Rule> = {
  Account: {
    alwaysExported: ['IsPersonAccount', 'PersonContactId'],
    selectedWith: { Name: ['FirstName', 'MiddleName', 'LastName', 'Suffix'] },
    sizedBy: ['IsPersonAccount'],
    storageBytes: (row) => (isPerson(row) ? 4 * KB : 2 * KB),
    needsFeature: { ...PERSON_ACCOUNTS, when: isPerson },
    createsRecord: { field: 'PersonContactId', object: 'Contact' },
    otherHalf: { lookup: 'PersonContactId', flag: 'IsPersonAccount' },
    needsType: { flag: 'IsPersonType', when: isPerson },
    // Clearing either disables the account's site users, and permanently deletes its site roles and groups.
    neverUnchecked: ['IsCustomerPortal', 'IsPartner'],
    omit: (field, { row }) => (isPerson(row) ? field === 'Name' || field === 'ParentId' : isPersonField(field)),
  },
  Contact: {
    alwaysExported: ['IsPersonAccount'],
    sizedBy: ['IsPersonAccount'],
    storageBytes: (row) => (row.IsPersonAccount === 'true' ? 0 : 2 * KB),
    needsFeature: { ...PERSON_ACCOUNTS, when: (row) => isTrue(row.IsPersonAccount) },
    autoCreation: {
      key: ['AccountId'],
      onlyWith: 'IsPersonAccount',
      when: ({ row }) => row.IsPersonAccount === 'true',
    },
    otherHalf: { lookup: 'AccountId', flag: 'IsPersonAccount' },
    undeletableIf: 'IsPersonAccount',
  },
  AccountContactRelation: {
    alwaysExported: ['IsDirect'],
    unique: ['AccountId', 'ContactId'],
    autoCreation: { key: ['AccountId', 'ContactId'], when: ({ row }) => row.IsDirect === 'true', update: true },
    undeletableIf: 'IsDirect',
  },
  Lead: {
    omit: (field, { gives }) => /^(IsConverted|Converted[A-Za-z]+)$/.test(field) && !gives('ConvertedAccountId'),
    warnIfOmitted: { field: 'IsConverted', warning: 'warning.notConverted' },
    locks: (_, valueOf) => valueOf('IsConverted') === 'true',
    reads: ['IsConverted'],
  },
};
