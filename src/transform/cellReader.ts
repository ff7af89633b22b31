import type { Row } from '../core/row.ts';
import { damageOf, isBlank, NULL_CELL, unescapeCell } from '../csv/cells.ts';
import type { CsvLine } from '../csv/records.ts';
import type { FileReport } from '../csv/report.ts';
import { isText, type ValueReader } from '../csv/values.ts';
import type { CsvSettings } from '../plan/plan.ts';
import { typeColumnOf, type Column } from './columns.ts';

/** One row of a file, under the target's names. A column that is absent from `row` leaves its field alone. */
export type FileRow = {
  line: number;
  row: Row;
  filtered: boolean;
  /** What the cells held before `replaceCell`. */
  replaced?: Row;
};

/** Changes a cell in a way that differs between imports, and so must not change the row's identity. Undefined removes it. */
export function replaceCell(fileRow: FileRow, column: string, value: string | null | undefined): void {
  const { row } = fileRow;
  fileRow.replaced ??= {};
  if (!(column in fileRow.replaced)) fileRow.replaced[column] = row[column] ?? null;
  if (value === undefined) delete row[column];
  else row[column] = value;
}

/** A cell that refuses the job, unless a filter leaves its row out or a transform replaces its value. */
type BadCell = { owner: FileRow; column: Column; text: string; problem: string };

type ColumnReading = {
  column: Column;
  /** The first column of that name. */
  first: Column;
  /** A transform reads the column itself. */
  isRaw: boolean;
  isText: boolean;
  /** A row starts with what an empty cell would give it. */
  skipsEmptyCells: boolean;
};

const typeOf = ({ field }: Column): string => field?.type ?? 'string';

/** Turns the cells of one file into rows of canonical values, and keeps track of those that have no certain value. */
export class CellReader {
  readonly #settings: CsvSettings;
  readonly #values: ValueReader;
  readonly #report: FileReport;
  readonly #columns: ColumnReading[];
  /** What each row starts as. Where every cell gives a value, a copy of this is much quicker than adding key by key. */
  readonly #emptyRow: Row;
  #badCells: BadCell[] = [];

  constructor(columns: Column[], rawColumns: Column[], settings: CsvSettings, values: ValueReader, report: FileReport) {
    this.#settings = settings;
    this.#values = values;
    this.#report = report;
    const fillsEveryColumn = settings.insertNulls && columns.every(({ parentType }) => !parentType);
    this.#columns = columns.map((column) => {
      const first = columns.find(({ name }) => name === column.name)!;
      const skipsEmptyCells = fillsEveryColumn && column === first && typeOf(column) !== 'boolean';
      return { column, first, isRaw: rawColumns.includes(column), isText: isText(typeOf(column)), skipsEmptyCells };
    });
    this.#emptyRow = fillsEveryColumn ? Object.fromEntries(columns.map(({ name }) => [name, null])) : {};
  }

  rowOf({ line, cells }: CsvLine): FileRow {
    const { insertNulls, escapeFormulas } = this.#settings;
    const owner: FileRow = { line, row: { ...this.#emptyRow }, filtered: false };
    for (const { column, first, isRaw, isText, skipsEmptyCells } of this.#columns) {
      const cell = cells[column.index]!;
      if (skipsEmptyCells && cell === '') continue;
      if (column.parentType) {
        if (!this.#namesParent(owner, column, cell)) continue;
      } else if (column !== first) {
        if (cell !== cells[first.index]) this.#noteBadCell(owner, column, cells[first.index]!, 'repeatedColumn');
        continue;
      }
      if (!insertNulls && isBlank(cell)) continue;
      const text = escapeFormulas ? unescapeCell(cell) : cell;
      // Text behind an apostrophe is meant as it stands.
      const damage = column.needed && isText && text === cell && damageOf(cell);
      if (damage && escapeFormulas) this.#noteBadCell(owner, column, cell, damage);
      else if (damage) this.#report.doubtfulText(line, column.written);

      const given = cell === NULL_CELL ? '' : text;
      owner.row[column.name] = isRaw ? given || null : this.read(owner, column, given, isText);
    }
    return owner;
  }

  /** The canonical value of a cell's text. Text with no certain value stays as it is. */
  read(owner: FileRow, column: Column, cell: string, holdsText = isText(typeOf(column))): string | null {
    const type = typeOf(column);
    const trimmed = cell.trim();
    if (!trimmed) return type === 'boolean' && column.needed && !column.lookup ? 'false' : null;
    // The org trims what it saves, so a key or a picklist value with spaces around it would match nothing.
    if (holdsText) return column.inKey || (type !== 'string' && type !== 'textarea') ? trimmed : cell;
    const value = this.#values.read(trimmed, type);
    if (typeof value === 'string') return value;
    this.#noteBadCell(owner, column, cell, value.problem);
    return cell;
  }

  /** Call once the transforms have run on a page. A text that was only trimmed or cut short is still the bad one. */
  reportBadCells(): void {
    for (const { owner, column, text, problem } of this.#badCells) {
      const value = owner.row[column.name];
      const isReplaced =
        problem !== 'repeatedColumn' && problem !== 'twoParents' && !(value && text.trim().startsWith(value.trim()));
      if (!owner.filtered && !isReplaced) this.#report.badCell(problem, owner.line, column.written, text);
    }
    this.#badCells = [];
  }

  /** In `Contact:Who.Email,Lead:Who.Email` each object has its own column, and a row fills one of them. */
  #namesParent(owner: FileRow, column: Column, cell: string): boolean {
    const { row } = owner;
    const typeColumn = typeColumnOf(column);
    const namedBefore = row[typeColumn] ?? null;
    row[column.name] ??= null;
    row[typeColumn] = namedBefore;
    if (isBlank(cell) || cell === NULL_CELL) return false;
    if (namedBefore && namedBefore !== column.parentType) this.#noteBadCell(owner, column, namedBefore, 'twoParents');
    row[typeColumn] = column.parentType!;
    return true;
  }

  #noteBadCell(owner: FileRow, column: Column, text: string, problem: string): void {
    if (column.needed) this.#badCells.push({ owner, column, text, problem });
  }
}
