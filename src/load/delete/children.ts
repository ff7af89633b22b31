// Reads the children of the records that a delete removes. A child object that cannot be read is named to the user.
import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import { QueryTooHeavyError } from '../../org/errors.ts';
import { isHidden, isRefusal } from '../../org/faults.ts';
import { hasByProducts, isBookkeeping } from '../../schema/byProducts.ts';
import { sameName, type ChildRelationship, type ObjectDescribe, type ObjectSummary } from '../../schema/describe.ts';
import type { DeleteScope } from '../model/deletes.ts';
import type { Deletion } from './deletion.ts';

const messages = bundle('load.delete');

/** How the org refuses a query on an object that needs a filter, or a permission, of its own. */
const UNREADABLE = /^(MALFORMED_QUERY|INVALID_|INSUFFICIENT_ACCESS|EXTERNAL_OBJECT|BIG_OBJECT)/;

/** `child` is undefined if the org does not show the object to this user. */
export type ChildLookup = ChildRelationship & { parent: string; child: ObjectSummary | undefined };

/** The relationships through which a delete of `parent` records can affect someone's data. */
export async function relationshipsUnder({ context }: Deletion, parent: ObjectDescribe): Promise<ChildLookup[]> {
  const objects = new Map((await context.org.catalog.objects()).map((object) => [object.name, object]));
  return parent.childRelationships
    .map((relationship) => ({ ...relationship, parent: parent.name, child: objects.get(relationship.childSObject) }))
    .filter(({ child, childSObject, restrictedDelete }) => {
      if (restrictedDelete && child?.queryable) return true;
      // An object that nobody can delete from, such as ActivityHistory, is a view of other records.
      const isView = child !== undefined && !child.deletable && !isCustom(childSObject);
      return !isView && !isBookkeeping(childSObject);
    });
}

export async function readChildren(
  deletion: Deletion,
  relationship: ChildLookup,
  scope: DeleteScope,
  onChild: (child: Row) => void,
): Promise<void> {
  const { childSObject: object, field, parent, child } = relationship;
  if (!child?.queryable) return reportUnreadable(deletion, relationship, { isHiddenFromUser: true });
  try {
    await deletion.read({ object, fields: ['Id', field] }, field, { object: parent, scope }, onChild);
  } catch (error) {
    const isRefused = isRefusal(error) && UNREADABLE.test(error.errorCode);
    const isOnlyCounted = !relationship.cascadeDelete && !relationship.restrictedDelete;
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
  { childSObject: object, field, parent, child, cascadeDelete, restrictedDelete }: ChildLookup,
  { isHiddenFromUser }: { isHiddenFromUser: boolean },
): void {
  const mayHoldData = isCustom(object) || (isHiddenFromUser && child?.createable === true && !hasByProducts(object));
  const cascades = cascadeDelete && !restrictedDelete;
  const isIgnored = ignoredChildren.some((name) => sameName(name, object));
  if (mayHoldData && !isIgnored) {
    const key = cascades ? 'warning.cascadeUnknown' : 'warning.lookupsUnknown';
    context.diagnostics.warn(messages.getMessage(key, [context.org.username, object, field, parent]));
  }
  if (!cascades) return;
  if (mayHoldData && !isIgnored) {
    unreadableChildren.set(object, new Set(unreadableChildren.get(object)).add(parent));
    for (const id of list.ids(parent, 'exploring')) list.keep(id);
  } else {
    uncountedObjects.add(object);
  }
}
