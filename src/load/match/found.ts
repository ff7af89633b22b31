import { fieldOf } from '../../schema/describe.ts';
import { lockingLookups } from '../../schema/locks.ts';
import type { Table } from '../model/table.ts';
import { identifiersToCheck } from './identifiers.ts';

/** What is read of a matched row: enough to tell what would change, and whether it can own or type other rows. */
export function fieldsToRead(table: Table): string[] {
  const { describe, fields, rule, operation, matchesFully } = table;
  // An update locks the record's parents even if the file has no column for them.
  const locking = operation === 'Update' || operation === 'Upsert' ? lockingLookups(describe) : [];
  const names = new Set([...fields, ...locking, ...identifiersToCheck(table)].map(({ name }) => name));
  const extra = [
    ...(rule.readonly ? ['IsActive'] : []),
    ...(rule.reads ?? []),
    ...(matchesFully ? ['CreatedDate'] : []),
  ];
  return ['Id', ...names, ...extra.filter((name) => fieldOf(describe, name))];
}
