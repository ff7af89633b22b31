import type { Rule } from '../rule.ts';

/** The Nonprofit Success Pack. */
export const NPSP_RULES: Record<string, Rule> = {
  Opportunity: { idFields: { npe01__Contact_Id_for_Role__c: ['Contact'] } },
  npsp__Partial_Soft_Credit__c: { idFields: { npsp__Contact_Role_ID__c: ['OpportunityContactRole'] } },
};
