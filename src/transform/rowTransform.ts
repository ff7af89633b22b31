/** What a row transform is. `transforms.ts` lists them in the order in which they run. */
import type { Diagnostics } from '../core/diagnostics.ts';
import type { Row } from '../core/row.ts';
import type { State } from '../core/state.ts';
import type { CsvReader } from '../csv/reader.ts';
import type { OrgClient } from '../org/client.ts';
import type { OrgSchema } from '../plan/namespaces.ts';
import type { Entry, ObjectSet, Plan } from '../plan/plan.ts';
import type { FieldDescribe, ObjectDescribe } from '../schema/describe.ts';
import type { ExportHistory } from './exportHistory.ts';
import type { CellReader, FileRow } from './cellReader.ts';
import type { Column } from './columns.ts';
import type { ColumnMasker } from './mask/columns.ts';

/** `catalog` describes the source org on export, and the target on import. */
export type TransformContext = {
  plan: Plan;
  catalog: OrgSchema;
  diagnostics: Diagnostics;
  state: State;
  /** On export from a source folder: the different `_masked` cells of an object's records, and undefined for those with none. */
  earlierMasks?: (object: string) => Promise<Array<string | undefined>>;
};

/** `org` is the target. `shiftDays` is set for a plan with `shiftDates`. */
export type ImportContext = TransformContext & { org: OrgClient; shiftDays?: number };

export type RowTransform = {
  /** Both run once for a job. They check the plan's settings, and give undefined if the plan does not use the transform. */
  prepareImport(context: ImportContext): ImportTransform | undefined | Promise<ImportTransform | undefined>;
  prepareExport?(context: TransformContext): Promise<ExportTransform | undefined>;
  /** Stands for what export does to all of a set's rows of an object. It is noted with the file: see `ExportHistory`. */
  exportFingerprint?(set: ObjectSet, object: string): string | undefined;
};

export type ImportTransform = {
  /** Undefined if the transform leaves this file alone. */
  bind(file: ImportFile): ImportStep | undefined | Promise<ImportStep | undefined>;
  /** The columns of an exported file whose real values this transform has replaced. */
  hiddenColumns?(file: OpenedFile): Promise<Column[]>;
};

/** A CSV file that is about to be read. */
export type ImportFile = {
  path: string;
  set: ObjectSet;
  /** Under the source's names. Absent for a parent that the plan does not list. */
  entry?: Entry;
  describe: ObjectDescribe;
  columns: Column[];
  hiddenColumns: Column[];
  /** The fields without a column that earlier transforms give values. */
  addedFields: FieldDescribe[];
  history: ExportHistory;
  reader: CsvReader;
};

export type OpenedFile = Omit<ImportFile, 'hiddenColumns' | 'addedFields'>;

export type ImportStep = {
  /** Columns that are to reach the step as the file's text. The step then reads them with `cells.read`. */
  rawColumns?: Column[];
  /** Fields that the file has no column for, and that the step gives values. */
  addedFields?: FieldDescribe[];
  /** Columns that some rows will lack, so that their fields are left alone. Those of `addedFields` are among them. */
  optionalColumns?: string[];
  /** Columns whose dates depend on the day of the import. */
  shiftedColumns?: string[];
  /** Sees each row with the file's own values, before any step has changed it. */
  inspect?(row: FileRow): void;
  /** Changes a page of rows in place. Filtered rows are among them, since their children still name them by their key. */
  apply(rows: FileRow[], cells: CellReader): void;
};

export type ExportTransform = {
  /** An interrupted export resumes only while this stays the same. */
  fingerprint?: string;
  /** Whether a value depends on the order in which cells are resolved, as a counter's does. */
  dependsOnOrder: boolean;
  /** Gives the final text of a cell that `apply` has left open. */
  resolve(this: void, cell: string): string;
  /** `otherColumns` are fields that some rows have besides the `columns`. */
  bind(set: ObjectSet, object: ObjectDescribe, columns: string[], otherColumns?: string[]): Promise<ExportStep>;
};

export type ExportStep = {
  /** Columns to read as well. `apply` uses them and then empties them. */
  extraColumns: string[];
  /** What the file's `_masked` column stands for. */
  fingerprints: string[];
  /** What masking does to each column that holds or repeats a masked value. */
  maskers: Map<string, ColumnMasker>;
  /** Runs before a row reaches any disk. */
  apply(this: void, row: Row): Row;
};
