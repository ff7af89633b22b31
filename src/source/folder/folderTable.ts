/** Loads one object's CSV files from a source folder, and finds its records by id or by a column's value. */
import { setImmediate } from 'node:timers/promises';
import { cached } from '../../core/cached.ts';
import { chunks, PAGE_ROWS } from '../../core/chunks.ts';
import { fullId } from '../../core/ids.ts';
import { bundle } from '../../core/messages.ts';
import { MASKED_COLUMN, NULL_CELL, unescapeCell } from '../../csv/cells.ts';
import { CsvReader } from '../../csv/reader.ts';
import type { CsvLine } from '../../csv/records.ts';
import { refuseBadRows } from '../../csv/table.ts';
import { isText, type ValueReader } from '../../csv/values.ts';
import type { CsvSettings } from '../../plan/plan.ts';
import { fieldAt, fieldOf, type ObjectDescribe } from '../../schema/describe.ts';
import { comparableForm, type ValueKind } from '../conditions/ordering.ts';
import type { FolderStore, FolderRow, Place, RowRange } from './folderStore.ts';
import type { SourceFile } from './sourceFiles.ts';

const messages = bundle('sourceFolder');

/** What Data Export writes in some lookups that are empty. */
const EMPTY_ID = /^0{15}(?:AAA)?$/;
const ID_COLUMN = { name: 'Id', type: 'id' };
const DELETED_COLUMN = { name: 'IsDeleted', type: 'boolean' };
const SPACES_AROUND = /^ +|(?<! ) +$/g;

export type FolderRecord = Omit<FolderRow, 'cells'> & { cells: Array<string | null> };

/** One file of a table. `columns` are in lower case, and undefined where the table does not take the column. */
export type TablePart = { reader: CsvReader; values: ValueReader; columns: Array<string | undefined> };

/** Undefined for a blank file. */
export async function openPart(
  file: SourceFile,
  describe: ObjectDescribe,
  csv: CsvSettings,
): Promise<TablePart | undefined> {
  const reader = new CsvReader(await file.open(), csv, (name) => fieldAt(describe, name) !== undefined);
  if (!reader.header) return undefined;
  const columns = reader.header.names.map((name) => name.toLowerCase());
  if (!columns.includes('id')) throw messages.createError('error.sourceWithoutIds', [reader.path]);
  return { reader, columns, values: reader.valueReader((index) => fieldOf(describe, columns[index]!)?.type) };
}

/** Gives the cause and the remedy that import gives for such a cell. */
function badCell(problem: string, cell: [path: string, line: number, column: string, text: string]): Error {
  const { message, actions = [] } = bundle('csv').createError(`error.${problem}`, cell);
  return messages.createError('error.badSourceCell', [message], [actions.join(' ')]);
}

const pagesOf = ({ reader }: TablePart): Generator<CsvLine[]> => reader.pages(refuseBadRows(reader.path));

/** The rows of one object, from all its files. Cells are stored as they stand, and are interpreted only when they are read. */
export class FolderTable {
  readonly parts: TablePart[];
  readonly #store: FolderStore;
  readonly #csv: CsvSettings;
  /** The columns that every file has. An empty cell and a missing column must not be confused. */
  readonly #columns: string[];
  readonly #indexes = new Map<string, number>();
  readonly #prefixes = new Map<string, Set<string | undefined>>();
  /** The `_masked` cells that list their masks, by the code that the other rows have. */
  readonly #maskLists = new Map<string, string>();
  #range?: RowRange;
  #idPrefix?: string;

  constructor(parts: TablePart[], store: FolderStore, csv: CsvSettings) {
    this.parts = parts;
    this.#store = store;
    this.#csv = csv;
    const named = new Set(this.parts.flatMap(({ columns }) => columns).filter((name) => name !== undefined));
    this.#columns = [...named].filter(
      (name) => name === MASKED_COLUMN || this.parts.every(({ columns }) => columns.includes(name)),
    );
  }

  /** A blank file has no rows, and so lacks nothing. */
  has(column: string): boolean {
    return this.parts.length === 0 || this.#columns.includes(column.toLowerCase());
  }

  /** The first three characters of the table's ids. Undefined if it has no rows. */
  get idPrefix(): string | undefined {
    for (const part of this.parts) {
      if (this.#idPrefix) break;
      const [first] = pagesOf(part).flatMap((page) => page);
      this.#idPrefix = first?.cells[part.columns.indexOf('id')]?.trim().slice(0, 3);
    }
    return this.#idPrefix;
  }

  /** Call once, and while no other table loads. With `skipsRowsWithoutId`, such a row is no error. */
  async load({ skipsRowsWithoutId = false }, onProgress: (name: string, rows: number) => void): Promise<void> {
    const table = this.#store.newNumber();
    const first = this.#store.lastRow + 1;
    for (const [index, part] of this.parts.entries()) {
      const toRow = this.#rowMaker(part, index);
      const idAt = part.columns.indexOf('id');
      let count = 0;
      for (const page of pagesOf(part)) {
        const lines = skipsRowsWithoutId ? page.filter(({ cells }) => cells[idAt]) : page;
        this.#store.addRows(table, lines.map(toRow));
        count += page.length;
        onProgress(part.reader.path, count);
        // Lets the progress show, and Ctrl-C through.
        await setImmediate();
      }
    }
    this.#range = { table, first, last: this.#store.lastRow };
  }

  /** Gives a function that reads a column's canonical value. */
  columnReader(column: string, type: string): (record: FolderRecord) => string | null {
    const position = this.#columns.indexOf(column.toLowerCase());
    return (record) => this.#valueOf(record.cells[position], { name: column, type }, record);
  }

  /** The first three characters of the ids in a lookup's column. Each level of a hierarchy asks, so the answer is kept. */
  prefixesIn(column: string): Set<string | undefined> {
    return cached(this.#prefixes, column, () => {
      const ids = this.records().map(this.columnReader(column, 'reference'));
      return new Set(ids.map((id) => id?.slice(0, 3)));
    });
  }

  /** The record's `_masked` cell with the whole list of masks. Undefined if the record has been through none. */
  masksOf({ cells }: FolderRecord): string | undefined {
    const cell = cells[this.#columns.indexOf(MASKED_COLUMN)];
    return cell ? (this.#maskLists.get(cell) ?? cell) : undefined;
  }

  record(id: string): FolderRecord | undefined {
    const row = this.#store.row(this.#range!.table, id);
    return row && recordOf(row);
  }

  records(): IteratorObject<FolderRecord> {
    return this.#store.allRows(this.#range!).map(recordOf);
  }

  /** The records whose column holds one of the canonical values. A column is indexed when it is first searched. */
  *search(column: string, kind: ValueKind, values: Iterable<string>): Generator<FolderRecord> {
    const range = this.#range!;
    const formOf = comparableForm(kind);
    for (const chunk of chunks(values, PAGE_ROWS)) {
      const forms = [...new Set(chunk.map(formOf))];
      const rows =
        column === 'Id'
          ? this.#store.rowsWithIds(range.table, forms)
          : this.#store.rowsWithValues(this.#indexOn(column, kind), forms);
      yield* rows.map(recordOf);
    }
  }

  #indexOn(column: string, kind: ValueKind): number {
    const name = column.toLowerCase();
    return cached(this.#indexes, name, () => {
      const formOf = comparableForm(kind);
      return this.#store.indexColumn(this.#range!, Math.max(0, this.#columns.indexOf(name)), (cell, place) => {
        const value = this.#valueOf(cell, { name: column, type: kind.type }, place);
        return value && formOf(value);
      });
    });
  }

  /** A cell's canonical value. Passing over one that is no value of its type could silently leave a record out, so that throws. */
  #valueOf(
    cell: string | null | undefined,
    { name, type }: { name: string; type: string },
    { part, line }: Place,
  ): string | null {
    const trimmed = cell?.trim();
    if (!cell || !trimmed || cell === NULL_CELL) return type === 'boolean' ? 'false' : null;
    if (isText(type)) {
      // An org holds no spaces around a name or a picklist value.
      const text = type === 'textarea' ? cell : cell.replace(SPACES_AROUND, '');
      return this.#csv.escapeFormulas ? unescapeCell(text) : text;
    }
    if (type === 'reference' && EMPTY_ID.test(trimmed)) return null;
    const { reader, values } = this.parts[part]!;
    const value = values.read(trimmed, type);
    if (typeof value === 'string') return value;
    throw badCell(value.problem, [reader.path, line, name, JSON.stringify(cell)]);
  }

  #rowMaker({ reader: { path }, columns }: TablePart, part: number): (line: CsvLine) => Omit<FolderRow, 'n'> {
    const positions = this.#columns.map((column) => columns.indexOf(column));
    const idAt = columns.indexOf('id');
    const maskedAt = columns.indexOf(MASKED_COLUMN);
    const deletedAt = columns.indexOf('isdeleted');
    return ({ line, cells }) => {
      const place = { part, line };
      const written = cells[idAt]!;
      const id = this.#valueOf(written, ID_COLUMN, place);
      if (!id || fullId(id) !== id) throw badCell('notId', [path, line, 'Id', JSON.stringify(written)]);
      const masks = maskedAt < 0 ? undefined : cells[maskedAt];
      if (masks?.includes(' ')) this.#maskLists.set(masks.slice(0, masks.indexOf(' ')), masks);
      const isDeleted = Number(this.#valueOf(cells[deletedAt], DELETED_COLUMN, place) === 'true');
      return { id, part, line, isDeleted, cells: JSON.stringify(positions.map((position) => cells[position])) };
    };
  }
}

export const recordOf = (row: FolderRow): FolderRecord => ({ ...row, cells: JSON.parse(row.cells) as string[] });
