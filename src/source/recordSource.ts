import type { Diagnostics } from '../core/diagnostics.ts';
import type { Row } from '../core/row.ts';
import type { Catalog } from '../org/catalog.ts';
import type { Progress } from '../org/context.ts';
import type { Checkpoint, OnRows } from '../org/reader.ts';
import type { ApiSettings, Plan } from '../plan/plan.ts';
import type { ObjectDescribe } from '../schema/describe.ts';

export type QueryCondition =
  /** A condition as the user wrote it, which `plan/soql.ts` has parsed and accepted. `place` is where the plan has it. */
  | { kind: 'soql'; soql: string; place?: string }
  | { kind: 'checkbox'; field: string; value: boolean }
  | { kind: 'idIn'; ids: string[] }
  /** The field, or path, is not empty and has none of these values. `type` is the field's. */
  | { kind: 'otherValue'; field: string; type: string; values: string[] }
  /** A record must meet all conditions of at least one alternative. */
  | { kind: 'anyOf'; alternatives: QueryCondition[][] };

/** Which records of an object to read. */
export type QuerySpec = {
  object: string;
  /** A record must meet them all. */
  where: QueryCondition[];
  /** The user's ORDER BY, if any, and then Id, so that every run takes the same records. Unset for no order. */
  order?: { soql?: string; place: string };
  limit?: number;
  offset?: number;
  includeDeleted?: boolean;
  api?: ApiSettings;
};

/** Limits a read to the records whose field holds one of the values. The values are ids unless `type` says otherwise. */
export type ValueFilter = { field: string; values: Iterable<string>; type?: string };

export type ReadRequest = {
  query: QuerySpec;
  /** Fields, and paths such as `Account.Name`. */
  fields: string[];
  /** Paths that only save later reads. The source may leave them out. */
  optionalFields?: string[];
  /** A long list is read in parts, and the query's order then holds only within each part. */
  within?: ValueFilter;
  /** Lets a long read resume after an interruption. */
  checkpoint?: Checkpoint;
  /**
   * For a read that looks for records to exclude. Hears of those that it does not give although they may meet the
   * condition, because a source folder lacks a value. Any other read throws the `refusal` itself.
   */
  onUndecided?: (id: string, refusal: () => Error) => void;
};

export type MissingOptions = {
  /** Only the records that others point at are wanted. */
  asParent?: boolean;
  /** A field that the source has for only some records counts as missing. Otherwise a read of one of the others throws. */
  ofEveryRecord?: boolean;
};

/** All that selection and export need of the place that records come from. */
export interface RecordSource {
  /** For messages: the username, for an org. */
  readonly name: string;
  /** Whether a record that it does not give may exist all the same, as in a zip that the user has forgotten. */
  readonly mayBeIncomplete?: boolean;
  readonly catalog: Pick<Catalog, 'describe' | 'objects' | 'resolvePath'>;
  /** Hands over a page at a time. After a network fault a record may come twice. */
  read(request: ReadRequest, onPage: OnRows): Promise<void>;
  /** Undefined if there are too many records to count in time. They may still be readable. */
  count(query: QuerySpec): Promise<number | undefined>;
  /**
   * Those of the fields and paths that the source has no values for, each with the reason.
   */
  missing(object: ObjectDescribe, paths: string[], options?: MissingOptions): Promise<Map<string, string>>;
  /** Gives a function that throws if a spreadsheet has damaged the text in one of a row's columns. Only a folder has this. */
  damageCheck?(object: ObjectDescribe, columns: string[]): Promise<(row: Row) => void>;
  /** Saves the bytes of a binary field, such as `ContentVersion.VersionData`, as a file. */
  download(blob: { object: string; field: string }, id: string, path: string): Promise<void>;
  /** Undefined if the source does not tell. */
  hasPermission(permission: string): Promise<boolean | undefined>;
  /** Throws if that many API calls would use up what the source has left today. */
  assertCallsLeft(calls: number): Promise<void>;
}

/** What every part of an estimate or an export shares. */
export type SourceContext = {
  readonly plan: Plan;
  readonly source: RecordSource;
  readonly diagnostics: Diagnostics;
  readonly progress: Progress;
};

/** The plan's condition, as a list that is empty if the plan has none there. */
export const soqlCondition = (soql: string | undefined, place?: string): QueryCondition[] =>
  soql ? [{ kind: 'soql', soql, place }] : [];
