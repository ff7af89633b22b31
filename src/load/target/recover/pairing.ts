import { sizeOfRow } from '../../../core/chunks.ts';
import type { Row } from '../../../core/row.ts';
import type { FieldDescribe, ObjectDescribe } from '../../../schema/describe.ts';
import { holdsText } from '../../model/storedValues.ts';
import type { SentRow } from '../../store/journal/pendingWrites.ts';
import { RecordIndex } from './recordIndex.ts';
import { allCandidates, type RequestSearch } from './unaccounted.ts';
import { filledFields, isLookup, isParentLookup, uniqueKeysOf } from './values.ts';

/** Pairs the rows of requests that got no response with the records that they became, one to one. */
export class RequestPairing {
  readonly pairs = new Map<SentRow, Row>();
  readonly #describe: ObjectDescribe;
  readonly #searches: RequestSearch[];
  readonly #searchOf = new Map<SentRow, RequestSearch>();
  readonly #index: RecordIndex;
  readonly #taken = new Set<Row>();
  /** The fields by which each row without a unique key was paired. */
  readonly #pairedBy = new Map<SentRow, FieldDescribe[]>();

  /** No record that fails `mayAdopt` is paired. */
  constructor(describe: ObjectDescribe, searches: RequestSearch[], mayAdopt: (record: Row) => boolean) {
    this.#describe = describe;
    this.#searches = searches;
    for (const search of searches) for (const row of search.request.rows) this.#searchOf.set(row, search);
    this.#index = new RecordIndex(allCandidates(searches).filter(mayAdopt));
    this.#pairByUniqueKey();
    this.#pairCopies();
    this.#pairRewritten(() => true);
    // A trigger that hands out parents in turn may use just the parents that were sent, in another order.
    this.#pairRewritten((field) => !isLookup(field));
  }

  unpairedRows(): SentRow[] {
    return [...this.#searchOf.keys()].filter((row) => !this.pairs.has(row));
  }

  /** The records that fit a paired row as well as its own record does, so that either may be someone else's. */
  rivals(): Map<SentRow, Row[]> {
    const index = new RecordIndex(this.leftovers([...this.#searchOf.keys()]));
    const rivals = new Map<SentRow, Row[]>();
    for (const rows of identicalRows([...this.#pairedBy.keys()])) {
      const own = this.pairs.get(rows[0]!)!;
      const records = index
        .equalTo(own, this.#pairedBy.get(rows[0]!)!)
        .filter((record) => rows.some((row) => this.#isCandidate(row, record)))
        .toArray();
      if (records.length > 0) for (const row of rows) rivals.set(row, records);
    }
    return rivals;
  }

  /** The candidates of these rows that no row was paired with. */
  leftovers(rows: SentRow[]): Row[] {
    return allCandidates(rows.map((row) => this.#searchOf.get(row)!)).filter((record) => !this.#taken.has(record));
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
    const unpaired = this.unpairedRows();
    const keptFields = new Map<RequestSearch, Set<FieldDescribe>>();
    for (const [search, rows] of Map.groupBy(unpaired, (row) => this.#searchOf.get(row)!)) {
      const kept = this.#describe.fields.filter((field) => isUsable(field) && this.#wasKept(field, rows));
      keptFields.set(search, new Set(kept));
    }

    const waiting = new Set(unpaired.map(({ record }) => record));
    const sentIndex = new RecordIndex([...waiting]);
    for (const rows of identicalRows(unpaired)) {
      const { record } = rows[0]!;
      const kept = keptFields.get(this.#searchOf.get(rows[0]!)!)!;
      const fields = filledFields(this.#describe, record).filter((field) => kept.has(field));
      if (!this.#canIdentify(fields, record)) continue;
      const own = new Set(rows.map((row) => row.record));
      // If another row has the same remaining values, nothing says which of the two a record came from.
      if (sentIndex.containing(record, fields).some((other) => waiting.has(other) && !own.has(other))) continue;
      for (const row of this.#take(rows, this.#index.containing(record, fields))) {
        this.#pairedBy.set(row, fields);
        waiting.delete(row.record);
      }
    }

    const incomplete = new Set(
      this.#searches.filter(({ request }) => !request.rows.every((row) => this.pairs.has(row))),
    );
    for (const row of unpaired) if (incomplete.has(this.#searchOf.get(row)!)) this.#release(row);
  }

  /** Whether each value that the rows sent in the field is in some free record. */
  #wasKept(field: FieldDescribe, rows: SentRow[]): boolean {
    const oneForEachValue = new Map(rows.map((row) => [row.record[field.name], row]));
    return oneForEachValue.entries().every(([value, row]) => {
      return !value || this.#index.containing(row.record, [field]).some((record) => this.#isFree(row, record));
    });
  }

  /** The fields must hold the row's unique key if it has one, or else some of its text, or else one of its parents. */
  #canIdentify(fields: FieldDescribe[], record: Row): boolean {
    const keys = uniqueKeysOf(this.#describe, record);
    if (keys.length > 0) return keys.some((key) => key.every((field) => fields.includes(field)));
    return fields.some(filledFields(this.#describe, record).some(holdsText) ? holdsText : isParentLookup);
  }

  /** Gives the records to the rows, which are interchangeable, and returns the rows that got one. */
  #take(rows: SentRow[], records: Iterable<Row>): SentRow[] {
    // A later request has fewer candidates, so its rows choose first.
    const waiting = rows.filter((row) => !this.pairs.has(row)).reverse();
    const served: SentRow[] = [];
    for (const record of records) {
      if (waiting.length === 0) break;
      const position = waiting.findIndex((row) => this.#isFree(row, record));
      if (position < 0) continue;
      const [row] = waiting.splice(position, 1);
      this.pairs.set(row!, record);
      this.#taken.add(record);
      served.push(row!);
    }
    return served;
  }

  #release(row: SentRow): void {
    this.#taken.delete(this.pairs.get(row)!);
    this.pairs.delete(row);
    this.#pairedBy.delete(row);
  }

  #isFree(row: SentRow, record: Row): boolean {
    return !this.#taken.has(record) && this.#isCandidate(row, record);
  }

  #isCandidate(row: SentRow, record: Row): boolean {
    return this.#searchOf.get(row)!.candidates.has(record);
  }
}

/** Groups the rows that were sent identical. The fullest come first, because a sparser row fits their records too. */
export function identicalRows(rows: SentRow[]): SentRow[][] {
  const groups = [...Map.groupBy(rows, ({ record }) => JSON.stringify(record)).values()];
  return groups.sort((a, b) => sizeOfRow(b[0]!.record) - sizeOfRow(a[0]!.record));
}
