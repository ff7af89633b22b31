import type { Row } from '../../core/row.ts';
import type { Draft } from '../records.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import type { Insert, Update } from '../target/writer.ts';

/** A staged row on its way to the org. It holds no more than it must, since Bulk has tens of thousands in flight. */
export type Item = Insert & Update;

export function itemOf({ n, line, identity, target, current = {} }: StagedRow, { record, later }: Draft): Item {
  return { n, line, identity: identity!, id: target!, current: current as Row, record, later };
}
