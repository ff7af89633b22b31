import { cached } from '../../core/cached.ts';
import { bundle } from '../../core/messages.ts';
import { MASKED_COLUMN } from '../../csv/cells.ts';
import type { Catalog } from '../../org/catalog.ts';
import type { Progress } from '../../org/context.ts';
import type { Plan } from '../../plan/plan.ts';
import type { ObjectDescribe, ObjectSummary } from '../../schema/describe.ts';
import { FolderStore } from './folderStore.ts';
import { FolderTable } from './folderTable.ts';
import type { SourceFiles } from './sourceFiles.ts';
import { openPart, type TablePart } from './tablePart.ts';

const messages = bundle('sourceFolder');

/** For a custom object with no row in the folder. Its prefix in the org may be another object's in the files. */
export const PREFIX_OF_NO_ID = '---';

/** A source folder's tables, each opened and loaded when it is first needed, and the org's describes as they fit those. */
export class FolderTables {
  readonly store = new FolderStore();
  readonly #files: SourceFiles;
  readonly #catalog: Catalog;
  readonly #plan: Plan;
  readonly #progress: Progress;
  readonly #describes = new Map<string, Promise<ObjectDescribe | undefined>>();
  readonly #tables = new Map<ObjectDescribe, Promise<FolderTable | undefined>>();
  readonly #tablesFromChildren = new Map<ObjectDescribe, Promise<FolderTable | undefined>>();
  readonly #loads = new Map<FolderTable, Promise<void>>();
  #lastLoad: Promise<void> = Promise.resolve();

  constructor(files: SourceFiles, catalog: Catalog, plan: Plan, progress: Progress) {
    this.#files = files;
    this.#catalog = catalog;
    this.#plan = plan;
    this.#progress = progress;
  }

  /** The org's describe, with the id prefix that the object has in the files. */
  describe(name: string): Promise<ObjectDescribe | undefined> {
    return cached(this.#describes, name.toLowerCase(), async () => {
      const describe = await this.#catalog.describe(name);
      if (!describe || !isCustom(describe)) return describe;
      const fitted = { ...describe };
      fitted.keyPrefix = (await this.open(fitted))?.idPrefix ?? PREFIX_OF_NO_ID;
      return fitted;
    });
  }

  async objects(): Promise<ObjectSummary[]> {
    const withPrefix = async (object: ObjectSummary): Promise<ObjectSummary> => {
      if (!isCustom(object)) return object;
      const describe = this.#files.csvFilesOf(object.name).length > 0 ? await this.describe(object.name) : undefined;
      return { ...object, keyPrefix: describe?.keyPrefix ?? PREFIX_OF_NO_ID };
    };
    return Promise.all((await this.#catalog.objects()).map(withPrefix));
  }

  resolvePath(object: ObjectDescribe, path: string): ReturnType<Catalog['resolvePath']> {
    return this.#catalog.resolvePath(object, path);
  }

  /** Reads only the headers. Undefined if the object has no file. */
  open(describe: ObjectDescribe): Promise<FolderTable | undefined> {
    return cached(this.#tables, describe, async () => {
      const files = this.#files.csvFilesOf(describe.name);
      const opened = await Promise.all(files.map((file) => openPart(file, describe, this.#plan)));
      const parts = opened.filter((part) => part !== undefined);
      return files.length > 0 ? new FolderTable(parts, this.store, this.#plan.csv) : undefined;
    });
  }

  /** For a parent that has no file: the keys that its children repeat, in columns such as `Account.Name`. */
  openFromChildren(parent: ObjectDescribe): Promise<FolderTable | undefined> {
    return cached(this.#tablesFromChildren, parent, async () => {
      const parts: TablePart[] = [];
      for (const [child, opening] of [...this.#tables]) {
        const childParts = (await opening)?.parts ?? [];
        parts.push(...childParts.flatMap((part) => parentParts(part, child, parent)));
      }
      if (parts.length === 0) return undefined;
      const table = new FolderTable(parts, this.store, this.#plan.csv);
      await this.load(table, { skipsRowsWithoutId: true });
      return table;
    });
  }

  /** Tables load one after the other, so that the rows of each lie together in the store. */
  load(table: FolderTable, options = {}): Promise<void> {
    const showProgress = (name: string, rows: number): void =>
      this.#progress.detail(messages.getMessage('progress.loading', [name, rows]));
    return cached(this.#loads, table, () => {
      this.#lastLoad = this.#lastLoad.then(() => table.load(options, showProgress));
      return this.#lastLoad;
    });
  }
}

/** Standard objects have the same prefix in every org. */
const isCustom = ({ name }: ObjectSummary): boolean => name.includes('__');

/** A child's file as a file of the parent, once for each lookup that has columns of the parent. */
function parentParts(part: TablePart, child: ObjectDescribe, parent: ObjectDescribe): TablePart[] {
  const lookups = child.fields.filter(({ referenceTo }) => referenceTo.join() === parent.name);
  return lookups.flatMap(({ name, relationshipName }) => {
    const prefix = `${relationshipName?.toLowerCase()}.`;
    const columns = part.columns.map((column) => {
      if (column === name.toLowerCase()) return 'id';
      if (column === MASKED_COLUMN) return column;
      return column?.startsWith(prefix) ? column.slice(prefix.length) : undefined;
    });
    const hasKey = part.columns.some((column) => column?.startsWith(prefix));
    return hasKey && columns.includes('id') ? [{ ...part, columns }] : [];
  });
}
