import { chunks } from '../../core/chunks.ts';
import { PAGE_ROWS } from '../../core/database.ts';
import { quote } from '../../org/soql.ts';
import { isWritten } from '../model/table.ts';
import type { Run } from '../run.ts';

/** A source record that only the id map places in the target. */
type Mapped = { sourceId: string; object: string; targetId: string };

/** Yields those of the source records that the job does not leave in the target. */
export async function* notInTarget(run: Run, sourceIds: Iterable<string>): AsyncGenerator<string> {
  for (const chunk of chunks(sourceIds, PAGE_ROWS)) {
    const lacking = new Set(chunk);
    const mapped: Mapped[] = [];
    for (const row of run.stage.deletes.rowsThatStay(chunk)) {
      const table = run.stage.tableOf(row);
      if (!isWritten(table)) continue;
      if (row.isMatched) {
        lacking.delete(row.sourceId);
        continue;
      }
      // A resumed job does not match the sets that it had finished.
      const object = table.describe.name;
      const targetId = run.journal.idMap.get(object, row.sourceId)?.target;
      if (targetId && !run.stage.deletes.has(targetId)) mapped.push({ sourceId: row.sourceId, object, targetId });
    }
    const existing = await existingIds(run, mapped);
    for (const { sourceId, targetId } of mapped) if (existing.has(targetId)) lacking.delete(sourceId);
    yield* lacking;
  }
}

async function existingIds({ org }: Run, mapped: Mapped[]): Promise<Set<string>> {
  const existing = new Set<string>();
  for (const [object, group] of Map.groupBy(mapped, (record) => record.object)) {
    const ids = group.map(({ targetId }) => quote(targetId));
    await org.read.eachIn({ object, fields: ['Id'] }, 'Id', ids, (records) =>
      records.forEach(({ Id }) => existing.add(Id!)),
    );
  }
  return existing;
}
