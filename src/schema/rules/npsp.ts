import type { Rule } from '../rule.ts';

/** The records that switch a package's automation on and off. With none of them, all of it is on. */
const TRIGGER_HANDLERS: Rule = { readonly: true, neverCopied: true };

/**
 * The Nonprofit Success Pack, and the trigger handlers of EDA.
 *
 * A contact that is inserted without its account gets a new household. That needs no rule: of the two lookups between
 * them, the custom one, the household's primary contact, is the one that is deferred.
 */
export const NPSP_RULES: Record<string, Rule> = {
  Opportunity: { idFields: { npe01__Contact_Id_for_Role__c: ['Contact'] } },
  // A new opportunity gets one payment for its whole amount, which any of the file's payments can take over.
  npe01__OppPayment__c: { automationKey: ['npe01__Opportunity__c'] },
  // A relationship and its mirror point at each other. One of them is inserted, and NPSP then creates the other.
  npe4__Relationship__c: { automationKey: ['npe4__ReciprocalRelationship__c'] },
  npsp__Trigger_Handler__c: TRIGGER_HANDLERS,
  hed__Trigger_Handler__c: TRIGGER_HANDLERS,
  npsp__Partial_Soft_Credit__c: { idFields: { npsp__Contact_Role_ID__c: ['OpportunityContactRole'] } },
};
