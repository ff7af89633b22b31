import { fieldOf } from '../../schema/describe.ts';
import { lockingLookups } from '../../schema/locks.ts';
import type { Row } from '../../core/row.ts';
import type { Stage } from '../store/stage.ts';
import type { Table } from '../model/table.ts';

/** What is read of a matched row: enough to tell what would change, and whether it can own or type other rows. */
export function fieldsToRead({ describe, fields, rule, operation }: Table): string[] {
  // An update locks the record's parents even if the file has no column for them.
  const locking = operation === 'Update' || operation === 'Upsert' ? lockingLookups(describe) : [];
  const names = new Set([...fields, ...locking].map(({ name }) => name));
  const extra = [...(rule.readonly ? ['IsActive'] : []), ...(rule.reads ?? [])];
  return ['Id', ...names, ...extra.filter((name) => fieldOf(describe, name))];
}

export function saveFound(stage: Stage, table: Table, record: Row): void {
  stage.db.run('INSERT OR REPLACE INTO found VALUES (?, ?, ?)', table.id, record.Id!, JSON.stringify(record));
}
