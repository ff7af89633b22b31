import { bundle } from '../../core/messages.ts';
import type { QuerySpec } from '../../source/recordSource.ts';
import { CoverStore } from '../cache/coverStore.ts';
import { objectNamed } from '../plan/boundSet.ts';
import { anyRecord } from '../plan/queries.ts';
import type { SetReader } from '../run/setReader.ts';
import type { Candidate, CappedChild, FieldValue } from './choose.ts';
import type { Route, RoutedField } from './fields.ts';
import { BLANK, Walker } from './walk.ts';

const messages = bundle('cover');

const MAX_VALUES = 1000;
/** With this many candidates that have a value, no more are looked for. */
const ENOUGH_CANDIDATES = 20;

/**
 * Finds the records to choose from, and the values that each would bring into the subset. It reads a sample in full,
 * and of a large object's other records only those with a value that is rare in the sample.
 */
export class CoverSearch {
  readonly candidates = new Map<string, Candidate>();
  readonly #reader: SetReader;
  readonly #fields: RoutedField[];
  readonly #values: Map<RoutedField, Map<string, FieldValue>>;
  readonly #store = new CoverStore();
  readonly #walker: Walker;

  constructor(reader: SetReader, fields: RoutedField[]) {
    this.#reader = reader;
    this.#fields = fields;
    this.#values = new Map(fields.map((field) => [field, new Map<string, FieldValue>()]));
    this.#walker = new Walker(reader, this.#store);
  }

  /** The values that the candidates have, without the blank. */
  valuesOf(field: RoutedField): string[] {
    return [...this.#values.get(field)!.keys()].filter((text) => text !== BLANK);
  }

  async add(ids: string[]): Promise<void> {
    for (const id of ids) this.candidates.set(id, { id, values: new Map() });
    const walks = this.#fields.flatMap((field) =>
      field.routes.map(async (route) => ({ field, route, level: await this.#walker.toValues(ids, route, field) })),
    );
    for (const { field, route, level } of await Promise.all(walks)) {
      for (const { origin, value: text, chain } of this.#store.firstChains(level)) {
        const { values } = this.candidates.get(origin)!;
        const value = this.#valueOf(field, text);
        if (!values.has(value)) values.set(value, cappedChildrenOn(route, chain.split(',')));
      }
    }
  }

  /** Adds records of the query, which selects all candidates, that have a value which few or none have so far. */
  async addWithRareValues(query: QuerySpec): Promise<void> {
    const found = await Promise.all(this.#fields.map((field) => this.#withRareValues(field, query)));
    await this.add([...new Set(found.flat())].filter((id) => !this.candidates.has(id)).sort());
  }

  close(): void {
    this.#store.close();
  }

  async #withRareValues(field: RoutedField, candidates: QuerySpec): Promise<string[]> {
    const isCommon = (text: string): boolean => {
      const value = this.#valueOf(field, text);
      return [...this.candidates.values()].filter(({ values }) => values.has(value)).length >= ENOUGH_CANDIDATES;
    };
    const isOwnField = field.object === candidates.object;
    const query = isOwnField ? candidates : anyRecord(objectNamed(this.#reader.bound, field.object));
    const rare = await this.#walker.withOtherValues(query, field, this.valuesOf(field).filter(isCommon));
    const levels = isOwnField
      ? [rare]
      : await Promise.all(field.routes.map((route) => this.#walker.backToCandidates(rare, route, candidates)));
    const ids: string[] = [];
    for (const level of levels) {
      for (const { origin, id } of this.#store.firstIdsByOrigin(level, ENOUGH_CANDIDATES)) {
        this.#valueOf(field, origin);
        ids.push(id);
      }
    }
    return ids;
  }

  /** Notes the value if it is new, and refuses a field that has too many. */
  #valueOf(field: RoutedField, text: string): FieldValue {
    const values = this.#values.get(field)!;
    if (!values.has(text)) values.set(text, { isBlank: text === BLANK });
    if (values.size > MAX_VALUES)
      throw messages.createError('error.tooManyValues', [field.place, field.name, MAX_VALUES]);
    return values.get(text)!;
  }
}

/** `ids` has the starting record, and then the record after each hop. */
const cappedChildrenOn = (route: Route, ids: string[]): CappedChild[] =>
  route.flatMap(({ relationship: { field, cap }, direction }, index) =>
    direction === 'down' && cap ? { lookup: field, cap: cap.limit, parent: ids[index]!, child: ids[index + 1]! } : [],
  );
