import type { Row } from '../../core/row.ts';
import type { ObjectDescribe } from '../../schema/describe.ts';
import type { DeleteReason, DeleteScope } from '../model/deletes.ts';
import type { RecordId } from '../model/recordId.ts';
import type { DeleteList } from '../store/deletes/deleteList.ts';
import type { CheckContext } from '../target/context.ts';

type Query = { object: string; fields?: string[]; where?: string };

/** One delete: the list of its records, and the org that holds them. */
export class Deletion {
  readonly context: CheckContext;
  readonly list: DeleteList;
  /** Platform objects whose cascades could not be read. */
  readonly uncountedObjects = new Set<string>();
  /** The child objects that may hold data and that the user cannot query, each with its parents among the list's objects. */
  readonly unreadableChildren = new Map<string, Set<string>>();
  /** Such objects that the user has said to go past. Their possible parents stay on the list. */
  ignoredChildren: string[] = [];
  /** Whether the record gets another parent in this field before the delete runs, so that its present link does not count. */
  isMoved: (id: RecordId, field: string) => boolean = () => false;

  constructor(context: CheckContext, list: DeleteList) {
    this.context = context;
    this.list = list;
  }

  async objects(scope: DeleteScope = 'all'): Promise<ObjectDescribe[]> {
    const describes = await Promise.all(
      this.list.objects(scope).map((name) => this.context.org.catalog.describe(name)),
    );
    return describes.filter((describe) => describe !== undefined);
  }

  /** Adds those of the records that the org still has. */
  addExisting(object: string, ids: Iterable<string>, reason: DeleteReason): Promise<void> {
    return this.readUnder({ object }, 'Id', ids, ({ Id }) => this.list.add(object, Id!, reason));
  }

  /** Links records to the parents in their `lookups`. The records are those whose field `by` holds one of the `ids`. */
  async linkLookups(object: string, lookups: string[], ids: Iterable<string>, by = 'Id'): Promise<void> {
    if (lookups.length === 0) return;
    await this.readUnder({ object, fields: lookups }, by, ids, (record) => {
      for (const field of lookups.filter((name) => record[name] && !this.isMoved(record.Id!, name)))
        this.list.link({ kind: 'lookup', object, child: record.Id!, field, parent: record[field]! });
    });
  }

  /** Reads the `Id` and `fields` of the list's own records of an object. */
  readListed(query: Query, scope: DeleteScope, onRecord: (record: Row) => void): Promise<void> {
    return this.readUnder(query, 'Id', this.list.ids(query.object, scope), onRecord);
  }

  /** Reads the `Id` and `fields` of the records whose `lookup` points at one of the parents, and will go on doing so. */
  readUnder(query: Query, lookup: string, parentIds: Iterable<string>, onRecord: (record: Row) => void): Promise<void> {
    const fields = ['Id', ...(query.fields ?? [])];
    return this.context.org.read.byValues({ ...query, fields }, lookup, parentIds, (records) =>
      this.list.transaction(() => records.filter(({ Id }) => !this.isMoved(Id!, lookup)).forEach(onRecord)),
    );
  }
}
