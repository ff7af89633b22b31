import { fieldOf, type ObjectDescribe } from '../../schema/describe.ts';
import { defaultKey } from '../../schema/keys.ts';
import type { Context } from '../../org/context.ts';
import { bundle } from '../../core/messages.ts';
import { deletesByQuery, type Entry, type ObjectSet } from '../../plan/plan.ts';
import type { State } from '../../core/state.ts';
import { bookOf, Describes, placeOf } from './book.ts';
import { ColumnMasks } from './columns.ts';
import { Ledger } from './ledger.ts';
import { masksOf, type FieldMask, type OrgNames } from './rules.ts';
import { Secret } from './secret.ts';
import { valueMask } from './value.ts';

const messages = bundle('masks');

/** All the masks of a plan, checked against one org. */
export type PlanMasks = {
  /** By set number. A set's own masks come first, and then those of the other sets. */
  columns: Map<number, ColumnMasks>;
  /** The masks on keys that rows are matched by. */
  ofKeys: FieldMask[];
  describes: Describes;
  ledger: Ledger;
  secret: Secret;
};

type Listed = { set: ObjectSet; entry: Entry; object: ObjectDescribe; names: OrgNames };

export const hasMasks = ({ plan }: Pick<Context, 'plan'>): boolean =>
  plan.sets.some(({ entries }) => entries.some(({ masks }) => masks.length > 0));

/** Mistakes in the masks become problems. */
export async function planMasks(
  { plan, org, diagnostics }: Context,
  state: State,
  namesOf: (entry: Entry, set: ObjectSet) => OrgNames,
): Promise<PlanMasks> {
  const describes = new Describes(org.catalog);
  const listed = await describes.complete(() =>
    plan.sets.flatMap((set) =>
      set.entries.flatMap((entry): Listed[] => {
        const names = namesOf(entry, set);
        const object =
          deletesByQuery(entry) && entry.masks.length === 0 ? undefined : describes.get(names.entry.object);
        return object ? [{ set, entry, object, names }] : [];
      }),
    ),
  );
  const asked = await Promise.all(listed.map(({ entry, object, names }) => masksOf(entry, object, names, diagnostics)));
  const books = await describes.complete(() =>
    plan.sets.map((set) => {
      const own = asked.filter((_masks, index) => listed[index]?.set === set);
      return { set, book: bookOf([...own, ...asked].flat(), describes) };
    }),
  );

  // The masks that reach keys decide which values carry a tag, so they are found before any value is made.
  const plain = new Map(books.map(({ set, book }) => [set, new ColumnMasks(book, describes, () => (value) => value)]));
  const keys = await describes.complete(() =>
    listed.flatMap(({ set, entry, object, names }) => {
      const isMatched = !deletesByQuery(entry) && (entry.externalId !== undefined || entry.operation !== 'Insert');
      if (!isMatched && !plan.csv.excludeIds) return [];
      return (names.entry.externalId ?? defaultKey(object)).flatMap((part) => {
        const treatment = plain.get(set)?.of(object, part);
        return treatment ? { entry, object, part, isMatched, treatment } : [];
      });
    }),
  );
  for (const { entry, object, part, treatment } of keys) {
    if (!treatment.empties || !(entry.externalId || fieldOf(object, part)?.calculated)) continue;
    diagnostics.error(
      messages.createError('error.maskInFormulaKey', [entry.place, part, treatment.masks.map(placeOf).join(', ')]),
    );
  }
  const usable = keys.filter(({ treatment }) => !treatment.empties);
  const ofKeys = usable.flatMap(({ isMatched, treatment }) => (isMatched ? treatment.masks : []));
  const distinct = new Set(usable.flatMap(({ treatment }) => treatment.masks.map(placeOf)));
  const all = books.flatMap(({ book }) => [...book.values()]);
  for (const mask of all) {
    mask.isDistinct = mask.field.unique || distinct.has(placeOf(mask));
    mask.isKey = ofKeys.includes(mask);
  }

  const tagged = new Set(
    all.flatMap(({ isDistinct, pattern }) => (isDistinct && 'name' in pattern ? pattern.name : [])),
  );
  const tools = { secret: new Secret(state), ledger: new Ledger(), tagged };
  const columns = new Map(
    books.map(({ set, book }) => [set.number, new ColumnMasks(book, describes, (mask) => valueMask(mask, tools))]),
  );
  return { columns, ofKeys, describes, ...tools };
}
