import { fieldOf } from '../../schema/describe.ts';
import type { Row } from '../../core/row.ts';
import type { Stage } from '../store/stage.ts';
import type { Table } from '../model/table.ts';

/** What is read of a matched row: enough to tell what would change, and whether it can own or type other rows. */
export function fieldsToRead({ describe, fields, rule }: Table): string[] {
  const extra = [...(rule.readonly ? ['IsActive'] : []), ...(rule.reads ?? [])];
  return ['Id', ...fields.map(({ name }) => name), ...extra.filter((name) => fieldOf(describe, name))];
}

export function saveFound(stage: Stage, table: Table, record: Row): void {
  stage.db.run('INSERT OR REPLACE INTO found VALUES (?, ?, ?)', table.id, record.Id!, JSON.stringify(record));
}
