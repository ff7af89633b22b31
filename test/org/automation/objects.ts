// The setup objects that list automation, in the data API and in the Tooling API.
import { cascade, createOnly, longText, lookup, required, strictPicklist, text, typed } from '../schema/declaration.ts';

const fixed = { createable: false, updateable: false, deletable: false, storage: 0, noBulk: true };
const texts = (names: string) => Object.fromEntries(names.split(' ').map((name) => [name, text(255)]));
const checkboxes = (names: string) => Object.fromEntries(names.split(' ').map((name) => [name, typed('boolean')]));
const UNAUDITED = {
  IsDeleted: null,
  CreatedDate: null,
  CreatedById: null,
  LastModifiedById: null,
  SystemModstamp: null,
};

/** Holds an object's durable id, which is text, and yet leads to its EntityDefinition. */
const entity = (relationshipName: string) =>
  text(255, { to: 'EntityDefinition', relationshipName, childRelationship: null, textLookup: true });

const EntityDefinition = {
  ...fixed,
  keyPrefix: '4ia',
  fields: { ...UNAUDITED, LastModifiedDate: null, ...texts('DurableId QualifiedApiName Label KeyPrefix') },
};

const triggerFields = {
  ...texts('Name NamespacePrefix TableEnumOrId'),
  ...checkboxes('IsValid UsageBeforeInsert UsageAfterInsert UsageBeforeUpdate UsageAfterUpdate'),
  ...checkboxes('UsageBeforeDelete UsageAfterDelete UsageAfterUndelete'),
  Status: strictPicklist('Active|Inactive|Deleted'),
  ApiVersion: typed('double'),
  Body: longText(1_000_000),
};

/** Those that a user without View Setup and Configuration does not have. */
export const listingObjects = {
  ApexTrigger: { ...fixed, keyPrefix: '01q', fields: { ...UNAUDITED, ...triggerFields } },
  DuplicateRule: {
    ...fixed,
    keyPrefix: '0Bm',
    fields: {
      ...UNAUDITED,
      ...texts('DeveloperName MasterLabel NamespacePrefix SobjectType SobjectSubtype'),
      IsActive: 'boolean',
    },
  },
  FlowDefinitionView: {
    ...fixed,
    keyPrefix: '3dd',
    onePage: true,
    fields: {
      ...UNAUDITED,
      ...texts('DurableId ApiName Label Description NamespacePrefix ActiveVersionId LatestVersionId OverriddenById'),
      ...texts('ProcessType TriggerType RecordTriggerType TriggerObjectOrEventLabel'),
      ...checkboxes('IsActive IsTemplate HasAsyncAfterCommitPath'),
      // Salesforce returns wrong rows for a filter on this field. Here such a filter is refused.
      ManageableState: text(255, { filterable: false }),
      TriggerObjectOrEventId: entity('TriggerObjectOrEvent'),
      TriggerOrder: 'int',
      VersionNumber: 'int',
    },
  },
  FlowVersionView: {
    ...fixed,
    keyPrefix: '3dv',
    emptyUnlessFilteredBy: /^(DurableId|FlowDefinitionViewId)$/i,
    fields: { ...UNAUDITED, ...texts('DurableId FlowDefinitionViewId Label ProcessType Status'), VersionNumber: 'int' },
  },
};

export const permissionObjects = {
  EntityDefinition,
  PermissionSet: {
    ...fixed,
    keyPrefix: '0PS',
    fields: { IsDeleted: null, ...texts('Name Label NamespacePrefix'), IsOwnedByProfile: 'boolean' },
  },
  CustomPermission: { ...fixed, keyPrefix: '0CP', fields: texts('DeveloperName MasterLabel NamespacePrefix') },
  SetupEntityAccess: {
    ...fixed,
    keyPrefix: '0J0',
    fields: {
      IsDeleted: null,
      ParentId: lookup('PermissionSet', 'SetupEntityAccessItems', required, cascade),
      SetupEntityId: lookup('CustomPermission'),
      SetupEntityType: text(255),
    },
  },
  PermissionSetAssignment: {
    setup: true,
    storage: 0,
    keyPrefix: '0Pa',
    fields: {
      ...UNAUDITED,
      LastModifiedDate: null,
      PermissionSetId: lookup('PermissionSet', 'Assignments', required, cascade, createOnly),
      AssigneeId: lookup('User', 'PermissionSetAssignments', required, cascade, createOnly),
      ExpirationDate: 'datetime',
    },
  },
};

/** The object in which NPSP or EDA keeps its trigger handlers. */
export function handlerObject(prefix: string) {
  const fields = {
    Class__c: text(255),
    Object__c: text(255),
    Trigger_Action__c: text(255),
    Load_Order__c: 'double',
    Active__c: 'boolean',
    User_Managed__c: 'boolean',
    Usernames_to_Exclude__c: longText(255),
  };
  const prefixed = Object.entries(fields).map(([name, field]) => [prefix + name, field]);
  return { [`${prefix}Trigger_Handler__c`]: { activities: false, fields: Object.fromEntries(prefixed) } };
}

function toolingObject(keyPrefix: string, fields: object) {
  const declared = { Id: typed('id'), LastModifiedDate: typed('datetime'), ...fields };
  return { ...fixed, keyPrefix, recordTypes: [], fields: declared };
}

const component = {
  ...texts('NamespacePrefix ManageableState'),
  FullName: text(255, { filterable: false }),
  Metadata: longText(),
};

export const toolingObjects = {
  EntityDefinition: toolingObject('4ia', texts('DurableId QualifiedApiName Label KeyPrefix')),
  ValidationRule: toolingObject('03d', {
    ...component,
    ...texts('ValidationName Description ErrorMessage ErrorDisplayField'),
    Active: typed('boolean'),
    EntityDefinitionId: entity('EntityDefinition'),
  }),
  WorkflowRule: toolingObject('01Q', { ...component, ...texts('Name TableEnumOrId') }),
  ApexTrigger: toolingObject('01q', { ...component, ...triggerFields, EntityDefinitionId: entity('EntityDefinition') }),
  FlowDefinition: toolingObject('300', {
    ...component,
    ...texts('DeveloperName MasterLabel Description'),
    ActiveVersionId: lookup('Flow'),
    LatestVersionId: lookup('Flow'),
  }),
  Flow: toolingObject('301', {
    ...texts('ManageableState MasterLabel ProcessType Status'),
    FullName: component.FullName,
    Metadata: component.Metadata,
    DefinitionId: lookup('FlowDefinition'),
    VersionNumber: typed('int'),
  }),
  DeployRequest: toolingObject('0Af', {
    Status: text(40),
    CheckOnly: typed('boolean'),
    CreatedById: typed('id'),
    CreatedDate: typed('datetime'),
    CompletedDate: typed('datetime'),
  }),
};

/** The id by which setup objects name an object: its API name if it is standard, else a 15-character id. */
export const durableId = (object) => (object.custom ? `01I000000000${object.keyPrefix}` : object.name);

/** The rows of EntityDefinition. Their Id is the durable id, by which other setup objects name them. */
export const entityRows = (objects) =>
  objects.map((object) => ({
    Id: durableId(object),
    DurableId: durableId(object),
    QualifiedApiName: object.name,
    Label: object.label,
    KeyPrefix: object.keyPrefix,
  }));
