import { fullId } from '../../core/ids.ts';
import { bundle } from '../../core/messages.ts';
import { isNumeric, plainNumber } from '../../core/numbers.ts';
import { idsIn } from '../../core/row.ts';
import { hasMasks } from '../../transform/mask/plan.ts';
import type { IdList } from '../cache/idList.ts';
import type { BoundCriterion, BoundHierarchy, SourceObject } from '../plan/boundSet.ts';
import { anyRecord, withCondition } from '../plan/queries.ts';
import type { SetReader } from './setReader.ts';

const messages = bundle('select');

/**
 * Reads a criterion's `hierarchy`. The initial list holds the named records, or their direct members. The final list
 * adds, with `traverse`, the members of every composite at any depth.
 */
export class HierarchyReader {
  readonly #reader: SetReader;
  readonly #object: SourceObject;
  readonly #place: string;
  readonly #hierarchy: BoundHierarchy;
  readonly #initial: IdList;
  readonly #final: IdList;

  constructor(reader: SetReader, { object, place }: BoundCriterion, hierarchy: BoundHierarchy) {
    this.#reader = reader;
    this.#object = object;
    this.#place = `${place}.hierarchy`;
    this.#hierarchy = hierarchy;
    this.#initial = reader.cache.queries.list(this.#place, 'initial');
    this.#final = reader.cache.queries.list(this.#place, 'final');
  }

  async readFinalList(): Promise<IdList> {
    const final = this.#final;
    if (final.isComplete) return final;
    const { select, traverse } = this.#hierarchy;
    const named = await this.#findNamed();
    this.#initial.clear();
    final.clear();
    this.#initial.append(
      select === 'EntityID' ? named.keys() : await this.#newMembersOf(await this.#checkKinds(named)),
    );

    let level = this.#initial;
    while (final.append(level) > 0 && traverse) level = await this.#newMembersOf(await this.#compositesAmong(level));
    const within = { field: 'Id', values: final };
    await this.#reader.rejectExcluded(this.#object, { query: anyRecord(this.#object), within });
    final.markComplete();
    return final;
  }

  /** The keys of the initial and the final list, as an export would show them. */
  async readKeys(): Promise<{ initial: string[]; final: string[] }> {
    const { cache, context, forExport } = this.#reader;
    const object = this.#object;
    // An estimate applies no masks, and any key might repeat a masked value, so it shows ids.
    // So does an export under a privacy block, since the scan does not see these keys.
    const key = (hasMasks(context) && !forExport) || context.plan.privacy ? 'Id' : this.#hierarchy.key.name;
    const ids = [...this.#final].filter((id) => cache.rejections.reasonFor(id) !== 'excluded');
    const keyById = new Map(key === 'Id' ? ids.map((id) => [id, id]) : []);
    if (key !== 'Id') {
      // A mask may depend on the record's other columns.
      const fields = [...new Set(['Id', key, ...(forExport ? object.columns : [])])];
      const within = { field: 'Id', values: ids };
      await this.#reader.readFields({ query: anyRecord(object), fields, within }, (records) => {
        for (const record of records) keyById.set(record.Id!, (forExport?.(object, record) ?? record)[key] ?? '');
      });
    }
    const keysOf = (list: IdList): string[] => [...list].flatMap((id) => keyById.get(id) ?? []).sort();
    return { initial: keysOf(this.#initial), final: keysOf(this.#final) };
  }

  /** The ids of the records that `values` names, each with its name as the plan spells it. */
  async #findNamed(): Promise<Map<string, string>> {
    const { key, values } = this.#hierarchy;
    const isId = key.type === 'id' || key.type === 'reference';
    const comparable = (value: string): string | undefined => {
      if (isId) return fullId(value);
      if (isNumeric(key.type)) return plainNumber(value);
      return key.caseSensitive ? value : value.toLowerCase();
    };
    const spellings = new Map(values.map((value) => [comparable(value), value]));
    const within = {
      field: key.name,
      type: key.type,
      values: isId ? values.flatMap((id) => fullId(id) ?? []) : values,
    };
    const named = new Map<string, string>();
    await this.#reader.readFields({ query: anyRecord(this.#object), fields: ['Id', key.name], within }, (records) => {
      for (const record of records) named.set(record.Id!, spellings.get(comparable(record[key.name]!)) ?? record.Id!);
    });
    const found = new Set([...named.values()].map(comparable));
    const unknown = values.filter((value) => !comparable(value) || !found.has(comparable(value)));
    if (unknown.length === 0) return named;
    throw messages.createError('error.noSuchEntity', [this.#place, this.#object.name, key.name, unknown.join(', ')]);
  }

  /** Refuses a named record that is not the list or the composite that `select` asks for. */
  async #checkKinds(named: Map<string, string>): Promise<IdList> {
    const { select, list } = this.#hierarchy;
    const ids = this.#reader.cache.queries.scratchList(named.keys());
    const kind = select === 'EntityList' ? 'list' : 'composite';
    const ofKind = await (kind === 'list' ? this.#meeting(list, ids) : this.#compositesAmong(ids));
    const wrong = [...named].filter(([id]) => !ofKind.has(id)).map(([, name]) => name);
    if (wrong.length === 0) return ids;
    throw messages.createError('error.wrongEntityKind', [this.#place, select, kind, wrong.join(', ')], [kind]);
  }

  /** A record that meets both conditions is a list, so its members are not added. */
  async #compositesAmong(ids: IdList): Promise<IdList> {
    const { composite, list } = this.#hierarchy;
    const [candidates, lists] = await Promise.all([
      composite ? this.#meeting(composite, ids) : ids,
      this.#meeting(list, ids),
    ]);
    return this.#reader.cache.queries.scratchList(Iterator.from(candidates).filter((id) => !lists.has(id)));
  }

  /** Empty without a condition. */
  async #meeting(where: string | undefined, ids: IdList): Promise<IdList> {
    const meeting = this.#reader.cache.queries.scratchList();
    if (!where) return meeting;
    const query = withCondition(anyRecord(this.#object), { place: this.#place, where });
    const within = { field: 'Id', values: ids };
    await this.#reader.readFields({ query, fields: ['Id'], within }, (records) => meeting.append(idsIn(records)));
    return meeting;
  }

  /** The direct members that are not in the final list yet. Leaving out the others ends a loop in the hierarchy. */
  async #newMembersOf(groups: IdList): Promise<IdList> {
    const { object, parent, child } = this.#hierarchy.link;
    const members = this.#reader.cache.queries.scratchList();
    const request = { query: { object, where: [] }, fields: ['Id', child], within: { field: parent, values: groups } };
    await this.#reader.readFields(request, (links) =>
      members.append(idsIn(links, child).filter((id) => !this.#final.has(id))),
    );
    return members;
  }
}
