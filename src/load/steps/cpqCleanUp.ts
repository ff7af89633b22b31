/**
 * Deletes the duplicates that CPQ's triggers created during an import. The import only infers whose they are, so they
 * are counted and confirmed like any other delete, and one that someone has worked on stays.
 */
import { SfError } from '@salesforce/core/sfError';
import { bundle } from '../../core/messages.ts';
import { fieldOf } from '../../schema/describe.ts';
import { findClearedLookups } from '../delete/children.ts';
import { Deletion } from '../delete/deletion.ts';
import { executeDeletion } from '../delete/execute.ts';
import { explore } from '../delete/explore.ts';
import type { CreatedByCpq } from '../model/deletes.ts';
import { PendingDeletes } from '../store/deletes/pendingDeletes.ts';
import type { WriteContext } from '../target/context.ts';
import { CpqCreatedRecords } from '../write/cpqTriggers.ts';
import type { Runner } from './step.ts';

const messages = bundle('packages');

/** `sentence` tells the user what became of the records. */
type CleanUp = { isComplete: boolean; sentence: string };

/** For a step that has thrown. If CPQ's triggers stopped it, this cleans up. It always throws. */
export async function cleanUpAndStop(
  context: WriteContext,
  confirm: Runner['confirm'],
  error: unknown,
): Promise<never> {
  if (!(error instanceof CpqCreatedRecords)) throw error;
  context.journal.update({ createdByCpq: error.created });
  throw triggersOnError(error.created, await cleanUp(context, error.created, confirm));
}

/** Deletes the duplicates that an earlier run could not ask about. Says whether there were any. */
export async function finishEarlierCleanUp(context: WriteContext, confirm: Runner['confirm']): Promise<boolean> {
  const created = context.journal.job?.createdByCpq;
  if (!created) return false;
  const outcome = await cleanUp(context, created, confirm);
  if (!outcome.isComplete) throw triggersOnError(created, outcome);
  return true;
}

function triggersOnError({ field, records }: CreatedByCpq, { sentence }: CleanUp): SfError {
  const byObject = Map.groupBy(records, ({ object }) => object);
  const counts = [...byObject].map(([object, { length }]) => `${length} ${object}`).join(', ');
  return messages.createError('error.cpqTriggersOn', [field, counts, sentence], [field.split('.')[1]]);
}

async function cleanUp(context: WriteContext, created: CreatedByCpq, confirm: Runner['confirm']): Promise<CleanUp> {
  const { journal, writer } = context;
  const deletes = new PendingDeletes();
  try {
    const deletion = new Deletion(context, deletes.only());
    const left = await selectUntouched(deletion, created);
    const toDelete = [...deletion.list.namedRecords()].map(({ id }) => id);
    const reply = await ask(confirm, deletion);
    if (reply === 'cannotAsk')
      return { isComplete: false, sentence: messages.getMessage('notConfirmed', [listOf(created, toDelete)]) };
    if (reply === 'agreed') await executeDeletion(deletion, writer);
    left.push(...toDelete.filter((id) => deletion.list.isLeftToDelete(id)));
    journal.update({ createdByCpq: undefined });
    if (left.length === 0) return { isComplete: true, sentence: messages.getMessage('deleted') };
    return { isComplete: false, sentence: messages.getMessage('notDeleted', [listOf(created, left)]) };
  } finally {
    deletes.close();
  }
}

const listOf = ({ records }: CreatedByCpq, ids: string[]): string =>
  records.flatMap(({ object, id }) => (ids.includes(id) ? `${object} ${id}` : [])).join(', ');

async function ask(confirm: Runner['confirm'], deletion: Deletion): Promise<'agreed' | 'declined' | 'cannotAsk'> {
  try {
    await confirm([deletion]);
    return 'agreed';
  } catch (error) {
    if (error instanceof SfError && error.name === 'DeclinedError') return 'declined';
    if (error instanceof SfError && error.name === 'ConfirmationNeededError') return 'cannotAsk';
    throw error;
  }
}

/** Lists the records that still exist. Returns the ids of those that stay, because they or their children were edited. */
async function selectUntouched(deletion: Deletion, created: CreatedByCpq): Promise<string[]> {
  for (const [object, records] of Map.groupBy(created.records, (record) => record.object)) {
    const ids = records.map(({ id }) => id);
    await deletion.addExisting(object, ids, { kind: 'cpq' });
  }
  await explore(deletion);
  await keepEdited(deletion, created);
  const kept: string[] = [];
  deletion.list.dropKept(({ id }) => kept.push(id));
  await findClearedLookups(deletion);
  return kept;
}

/** A record counts as edited if another user saved it last, or if it was saved after the import first saw it. */
async function keepEdited(deletion: Deletion, created: CreatedByCpq): Promise<void> {
  const { org, journal } = deletion.context;
  const { userId } = await org.identity();
  const fields = ['LastModifiedById', 'LastModifiedDate'];
  const saveTimes: string[] = [];
  for (const describe of await deletion.objects()) {
    if (!fields.every((name) => fieldOf(describe, name))) continue;
    await deletion.readListed({ object: describe.name, fields }, 'all', (record) => {
      saveTimes.push(record.LastModifiedDate!);
      const isSavedSince = created.lastSaved !== undefined && record.LastModifiedDate! > created.lastSaved;
      if (isSavedSince || record.LastModifiedById !== userId) deletion.list.keep(record.Id!);
    });
  }
  journal.update({ createdByCpq: { ...created, lastSaved: created.lastSaved ?? saveTimes.sort().at(-1) } });
}
