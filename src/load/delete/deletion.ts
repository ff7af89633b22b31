import type { Row } from '../../core/row.ts';
import type { ObjectDescribe } from '../../schema/describe.ts';
import type { DeleteScope } from '../model/deletes.ts';
import type { RecordId } from '../model/recordId.ts';
import type { DeleteList } from '../store/deletes/deleteList.ts';
import type { CheckContext } from '../target/context.ts';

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

  /** Reads the `Id` and `fields` of the list's own records of an object. */
  readListed(
    { object, fields = [], where }: { object: string; fields?: string[]; where?: string },
    scope: DeleteScope,
    onRecord: (record: Row) => void,
  ): Promise<void> {
    return this.read({ object, fields: ['Id', ...fields], where }, 'Id', { object, scope }, onRecord);
  }

  /** Reads the records whose `field` holds the id of one of the list's records of `of.object`. */
  read(
    query: { object: string; fields: string[]; where?: string },
    field: string,
    of: { object: string; scope?: DeleteScope },
    onRecord: (record: Row) => void,
  ): Promise<void> {
    const ids = this.list.ids(of.object, of.scope ?? 'all');
    return this.context.org.read.byValues(query, field, ids, (records) =>
      this.list.transaction(() => records.filter(({ Id }) => !this.isMoved(Id!, field)).forEach(onRecord)),
    );
  }
}
