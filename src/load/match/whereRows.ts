import { sep } from 'node:path';
import { bundle } from '../../core/messages.ts';
import type { Table } from '../model/table.ts';
import type { CheckContext } from '../target/context.ts';

const messages = bundle('load.match');

/**
 * Where the user finds the rows on these lines: `Case.csv, line 2`. A job that reads a source org has only temporary
 * files, so its rows are given by their ids in the source.
 */
export function whereRows({ stage, state }: CheckContext, table: Table, ...lines: number[]): string {
  const isTemporary = table.path?.startsWith(state.path() + sep);
  const ids = isTemporary ? stage.staged.sourceIdsOnLines(table, lines) : [];
  const number = lines.length === 1 ? 'one' : 'several';
  return ids.length > 0
    ? messages.getMessage(`where.inSource.${number}`, [ids.join(', ')])
    : messages.getMessage(`where.inFile.${number}`, [table.path, lines.join(', ')]);
}
