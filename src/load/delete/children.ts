// Reads the children of the records that a delete removes. A child object that cannot be read is named to the user.
import pMap from 'p-map';
import { PAGE_ROWS } from '../../core/chunks.ts';
import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import { QueryTooHeavyError } from '../../org/errors.ts';
import { ignoreRefusal, isHidden, isRefusal } from '../../org/faults.ts';
import { hasByProducts, isBookkeeping } from '../../schema/byProducts.ts';
import { sameName, type ChildRelationship, type ObjectSummary } from '../../schema/describe.ts';
import type { DeleteLink, DeleteScope } from '../model/deletes.ts';
import type { Deletion } from './deletion.ts';

const messages = bundle('load.delete');

/** How the org refuses a query on an object that needs a filter, or a permission, of its own. */
const UNREADABLE = /^(MALFORMED_QUERY|INVALID_|INSUFFICIENT_ACCESS|EXTERNAL_OBJECT|BIG_OBJECT)/;

/** `child` is undefined if the org does not show the object to this user. */
type ChildLookup = ChildRelationship & { kind: DeleteLink['kind']; parent: string; child: ObjectSummary | undefined };

/** Links the children that the records being explored would take along, or be blocked by. The former join the list. */
export async function followChildren(deletion: Deletion): Promise<void> {
  const follow = (relationship: ChildLookup): Promise<void> => {
    const { childSObject: object, field, kind } = relationship;
    return readChildren(deletion, relationship, 'exploring', (child) => {
      if (kind === 'cascade') deletion.list.add(object, child.Id!, { kind });
      deletion.list.link({ kind, object, child: child.Id!, field, parent: child[field]! });
    });
  };
  const relationships = await relationshipsUnder(deletion, 'exploring');
  const followed = relationships.filter(({ kind }) => kind !== 'lookup');
  await pMap(followed, follow, { concurrency: relationshipsAtOnce(deletion) });
}

/** Finds the records that stay, and whose lookup the org will empty. Call once the list of records to delete is final. */
export async function findClearedLookups(deletion: Deletion): Promise<void> {
  const lookups = (await relationshipsUnder(deletion, 'all')).filter(({ kind }) => kind === 'lookup');
  const isLarge = deletion.list.size > PAGE_ROWS;
  const read = async (lookup: ChildLookup): Promise<void> => {
    if (isLarge && (await isEmpty(deletion, lookup))) return;
    const { childSObject: object, field } = lookup;
    await readChildren(deletion, lookup, 'all', (child) =>
      deletion.list.addClearedLookup({ object, child: child.Id!, field, parent: child[field]! }),
    );
  };
  await pMap(lookups, read, { concurrency: relationshipsAtOnce(deletion) });
}

/** A small delete reads all relationships at once, so that they share API calls. In a large one, each holds thousands of ids. */
const relationshipsAtOnce = ({ list }: Deletion): number => Math.max(4, Math.ceil(200_000 / (list.size + 1)));

/** Most child objects have no records. One query shows that, where a large delete would need one for each page of ids. */
async function isEmpty({ context }: Deletion, { child }: ChildLookup): Promise<boolean> {
  if (!child?.queryable) return false;
  return (await context.org.read.isEmpty(child.name).catch(ignoreRefusal)) ?? false;
}

/** The relationships through which a delete of the scope's records can affect someone's data. */
async function relationshipsUnder(deletion: Deletion, scope: DeleteScope): Promise<ChildLookup[]> {
  const parents = await deletion.objects(scope);
  if (parents.length === 0) return [];
  const objects = new Map((await deletion.context.org.catalog.objects()).map((object) => [object.name, object]));
  return parents
    .flatMap(({ name: parent, childRelationships }) =>
      childRelationships.map((one) => ({
        ...one,
        kind: linkKindOf(one),
        parent,
        child: objects.get(one.childSObject),
      })),
    )
    .filter(({ child, childSObject, restrictedDelete }) => {
      if (restrictedDelete && child?.queryable) return true;
      // An object that nobody can delete from, such as ActivityHistory, is a view of other records.
      const isView = child !== undefined && !child.deletable && !isCustom(childSObject);
      return !isView && !isBookkeeping(childSObject);
    });
}

/** What the org does about a child whose parent is deleted. */
export function linkKindOf({ cascadeDelete, restrictedDelete }: ChildRelationship): DeleteLink['kind'] {
  if (restrictedDelete) return 'restrict';
  return cascadeDelete ? 'cascade' : 'lookup';
}

async function readChildren(
  deletion: Deletion,
  relationship: ChildLookup,
  scope: DeleteScope,
  onChild: (child: Row) => void,
): Promise<void> {
  const { childSObject: object, field, kind, parent, child } = relationship;
  if (!child?.queryable) return reportUnreadable(deletion, relationship, { isHiddenFromUser: true });
  try {
    await deletion.readUnder({ object, fields: [field] }, field, deletion.list.ids(parent, scope), onChild);
  } catch (error) {
    const isRefused = isRefusal(error) && UNREADABLE.test(error.errorCode);
    const isOnlyCounted = kind === 'lookup';
    if (!isRefused && !(isOnlyCounted && error instanceof QueryTooHeavyError)) throw error;
    reportUnreadable(deletion, relationship, { isHiddenFromUser: isHidden(error) });
  }
}

const isCustom = (object: string): boolean => object.endsWith('__c');

/**
 * Some of the platform's own objects, such as Vote, refuse this query in every org. Those are only named. Any other may
 * hold someone's data, so undo and DeleteSource keep the records that could have such children.
 */
function reportUnreadable(
  { context, list, uncountedObjects, unreadableChildren, ignoredChildren }: Deletion,
  { childSObject: object, field, kind, parent, child }: ChildLookup,
  { isHiddenFromUser }: { isHiddenFromUser: boolean },
): void {
  const mayHoldData = isCustom(object) || (isHiddenFromUser && child?.createable === true && !hasByProducts(object));
  const isAtRisk = mayHoldData && !ignoredChildren.some((name) => sameName(name, object));
  if (isAtRisk) {
    const key = kind === 'cascade' ? 'warning.cascadeUnknown' : 'warning.lookupsUnknown';
    context.diagnostics.warn(messages.getMessage(key, [context.org.username, object, field, parent]));
  }
  if (kind !== 'cascade') return;
  if (isAtRisk) {
    unreadableChildren.set(object, new Set(unreadableChildren.get(object)).add(parent));
    for (const id of list.ids(parent, 'exploring')) list.keep(id);
  } else {
    uncountedObjects.add(object);
  }
}
