import { damageOf, NULL_CELL, unescapeCell } from '../csv/cells.ts';
import type { CsvLine } from '../csv/records.ts';
import type { FileReport } from '../csv/report.ts';
import { isText, type CellFault, type ValueReader } from '../csv/values.ts';
import type { Row } from '../core/row.ts';
import type { Plan } from '../plan/plan.ts';
import { typeColumnOf, type Column } from './columns.ts';
import type { ColumnMapping } from './valueMapping.ts';

export type SourceRow = { line: number; row: Row; filtered: boolean };

type BadCell = {
  column: Column;
  text: string;
  fault: CellFault['fault'] | 'repeatedColumn' | 'twoParents' | 'garbledText';
};

export type Steps = {
  columns: Column[];
  values: ValueReader;
  filters: Array<(row: Row) => boolean>;
  mask?: (row: Row) => Row;
  maps: Map<Column, ColumnMapping>;
  report: FileReport;
};

/** Turns a record into a row: cells are read, then filtered, masked, mapped and cut to length. */
export function rowMaker({ csv, allowFieldTruncation }: Plan, steps: Steps): (record: CsvLine) => SourceRow {
  const { columns, values, filters, mask, maps, report } = steps;
  const readers = columns.map((column) => ({
    column,
    type: column.field?.type ?? 'string',
    text: isText(column.field?.type ?? 'string'),
    mapped: maps.has(column),
    first: columns.find(({ name }) => name === column.name) ?? column,
  }));
  const cut = allowFieldTruncation ? readers.filter(({ column, text }) => text && column.field?.length) : [];
  let bad: BadCell[] = [];

  /** A cell with no certain value stays as it is, and is noted if the job needs it. */
  const valueOf = (cell: string, { column, type, text }: (typeof readers)[number]): string | null => {
    const trimmed = cell.trim();
    if (!trimmed) return type === 'boolean' && column.needed && !column.name.includes('.') ? 'false' : null;
    // The org trims what it saves, so a key or a picklist value with spaces round it would match nothing.
    if (text) return column.inKey || (type !== 'string' && type !== 'textarea') ? trimmed : cell;
    const value = values.read(trimmed, type);
    if (typeof value === 'string') return value;
    if (column.needed) bad.push({ column, text: cell, fault: value.fault });
    return cell;
  };

  const mapValues = (row: Row): void => {
    const changed = new Set<string>();
    const outdated: string[] = [];
    for (const reader of readers) {
      const { column, first } = reader;
      const mapping = first === column && column.name in row && maps.get(column);
      if (!mapping) continue;
      const text = row[column.name] ?? '';
      const own = mapping.own?.(text) ?? text;
      if (own !== text) {
        changed.add(column.name);
        outdated.push(...mapping.outdates);
      }
      row[column.name] = valueOf(own !== text ? own : (mapping.inherited?.(text) ?? text), reader);
    }
    for (const name of outdated) if (name in row && !changed.has(name)) row[name] = null;
  };

  return ({ line, cells }) => {
    let row: Row = {};
    bad = [];
    for (const reader of readers) {
      const { column, first } = reader;
      let cell = cells[column.index] ?? '';
      if (column.parentType) {
        // Each object of a polymorphic lookup has its own column, and a row fills one of them.
        const typeColumn = typeColumnOf(column);
        row[column.name] ??= null;
        row[typeColumn] ??= null;
        if (!cell.trim() || cell === NULL_CELL) continue;
        if (row[typeColumn] && row[typeColumn] !== column.parentType)
          bad.push({ column, text: row[typeColumn], fault: 'twoParents' });
        row[typeColumn] = column.parentType;
      } else if (first !== column) {
        if (column.needed && cell !== cells[first.index])
          bad.push({ column, text: cells[first.index] ?? '', fault: 'repeatedColumn' });
        continue;
      }
      if (!csv.insertNulls && !cell.trim()) continue;
      if (cell === NULL_CELL) cell = '';
      const plain = csv.escapeFormulas ? unescapeCell(cell) : cell;
      const fault = column.needed && reader.text && plain === cell && damageOf(cell);
      if (fault && csv.escapeFormulas) bad.push({ column, text: cell, fault });
      else if (fault) report.doubtfulText(line, column.written);
      // A value that is to be mapped need not suit the target's field yet.
      row[column.name] = reader.mapped ? plain || null : valueOf(plain, reader);
    }
    // A filtered row goes through the other steps too, since its children still name it by its key.
    const filtered = !filters.every((passes) => passes(row));
    if (mask) {
      const real = row;
      row = mask({ ...real });
      bad = bad.filter(({ column }) => row[column.name] === real[column.name]);
    }
    if (maps.size > 0) mapValues(row);
    for (const { column } of cut) {
      const value = row[column.name];
      if (value) row[column.name] = truncate(value, column.field?.length ?? value.length);
    }
    if (filtered) return { line, row, filtered };
    for (const { fault, column, text } of bad) report.badCell(fault, line, column.written, text);
    return { line, row, filtered };
  };
}

/** Never cuts an emoji in half. */
const truncate = (text: string, length: number): string =>
  text.length > length
    ? text
        .slice(0, length)
        .replace(/[\uD800-\uDBFF]$/, '')
        .trimEnd()
    : text;
