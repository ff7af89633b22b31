import type { Row } from '../../core/row.ts';
import type { Rule } from '../rule.ts';

/** Users, queues, record types and other records that are matched in the target and never loaded. */
export const SETUP_RULES: Record<string, Rule> = {
  User: {
    readonly: true,
    keys: [['Username'], ['FederationIdentifier'], ['Email'], ['Name']],
    renamedInSandboxes: true,
  },
  Group: {
    readonly: true,
    keys: [['DeveloperName', 'Type'], ['Name', 'Type'], ['Name']],
    impliedKey: (_, lookup): Row => (lookup === 'OwnerId' ? { Type: 'Queue' } : {}),
  },
  RecordType: {
    readonly: true,
    keys: [['DeveloperName', 'NamespacePrefix', 'SobjectType']],
    tieBreak: 'Name',
    scope: 'SobjectType',
    impliedKey: (child) => ({ SobjectType: child }),
  },
  Organization: { readonly: true },
  Profile: { readonly: true },
  DandBCompany: { readonly: true },
};
