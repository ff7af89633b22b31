/** Checks all the masks of a plan against one org, and works out which of them reach a key. */
import { bundle } from '../../core/messages.ts';
import { inTarget } from '../../plan/bind.ts';
import { deletesByQuery, type Entry, type ObjectSet, type Plan } from '../../plan/plan.ts';
import { fieldOf, type ObjectDescribe } from '../../schema/describe.ts';
import { defaultKey } from '../../schema/keys.ts';
import type { TransformContext } from '../rowTransform.ts';
import { builtInMasks } from './builtIn.ts';
import { ColumnMaskers, type ColumnMasker } from './columns.ts';
import { masksByField, qualifiedName, type MasksByField } from './masksByField.ts';
import { masksOf, type DescribedEntry, type FieldMask, type UnknownField } from './rules.ts';
import { Secret } from './secret.ts';
import { SequenceAllocator } from './sequenceStore.ts';
import { valueMask } from './value.ts';

const messages = bundle('masks');

export type PlanMasks = {
  /** The maskers of those columns that hold or repeat a masked value. */
  forColumns(set: ObjectSet, object: ObjectDescribe, columns: string[]): Promise<Map<string, ColumnMasker>>;
  /** The masks on keys that rows are matched by. */
  onKeys: FieldMask[];
  unknownFields: UnknownField[];
  sequences: SequenceAllocator;
  secret: Secret;
};

/** A mask on a part of a key. */
type MaskOnKey = {
  mask: FieldMask;
  /** False where the key only links the files to each other. */
  isMatched: boolean;
  /** False where another part is unique, and so keeps the keys apart by itself. */
  mustDiffer: boolean;
};

/** A privacy block brings masks of its own. */
export const hasMasks = ({ plan }: { plan: Plan }): boolean =>
  plan.privacy !== undefined || plan.sets.some(({ entries }) => entries.some(({ masks }) => masks.length > 0));

/** Mistakes in the masks go to the diagnostics. */
export async function planMasks(context: TransformContext, side: 'export' | 'import'): Promise<PlanMasks> {
  const { plan, catalog, state } = context;
  const describeEntry = async (set: ObjectSet, entry: Entry): Promise<Array<DescribedEntry & { set: ObjectSet }>> => {
    if (deletesByQuery(entry) && entry.masks.length === 0) return [];
    const inOrg = side === 'import' ? inTarget(entry) : entry;
    const object = await catalog.describe(inOrg.object);
    return object ? [{ set, entry, inOrg, object }] : [];
  };
  const describing = plan.sets.flatMap((set) => set.entries.map((entry) => describeEntry(set, entry)));
  const entries = (await Promise.all(describing)).flat();
  const unknownFields: UnknownField[] = [];
  const named = entries.map((described) => masksOf(described, context, unknownFields));
  // An object's masks hold in every set, unless a set has its own for that field.
  const bySet = new Map<number, MasksByField>();
  for (const set of plan.sets) {
    const own = named.filter((_masks, index) => entries[index]?.set === set);
    bySet.set(set.number, await masksByField([...own, ...named].flat(), catalog));
  }

  const secret = new Secret(state);
  // Import looks for users and files by what the folder says, so it leaves a hand-made folder's as they are.
  const builtIn = plan.privacy && side === 'export' ? builtInMasks(plan, secret) : undefined;

  // The masks that reach keys decide which values carry a tag, so they are found before any value is made.
  const inKeys: MaskOnKey[] = [];
  for (const described of entries) {
    const maskers = new ColumnMaskers(bySet.get(described.set.number)!, catalog, () => (value) => value, builtIn);
    inKeys.push(...(await masksInKey(described, maskers, context)));
  }
  const onKeys = inKeys.filter(({ isMatched }) => isMatched).map(({ mask }) => mask);
  const keyFields = new Set(inKeys.map(({ mask }) => qualifiedName(mask)));
  const distinctFields = new Set(inKeys.filter((part) => part.mustDiffer).map(({ mask }) => qualifiedName(mask)));
  const taggedPatterns = new Set<string>();
  for (const mask of bySet.values().flatMap((masks) => masks.values())) {
    const { field, pattern, isUniquePerRow } = mask;
    mask.isDistinct = field.unique || distinctFields.has(qualifiedName(mask)) || isUniquePerRow;
    mask.isKey = onKeys.includes(mask);
    // In a hand-made folder, a child's file has only the parent's key, and must get the same masked value from that.
    mask.readsRow = side === 'export' || !keyFields.has(qualifiedName(mask));
    if (mask.isDistinct && !isUniquePerRow && pattern.type === 'generator') taggedPatterns.add(pattern.name);
  }

  const tools = { secret, sequences: new SequenceAllocator(), taggedPatterns };
  const maskersBySet = new Map<number, ColumnMaskers>();
  for (const [number, masks] of bySet)
    maskersBySet.set(number, new ColumnMaskers(masks, catalog, (mask) => valueMask(mask, tools), builtIn));
  const forColumns: PlanMasks['forColumns'] = (set, object, columns) =>
    maskersBySet.get(set.number)!.forColumns(object, columns);
  return { forColumns, onKeys, unknownFields, ...tools };
}

async function masksInKey(
  { entry, inOrg, object }: DescribedEntry,
  maskers: ColumnMaskers,
  { plan, diagnostics }: TransformContext,
): Promise<MaskOnKey[]> {
  const isMatched = !deletesByQuery(entry) && (entry.externalId !== undefined || entry.operation !== 'Insert');
  if (!isMatched && !plan.csv.excludeIds) return [];
  const parts = await maskers.forColumns(object, inOrg.externalId ?? defaultKey(object));
  const mustDiffer = !parts.values().some(({ masks }) => masks.some(({ isUniquePerRow }) => isUniquePerRow));
  return [...parts].flatMap(([part, { masks, empties }]) => {
    if (!empties) return masks.map((mask) => ({ mask, isMatched, mustDiffer }));
    if (entry.externalId || fieldOf(object, part)?.calculated) {
      const sources = masks.map(qualifiedName).join(', ');
      diagnostics.error(messages.createError('error.maskInFormulaKey', [entry.place, part, sources]));
    }
    return [];
  });
}
