import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import { hasPermission } from '../../org/permissions.ts';
import { fieldOf, type ObjectDescribe } from '../../schema/describe.ts';
import { ruleOf } from '../../schema/rules.ts';
import { readChildren, relationshipsUnder, type ChildLookup } from './children.ts';
import type { Deletion } from './deletion.ts';

const messages = bundle('load.delete');

/**
 * Finds what the org will delete along with the list's records, and what would block them, until nothing is new.
 * `addChildren` adds the records of `master: false` entries under the parents in the scope `exploring`.
 */
export async function explore(
  deletion: Deletion,
  addChildren?: (parent: ObjectDescribe) => Promise<void>,
): Promise<void> {
  while (deletion.list.startExploring()) {
    const parents = await deletion.objects('exploring');
    await Promise.all([
      ...parents.map((parent) => followChildren(deletion, parent)),
      ...(addChildren ? parents.map(addChildren) : []),
    ]);
  }
  const [named, cascaded] = await Promise.all([deletion.objects('named'), deletion.objects('cascaded')]);
  await Promise.all([
    ...named.flatMap((object) => [
      linkNamedRecords(deletion, object, named),
      linkCompanions(deletion, object),
      findActivated(deletion, object),
    ]),
    ...cascaded.map((object) => findParentBlockers(deletion, object)),
  ]);
  const uncounted = [...deletion.uncountedObjects].sort().join(', ');
  if (uncounted) deletion.context.diagnostics.info(messages.getMessage('note.uncountedObjects', [uncounted]));
}

async function followChildren(deletion: Deletion, parent: ObjectDescribe): Promise<void> {
  const follow = (relationship: ChildLookup): Promise<void> => {
    const { childSObject: object, field, restrictedDelete } = relationship;
    const kind = restrictedDelete ? 'restrict' : 'cascade';
    return readChildren(deletion, relationship, 'exploring', (child) => {
      if (kind === 'cascade') deletion.list.add(object, child.Id!, { kind });
      deletion.list.link({ kind, object, child: child.Id!, field, parent: child[field]! });
    });
  };
  const relationships = await relationshipsUnder(deletion, parent);
  await Promise.all(
    relationships.filter(({ cascadeDelete, restrictedDelete }) => cascadeDelete || restrictedDelete).map(follow),
  );
}

/** Notes the plain lookups among the named records, so that children are deleted first. */
async function linkNamedRecords(
  deletion: Deletion,
  { name: object, fields }: ObjectDescribe,
  named: ObjectDescribe[],
): Promise<void> {
  const lookups = fields
    .filter(({ createable, referenceTo }) => createable && named.some(({ name }) => referenceTo.includes(name)))
    .map(({ name }) => name);
  if (lookups.length === 0) return;
  await deletion.readListed({ object, fields: lookups }, 'named', (record) => {
    for (const field of lookups) {
      const parent = record[field];
      if (parent) deletion.list.link({ kind: 'lookup', object, child: record.Id!, field, parent });
    }
  });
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

/** An activated order must be made a draft first. An activated contract cannot be, and needs a permission. */
async function findActivated(deletion: Deletion, describe: ObjectDescribe): Promise<void> {
  const object = describe.name;
  const { activation } = ruleOf(object);
  if (!activation) return;
  const where = `${fieldOf(describe, 'StatusCode') ? 'StatusCode' : 'Status'} = 'Activated'`;
  const { deletePermission } = activation;
  if (deletePermission && (await hasPermission(deletion.context.org, deletePermission))) return;
  await deletion.readListed({ object, where }, 'all', ({ Id }) => {
    if (activation.reversible) deletion.list.markActivated(Id!);
    else deletion.list.markUndeletable(Id!);
  });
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
