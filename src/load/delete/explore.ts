import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import { isRefusal } from '../../org/faults.ts';
import { isBookkeeping } from '../../schema/byProducts.ts';
import { fieldOf, type ChildRelationship, type ObjectDescribe } from '../../schema/describe.ts';
import { ruleOf } from '../../schema/rules.ts';
import type { Deletion } from './deletion.ts';

const messages = bundle('load.delete');

const UNREADABLE = /^(MALFORMED_QUERY|INVALID_|INSUFFICIENT_ACCESS|EXTERNAL_OBJECT|BIG_OBJECT)/;

/**
 * Finds what the org will delete along with the list's records, and what would block them, until nothing is new.
 * `addChildren` adds the records of `master: false` entries under the parents in the scope `exploring`.
 */
export async function explore(
  deletion: Deletion,
  addChildren?: (parent: ObjectDescribe) => Promise<void>,
): Promise<void> {
  while (deletion.list.startExploring()) {
    const [parents, objects] = await Promise.all([
      deletion.objects('exploring'),
      deletion.context.org.catalog.objects(),
    ]);
    const isData = ({ childSObject, cascadeDelete, restrictedDelete }: ChildRelationship): boolean => {
      const child = objects.find(({ name }) => name === childSObject);
      if (!child?.queryable) return false;
      return restrictedDelete || (cascadeDelete && child.deletable && !isBookkeeping(child.name));
    };
    await Promise.all(
      parents.flatMap((parent) => [
        ...parent.childRelationships.filter(isData).map((relationship) => follow(deletion, parent, relationship)),
        ...(addChildren ? [addChildren(parent)] : []),
      ]),
    );
  }
  const named = await deletion.objects('named');
  await Promise.all(
    named.flatMap((object) => [
      linkNamedRecords(deletion, object, named),
      linkCompanions(deletion, object),
      findActivated(deletion, object),
    ]),
  );
}

async function follow(deletion: Deletion, parent: ObjectDescribe, relationship: ChildRelationship): Promise<void> {
  const { childSObject: object, field, restrictedDelete } = relationship;
  const kind = restrictedDelete ? 'restrict' : 'cascade';
  try {
    await deletion.read(
      { object, fields: ['Id', field] },
      field,
      { object: parent.name, scope: 'exploring' },
      (child) => {
        if (kind === 'cascade') deletion.list.add(object, child.Id!, { kind });
        deletion.list.link({ kind, object, child: child.Id!, field, parent: child[field]! });
      },
    );
  } catch (error) {
    // Some of the platform's objects can be read only through filters, or with permissions, of their own.
    if (object.endsWith('__c') || !isRefusal(error) || !UNREADABLE.test(error.errorCode)) throw error;
  }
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
  await deletion.read({ object, fields: ['Id', ...lookups] }, 'Id', { object, scope: 'named' }, (record) => {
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
  const query = { object, fields: ['Id', ...keyFields] };
  await deletion.read({ ...query, where: companion.where }, 'Id', { object }, (record) =>
    companionIds.set(keyOf(record), record.Id!),
  );
  await deletion.read(query, 'Id', { object }, (record) => {
    const parent = companionIds.get(keyOf(record));
    if (parent && parent !== record.Id)
      deletion.list.link({ kind: 'companion', object, child: record.Id!, field: companion.lookup, parent });
  });
}

async function findActivated(deletion: Deletion, describe: ObjectDescribe): Promise<void> {
  const object = describe.name;
  const { activation } = ruleOf(object);
  if (!activation) return;
  const where = `${fieldOf(describe, 'StatusCode') ? 'StatusCode' : 'Status'} = 'Activated'`;
  await deletion.read({ object, fields: ['Id'], where }, 'Id', { object }, ({ Id }) => {
    if (activation.reversible) deletion.list.markActivated(Id!);
    else deletion.list.markUndeletable(Id!);
  });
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
