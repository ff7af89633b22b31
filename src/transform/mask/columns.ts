import type { Row } from '../../core/row.ts';
import type { OrgSchema } from '../../plan/namespaces.ts';
import { fieldOf, lookupOf, NAME_PARTS, type FieldDescribe, type ObjectDescribe } from '../../schema/describe.ts';
import { isPersonName, qualifiedName, type MasksByField } from './masksByField.ts';
import { OBJECTS_WITH_BUILT_IN_MASKS, type BuiltInMasks } from './builtIn.ts';
import { copiedPath, hidesItsFormula, masksInReach, sourcePaths } from './derivedFields.ts';
import { usesSecret, type Cells } from './pattern.ts';
import type { FieldMask } from './rules.ts';
import { rowIdColumnsOf, type ValueMask } from './value.ts';

/** What masking does to one column. */
export type ColumnMasker = {
  /** `done` holds the fingerprints of the masks that the row has been through. */
  apply(value: string | null, cells: Cells, done: Set<string>): string | null;
  /** Other columns that make the result exact. */
  needs: string[];
  masks: FieldMask[];
  /** The column cannot be rebuilt from masked values, so it is emptied. */
  empties?: true;
};

/** A lookup with more parents than this is not worth describing them all. */
export const FEW_PARENTS = 3;
const MAX_DEPTH = 12;

/** Works out, for any column, whether it holds or repeats a masked value, and what to write in its place. */
export class ColumnMaskers {
  readonly #byField: MasksByField;
  readonly #catalog: OrgSchema;
  readonly #builtIn?: BuiltInMasks;
  readonly #valueMask: (mask: FieldMask) => ValueMask;
  readonly #valueMasks: Map<FieldMask, ValueMask>;
  readonly #byObject: Map<string, FieldMask[]>;

  constructor(
    byField: MasksByField,
    catalog: OrgSchema,
    valueMask: (mask: FieldMask) => ValueMask,
    builtIn?: BuiltInMasks,
  ) {
    this.#builtIn = builtIn;
    this.#valueMask = valueMask;
    this.#byField = byField;
    this.#catalog = catalog;
    this.#valueMasks = new Map([...byField.values()].map((mask) => [mask, valueMask(mask)]));
    this.#byObject = Map.groupBy(byField.values(), ({ object }) => object.name);
  }

  /** The maskers of those columns that need one. */
  async forColumns(object: ObjectDescribe, columns: string[]): Promise<Map<string, ColumnMasker>> {
    const maskers = await this.#ofEach(object, columns, 0);
    return new Map(maskers.flatMap((masker, index) => (masker ? [[columns[index]!, masker]] : [])));
  }

  #ofEach(object: ObjectDescribe, columns: string[], depth: number): Promise<Array<ColumnMasker | undefined>> {
    return Promise.all(columns.map((column) => this.#of(object, column, depth)));
  }

  /** `column` is a field, a path through lookups, or a composite key such as `Parent__r.$$A$B`. */
  async #of(object: ObjectDescribe, column: string, depth: number): Promise<ColumnMasker | undefined> {
    if (depth > MAX_DEPTH) return undefined;
    if (column.startsWith('$$')) return this.#ofComposite(object, column.slice(2).split('$'), depth);
    const [step = '', ...rest] = column.split('.');
    const field = rest.length > 0 ? lookupOf(object, step) : fieldOf(object, step);
    if (!field) return undefined;
    if (rest.length > 0) return this.#throughLookup(field, rest.join('.'), depth);
    const own = this.#ofMask(this.#byField.get(qualifiedName({ object, field })));
    const builtIn = own ? undefined : this.#ofMask(this.#builtIn?.(object, field));
    if (builtIn) return builtIn;
    const name = isPersonName(object, field) ? this.#ofName(object, field, own) : undefined;
    return name ?? own ?? this.#ofDerivedField(object, field, depth);
  }

  #ofMask(mask: FieldMask | undefined): ColumnMasker | undefined {
    if (!mask) return undefined;
    const replace = this.#valueMasks.get(mask) ?? this.#valueMask(mask);
    const rowWide = (this.#byObject.get(mask.object.name) ?? []).filter(
      ({ included, excluded }) => included?.wholeRow || excluded?.wholeRow,
    );
    const rowMeets = (side: 'included' | 'excluded', cells: Cells): boolean =>
      rowWide.some(({ field, [side]: condition }) => {
        const value = cells(field.name);
        // If the field was not read, the row is masked to be safe.
        return condition?.wholeRow && (value === undefined ? side === 'included' : condition.test(value));
      });
    const nameParts = this.#nameFollowedBy(mask);
    return {
      masks: [mask],
      needs: [
        ...nameParts.flatMap(({ column, masker }) => [column, ...masker.needs]),
        ...rowWide.map(({ field }) => field.name),
        ...(mask.personOnly ? ['IsPersonAccount'] : []),
        ...idsNeededBy(mask),
      ],
      apply(value, cells, done) {
        if (done.has(mask.fingerprint) || (mask.personOnly && cells('IsPersonAccount') !== 'true')) return value;
        if (mask.excluded?.test(value) || rowMeets('excluded', cells)) return value;
        if (mask.included?.test(value) === false && !rowMeets('included', cells)) return value;
        const name = nameParts.map(({ column, masker }) => masker.apply(cells(column) ?? null, cells, done));
        return replace(value, cells, name.filter(Boolean).join(' '));
      },
    };
  }

  /** For `person_email`, the masked fields that spell the person's name. Empty for any other mask. */
  #nameFollowedBy(email: FieldMask): Array<{ column: string; masker: ColumnMasker }> {
    if (patternOf(email) !== 'person_email' || !email.readsRow) return [];
    const masks = this.#byObject.get(email.object.name) ?? [];
    const maskFor = (field: string, ...patterns: string[]): FieldMask | undefined => {
      const names = masks.filter((mask) => patterns.includes(patternOf(mask)));
      return names.find((mask) => mask.field.name === field) ?? names[0];
    };
    const lastName = maskFor('LastName', 'last_name');
    const parts = lastName ? [maskFor('FirstName', 'first_name'), lastName] : [maskFor('Name', 'name', 'full_name')];
    return parts.flatMap((part) => (part ? { column: part.field.name, masker: this.#ofMask(part)! } : []));
  }

  async #throughLookup(lookup: FieldDescribe, path: string, depth: number): Promise<ColumnMasker | undefined> {
    const { referenceTo, relationshipName } = lookup;
    const hasMasks = (name: string): boolean =>
      this.#byObject.has(name) || (this.#builtIn !== undefined && OBJECTS_WITH_BUILT_IN_MASKS.includes(name));
    const parents = referenceTo.length > FEW_PARENTS ? referenceTo.filter(hasMasks) : referenceTo;
    const byParent = new Map<string | null | undefined, ColumnMasker>();
    for (const parent of await Promise.all(parents.map((name) => this.#catalog.describe(name)))) {
      const masker = parent && (await this.#of(parent, path, depth + 1));
      if (masker) byParent.set(parent.name, masker);
    }
    const [first] = byParent.values();
    if (!first) return undefined;
    const isPolymorphic = referenceTo.length > 1;
    return {
      ...first,
      masks: [...byParent.values()].flatMap(({ masks }) => masks),
      // Few fields can be read through a lookup with several parents.
      needs: isPolymorphic
        ? []
        : first.needs.map((need) => (need === 'Id' ? lookup.name : `${relationshipName}.${need}`)),
      apply(value, cells, done) {
        const ofParent: Cells = (cell) => (cell === 'Id' ? cells(lookup.name) : cells(`${relationshipName}.${cell}`));
        if (value === null && !ofParent('Id')) return null;
        const type = ofParent('_type');
        const masker = type ? byParent.get(type) : first;
        return masker ? masker.apply(value, isPolymorphic && !type ? asPerson : ofParent, done) : value;
      },
    };
  }

  /** A person's `Name` is put together from the masked parts, as the target will do. */
  #ofName(object: ObjectDescribe, field: FieldDescribe, own: ColumnMasker | undefined): ColumnMasker | undefined {
    const names = NAME_PARTS.filter((part) => fieldOf(object, part));
    const parts = names.map((part) => this.#ofMask(this.#byField.get(`${object.name}.${part}`)));
    const maskers = [...parts, field.createable ? own : undefined].flatMap((masker) => masker ?? []);
    const someMask = parts.find(Boolean);
    if (!someMask) return undefined;
    const joined = (values: Cells, cells: Cells, done: Set<string>): string =>
      names
        .map((name, index) => (parts[index] ? parts[index].apply(values(name) ?? null, cells, done) : values(name)))
        .filter(Boolean)
        .join(' ');
    return {
      masks: maskers.flatMap(({ masks }) => masks),
      needs: [...names, ...maskers.flatMap(({ needs }) => needs)],
      apply(value, cells, done) {
        if (value === null) return null;
        if (cells('LastName')) return joined(cells, cells, done);
        if (field.createable) return own ? own.apply(value, cells, done) : value;
        // With no parts at hand, only a name of two words can be told apart. Any other is replaced whole.
        const [, FirstName, LastName] = /^(\S+) (\S+)$/.exec(value) ?? [];
        const split: Record<string, string | undefined> = { FirstName, LastName };
        return LastName ? joined((name) => split[name], cells, done) : someMask.apply(value, cells, done);
      },
    };
  }

  /** A field that copies a masked one gets the same masked value. One that is computed from it is emptied. */
  async #ofDerivedField(
    object: ObjectDescribe,
    field: FieldDescribe,
    depth: number,
  ): Promise<ColumnMasker | undefined> {
    const path = copiedPath(object, field);
    const copy = path && (await this.#of(object, path, depth + 1));
    if (copy && copy.masks.some(dependsOnRow)) return copy;
    if (copy) return { ...copy, needs: [], apply: (value, _cells, done) => value && copy.apply(value, asPerson, done) };
    const sources = await this.#ofEach(object, [...new Set(sourcePaths(object, field))], depth + 1);
    const masks = hidesItsFormula(field)
      ? masksInReach(object, field, (name) => this.#byObject.get(name) ?? [])
      : sources.flatMap((source) => source?.masks ?? []);
    return masks.length > 0 ? { masks: [...new Set(masks)], needs: [], empties: true, apply: () => null } : undefined;
  }

  async #ofComposite(object: ObjectDescribe, names: string[], depth: number): Promise<ColumnMasker | undefined> {
    const parts = await this.#ofEach(object, names, depth + 1);
    if (!parts.some(Boolean)) return undefined;
    return {
      masks: parts.flatMap((part) => part?.masks ?? []),
      needs: [],
      apply(value, cells, done) {
        if (value === null) return null;
        // Empty parts are left out of the cell, and then only the row's other cells can say which is which.
        const split = value.split(';');
        const values = split.length === names.length ? split : names.map(cells);
        if (values.includes(undefined)) return null;
        const masked = values.map((part, index) =>
          parts[index] ? parts[index].apply(part || null, cells, done) : part,
        );
        return masked.filter(Boolean).join(';');
      },
    };
  }
}

/** Applies the masks that are not `done`. Every masker sees the real row, since one column's mask may depend on another's real value. */
export function maskRow(row: Row, maskers: Map<string, ColumnMasker>, done: Set<string>): Row {
  const masked = { ...row };
  for (const [column, masker] of maskers) {
    const isDue = done.size === 0 || masker.masks.some(({ fingerprint }) => !done.has(fingerprint));
    if (isDue && row[column] !== undefined) masked[column] = masker.apply(row[column], (path) => row[path], done);
  }
  return masked;
}

/** For a value whose own row is out of sight: it may be a person account's. */
const asPerson: Cells = (path) => (path.endsWith('IsPersonAccount') ? 'true' : undefined);

function idsNeededBy(mask: FieldMask): string[] {
  const { pattern, fillsEmpty, isUniquePerRow } = mask;
  if (pattern.type === 'builtIn') return pattern.needs;
  if (isUniquePerRow) return rowIdColumnsOf(mask);
  return usesSecret(pattern) && !fillsEmpty ? [] : ['Id'];
}

const patternOf = ({ pattern }: FieldMask): string => (usesSecret(pattern) ? pattern.name : pattern.type);

/** Whether the real value alone does not say what the masked one is. */
const dependsOnRow = (mask: FieldMask): boolean => mask.isUniquePerRow ?? patternOf(mask) === 'person_email';
