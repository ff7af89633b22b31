import {
  address,
  cascade,
  createOnly,
  longText,
  lookup,
  personName,
  picklist,
  readOnly,
  required,
  strictPicklist,
  text,
  typed,
} from './declaration.ts';

const fixed = { createable: false, updateable: false, deletable: false, storage: 0 };
const setup = { setup: true, storage: 0 };
const status = (keyPrefix: string, codes: string) => ({
  ...fixed,
  keyPrefix,
  noBulk: true,
  fields: {
    IsDeleted: null,
    MasterLabel: text(255),
    ApiName: text(255, required, { idLookup: true }),
    SortOrder: 'int',
    IsDefault: 'boolean',
    StatusCode: strictPicklist(codes),
  },
});
const companion = (keyPrefix: string, type: string, parent: string, fields: object) => ({
  ...fixed,
  keyPrefix,
  associate: [type, parent],
  fields,
});
const history = (keyPrefix: string, parent: string) =>
  companion(keyPrefix, 'History', parent, {
    [`${parent}Id`]: lookup(parent, 'Histories', required, cascade),
    Field: text(255, required),
    OldValue: text(255),
    NewValue: text(255),
  });
const share = (keyPrefix: string, parent: string) => ({
  ...companion(keyPrefix, 'Share', parent, {
    [`${parent}Id`]: lookup(parent, 'Shares', required, cascade, createOnly),
    UserOrGroupId: lookup(['Group', 'User'], null, required, cascade, createOnly),
    [`${parent}AccessLevel`]: strictPicklist('Read|Edit|All', required),
    RowCause: strictPicklist('Owner|Manual|Rule', createOnly, { default: 'Manual' }),
  }),
  createable: true,
  updateable: true,
  deletable: true,
});
const feed = (parent: string) => ({
  ...companion(null, 'Feed', parent, {
    ParentId: lookup(parent, 'Feeds', required, cascade),
    Type: strictPicklist('TextPost|TrackedChange'),
    Body: longText(10_000),
  }),
  deletable: true,
});

/** The org itself, its people, and the objects that only accompany others. */
export const setupObjects = {
  Organization: {
    ...fixed,
    keyPrefix: '00D',
    fields: {
      IsDeleted: null,
      Name: text(80, required),
      Division: text(80),
      ...address(''),
      Phone: 'phone',
      Fax: 'phone',
      PrimaryContact: text(80),
      DefaultLocaleSidKey: text(40, { default: 'en_US' }),
      TimeZoneSidKey: text(40, { default: 'GMT' }),
      LanguageLocaleKey: text(40, { default: 'en_US' }),
      FiscalYearStartMonth: typed('int', { default: 1 }),
      OrganizationType: picklist('Developer Edition|Enterprise Edition|Unlimited Edition'),
      NamespacePrefix: text(15),
      InstanceName: text(8, { default: 'LOCAL1' }),
      IsSandbox: 'boolean',
      TrialExpirationDate: 'datetime',
    },
  },
  Profile: {
    ...fixed,
    keyPrefix: '00e',
    fields: { IsDeleted: null, Name: text(255, required), UserType: text(40, { default: 'Standard' }) },
  },
  User: {
    ...setup,
    keyPrefix: '005',
    deletable: false,
    fields: {
      IsDeleted: null,
      Username: text(80, required, { idLookup: true }),
      ...personName,
      Salutation: null,
      Email: typed('email', required, { idLookup: true, length: 128 }),
      Alias: text(8, required, { default: (row) => row.LastName?.slice(0, 8) }),
      CommunityNickname: text(40),
      Title: text(80),
      Department: text(80),
      Phone: 'phone',
      EmployeeNumber: text(20),
      FederationIdentifier: text(512, { idLookup: true }),
      IsActive: typed('boolean', { default: true }),
      UserType: strictPicklist('Standard|PowerPartner|CspLitePortal|Guest|AutomatedProcess', readOnly, {
        default: 'Standard',
      }),
      ProfileId: lookup('Profile', 'Users', required, { default: (_row, data) => data.profileId }),
      ManagerId: lookup('User', 'ManagedUsers'),
    },
  },
  Group: {
    ...setup,
    keyPrefix: '00G',
    fields: {
      IsDeleted: null,
      Name: text(40, required, { idLookup: true }),
      DeveloperName: text(80, { default: (row) => row.Name?.replace(/\W+/g, '_') }),
      Type: strictPicklist('Regular|Queue|Role|RoleAndSubordinates|Organization', required, createOnly, {
        default: 'Regular',
      }),
      Email: 'email',
    },
  },
  QueueSobject: {
    ...setup,
    keyPrefix: '03g',
    updateable: false,
    fields: {
      IsDeleted: null,
      QueueId: lookup('Group', 'QueueSobjects', required, cascade),
      SobjectType: typed('picklist', required),
    },
  },
  RecordType: {
    ...setup,
    keyPrefix: '012',
    deletable: false,
    fields: {
      IsDeleted: null,
      Name: text(80, required, { idLookup: true }),
      DeveloperName: text(80, required),
      NamespacePrefix: text(15, readOnly),
      Description: text(255),
      SobjectType: typed('picklist', required, createOnly),
      IsActive: typed('boolean', { default: true }),
    },
  },
  FieldDefinition: {
    ...fixed,
    keyPrefix: '4ie',
    noBulk: true,
    fields: {
      IsDeleted: null,
      EntityDefinitionId: text(255),
      QualifiedApiName: text(255),
      Label: text(255),
      IsPolymorphicForeignKey: 'boolean',
    },
  },
  OrderStatus: status('0Ok', 'Draft|Activated'),
  ContractStatus: status('01J', 'Draft|InApproval|Activated'),
  AccountHistory: history('017', 'Account'),
  ContactHistory: history(null, 'Contact'),
  CaseHistory: history(null, 'Case'),
  AccountShare: share('00r', 'Account'),
  CaseShare: share('01n', 'Case'),
  AccountFeed: feed('Account'),
  OpportunityFeed: feed('Opportunity'),
};
