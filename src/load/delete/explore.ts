import { fieldOf, type ChildRelationship, type ObjectDescribe } from '../../schema/describe.ts';
import { ruleOf } from '../../schema/rules.ts';
import { bundle } from '../../core/messages.ts';
import { isRefusal } from '../../org/faults.ts';
import type { Row } from '../../core/row.ts';
import type { Deletion } from './deletion.ts';

const messages = bundle('load.delete');

/** The org's own bookkeeping, which goes with its row and is nobody's data. */
const BOOKKEEPING = /(History|Share|Feed|ChangeEvent|CleanInfo|^DuplicateRecordItem|^EntitySubscription)$/;

const UNREADABLE = /^(MALFORMED_QUERY|INVALID_|INSUFFICIENT_ACCESS|EXTERNAL_OBJECT|BIG_OBJECT)/;

/** Of the rows not yet explored, those that the present round asks about. */
export const IN_ROUND = 'explored = 1';

/**
 * Finds what the org will delete along with the step's rows, and what would block them, until nothing is new.
 * `addChildren` adds the rows of `master: false` entries under each round's parents.
 */
export async function explore(
  deletion: Deletion,
  addChildren?: (parent: ObjectDescribe) => Promise<void>,
): Promise<void> {
  const { db, step } = deletion;
  while (db.run('UPDATE doomed SET explored = 1 WHERE step = ? AND explored = 0', step) > 0) {
    const [parents, objects] = await Promise.all([deletion.objects(IN_ROUND), deletion.context.org.catalog.objects()]);
    const isData = ({ childSObject, cascadeDelete, restrictedDelete }: ChildRelationship): boolean => {
      const child = objects.find(({ name }) => name === childSObject);
      if (!child?.queryable) return false;
      return (
        restrictedDelete ||
        (cascadeDelete && child.deletable && (child.name.endsWith('__c') || !BOOKKEEPING.test(child.name)))
      );
    };
    await Promise.all(
      parents.flatMap((parent) => [
        ...parent.childRelationships.filter(isData).map((relationship) => follow(deletion, parent, relationship)),
        ...(addChildren ? [addChildren(parent)] : []),
      ]),
    );
    db.run(`UPDATE doomed SET explored = 2 WHERE step = ? AND ${IN_ROUND}`, step);
  }
  const named = await deletion.objects('entry IS NOT NULL');
  await Promise.all(
    named.flatMap((object) => [
      linkNamedRows(deletion, object, named),
      linkToLast(deletion, object),
      findActivated(deletion, object),
    ]),
  );
}

async function follow(deletion: Deletion, parent: ObjectDescribe, relationship: ChildRelationship): Promise<void> {
  const { childSObject: object, field, restrictedDelete } = relationship;
  try {
    await deletion.read(
      { object, fields: ['Id', field] },
      field,
      { object: parent.name, condition: IN_ROUND },
      (row) => {
        if (!restrictedDelete) deletion.add(object, row.Id!, null);
        deletion.link(restrictedDelete ? 'restrict' : 'cascade', object, row.Id!, field, row[field]!);
      },
    );
  } catch (error) {
    // Some of the platform's objects can be read only through filters, or with permissions, of their own.
    if (object.endsWith('__c') || !isRefusal(error) || !UNREADABLE.test(error.errorCode)) throw error;
  }
}

/** Plain lookups among the named rows, so that children go first. */
async function linkNamedRows(
  deletion: Deletion,
  { name: object, fields }: ObjectDescribe,
  named: ObjectDescribe[],
): Promise<void> {
  const lookups = fields
    .filter(({ createable, referenceTo }) => createable && named.some(({ name }) => referenceTo.includes(name)))
    .map(({ name }) => name);
  if (lookups.length === 0) return;
  await deletion.read(
    { object, fields: ['Id', ...lookups] },
    'Id',
    { object, condition: 'entry IS NOT NULL' },
    (row) => {
      for (const field of lookups) if (row[field]) deletion.link('lookup', object, row.Id!, field, row[field]);
    },
  );
}

async function linkToLast(deletion: Deletion, describe: ObjectDescribe): Promise<void> {
  const object = describe.name;
  const { companion } = ruleOf(object);
  if (!companion) return;
  const same = [companion.lookup, ...companion.same].filter((name) => fieldOf(describe, name));
  const keyOf = (row: Row): string => same.map((name) => row[name]).join();
  const last = new Map<string, string>();
  const read = { object, fields: ['Id', ...same] };
  await deletion.read({ ...read, where: companion.where }, 'Id', { object }, (row) => last.set(keyOf(row), row.Id!));
  await deletion.read(read, 'Id', { object }, (row) => {
    const parent = last.get(keyOf(row));
    if (parent && parent !== row.Id) deletion.link('lookup', object, row.Id!, '^last', parent);
  });
}

async function findActivated(deletion: Deletion, describe: ObjectDescribe): Promise<void> {
  const object = describe.name;
  if (!ruleOf(object).activation) return;
  const where = `${fieldOf(describe, 'StatusCode') ? 'StatusCode' : 'Status'} = 'Activated'`;
  await deletion.read({ object, fields: ['Id'], where }, 'Id', { object }, ({ Id }) => {
    deletion.db.run('UPDATE doomed SET active = 1 WHERE id = ?', Id!);
  });
}

/** Refuses a delete that the org would refuse part of. `operation` is the one that an added entry needs. */
export function refuseIfBlocked(deletion: Deletion, place: string, operation: string): void {
  const { db, step, context } = deletion;
  const blockers = deletion.blockers();
  if (blockers.length > 0) {
    const list = blockers
      .map(({ object, field, rows }) => messages.getMessage('blocker', [rows, object, field]))
      .join(', ');
    const entries = [...new Set(blockers.map(({ object }) => object))].map(
      (object) => `{ "query": "SELECT Id FROM ${object}", "operation": "${operation}", "master": false }`,
    );
    context.diagnostics.error(messages.createError('error.deleteBlocked', [place, list, entries.join(',\n')]));
  }
  const activated = db.all<{ object: string; rows: number }>(
    'SELECT object, count(*) AS rows FROM doomed WHERE step = ? AND active GROUP BY 1',
    step,
  );
  for (const { object, rows } of activated.filter(({ object }) => !ruleOf(object).activation?.reversible)) {
    context.diagnostics.error(messages.createError('error.activatedForGood', [place, rows, object]));
  }
}
