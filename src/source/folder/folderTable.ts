/** Loads one object's CSV files from a source folder, and finds its records by id or by a column's value. */
import { setImmediate } from 'node:timers/promises';
import { cached } from '../../core/cached.ts';
import { chunks, PAGE_ROWS } from '../../core/chunks.ts';
import { shortened } from '../../core/format.ts';
import { fullId } from '../../core/ids.ts';
import { bundle } from '../../core/messages.ts';
import { damageOf, MASKED_COLUMN, NULL_CELL, SETS_COLUMN, unescapeCell } from '../../csv/cells.ts';
import type { CsvLine } from '../../csv/records.ts';
import { isText } from '../../csv/values.ts';
import type { CsvSettings } from '../../plan/plan.ts';
import { comparableForm, type ValueKind } from '../conditions/ordering.ts';
import type { FolderStore, FolderRow, Place, RowRange } from './folderStore.ts';
import type { Gap, OnGap } from './gaps.ts';
import { knownCells, linesOf, type TablePart } from './tablePart.ts';

const messages = bundle('sourceFolder');

/** What Data Export writes in some lookups that are empty. */
const EMPTY_ID = /^0{15}(?:AAA)?$/;
const ID_COLUMN = { name: 'Id', type: 'id' };
const DELETED_COLUMN = { name: 'IsDeleted', type: 'boolean' };
const MAX_QUOTED = 40;
const SPACES_AROUND = /^ +|(?<! ) +$/g;

/** A file's cells in the order of the table's columns. A column that the file lacks is null. */
type FileRow = Place & { cells: Array<string | null> };

/** The first row with an id. `repeats` are its rows in later files, once they have been looked up. */
export type FolderRecord = Omit<FolderRow, 'cells'> & FileRow & { repeats?: FileRow[] };

type Cell = [path: string, line: number, column: string, text: string];

/** Gives the cause that import gives for such a cell, and by default its remedy too. */
function badCell(problem: string, cell: Cell, remedy?: string): Error {
  const { message, actions = [] } = bundle('csv').createError(`error.${problem}`, cell);
  return messages.createError('error.badSourceCell', [message], [remedy ?? actions.join(' ')]);
}

/** The rows that one plan has masked share the code that their `_masked` cells begin with. Older cells have none. */
const codeOfMasks = (cell: string): string => /^\w+(?= )/.exec(cell)?.[0] ?? cell;

/** The rows of one object, from all its files. Cells are stored as they stand, and are interpreted only when they are read. */
export class FolderTable {
  readonly parts: TablePart[];
  readonly #store: FolderStore;
  readonly #csv: CsvSettings;
  /** The columns of all the files. An empty cell and a missing column must not be confused. */
  readonly #columns: string[];
  readonly #indexes = new Map<string, number>();
  readonly #prefixes = new Map<string, Set<string | undefined>>();
  /** The `_masked` cells that list their masks, by the code that the other rows have. */
  readonly #maskLists = new Map<string, string>();
  /** The codes that the rows' `_masked` cells begin with, and '' if a row has been through no mask. */
  readonly #maskCodes = new Set<string>();
  #range?: RowRange;
  #idPrefix?: string;

  constructor(parts: TablePart[], store: FolderStore, csv: CsvSettings) {
    this.parts = parts;
    this.#store = store;
    this.#csv = csv;
    const named = new Set(this.parts.flatMap(({ columns }) => columns).filter((name) => name !== undefined));
    this.#columns = [...named];
  }

  /** Whether any file has the column. A blank file has no rows, and so lacks nothing. */
  has(column: string): boolean {
    return this.parts.length === 0 || this.#columns.includes(column.toLowerCase());
  }

  hasInEveryFile(column: string): boolean {
    return this.parts.every(({ columns }) => columns.includes(column.toLowerCase()));
  }

  /** The first three characters of the table's ids. Undefined if it has no rows. */
  get idPrefix(): string | undefined {
    for (const part of this.parts) {
      if (this.#idPrefix) break;
      const [first] = linesOf(part).flatMap((page) => page);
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
      const earlierParts = this.parts.slice(0, index);
      const keepsRepeats = earlierParts.some(({ columns }) => part.columns.some((name) => !columns.includes(name)));
      let count = 0;
      for (const page of linesOf(part)) {
        const lines = skipsRowsWithoutId ? page.filter(({ cells }) => cells[idAt]) : page;
        this.#store.addRows(table, lines.map(toRow), { keepsRepeats });
        count += page.length;
        onProgress(part.reader.path, count);
        // Lets the progress show, and Ctrl-C through.
        await setImmediate();
      }
    }
    this.#range = { table, first, last: this.#store.lastRow };
  }

  /** Gives a function that reads a column's canonical value. Without `onGap`, a record that lacks the column has none. */
  columnReader(column: string, type: string): (record: FolderRecord, onGap?: OnGap) => string | null {
    const position = this.#columns.indexOf(column.toLowerCase());
    return (record, onGap) => {
      const row = this.#rowWith(position, record);
      if (row) return this.#valueOf(row.cells[position], { name: column, type }, row);
      return onGap?.(this.#gapIn(record, column)) ?? null;
    };
  }

  /** Throws if the text is a cell of the record as it stands in its file, and import would refuse that cell as damaged. */
  refuseDamagedText(id: string, column: string, text: string): void {
    const damage = this.#csv.escapeFormulas && damageOf(text);
    const record = damage && this.record(id);
    if (!record) return;
    const position = this.#columns.indexOf(column.toLowerCase());
    const row = this.#rowWith(position, record);
    // Text behind an apostrophe is meant as it stands, and a mask has replaced its cell.
    if (!row || row.cells[position]?.trim() !== text.trim()) return;
    const quoted = JSON.stringify(shortened(text, MAX_QUOTED));
    const cell: Cell = [this.parts[row.part]!.reader.path, row.line, column, quoted];
    throw badCell(damage, cell, messages.getMessage('remedy.damagedText'));
  }

  /** The first three characters of the ids in a lookup's column. Each level of a hierarchy asks, so the answer is kept. */
  prefixesIn(column: string): Set<string | undefined> {
    return cached(this.#prefixes, column, () => {
      const idIn = this.columnReader(column, 'reference');
      return new Set(this.records().map((record) => idIn(record)?.slice(0, 3)));
    });
  }

  /** The record's `_masked` cell with the whole list of masks. Undefined if the record has been through none. */
  masksOf({ cells }: FileRow): string | undefined {
    const cell = cells[this.#columns.indexOf(MASKED_COLUMN)];
    return cell ? (this.#maskLists.get(codeOfMasks(cell)) ?? cell) : undefined;
  }

  /** Each result that `masksOf` has for some record. */
  get allMasks(): Array<string | undefined> {
    return [...this.#maskCodes].map((code) => this.#maskLists.get(code) ?? (code || undefined));
  }

  record(id: string): FolderRecord | undefined {
    const row = this.#store.row(this.#range!.table, id);
    return row && recordOf(row);
  }

  records(): IteratorObject<FolderRecord> {
    return this.#store.allRows(this.#range!).map(recordOf);
  }

  /** The records whose column holds one of the canonical values. Every file must have it. It is indexed when it is first searched. */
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

  /** The first of a record's rows whose file has the column at that position. */
  #rowWith(position: number, record: FolderRecord): FileRow | undefined {
    if (record.cells[position] !== null) return record;
    return this.#repeatsOf(record).find(({ cells }) => cells[position] !== null);
  }

  /** Only rows with the same masks count. A clear cell in a record that counts as masked would never be masked. */
  #repeatsOf(record: FolderRecord): FileRow[] {
    record.repeats ??= this.#store
      .repeats(this.#range!.table, record.id)
      .map((row) => ({ ...row, cells: JSON.parse(row.cells) as FileRow['cells'] }))
      .filter((row) => this.masksOf(row) === this.masksOf(record))
      .toArray();
    return record.repeats;
  }

  #gapIn(record: FolderRecord, column: string): Gap {
    const hasOnlyKeys = [record, ...this.#repeatsOf(record)].every(({ part, cells }) =>
      this.#columns.every((name, position) => cells[position] === null || this.parts[part]!.keyColumns.has(name)),
    );
    return { kind: hasOnlyKeys ? 'onlyKeys' : 'noCell', tokens: [this.parts[record.part]!.reader.path, column] };
  }

  /** Each file of one export lists the masks of its own columns. */
  #noteMaskList(cell: string): void {
    const code = codeOfMasks(cell);
    const known = this.#maskLists.get(code) ?? cell;
    this.#maskLists.set(code, [...new Set(`${known} ${cell}`.split(' '))].join(' '));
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

  #rowMaker(file: TablePart, part: number): (line: CsvLine) => Omit<FolderRow, 'n'> {
    const { reader, columns } = file;
    const positions = this.#columns.map((column) => columns.indexOf(column));
    const idAt = columns.indexOf('id');
    const maskedAt = columns.indexOf(MASKED_COLUMN);
    const isShared = columns.includes(SETS_COLUMN);
    const deletedAt = columns.indexOf('isdeleted');
    return ({ line, cells }) => {
      const place = { part, line };
      const written = cells[idAt]!;
      const id = this.#valueOf(written, ID_COLUMN, place);
      if (!id || fullId(id) !== id) throw badCell('notId', [reader.path, line, 'Id', JSON.stringify(written)]);
      const masks = maskedAt < 0 ? undefined : cells[maskedAt];
      this.#maskCodes.add(masks ? codeOfMasks(masks) : '');
      if (masks?.includes(' ')) this.#noteMaskList(masks);
      const isDeleted = Number(this.#valueOf(cells[deletedAt], DELETED_COLUMN, place) === 'true');
      const known = isShared ? knownCells(file, cells) : cells;
      return { id, part, line, isDeleted, cells: JSON.stringify(positions.map((position) => known[position])) };
    };
  }
}

export const recordOf = (row: FolderRow): FolderRecord => ({ ...row, cells: JSON.parse(row.cells) as string[] });
