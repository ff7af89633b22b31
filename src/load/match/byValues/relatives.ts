import type { FieldDescribe } from '../../../schema/describe.ts';
import { matchedId, type RecordId, type TargetRecord } from '../../model/recordId.ts';
import type { Table } from '../../model/table.ts';
import type { Stage } from '../../store/stage.ts';
import { digest, isSetupLookup, type Profiler, type RecordProfile, type RowProfile } from './profile.ts';

export type Pair = [RowProfile, RecordProfile];

/** A row of the files, or a record of the target. `id` is set once it is matched. */
type Member = { table: Table; cells: TargetRecord; id?: RecordId; n?: number };
/** `via` is the way from the row that is being paired, such as "its contact's task". Only equal ways are compared. */
type Relative = { via: string; member: Member };

const MAX_GENERATIONS = 8;

/**
 * Tells identical rows apart by their relatives. If two accounts are both named Acme, and only one has the contact
 * Ames, then that row belongs with the record that has a contact Ames. A relative is described by marks, which are
 * equal for a row and for its copy in the target.
 */
export class Relatives {
  readonly #stage: Stage;
  readonly #profilers: Map<Table, Profiler>;
  #knowsMatchedChildren = false;

  constructor(stage: Stage, profilers: Map<Table, Profiler>) {
    this.#stage = stage;
    this.#profilers = profilers;
  }

  /** Pairs rows with records that suit them equally well, one to one, so that most relatives stay where they are. */
  pair(table: Table, rows: RowProfile[], records: RecordProfile[]): Pair[] {
    if (rows.length === 1 && records.length === 1) return [[rows[0]!, records[0]!]];
    const rowMarks = new Map(rows.map((row) => [row, this.#familyMarks(this.#row(row.n))]));
    const recordMarks = new Map(records.map((record) => [record, this.#familyMarks(this.#record(table, record.id)!)]));
    const pairs: Pair[] = [];
    const take = (row: RowProfile, record: RecordProfile | undefined): void => {
      if (!record || !rowMarks.has(row) || !recordMarks.has(record)) return;
      rowMarks.delete(row);
      recordMarks.delete(record);
      pairs.push([row, record]);
    };

    // First those whose relatives are all the same, then those that share the most, then the rest in any order.
    const family = (marks: Set<string>): string => [...marks].sort().join();
    const byFamily = Map.groupBy(records.toReversed(), (record) => family(recordMarks.get(record)!));
    // A row with no relatives can take any record, so it must leave the choice to the others.
    for (const [row, marks] of rowMarks) if (marks.size > 0) take(row, byFamily.get(family(marks))?.pop());
    for (const { row, record } of bySharedMarks(rowMarks, recordMarks)) take(row, record);
    const leftOver = [...recordMarks].sort(([, a], [, b]) => a.size - b.size).map(([record]) => record);
    [...rowMarks.keys()].forEach((row, index) => take(row, leftOver[index]));
    return pairs;
  }

  /** How well the row's children and the record's agree: 1 for each with the same name, and 2 if it is identical. */
  sharedChildren(table: Table, [row, record]: Pair): number {
    const marksOf = (member: Member): Set<string> =>
      numbered(this.#children(member).flatMap((child) => this.#marks(child)));
    return marksOf(this.#row(row.n)).intersection(marksOf(this.#record(table, record.id)!)).size;
  }

  /** The marks of the member's unmatched descendants, of their children, and of their other parents. */
  #familyMarks(root: Member): Set<string> {
    const marks: string[] = [];
    const visited = new Set([root.n ?? root.cells.Id]);
    let generation: Relative[] = [{ via: '', member: root }];
    for (let depth = 0; depth < MAX_GENERATIONS; depth++) {
      const next: Relative[] = [];
      for (const { via, member } of generation) {
        const extended = (relative: Relative): Relative => ({ ...relative, via: digest(via + relative.via) });
        const children = this.#children(member).map(extended);
        for (const relative of [...this.#parents(member).map(extended), ...children])
          marks.push(...this.#marks(relative));
        for (const child of children) {
          const identity = child.member.n ?? child.member.cells.Id;
          if (!child.member.id && !visited.has(identity)) next.push(child);
          visited.add(identity);
        }
      }
      generation = next;
    }
    return numbered(marks);
  }

  /** A relative has one mark for its name and one for all its values, so that one which has changed still counts half. */
  #marks({ via, member: { table, cells, id } }: Relative): string[] {
    if (id) return [`${via} name of ${id}`, `${via} content of ${id}`];
    const profiler = this.#profilers.get(table);
    if (!profiler) return [];
    const name = profiler.nameOf(cells);
    return [...(name ? [`${via} name ${name}`] : []), `${via} content ${profiler.contentOf(cells)}`];
  }

  #children({ n, cells }: Member): Relative[] {
    const { matches, valueCandidates, tables } = this.#stage;
    if (!this.#knowsMatchedChildren) {
      // Children that a key has matched count too. Most jobs never ask, so they are indexed only here.
      for (const table of this.#profilers.keys()) valueCandidates.addMatchedRecords(table);
      this.#knowsMatchedChildren = true;
    }
    const children = n
      ? matches.childrenOf(n).filter(({ filtered }) => !filtered)
      : valueCandidates.childrenOf(cells.Id!);
    return children.flatMap((child) => {
      const table = tables[child.tableId]!;
      if (!this.#profilers.get(table)?.fields.some(({ name }) => name === child.field)) return [];
      const member = 'n' in child ? this.#row(child.n) : this.#record(table, child.id)!;
      return [{ via: `child ${table.id} ${child.field}`, member }];
    });
  }

  #parents(child: Member): Relative[] {
    const lookups = child.table.fields.filter((field) => field.type === 'reference' && !isSetupLookup(field));
    return lookups.flatMap((field) => {
      const member = this.#parent(child, field);
      return member ? [{ via: `parent ${field.name}`, member }] : [];
    });
  }

  #parent({ table, cells, n }: Member, field: FieldDescribe): Member | undefined {
    if (n) {
      const link = this.#stage.matches.parentsOf(n).find((parent) => parent.field === field.name);
      return link && this.#row(link.n);
    }
    const id = cells[field.name];
    if (!id) return undefined;
    const tables = this.#stage.tablesOf(table.set).filter(({ describe }) => field.referenceTo.includes(describe.name));
    return tables.map((parentTable) => this.#record(parentTable, id)).find(Boolean);
  }

  #row(n: number): Member {
    const row = this.#stage.staged.get(n);
    return { table: this.#stage.tableOf(row), cells: row.data, id: matchedId(row) ?? undefined, n };
  }

  #record(table: Table, id: RecordId): Member | undefined {
    const cells = this.#stage.found.get(table, id);
    const isMatched = this.#stage.matches.rowsOf(id).some(({ tableId }) => tableId === table.id);
    return cells && { table, cells, id: isMatched ? id : undefined };
  }
}

/** Numbers repeated marks, so that two identical children count twice. */
function numbered(marks: string[]): Set<string> {
  const repeats = Map.groupBy(marks, (mark) => mark).values();
  return new Set(repeats.flatMap((same) => same.map((mark, index) => `${mark} ${index}`)));
}

/** The pairs that share a mark which not all the records have, those that share the most first. */
function bySharedMarks(
  rowMarks: Map<RowProfile, Set<string>>,
  recordMarks: Map<RecordProfile, Set<string>>,
): Array<{ row: RowProfile; record: RecordProfile }> {
  const marked = [...recordMarks].flatMap(([record, marks]) => [...marks].map((mark) => ({ record, mark })));
  const byMark = Map.groupBy(marked, ({ mark }) => mark);
  const isTelling = (mark: string): boolean =>
    rowMarks.size > recordMarks.size || byMark.get(mark)!.length < recordMarks.size;
  const pairs = [...rowMarks].flatMap(([row, marks]) => {
    const hits = [...marks].filter((mark) => byMark.has(mark) && isTelling(mark)).flatMap((mark) => byMark.get(mark)!);
    return [...Map.groupBy(hits, ({ record }) => record)].map(([record, shared]) => ({
      row,
      record,
      shared: shared.length,
    }));
  });
  return pairs.sort((a, b) => b.shared - a.shared);
}
