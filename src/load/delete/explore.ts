// Works out all that the delete of some records entails: cascades, blockers, and the order that the org demands.
import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import { hasPermission } from '../../org/permissions.ts';
import { fieldOf, namesOf, type ObjectDescribe } from '../../schema/describe.ts';
import { ruleOf } from '../../schema/rules.ts';
import { followChildren } from './children.ts';
import type { Deletion } from './deletion.ts';
import { activatedCondition } from './prepare.ts';

const messages = bundle('load.delete');

/**
 * Finds what the org will delete along with the list's records, and what would block them, until nothing is new.
 * `addChildren` adds the records of `master: false` entries under the parents in the scope `exploring`.
 */
export async function explore(deletion: Deletion, addChildren?: () => Promise<unknown>): Promise<void> {
  while (deletion.list.startExploring()) await Promise.all([followChildren(deletion), addChildren?.()]);
  const [named, cascaded] = await Promise.all([deletion.objects('named'), deletion.objects('cascaded')]);
  await Promise.all([
    ...named.flatMap((object) => [
      linkNamedRecords(deletion, object, named),
      linkCompanions(deletion, object),
      findActivatedForGood(deletion, object),
    ]),
    ...cascaded.map((object) => findParentBlockers(deletion, object)),
  ]);
  const uncounted = [...deletion.uncountedObjects].sort().join(', ');
  if (uncounted) deletion.context.diagnostics.info(messages.getMessage('note.uncountedObjects', [uncounted]));
}

/** Notes the plain lookups among the named records, so that children are deleted first. */
function linkNamedRecords(deletion: Deletion, describe: ObjectDescribe, named: ObjectDescribe[]): Promise<void> {
  const lookups = describe.fields.filter(
    ({ createable, referenceTo }) => createable && named.some(({ name }) => referenceTo.includes(name)),
  );
  return deletion.linkLookups(describe.name, namesOf(lookups), deletion.list.ids(describe.name, 'named'));
}

/** Links each record to the one that must outlast it: a product's standard price goes after its other prices. */
async function linkCompanions(deletion: Deletion, describe: ObjectDescribe): Promise<void> {
  const object = describe.name;
  const { companion } = ruleOf(object);
  if (!companion) return;
  const keyFields = [companion.lookup, ...companion.same].filter((name) => fieldOf(describe, name));
  const keyOf = (record: Row): string => keyFields.map((name) => record[name]).join();
  const companionIds = new Map<string, string>();
  const query = { object, fields: keyFields };
  await deletion.readListed({ ...query, where: companion.where }, 'all', (record) =>
    companionIds.set(keyOf(record), record.Id!),
  );
  await deletion.readListed(query, 'all', (record) => {
    const parent = companionIds.get(keyOf(record));
    if (parent && parent !== record.Id)
      deletion.list.link({ kind: 'companion', object, child: record.Id!, field: companion.name, parent });
  });
}

/** An activated contract cannot go back to draft, and only a user with a special permission can delete it. */
async function findActivatedForGood(deletion: Deletion, describe: ObjectDescribe): Promise<void> {
  const { deletePermission } = ruleOf(describe.name).activation ?? {};
  if (!deletePermission || (await hasPermission(deletion.context.org, deletePermission))) return;
  const query = { object: describe.name, where: activatedCondition(describe) };
  await deletion.readListed(query, 'all', ({ Id }) => deletion.list.markUndeletable(Id!));
}

/** A Closed Won opportunity blocks its account's delete, although the describe shows a cascade. */
async function findParentBlockers(deletion: Deletion, describe: ObjectDescribe): Promise<void> {
  const object = describe.name;
  const { blocksParent, blocksParentIf } = ruleOf(object);
  if (blocksParent) for (const id of deletion.list.ids(object, 'cascaded')) deletion.list.markBlocksParent(id);
  if (!blocksParentIf || !fieldOf(describe, blocksParentIf)) return;
  await deletion.readListed({ object, where: `${blocksParentIf} = true` }, 'cascaded', ({ Id }) =>
    deletion.list.markBlocksParent(Id!),
  );
}

/** Refuses a delete that the org would refuse part of. `operation` is the one that an added entry needs. */
export function refuseIfBlocked({ list, context }: Deletion, place: string, operation: string): void {
  const blockers = list.blockers();
  if (blockers.length > 0) {
    const counts = blockers
      .map(({ object, field, rows }) => messages.getMessage('blocker', [rows, object, field]))
      .join(', ');
    const entries = [...new Set(blockers.map(({ object }) => object))].map(
      (object) => `{ "query": "SELECT Id FROM ${object}", "operation": "${operation}", "master": false }`,
    );
    context.diagnostics.error(messages.createError('error.deleteBlocked', [place, counts, entries.join(',\n')]));
  }
  for (const { object, rows } of list.undeletableCounts())
    context.diagnostics.error(messages.createError('error.activatedForGood', [place, rows, object]));
}
