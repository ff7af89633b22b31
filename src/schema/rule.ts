import type { Row } from '../core/row.ts';

export const KB = 1024;

/** A row being loaded. Its lookups hold the same text exactly when they point at the same parent. */
export type RowInContext = { row: Row; parent: (lookup: string) => Row | undefined };
type Test = (context: RowInContext) => boolean;

/** A matched row on its way to the target. `exists` is false for an insert. */
export type Sending = { row: Row; gives: (field: string) => boolean; current: Row; exists: boolean };

/** A field that gets its value only after the row's children exist. */
export type Deferral = {
  field: string;
  /** Its value until then. */
  initial: string | null;
  /** Values that need not wait. */
  unless: string[];
  /** Set last of all, in an update of its own. */
  alone?: boolean;
  /** With CPQ's triggers on, setting it creates records. It is set after all others, and the org is watched meanwhile. */
  startsCpq?: true;
  /** A row that is in the org already goes back to `initial` while it gains rows of these objects. */
  reopenFor?: string[];
};

/** What Salesforce asks of a standard object beyond what its describe shows. Fields that an org lacks are ignored. */
export type Rule = SelectionRule & MatchRule & AutoCreationRule & WriteRule & DeleteRule;

/** Read by select/ and export/. */
type SelectionRule = {
  /** Its records are a package's settings. A plan's entry for it is dropped, so nothing exports, loads or deletes them. */
  neverCopied?: true;
  /** Fields that every export includes, because loading needs them: `Account.IsPersonAccount`. */
  alwaysExported?: string[];
  /** Fields that are selected along with a named one: a person account's `Name` needs `FirstName` and `LastName`. */
  selectedWith?: Record<string, string[]>;
  /** Lookups that are required although the describe calls them optional: a line item's `PricebookEntryId`. */
  requires?: string[];
  /** Text fields that hold the id of a record of one of these objects. Import translates them, even if they are unique. */
  idFields?: Record<string, string[]>;
  /**
   * Lookups, each with its parent's object, to a record that is incomplete without these children: a price rule
   * without its conditions. A subset has all the children of each such parent that it has.
   */
  partOf?: Record<string, string>;
  /** Fields that hold personal data and that no other org accepts: `EmailMessage.ValidatedFromAddress`. */
  neverExported?: string[];
  /** Records with this checkbox are Salesforce's own copies, and are neither exported nor loaded: `Event.IsChild`. */
  isCopyIf?: string;
  /** Old records are archived, and only queryAll returns them: tasks and events. */
  archived?: true;
  /** The storage that a record takes, if not 2 KB: a campaign takes 8 KB. */
  storageBytes?: (row: Row) => number;
  /** The fields that `storageBytes` reads. */
  sizedBy?: string[];
  /**
   * Each record needs another of its object, which meets `where` and agrees on `lookup` and `same`: a custom price
   * needs the standard price of its product and currency. A subset includes the companion, and a delete takes it last.
   */
  companion?: { name: string; lookup: string; same: string[]; where: string };
};

/** Read by load/read/ and load/match/. */
type MatchRule = {
  /** Matched in the target and never written, whatever the plan's operation: users and record types. */
  readonly?: true;
  /** The keys that identify a record in another org, the best first: a user's `Username`, then `Email`. */
  keys?: string[][];
  /** A field that belongs to every key, even one that the plan names: a record type's `SobjectType`. */
  scope?: string;
  /** A field that chooses among records that share a key: a record type's `Name`. */
  tieBreak?: string;
  /** A SOQL condition that a record must meet to be matched: an archived version of an article is not. */
  matchesOnly?: string;
  /** Matched by `unique` alone, since the org replaces its records: each version of an article has its own categories. */
  hasNoLastingId?: true;
  /** A sandbox adds a suffix to the `Username` and `Email` of these records. */
  renamedInSandboxes?: true;
  /** Values laid over a file's row: a price book named "Standard Price Book" has `IsStandard`, if the file does not say. */
  infer?: (row: Row) => Row;
  /** What a lookup implies about its parent's key, where the file does not say: a group that owns a record is a queue. */
  impliedKey?: (child: string, lookup: string) => Row;
  /** The org allows one record for these fields' values, so even Insert matches it: one price for a product in a book. */
  unique?: string[];
  /** Lookups of `unique`, of which only the first with a value counts: a member's `ContactId` before its `LeadId`. */
  firstOf?: string[];
};

/** Records that Salesforce creates by itself. Read when rows are matched, verified and undone. */
type AutoCreationRule = {
  /** What identifies a record without a name that a package's trigger creates: for NPSP's payment, its opportunity. */
  automationKey?: string[];
  /**
   * Records that Salesforce creates along with the parent that the first part of `key` names, such as the member
   * statuses of a new campaign. A row for which `when` holds is matched to such a record in place of being inserted.
   */
  autoCreation?: {
    key: string[];
    when: Test;
    /** A field that has a value in every such row, so that the other rows need no test: `RecurrenceActivityId`. */
    onlyWith?: string;
    /** A row for which Salesforce created no record is inserted. */
    orInsert?: true;
    /** How many Salesforce creates under one parent, for a dry run. Default: all under a new parent, else none. */
    expected?: (parent: { isNew: boolean; isGiven: (field: string) => boolean }) => number;
    /** They get the file's values: always, or with `asPlanned` only if the entry's operation updates. */
    update?: true | 'asPlanned';
    /** Under a new parent, a row with no match reuses a record that agrees on these fields: "Sent" becomes "Invited". */
    reuseBy?: string[];
    /** The auto-created records that no row uses are deleted, if the file has rows of that parent. */
    deleteSurplus?: true;
    /** The checkbox of a parent, in the same object, that creates them: `IsRecurrence`. No cascade deletes them. */
    series?: string;
    /** They are created only when the parent's `syncedBy` is set. */
    bySync?: true;
  };
  /** Inserting a record creates one of another object, whose id appears in `field`: a person account's contact. */
  createsRecord?: { field: string; object: string; when?: Test };
  /** A record with this checkbox is one with the record that `lookup` names, and shows its values: a person account. */
  otherHalf?: { lookup: string; flag: string };
  /**
   * A record needs one of `object` under the `same` parent: a member's `Status` must be a status of its campaign.
   * `values` maps that object's fields to this one's, the identifying field first.
   */
  implies?: { object: string; same: string; values: Record<string, string> };
};

/** Read by load/check/ and load/write/. */
type WriteRule = {
  /** What a user needs to create such records besides the object's permissions: Marketing User, for campaigns. */
  createdOnlyWith?: string;
  /** Its records cannot be updated: feed items. */
  insertOnly?: true;
  /** Its bytes fit no CSV cell, so only `core:ExportFiles` writes it, and an entry of its own is read-only: Attachment. */
  copiedAsFile?: true;
  /** Rows that need a feature such as person accounts, which a target has if it has the field. `first` is the file's first row. */
  needsFeature?: { field: string; feature: string; when: (row: Row, first: Row) => boolean };
  /** Rows that need a record type with this checkbox, even if the target lacks their own type: person accounts. */
  needsType?: { flag: string; when: (row: Row) => boolean };
  /** Records of `object` with the `same` parent must exist first, although no lookup says so: statuses before members. */
  after?: { object: string; same: string; when?: Test };
  /** Fields that are written although the query does not select them: an article's `PublishStatus`. */
  alwaysWritten?: string[];
  /** Fields that are never sent, although the describe allows it: an order's `StatusCode`. */
  neverSent?: string[];
  /** Checkboxes that are never sent as false, because that destroys something for good: `Account.IsPartner`. */
  neverUnchecked?: string[];
  /** Whether a field must be left out of this row: `Name`, for a person account. */
  omit?: (field: string, sending: Sending) => boolean;
  /** The warning for an object whose inserted rows can add to an amount that Salesforce has filled in: opportunity splits. */
  warnIfInserted?: string;
  /** A checkbox whose omission the user must hear of, and the message that tells it: `Lead.IsConverted`. */
  warnIfOmitted?: { field: string; warning: string };
  /** Whether a record with these values refuses updates of the field: a converted lead refuses all. */
  locks?: (field: string, valueOf: (field: string) => string | null | undefined) => boolean;
  /** The fields of the target's record that `omit` and `locks` read. */
  reads?: string[];
  /** A price stays active until its line items are in, and only then gets the file's `IsActive`. */
  deferral?: Deferral;
  /** A lookup to the record's own child, which makes Salesforce copy that child's lines: `Opportunity.SyncedQuoteId`. */
  syncedBy?: string;
  /** A number that no two siblings may share, even for a moment: a member status's `SortOrder`. */
  position?: string;
  /** Orders and contracts go in as drafts and are activated last. The org lists their statuses in the object `statuses`. */
  activation?: {
    statuses: string;
    reversible: boolean;
    items?: string;
    /** With this permission, a user can delete activated records as they are. */
    deletePermission?: string;
  };
};

/** Read by load/delete/ and undo/. */
type DeleteRule = {
  /** Fields that change as the record's children are deleted, or as it is prepared for its own delete: `Opportunity.Amount`. */
  changedByDeletes?: string[];
  /** Records with this checkbox cannot be deleted by themselves: the standard price book. */
  undeletableIf?: string;
  /** Records with this checkbox block their parent's delete although the describe shows a cascade: won opportunities. */
  blocksParentIf?: string;
  /** Every record does so: a quote template's line columns. */
  blocksParent?: true;
  /** When this lookup's parent is deleted too, the records are left to its cascade: a campaign's member statuses. */
  deletedWith?: string;
};
