import { sizeOfRow } from '../../../core/chunks.ts';
import type { Row } from '../../../core/row.ts';
import { holdsText, type FieldDescribe, type ObjectDescribe } from '../../../schema/describe.ts';
import type { PendingInsert, SentRow } from '../../store/journal/pendingWrites.ts';
import { RecordIndex } from './recordIndex.ts';
import type { UnaccountedRecords } from './unaccounted.ts';
import { filledFields, isLookup, isParentLookup, uniqueKeysOf } from './values.ts';

/** Pairs the rows of requests that got no response with the records that they became, one to one. */
export class RequestPairing {
  /** The id of each paired row's record. */
  readonly pairs = new Map<SentRow, string>();
  readonly #records: UnaccountedRecords;
  readonly #describe: ObjectDescribe;
  readonly #index: RecordIndex;
  readonly #requestOf = new Map<SentRow, PendingInsert>();
  /** The candidates that no row has. */
  readonly #leftOver: Set<string>;
  /** A record that was in doubt is not paired when its rival has been deleted, because the user may have deleted ours. */
  readonly #uncertain: Set<string>;
  /** The fields by which each row without a unique key was paired. */
  readonly #pairedBy = new Map<SentRow, FieldDescribe[]>();

  constructor(records: UnaccountedRecords) {
    this.#records = records;
    this.#describe = records.describe;
    this.#index = records.index;
    for (const request of records.requests) for (const row of request.rows) this.#requestOf.set(row, request);
    this.#leftOver = records.candidatesOf();
    this.#uncertain = new Set(this.#leftOver.values().filter((id) => records.verdictOn(id) === 'uncertain'));
    this.#pairByUniqueKey();
    this.#pairCopies();
    this.#pairRewritten(() => true);
    // A trigger that hands out parents in turn may use just the parents that were sent, in another order.
    this.#pairRewritten((field) => !isLookup(field));
  }

  unpairedRows(): SentRow[] {
    return [...this.#requestOf.keys()].filter((row) => !this.pairs.has(row));
  }

  /** The records that fit a paired row as well as its own record does, so that either may be someone else's. */
  rivals(): Map<SentRow, string[]> {
    const rivals = new Map<SentRow, string[]>();
    for (const rows of identicalRows([...this.#pairedBy.keys()])) {
      const own = this.#index.get(this.pairs.get(rows[0]!)!);
      const ids = this.#index
        .equalTo(own, this.#pairedBy.get(rows[0]!)!)
        .filter((id) => rows.some((row) => this.#isLeftOverFor(row, id)))
        .toArray();
      if (ids.length > 0) for (const row of rows) rivals.set(row, ids);
    }
    return rivals;
  }

  /** The candidates of these rows that no row was paired with. */
  leftovers(rows: SentRow[]): string[] {
    const candidates = this.#records.candidatesOf(rows.map((row) => this.#requestOf.get(row)!));
    return [...candidates].filter((id) => this.#leftOver.has(id));
  }

  #pairByUniqueKey(): void {
    for (const row of this.unpairedRows()) {
      for (const key of uniqueKeysOf(this.#describe, row.record))
        this.#take([row], this.#index.equalTo(row.record, key));
    }
  }

  /** A copy has every value that was sent. It is paired even if other rows of its request are not: the org rejects rows singly. */
  #pairCopies(): void {
    for (const rows of identicalRows(this.unpairedRows())) {
      const { record } = rows[0]!;
      const fields = filledFields(this.#describe, record);
      for (const row of this.#take(rows, this.#index.equalTo(record, fields))) this.#pairedBy.set(row, fields);
    }
  }

  /** Ignores the fields that the org rewrote. That is weaker proof, so it counts only if it pairs a whole request. */
  #pairRewritten(isUsable: (field: FieldDescribe) => boolean): void {
    if (this.#leftOver.size === 0) return;
    const unpaired = this.unpairedRows();
    const rowsByRequest = Map.groupBy(unpaired, (row) => this.#requestOf.get(row)!);
    const keptFields = new Map<PendingInsert, Set<FieldDescribe>>();
    for (const [request, rows] of rowsByRequest) {
      const kept = this.#describe.fields.filter((field) => isUsable(field) && this.#wasKept(field, rows));
      keptFields.set(request, new Set(kept));
    }

    // The rows have no ids, so the index knows them by their positions.
    const sentIndex = new RecordIndex(this.#records.context, this.#describe);
    unpaired.forEach(({ record }, position) => sentIndex.add(String(position), record));
    for (const rows of identicalRows(unpaired)) {
      const { record } = rows[0]!;
      const kept = keptFields.get(this.#requestOf.get(rows[0]!)!)!;
      const fields = filledFields(this.#describe, record).filter((field) => kept.has(field));
      if (!this.#canIdentify(fields, record)) continue;
      // If another row has the same remaining values, nothing says which of the two a record came from.
      const rowsWithValues = sentIndex.containing(record, fields).map((position) => unpaired[Number(position)]!);
      if (rowsWithValues.some((other) => !this.pairs.has(other) && !rows.includes(other))) continue;
      for (const row of this.#take(rows, this.#index.containing(record, fields))) this.#pairedBy.set(row, fields);
    }

    for (const rows of rowsByRequest.values()) {
      const paired = rows.filter((row) => this.pairs.has(row));
      if (paired.length < rows.length) paired.forEach((row) => this.#release(row));
    }
  }

  /** Whether each value that the rows sent in the field is in some free record. */
  #wasKept(field: FieldDescribe, rows: SentRow[]): boolean {
    const oneForEachValue = new Map(rows.map((row) => [row.record[field.name], row]));
    return oneForEachValue.entries().every(([value, row]) => {
      return !value || this.#index.containing(row.record, [field]).some((id) => this.#mayTake(row, id));
    });
  }

  /** The fields must hold the row's unique key if it has one, or else some of its text, or else one of its parents. */
  #canIdentify(fields: FieldDescribe[], record: Row): boolean {
    const keys = uniqueKeysOf(this.#describe, record);
    if (keys.length > 0) return keys.some((key) => key.every((field) => fields.includes(field)));
    return fields.some(filledFields(this.#describe, record).some(holdsText) ? holdsText : isParentLookup);
  }

  /** Gives the records to the rows, which are interchangeable, and returns the rows that got one. */
  #take(rows: SentRow[], ids: Iterable<string>): SentRow[] {
    // A later request has fewer candidates, so its rows choose first.
    const waiting = rows.filter((row) => !this.pairs.has(row)).reverse();
    const served: SentRow[] = [];
    for (const id of ids) {
      if (waiting.length === 0) break;
      const position = waiting.findIndex((row) => this.#mayTake(row, id));
      if (position < 0) continue;
      const [row] = waiting.splice(position, 1);
      this.pairs.set(row!, id);
      this.#leftOver.delete(id);
      served.push(row!);
    }
    return served;
  }

  #release(row: SentRow): void {
    this.#leftOver.add(this.pairs.get(row)!);
    this.pairs.delete(row);
    this.#pairedBy.delete(row);
  }

  #mayTake(row: SentRow, id: string): boolean {
    return this.#isLeftOverFor(row, id) && !this.#uncertain.has(id);
  }

  #isLeftOverFor(row: SentRow, id: string): boolean {
    return this.#leftOver.has(id) && this.#records.isCandidate(this.#requestOf.get(row)!, id);
  }
}

/** Groups the rows that were sent identical. The fullest come first, because a sparser row fits their records too. */
export function identicalRows(rows: SentRow[]): SentRow[][] {
  const groups = [...Map.groupBy(rows, ({ record }) => JSON.stringify(record)).values()];
  return groups.sort((a, b) => sizeOfRow(b[0]!.record) - sizeOfRow(a[0]!.record));
}
