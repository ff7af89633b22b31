import { fieldOf, lookupOf, type FieldDescribe, type ObjectDescribe } from '../../schema/describe.ts';
import { isPersonName, NAME_PARTS, placeOf, type Describes, type MaskBook } from './book.ts';
import { copiedPath, hidesItsFormula, masksInReach, sourcePaths } from './repeats.ts';
import type { FieldMask } from './rules.ts';
import type { ValueMask } from './value.ts';

/** Another cell of the row that owns the value. Undefined if it was not read. */
export type Cells = (path: string) => string | null | undefined;

/** What masking does to one column. */
export type Treatment = {
  /** `done` holds the origins of the masks that the row has been through. */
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
export class ColumnMasks {
  readonly #book: MaskBook;
  readonly #describes: Describes;
  readonly #valueMasks: Map<FieldMask, ValueMask>;
  readonly #masked: Map<string, FieldMask[]>;

  constructor(book: MaskBook, describes: Describes, valueMask: (mask: FieldMask) => ValueMask) {
    this.#book = book;
    this.#describes = describes;
    this.#valueMasks = new Map([...book.values()].map((mask) => [mask, valueMask(mask)]));
    this.#masked = Map.groupBy(book.values(), ({ object }) => object.name);
  }

  /** `column` is a field, a path through lookups, or a composite key such as `Parent__r.$$A$B`. */
  of(object: ObjectDescribe, column: string, depth = 0): Treatment | undefined {
    if (depth > MAX_DEPTH) return undefined;
    if (column.startsWith('$$')) return this.#ofComposite(object, column.slice(2).split('$'), depth);
    const [step = '', ...rest] = column.split('.');
    const field = rest.length > 0 ? lookupOf(object, step) : fieldOf(object, step);
    if (!field) return undefined;
    if (rest.length > 0) return this.#through(field, rest.join('.'), depth);
    const own = this.#direct(this.#book.get(placeOf({ object, field })));
    const name = isPersonName(object, field) ? this.#ofName(object, field, own) : undefined;
    return name ?? own ?? this.#ofRepeat(object, field, depth);
  }

  #direct(mask: FieldMask | undefined): Treatment | undefined {
    const replace = mask && this.#valueMasks.get(mask);
    if (!mask || !replace) return undefined;
    const rowWide = (this.#masked.get(mask.object.name) ?? []).filter(
      (m) => m.included?.wholeRow || m.excluded?.wholeRow,
    );
    const verdict = (side: 'included' | 'excluded', cells: Cells): boolean =>
      rowWide.some(({ field, [side]: condition }) => {
        const value = cells(field.name);
        // What is not known is masked.
        return condition?.wholeRow && (value === undefined ? side === 'included' : condition.test(value));
      });
    return {
      masks: [mask],
      needs: [
        ...rowWide.map(({ field }) => field.name),
        ...(mask.personOnly ? ['IsPersonAccount'] : []),
        ...(mask.pattern.type === 'generator' && !mask.fillsEmpty ? [] : ['Id']),
      ],
      apply(value, cells, done) {
        if (done.has(mask.origin) || (mask.personOnly && cells('IsPersonAccount') !== 'true')) return value;
        if (mask.excluded?.test(value) || verdict('excluded', cells)) return value;
        return mask.included?.test(value) === false && !verdict('included', cells)
          ? value
          : replace(value, cells('Id'));
      },
    };
  }

  #through(lookup: FieldDescribe, path: string, depth: number): Treatment | undefined {
    const { referenceTo, relationshipName } = lookup;
    const parents =
      referenceTo.length > FEW_PARENTS ? referenceTo.filter((name) => this.#masked.has(name)) : referenceTo;
    const byParent = new Map<string | null | undefined, Treatment>();
    for (const name of parents) {
      const parent = this.#describes.get(name);
      const treatment = parent && this.of(parent, path, depth + 1);
      if (treatment) byParent.set(name, treatment);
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
        const treatment = type ? byParent.get(type) : first;
        return treatment ? treatment.apply(value, isPolymorphic && !type ? asPerson : ofParent, done) : value;
      },
    };
  }

  /** A person's `Name` is put together from the masked parts, as the target will do. */
  #ofName(object: ObjectDescribe, field: FieldDescribe, own: Treatment | undefined): Treatment | undefined {
    const names = NAME_PARTS.filter((part) => fieldOf(object, part));
    const parts = names.map((part) => this.#direct(this.#book.get(`${object.name}.${part}`)));
    const treated = [...parts, field.createable ? own : undefined].flatMap((treatment) => treatment ?? []);
    const someMask = parts.find(Boolean);
    if (!someMask) return undefined;
    const joined = (values: Cells, cells: Cells, done: Set<string>): string =>
      names
        .map((name, index) => (parts[index] ? parts[index].apply(values(name) ?? null, cells, done) : values(name)))
        .filter(Boolean)
        .join(' ');
    return {
      masks: treated.flatMap(({ masks }) => masks),
      needs: [...names, ...treated.flatMap(({ needs }) => needs)],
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

  #ofRepeat(object: ObjectDescribe, field: FieldDescribe, depth: number): Treatment | undefined {
    const path = copiedPath(object, field);
    const copy = path && this.of(object, path, depth + 1);
    if (copy) return { ...copy, needs: [], apply: (value, _cells, done) => value && copy.apply(value, asPerson, done) };
    const masks = hidesItsFormula(field)
      ? masksInReach(object, field, (name) => this.#masked.get(name) ?? [])
      : [...new Set(sourcePaths(object, field))].flatMap((source) => this.of(object, source, depth + 1)?.masks ?? []);
    return masks.length > 0 ? { masks: [...new Set(masks)], needs: [], empties: true, apply: () => null } : undefined;
  }

  #ofComposite(object: ObjectDescribe, names: string[], depth: number): Treatment | undefined {
    const parts = names.map((name) => this.of(object, name, depth + 1));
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

/** For a value whose own row is out of sight: it may be a person account's. */
const asPerson: Cells = (path) => (path.endsWith('IsPersonAccount') ? 'true' : undefined);
