import type { Row } from '../core/row.ts';

/** A row being loaded. Its lookups hold the same text exactly when they point at the same parent. */
export type RowInContext = { row: Row; parent: (lookup: string) => Row | undefined };
type Test = (context: RowInContext) => boolean;

/** A matched row on its way to the target. `exists` is false for an insert. */
export type Sending = { row: Row; gives: (field: string) => boolean; current: Row; exists: boolean };

/** A field that gets its value only after the row's children exist. */
export type Hold = {
  field: string;
  /** Its value until then. */
  initial: string | null;
  /** Values that need not wait. */
  unless: string[];
  /** Set last of all, in an update of its own. */
  alone?: boolean;
  /** A row that is in the org already goes back to `initial` while it gains rows of these objects. */
  reopenFor?: string[];
};

/** What Salesforce asks of a standard object beyond what its describe shows. Fields that an org lacks are passed over. */
export type Rule = {
  // Selecting and exporting.
  /** Fields that every export includes, because loading needs them. */
  carry?: string[];
  /** For a field that a query names, those that stand in for it in some rows, and so are selected with it. */
  standIns?: Record<string, string[]>;
  /** Lookups that are required although the describe calls them optional. */
  requires?: string[];
  /** Fields that no export includes, because they hold personal data that no other org accepts. */
  neverExported?: string[];
  /** Rows with this checkbox are Salesforce's copies of another row. They are neither exported nor loaded. */
  copyIf?: string;
  /** Old rows are archived, and only queryAll returns them. */
  archived?: true;
  /** Storage a row takes, if not 2 KB. */
  storageBytes?: (row: Row) => number;
  /** The fields that `storageBytes` reads. */
  sizedBy?: string[];
  /** Each row needs the one that meets `where` and agrees on `lookup` and `same`: a subset holds it, and it is deleted last. */
  companion?: { name: string; lookup: string; same: string[]; where: string };

  // Matching.
  /** Matched in the target and never written, whatever the plan's operation. */
  readonly?: true;
  /** The keys that identify a row in another org, the best first. */
  keys?: string[][];
  /** A field that belongs to every key, even one that the plan names. */
  scope?: string;
  /** A field that chooses among rows that share a key. */
  tieBreak?: string;
  /** A sandbox alters the `Username` and `Email` of these rows. */
  renamedInSandboxes?: true;
  /** Values laid over a file's row: those that a file without the `carry` fields implies, or that replace one which no org accepts. */
  infer?: (row: Row) => Row;
  /** What a lookup to such a row implies about its key, where the file does not say. */
  impliedKey?: (child: string, lookup: string) => Row;
  /** The org allows one row for these fields' values, so an existing one is matched even by Insert. */
  unique?: string[];
  /** Lookups of `unique`, of which only the first that a row has counts. */
  firstOf?: string[];

  // Rows that the org makes by itself.
  /** Rows that the org makes along with the parent that the first part of `key` names. */
  madeByOrg?: {
    key: string[];
    when: Test;
    /** A field that has a value in every such row, so that the others need no test. */
    sign?: string;
    /** Those that it did not make are inserted. */
    orInsert?: true;
    /** How many it makes under one parent, as far as a dry run can tell. Default: all under a new parent, else none. */
    expected?: (parent: { isNew: boolean; isGiven: (field: string) => boolean }) => number;
    /** They are given the file's values: always, or only where the operation updates other rows. */
    update?: true | 'asPlanned';
    /** Under a new parent, a row with no match takes over one that agrees on these fields. */
    spare?: string[];
    /** The spare rows left over are deleted, if the file has rows of that parent. */
    dropSpare?: true;
    /** The checkbox of a parent in the same object that makes them. No cascade takes them with it. */
    series?: string;
    /** They are made only when the parent's `syncedBy` is set. */
    bySync?: true;
  };
  /** Inserting a row makes a row of another object, whose id appears in `field`. */
  makes?: { field: string; object: string; when?: Test };
  /** A row with this checkbox is one record with the row that `lookup` names, and shows that row's values. */
  otherHalf?: { lookup: string; flag: string };
  /** A row needs one of `object` under the `same` parent, with these values of its own. The first names it. */
  implies?: { object: string; same: string; values: Record<string, string> };

  // Writing.
  /** What a user needs to create such rows, besides the object's permissions. */
  createdOnlyWith?: string;
  insertOnly?: true;
  /** Its bytes fit no CSV cell, so only the files add-on writes it, and an entry of its own is read-only. */
  copiedAsFile?: true;
  /** Rows that need a feature, which the target has if it has the field. `first` is the file's first row. */
  needsFeature?: { field: string; feature: string; when: (row: Row, first: Row) => boolean };
  /** Rows that need a record type with this checkbox set, even if the target lacks their own. */
  needsType?: { flag: string; when: (row: Row) => boolean };
  /** Rows that must exist first although no lookup says so: those of `object` that have the `same` parent. */
  after?: { object: string; same: string; when?: Test };
  /** Fields that are never sent, although the describe allows it. */
  never?: string[];
  /** Checkboxes that are never sent as false, because clearing them destroys something for good. */
  neverUnchecked?: string[];
  /** Whether a field must be left out of this row. */
  omit?: (field: string, sending: Sending) => boolean;
  /** A checkbox whose omission the user must hear of, and the message that tells it. */
  warnIfOmitted?: { field: string; warning: string };
  /** Whether a row with these values refuses updates of the field. */
  locks?: (field: string, valueOf: (field: string) => string | null | undefined) => boolean;
  /** The fields of a target row that `omit` and `locks` read. */
  reads?: string[];
  hold?: Hold;
  /** A lookup to the row's own child, which once set makes the org copy that child's lines. */
  syncedBy?: string;
  /** A number that no two siblings may share, even for a moment. */
  position?: string;
  /** Rows go in as drafts and are activated last. The org lists its statuses in `statuses`. */
  activation?: {
    statuses: string;
    reversible: boolean;
    items?: string;
    /** With this permission, a user can delete activated records as they are. */
    deletePermission?: string;
  };

  // Deleting.
  /** Fields that change as the record's children are deleted, or as it is made ready for its own delete. */
  changedByDeletes?: string[];
  /** Rows with this checkbox set cannot be deleted by themselves. */
  undeletableIf?: string;
  /** Records with this checkbox set block their parent's delete although the describe shows a cascade, so they go first. */
  blocksParentIf?: string;
  /** When this lookup's parent is deleted too, the rows are left to its cascade. */
  goesWith?: string;
};
