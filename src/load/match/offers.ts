import type { FieldDescribe } from '../../schema/describe.ts';
import type { Row } from '../../core/row.ts';
import { asStored } from '../compare.ts';
import { contentOf } from '../read/identity.ts';
import { join, type Key } from '../read/keys.ts';
import type { Table } from '../model/table.ts';
import type { CandidateSink } from './claims.ts';
import { hasOtherIdentifier, identifiersToCheck } from './identifiers.ts';

/** A staged row that looks for its key in the target. */
export type Wish = { n: number; sourceId: string | null; identity: string | null; key: Key; data?: Row };

/** Offers the target rows that a search turns up to the staged rows that have their key. */
export class Offers {
  readonly #fields: FieldDescribe[];
  readonly #paths: string[];
  readonly #claims: CandidateSink;
  /** The fields in which a record with this key must not have another value than the row. */
  readonly #identifiers: FieldDescribe[];
  readonly #priority: number;
  readonly #byKey: Map<string, Wish[]>;
  /** For each key that only rows alike in every cell have, the target rows found so far. */
  readonly #held = new Map<Wish[], Map<string, Row>>();

  constructor(table: Table, wishes: Wish[], fields: FieldDescribe[], claims: CandidateSink, priority: number) {
    this.#fields = fields;
    this.#paths = wishes[0]?.key.paths ?? [];
    this.#claims = claims;
    this.#priority = priority;
    const isName =
      priority >= 0 && !fields.some(({ type, unique, externalId }) => type === 'id' || unique || externalId);
    this.#identifiers = isName ? identifiersToCheck(table) : [];
    this.#byKey = Map.groupBy(wishes, ({ key }) => this.#textOf(key).toLowerCase());
    for (const rivals of table.operation === 'Readonly' ? [] : this.#byKey.values()) {
      const contents = new Set(rivals.map(({ n, identity }) => (identity ? contentOf(identity) : n)));
      if (rivals.length > 1 && contents.size === 1) this.#held.set(rivals, new Map());
    }
  }

  add(record: Row): void {
    const rivals = this.#byKey.get(join(this.#keyOf(record)).toLowerCase()) ?? [];
    const held = this.#held.get(rivals);
    if (held && held.size <= rivals.length) held.set(record.Id!, record);
    else for (const wish of rivals) this.#offer(wish, record);
  }

  /** Rows that are alike give any target row the same values, so they take one each, unless some would be left. */
  shareAmongAlike(): void {
    for (const [rivals, records] of this.#held) {
      [...records.values()].forEach((record, index) => {
        for (const wish of records.size > rivals.length ? rivals : [rivals[index]!]) this.#offer(wish, record);
      });
    }
  }

  #offer(wish: Wish, record: Row): void {
    const { n, sourceId, key } = wish;
    const isUnique =
      this.#priority < 0 || this.#fields.some(({ unique }, index) => unique && !this.#paths[index]!.includes('.'));
    if (!isUnique && this.#claims.foresight.isAnothers(record.Id!, wish)) return;
    const isOther = this.#identifiers.some((field) => hasOtherIdentifier(field, wish.data ?? {}, record));
    if (isOther && record.Id !== sourceId) return;
    const found = this.#keyOf(record);
    const wanted = key.values && this.#stored(key.values);
    if (wanted && !wanted.every((value, index) => agrees(this.#fields[index]!, value, found[index]!))) return;
    const fit = record.Id === sourceId ? 0 : this.#textOf(key) === join(found) ? 1 : 2;
    this.#claims.offer(n, record, key.joined, [this.#priority, fit]);
  }

  #keyOf(record: Row): Array<string | null> {
    return this.#stored(this.#paths.map((path) => record[path]));
  }

  #textOf({ values, joined }: Key): string {
    return values ? join(this.#stored(values)) : joined;
  }

  #stored(values: Array<string | null | undefined>): Array<string | null> {
    return values.map((value, index) => asStored(this.#fields[index]!, value));
  }
}

const agrees = ({ caseSensitive, type }: FieldDescribe, a: string | null, b: string | null): boolean =>
  caseSensitive || type === 'id' || type === 'reference' ? a === b : a?.toLowerCase() === b?.toLowerCase();
