// The part of the Nonprofit Success Pack that matters to a load. Start an org with `npspOptions`, then call `installNpsp`.
import type { LocalOrg } from '../index.ts';
import { cascade, createOnly, lookup, readOnly, required, text } from '../schema/declaration.ts';

const detailOf = (parent: string) => lookup(parent, null, required, cascade, createOnly);
const numbered = (format: string) => ({ Name: text(80, readOnly, { autoNumber: format, default: undefined }) });

export const npspOptions = {
  features: { npsp: true },
  schema: {
    Account: { fields: { npe01__One2OneContact__c: lookup('Contact'), npe01__SYSTEMIsIndividual__c: 'boolean' } },
    Opportunity: { fields: { npe01__Do_Not_Automatically_Create_Payment__c: 'boolean' } },
    npe01__OppPayment__c: {
      fields: {
        ...numbered('PMT-{00000}'),
        npe01__Opportunity__c: detailOf('Opportunity'),
        npe01__Payment_Amount__c: 'currency',
        npe01__Paid__c: 'boolean',
        npe01__Scheduled_Date__c: 'date',
        npe01__Check_Reference_Number__c: text(50),
      },
    },
    npe4__Relationship__c: {
      fields: {
        ...numbered('R-{0000}'),
        npe4__Contact__c: detailOf('Contact'),
        npe4__RelatedContact__c: lookup('Contact'),
        npe4__ReciprocalRelationship__c: lookup('npe4__Relationship__c'),
        npe4__Type__c: text(255),
      },
    },
  },
};

const MIRRORED_TYPES = { Parent: 'Child', Child: 'Parent' };

/** Returns the handlers, by what they create. */
export function installNpsp(org: LocalOrg) {
  const household = org.addHandler({
    object: 'Contact',
    name: 'ACCT_IndividualAccounts_TDTM',
    run({ Id, AccountId, LastName }) {
      if (!AccountId) {
        const account = { Name: `${LastName} Household`, npe01__SYSTEMIsIndividual__c: true };
        org.seed('Contact', { Id, AccountId: org.insert('Account', { ...account, npe01__One2OneContact__c: Id }) });
        return;
      }
      const { npe01__SYSTEMIsIndividual__c: isHousehold, npe01__One2OneContact__c: primary } = org.row(AccountId);
      if (isHousehold && !primary) org.update('Account', { Id: AccountId, npe01__One2OneContact__c: Id });
    },
  });

  const payment = org.addHandler({
    object: 'Opportunity',
    name: 'PMT_Payment_TDTM',
    run({ Id, Amount, CloseDate, IsWon, npe01__Do_Not_Automatically_Create_Payment__c: isExempt }) {
      const hasPayment = org.data.find('npe01__OppPayment__c', { npe01__Opportunity__c: Id }).length > 0;
      if (isExempt || hasPayment || !(Amount > 0)) return;
      org.insert('npe01__OppPayment__c', {
        npe01__Opportunity__c: Id,
        npe01__Payment_Amount__c: Amount,
        npe01__Paid__c: IsWon,
        npe01__Scheduled_Date__c: CloseDate,
      });
    },
  });

  const mirror = org.addHandler({
    object: 'npe4__Relationship__c',
    name: 'REL_Relationships_TDTM',
    on: ['insert'],
    run({ Id, npe4__Contact__c, npe4__RelatedContact__c, npe4__ReciprocalRelationship__c, npe4__Type__c }) {
      if (npe4__ReciprocalRelationship__c || !npe4__RelatedContact__c) return;
      const mirrorId = org.insert('npe4__Relationship__c', {
        npe4__Contact__c: npe4__RelatedContact__c,
        npe4__RelatedContact__c: npe4__Contact__c,
        npe4__ReciprocalRelationship__c: Id,
        npe4__Type__c: MIRRORED_TYPES[npe4__Type__c] ?? npe4__Type__c,
      });
      org.seed('npe4__Relationship__c', { Id, npe4__ReciprocalRelationship__c: mirrorId });
    },
  });
  return { household, payment, mirror };
}
