import type { EmailAccess } from './automation/email.ts';
import type { SchemaDeclaration } from './schema/declaration.ts';

export const LATEST_VERSION = 66;

export const defaultFeatures = {
  personAccounts: false,
  contactsToMultipleAccounts: false,
  /** True, or the ISO codes with the corporate currency first. */
  multiCurrency: false as boolean | string[],
  stateAndCountryPicklists: false,
  quotes: true,
  /** Feed items for new records, activities, case comments and case emails. */
  feedTracking: false,
  sharedActivities: false,
  enhancedEmail: false,
  /** Experience Cloud sites, whose accounts have roles of their own. */
  sites: false,
  /** The trigger handler object of NPSP, of EDA, and of either package's own development org. */
  npsp: false,
  eda: false,
  unprefixedHandlers: false,
  // Permissions of the running user.
  /** The describes show no object or field as writable. */
  readOnlyUser: false,
  auditFields: false,
  inactiveOwners: false,
  hardDelete: false,
  queryAllFiles: false,
  // Behaviour that Salesforce's documents do not confirm.
  inactiveEntriesRefused: true,
  quoteSyncRewritesLines: true,
  personFieldsChecked: true,
  defaultCampaignStatuses: true,
  automaticOwnerLink: true,
  repeatedLinkRefused: true,
  recordTypeAvailability: true,
  guessedLocators: true,
  compositeSharesApexLimits: true,
  // The same, for automation.
  managedRulesSwitchable: false,
  managedFlowsSwitchable: true,
  managedBodiesHidden: true,
  /** A key that is left out of a component's Metadata is erased. */
  omittedMetadataErased: true,
  /** That holds for a flow's description too. */
  flowDescriptionErased: true,
  /** A flow version that was switched off is Obsolete like the older ones. Otherwise they are all drafts. */
  formerVersionsObsolete: true,
  flowViewPaged: false,
  /** `TableEnumOrId` holds a custom object's id, not its name. */
  objectIdsInSetup: true,
  /** A query of ValidationRule that filters by EntityDefinition gets HTTP 500. */
  entityFilterFails: false,
  /** A validation rule's error is its message alone, with its field. */
  plainValidationErrors: true,
  deploysRecompile: true,
  deploysRollBackByDefault: false,
  /** The Tooling API has DeployRequest. */
  deploysListed: true,
  duplicateRulesHaveNils: true,
  /** Duplicate rules that number 1, 2, 1 can be saved if one call holds them all. */
  sortOrderPassesTogether: true,
  /** ViewSetup, CustomizeApplication, ManageInteraction and AuthorApex are needed. */
  setupPermissionsChecked: true,
  newSettingRowsInherit: false,
  anonymousApex: true,
  /** An alert that the org may not send is dropped. Otherwise it fails the row. */
  alertsDroppedSilently: true,
};

export const limitsByKind = {
  scratch: { dailyApiRequests: 100_000, dataStorageMB: 200, fileStorageMB: 50 },
  sandbox: { dailyApiRequests: 5_000_000, dataStorageMB: 200, fileStorageMB: 200 },
  developer: { dailyApiRequests: 15_000, dataStorageMB: 5, fileStorageMB: 20, dailyContentVersions: 2500 },
  production: { dailyApiRequests: 100_000, dataStorageMB: 10_240, fileStorageMB: 10_240 },
};

export const defaultLimits = {
  /** Calls that others had made before the org started. */
  apiRequestsUsed: 0,
  /** Data and file storage that `/limits` still counts as used, as it does for a while after a delete. */
  staleStorageMB: 0,
  dailyBulkBatches: 15_000,
  dailyContentVersions: 200_000,
  /** Calls in flight beyond this are refused, as if every call were a long one. */
  concurrentRequests: Infinity,
  queryPageRows: 2000,
  /** Rows in a Bulk 2.0 result page when the client names no `maxRecords`. */
  bulkPageRows: 50_000,
  /** Rows in one result file of a Bulk 1.0 query batch. */
  bulkFileRows: 1_000_000,
  /** A query that selects more fields, currency and formula fields counting double, is too complicated. */
  queryComplexity: Infinity,
};

/** Milliseconds that the org waits, and how many requests it serves at once. */
export const noCosts = {
  request: 0,
  rowRead: 0,
  rowWritten: 0,
  bulkJob: 0,
  bulkRowRead: 0,
  bulkRowWritten: 0,
  concurrency: Infinity,
};

export const benchmarkCosts = {
  request: 100,
  rowRead: 0.05,
  rowWritten: 1,
  bulkJob: 2000,
  bulkRowRead: 0.02,
  bulkRowWritten: 0.25,
  concurrency: 25,
};

/** An org whose writes run triggers and take row locks. */
export type Busy = {
  /** Time for each row written, which passes before the commit. */
  triggerMs?: number;
  /** How long a write waits for a lock before its blocked rows fail. */
  lockWaitMs?: number;
};

export const benchmarkBusy: Busy = { triggerMs: 5, lockWaitMs: 10_000 };

export type Features = typeof defaultFeatures;
export type Limits = typeof defaultLimits & typeof limitsByKind.scratch;

export type OrgOptions = {
  schema?: SchemaDeclaration;
  describes?: object[];
  kind?: keyof typeof limitsByKind;
  features?: Partial<Features>;
  limits?: Partial<Limits>;
  costs?: Partial<typeof noCosts>;
  busy?: Busy;
  /** User records besides the running user. */
  users?: object[];
  /** Such as `{ ViewAllData: false }`. With any, the org has a UserPermissionAccess row that tells them. */
  permissions?: Record<string, boolean>;
  /** By default `system` in a sandbox, and `all` in other orgs. */
  emailAccess?: EmailAccess;
  orgId?: string;
  username?: string;
  port?: number;
  /** A new SQLite file to hold the rows, in place of memory. */
  file?: string;
  /** False keeps request bodies and SOQL out of the log, for big runs. */
  logBodies?: boolean;
};
