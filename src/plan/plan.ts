/** The plan as the rest of the program sees it. `read.ts` makes it from `export.json`. */
import type { FilesAddOn } from './schema/addOns.ts';
import type { AutomationBlock, PrivacyBlock, ShiftDatesBlock } from './schema/blocks.ts';
import type { Mask, Override } from './schema/entry.ts';
import type { Criterion, Hierarchy, SubsetJson } from './schema/subset.ts';
import type { ApiSettings, CsvSettings } from './settings.ts';

// These parts of a plan are defined, with their defaults, where they are read.
export type { ApiSettings, AutomationBlock, Criterion, CsvSettings, FilesAddOn, Hierarchy, Mask, Override };

/** A validated `export.json`, with SFDMU's aliases and defaults resolved. Names are spelt as the user wrote them. */
export type Plan = {
  /** The plan file and the working directory, both absolute. */
  path: string;
  dir: string;
  /** Changes whenever the plan's meaning does. */
  fingerprint: string;
  sets: ObjectSet[];
  apiVersion?: string;
  /** Objects whose lookups are dropped from every entry. */
  excludedObjects: string[];
  /** `key` matches rows by the id map and `externalId`. `full` adds their own id, unique fields, parents and values. */
  matching: 'key' | 'full';
  csv: CsvSettings;
  api: ApiSettings;
  simulationMode: boolean;
  validateFilesOnly: boolean;
  allOrNone: boolean;
  /** Write one object at a time, the first listed of those whose rows have their parents. */
  keepObjectOrder: boolean;
  allowFieldTruncation: boolean;
  /** Whether a duplicate rule that only alerts lets the row in. */
  passDuplicateAlerts: boolean;
  /** The username that owns rows whose own owner the target lacks. Default: the running user. */
  fallbackOwner?: string;
  /** With this block, export refuses a text field that is neither masked nor listed in `clear`. */
  privacy?: PrivacyBlock;
  automation: AutomationBlock;
  /** The codes of the warnings that `--strict` lets pass. */
  acceptWarnings: string[];
  shiftDates?: ShiftDatesBlock;
};

export const AUTOMATION_KINDS = [
  'validationRule',
  'flow',
  'workflowRule',
  'trigger',
  'duplicateRule',
  'handler',
] as const;

export type AutomationKind = (typeof AUTOMATION_KINDS)[number];

export type ObjectSet = {
  /** From 1, the top-level `objects` first. */
  number: number;
  /** The absolute folder of this set's CSV files. */
  folder: string;
  /** Without the excluded ones. An object may be listed twice. */
  entries: Entry[];
  /** The plan's `excludedObjects` and this set's excluded entries. */
  excludedObjects: string[];
  subset?: SubsetBlock;
};

/** `Delete` with `hardDelete`, `deleteByHierarchy` or `deleteFromSource` reads as the operation of that name. */
export type Operation =
  'Insert' | 'Update' | 'Upsert' | 'Readonly' | 'Delete' | 'HardDelete' | 'DeleteHierarchy' | 'DeleteSource';

export type Entry = {
  /** Where the entry stands, for messages: `objectSets[1].objects[0] (Account)`. */
  place: string;
  object: string;
  query: Query;
  operation: Operation;
  /** The key's parts, each a field or a path through lookups. Unset when the plan names none. */
  externalId?: string[];
  /** Unset when the plan does not write it out. */
  master?: boolean;
  deleteOldData: boolean;
  /** After the load, delete the records that `deleteQuery`, or else `query`, selects and that no row matched. */
  deleteMissing?: true;
  deleteQuery?: Query;
  hardDelete: boolean;
  respectOrderByOnDelete: boolean;
  skipExistingRecords: boolean;
  skipRecordsComparison: boolean;
  excludedFields: string[];
  excludedFromUpdateFields: string[];
  /** Which lookups may bring in a `master: false` child. An empty `only` allows all. */
  followLookups: { only: string[]; except: string[] };
  useQueryAll: boolean;
  useSourceCsvFile: boolean;
  sourceRecordsFilter?: string;
  targetRecordsFilter?: string;
  /** Empty unless masking is on. */
  masks: Mask[];
  /** Empty unless `useFieldMapping` is on. `FieldMapping.csv` is merged in. */
  fieldMapping: { targetObject?: string; fields: Record<string, string> };
  /** Set by `bindToTarget` where a name differs. Read it through `inTarget`. */
  underTargetNames?: Entry;
  useValuesMapping: boolean;
  /** The entry's `set`. */
  overrides?: Override[];
  /** Fields written only once the row's children exist, each with the value it has until then (null: none). */
  setAfterChildren: Record<string, string | null>;
  /** Text fields whose ids are not translated. */
  keepIds?: string[];
  /** Text fields that are relationships, each with its parent's object. */
  idFields?: Record<string, string>;
  /** The arguments of the entry's `core:ExportFiles` add-on. */
  files?: FilesAddOn;
  /** The plan's settings with this entry's own laid over them. */
  api: ApiSettings;
};

/** A row of `FieldMapping.csv`. An empty `FieldName` renames the object. */
export type FieldMappingRow = Record<'ObjectName' | 'FieldName' | 'Target', string>;

export type Query = {
  /** Named fields. `only` is the type of a `Field$Object`. Dotted paths are kept as written. */
  fields: Array<{ name: string; only?: string }>;
  /** In lower case: `all`, `readonly_false`, `type_string`. */
  keywords: string[];
  /** SOQL, without the clause's keyword. */
  where?: string;
  orderBy?: string;
  limit?: number;
  offset?: number;
};

export type Integrity = 'path' | 'referential' | 'transactional' | 'two-way' | 'one-way';

export type SubsetBlock = SubsetJson & {
  place: string;
  /**
   * Set by `sf subset copy`, and by no plan key: the ids that the criteria select. The criteria then start together, so
   * that none brings the other children of another's parents. Import updates only these records and their children.
   */
  namedRecords?: string[];
};

/** Whether the entry removes target rows in place of loading any. Export skips these, unless they delete by key. */
export const deletesFromTarget = ({ operation }: Entry): boolean =>
  operation === 'Delete' || operation === 'HardDelete' || operation === 'DeleteHierarchy';

/** Whether the entry removes the target rows that its query selects, and so needs no file. */
export const deletesByQuery = (entry: Entry): boolean =>
  deletesFromTarget(entry) &&
  (entry.operation !== 'DeleteHierarchy' ||
    (!entry.externalId &&
      entry.query.keywords.length === 0 &&
      entry.query.fields.every(({ name }) => name.toLowerCase() === 'id')));

/** Whether the operation inserts or updates rows. */
export const writesRows = (operation?: string): operation is 'Insert' | 'Update' | 'Upsert' =>
  operation === 'Insert' || operation === 'Update' || operation === 'Upsert';
