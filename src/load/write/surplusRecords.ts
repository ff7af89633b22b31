import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import { isAutoCreated } from '../../schema/rules.ts';
import { inserts, type Table } from '../model/table.ts';
import type { WriteContext } from '../target/context.ts';

const messages = bundle('load.write');

/**
 * Salesforce may create more records under a new parent than the file has. A recurring event gets all its occurrences,
 * although someone had deleted one in the source. Such surplus records are deleted. If the file has no row at all for
 * that parent they stay, and undo counts them as the import's.
 */
export async function deleteSurplusRecords(context: WriteContext, table: Table): Promise<void> {
  const { stage, org, journal, writer, diagnostics } = context;
  const { autoCreation } = table.rule;
  const [lookup] = autoCreation?.reuseBy ?? [];
  if (!autoCreation?.deleteSurplus || !lookup || !table.entry || !inserts(table)) return;
  const object = table.describe.name;
  const isSurplus = (record: Row): boolean =>
    isAutoCreated(table.describe, record) &&
    stage.matches.rowsOf(record.Id!).length === 0 &&
    !journal.undoLog.wasInserted(record.Id!);
  let refused = 0;
  const deleter = writer.deleter(table.describe, {}, (results) => {
    refused += results.filter(([, { error }]) => error).length;
  });
  for (const parents of stage.toWrite.parentsOfAutoCreated(table, lookup, autoCreation.series)) {
    const newParents = parents.filter(({ target }) => journal.undoLog.wasInserted(target));
    const hasRows = new Map(newParents.map((parent) => [parent.target, parent.hasRows]));
    const toDelete: string[] = [];
    await org.read.byValues({ object, fields: ['Id', ...autoCreation.reuseBy!] }, lookup, hasRows.keys(), (records) =>
      journal.transaction(() => {
        for (const record of records.filter(isSurplus)) {
          if (hasRows.get(record[lookup]!)) toDelete.push(record.Id!);
          else journal.undoLog.noteInsert(object, record.Id!, {});
        }
      }),
    );
    await deleter.send(toDelete);
  }
  if (refused > 0) diagnostics.info(messages.getMessage('warning.surplusRemains', [object, refused]));
}
