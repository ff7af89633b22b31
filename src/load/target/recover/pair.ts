import type { FieldDescribe, ObjectDescribe } from '../../../schema/describe.ts';
import { ruleOf } from '../../../schema/rules.ts';
import type { Row } from '../../../core/row.ts';
import type { Sent } from '../../store/journal.ts';
import { asStored } from '../../compare.ts';

const NAMING_TYPES = new Set(['string', 'email', 'phone', 'url', 'textarea', 'combobox']);

/** Recognises sent rows among rows found in the org. */
export class Pairing {
  readonly #describe: ObjectDescribe;
  readonly #fields: Map<string, FieldDescribe>;

  constructor(describe: ObjectDescribe) {
    this.#describe = describe;
    this.#fields = new Map(describe.fields.map((field) => [field.name, field]));
  }

  /** The found row that each sent row became. Rows sent alike are interchangeable. */
  pair(batches: Array<{ rows: Sent[] }>, found: Row[]): Map<Sent, Row> {
    const sent = batches.flatMap(({ rows }) => rows);
    const pairs = this.#exactPairs(sent, found);
    const taken = new Set(pairs.values());
    const changed = this.#likelyPairs(
      sent.filter((row) => !pairs.has(row)),
      found.filter((row) => !taken.has(row)),
    );
    // A resemblance proves little, unless it accounts for every row that its batch is missing.
    const whole = batches.filter(({ rows }) => rows.every((row) => pairs.has(row) || changed.has(row)));
    for (const row of whole.flatMap(({ rows }) => rows)) pairs.set(row, pairs.get(row) ?? changed.get(row)!);
    return pairs;
  }

  /**
   * The found rows that a batch made by landing late, given how the org `stored` its rows when they went again.
   * A batch lands whole, so there are none unless every row that the org would take twice has its double.
   */
  doublesOf(rows: Sent[], stored: Map<Sent, Row>, found: Row[]): Row[] {
    const repeatable = rows.filter((row) => stored.has(row) && !this.#given(row.record).some(({ unique }) => unique));
    const isWhole = (pairs: Map<Sent, Row>): boolean =>
      (repeatable.length > 0 ? repeatable : rows).every((row) => pairs.has(row));
    const asSent = [...this.pair([{ rows }], found)];
    const readings = [
      new Map(asSent.filter(([row, double]) => this.couldDouble(row, stored.get(row), double))),
      this.#exactPairs(rows, found, (row) => stored.get(row) ?? row.record),
    ];
    return [...(readings.find(isWhole)?.values() ?? [])];
  }

  /** Whether the found row has those of the sent values that the org left as they were in the `stored` row. */
  couldDouble(sent: Sent, stored: Row | undefined, found: Row): boolean {
    if (!stored) return this.isCopy(sent, found) || this.#likeness(sent, found) > 0;
    const agrees = (row: Row, name: string): boolean =>
      this.#signature([name], row) === this.#signature([name], sent.record);
    const kept = Object.keys(sent.record).filter((name) => agrees(stored, name));
    return this.isCopy(sent, found) || (this.couldBe(sent, found) && kept.every((name) => agrees(found, name)));
  }

  /** Whether the found row has every value that was sent. */
  isCopy({ record }: Sent, found: Row): boolean {
    return this.#signature(Object.keys(record), record) === this.#signature(Object.keys(record), found);
  }

  /** Whether a trigger could have made the found row of the sent one: it has the same parents, and is not the org's own. */
  couldBe({ record }: Sent, found: Row): boolean {
    const { madeByOrg } = ruleOf(this.#describe.name);
    if (madeByOrg?.when({ row: found, parent: () => undefined })) return false;
    return this.#given(record).every((field) => !isParent(field) || record[field.name] === found[field.name]);
  }

  /** Whether enough rows were found to be all of the sent ones, whatever a trigger made of their values. */
  couldAllBe(sent: Sent[], found: Row[]): boolean {
    return found.filter((row) => sent.some((one) => this.couldBe(one, row))).length >= sent.length;
  }

  sharesText({ record }: Sent, found: Row): boolean {
    return this.#given(record).some((field) => NAMING_TYPES.has(field.type) && agreementOf(field, record, found) > 0);
  }

  #exactPairs(sent: Sent[], found: Row[], valuesOf = (row: Sent): Row => row.record): Map<Sent, Row> {
    const pairs = new Map<Sent, Row>();
    const free = new Set(found);
    const shapes = [...Map.groupBy(sent, ({ record }) => Object.keys(record).join()).values()];
    // Fuller rows choose first: a sparse one fits more.
    for (const rows of shapes.sort((a, b) => Object.keys(b[0]!.record).length - Object.keys(a[0]!.record).length)) {
      const names = Object.keys(rows[0]!.record);
      const bySignature = Map.groupBy(free, (row) => this.#signature(names, row));
      for (const row of rows) {
        const copy = bySignature.get(this.#signature(names, valuesOf(row)))?.shift();
        if (copy) free.delete(pairs.set(row, copy).get(row)!);
      }
    }
    return pairs;
  }

  #likelyPairs(sent: Sent[], found: Row[]): Map<Sent, Row> {
    const pairs = new Map<Sent, Row>();
    const scores = sent.map((row) => found.map((candidate) => this.#likeness(row, candidate)));
    const taken = new Set<number>();
    sent.forEach((row, index) => {
      const own = scores[index]!;
      const best = own.reduce((top, score, at) => (!taken.has(at) && score > (own[top] ?? 0) ? at : top), -1);
      const contested = sent.some(
        (other, at) =>
          (scores[at]![best] ?? 0) >= (own[best] ?? 0) && JSON.stringify(other.record) !== JSON.stringify(row.record),
      );
      if (best < 0 || contested) return;
      taken.add(best);
      pairs.set(row, found[best]!);
    });
    return pairs;
  }

  /** 0 unless most values agree, one of them a name, or a unique one does. */
  #likeness(sent: Sent, found: Row): number {
    if (!this.couldBe(sent, found)) return 0;
    const fields = this.#given(sent.record).filter(({ type }) => type !== 'boolean');
    const agreement = (field: FieldDescribe): number => agreementOf(field, sent.record, found);
    const agreeing = fields.filter(agreement);
    const named = fields.filter(({ type }) => NAMING_TYPES.has(type));
    const convincing =
      agreeing.some((field) => field.unique && agreement(field) === 1) ||
      (agreeing.length * 2 > fields.length &&
        (named.length === 0 || named.filter(agreement).length * 2 >= named.length));
    return convincing ? agreeing.reduce((sum, field) => sum + agreement(field), 0) : 0;
  }

  #given(record: Row): FieldDescribe[] {
    return Object.keys(record).flatMap((name) => (record[name] === null ? [] : (this.#fields.get(name) ?? [])));
  }

  #signature(names: string[], row: Row): string {
    return JSON.stringify(
      names.map((name) => (this.#fields.has(name) ? asStored(this.#fields.get(name)!, row[name]) : null)),
    );
  }
}

/** Automation commonly changes owners and record types, but hardly moves a row to another parent. */
const isParent = ({ type, name }: FieldDescribe): boolean =>
  type === 'reference' && name !== 'OwnerId' && name !== 'RecordTypeId';

/** 1 for the same value, and a half for a text that was only added to. */
function agreementOf(field: FieldDescribe, sent: Row, found: Row): number {
  const [ours = '', theirs = ''] = [sent, found].map((row) => asStored(field, row[field.name])?.toLowerCase());
  return ours === theirs ? 1 : NAMING_TYPES.has(field.type) && containsWhole(theirs, ours) ? 0.5 : 0;
}

/** `Acme 1` is within `Acme 1 (new)`, but not within `Acme 12`. */
function containsWhole(text: string, part: string): boolean {
  const at = text.indexOf(part);
  return at >= 0 && !/[\p{L}\p{N}]/u.test((text[at - 1] ?? '') + (text[at + part.length] ?? ''));
}
