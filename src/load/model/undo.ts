// The types of the undo log.
import type { Row } from '../../core/row.ts';

/** A record that the last import inserted or updated. */
export type RecordChange = {
  /** Its number in the undo log. */
  n: number;
  object: string;
  id: string;
  /** The values that an update replaced. An inserted record has none. */
  before?: Row;
  /** The values that the import sent or, once the snapshot is taken, those that the org saved. */
  after: Row;
  hasSnapshot: boolean;
  /** When the record was last saved, according to the snapshot. Some objects have no such field. */
  lastSaved?: string;
  /** Someone else had edited the inserted record by the time of the snapshot. */
  wasEdited: boolean;
};

/** A record that a trigger, a flow or the platform created under one of the import's records while the import ran. */
export type AutomationChild = {
  object: string;
  id: string;
  parent: string;
  /** The child's lookup to `parent`. */
  field: string;
  /** Whether the org deletes the child along with `parent`. */
  cascades: boolean;
};

/** A file whose bytes the import replaced with those of `checksum`. `record` is saved along with the earlier bytes. */
export type ReplacedFile = { object: string; id: string; checksum: string; record: Row };

/**
 * Why undo leaves a record of the import alone, in whole or in part.
 * - `changed`: someone has changed it since.
 * - `needed`: deleting it would delete, or be blocked by, a record that stays.
 * - `unreadable`: deleting it could delete children that the user cannot query.
 * - `irreversible`: an old value cannot safely be written back.
 */
export type KeptBecause = 'changed' | 'needed' | 'unreadable' | 'irreversible';
