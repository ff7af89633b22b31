import { fieldOf, lookupOf, type FieldDescribe, type ObjectDescribe } from '../schema/describe.ts';
import { ruleOf, type Rule } from '../schema/rules.ts';
import type { Catalog } from '../org/catalog.ts';
import { FEW_PARENTS } from '../transform/mask/columns.ts';
import { copiedPath, hidesItsFormula, sourcePaths } from '../transform/mask/repeats.ts';
import type { Ledger } from './ledger.ts';

/** A lookup, as a path from the row, and the objects that it may point at. No query can read one that has no path. */
export type Way = {
  path?: string;
  parents: string[];
  /** The path of a checkbox, if the lookup counts only for the rows that have it. */
  flag?: string;
};

/** A column that shows the id or a value of another row: a lookup, a key through one, or a formula. */
export type Echo = { column: string; ways: Way[] };

/** As many lookups as a path in SOQL may go through. */
const MAX_STEPS = 5;

/** The rule for rows that are one record with another row, if the org has such rows. */
export function otherHalfOf(object: ObjectDescribe): Rule['otherHalf'] {
  const { otherHalf } = ruleOf(object.name);
  return otherHalf && fieldOf(object, otherHalf.flag) && otherHalf;
}

/** Those of an object's columns that may show something of a row of the `guarded` objects. */
export async function echoesOf(
  catalog: Catalog,
  root: ObjectDescribe,
  columns: string[],
  guarded: Set<string>,
): Promise<Echo[]> {
  const echoOf = async (column: string): Promise<Echo> => {
    const ways = new Map<string, Way>();
    const seen = new Set<string>();

    async function trace(object: ObjectDescribe, path: string, steps: string[], readable: boolean): Promise<void> {
      const [step = '', ...rest] = path.split('.');
      const field = rest.length > 0 ? lookupOf(object, step) : fieldOf(object, step);
      const place = [object.name, ...steps, path].join();
      if (!field || seen.has(place)) return;
      seen.add(place);
      const { name, referenceTo, relationshipName } = field;
      const note = (lookup: FieldDescribe | undefined, flag?: string): void => {
        const parents = lookup?.referenceTo.filter((parent) => guarded.has(parent)) ?? [];
        const [path, flagPath] = [lookup?.name, flag].map((end) => end && [...steps, end].join('.'));
        if (parents.length > 0) ways.set(`${path} ${flag}`, readable ? { path, parents, flag: flagPath } : { parents });
      };
      note(field);
      if (rest.length === 0) {
        // A half whose object is guarded is left out whole.
        const half = !guarded.has(object.name) || steps.length > 0 ? otherHalfOf(object) : undefined;
        if (half && name !== 'Id' && name !== half.flag) note(fieldOf(object, half.lookup), half.flag);
        const sources = hidesItsFormula(field)
          ? object.fields.flatMap((other) => (other.type === 'reference' ? other.name : []))
          : [copiedPath(object, field) ?? [], sourcePaths(object, field)].flat();
        await Promise.all(sources.map((source) => trace(object, source, steps, readable)));
      } else if (referenceTo.length <= FEW_PARENTS) {
        const staysReadable = readable && referenceTo.length === 1 && steps.length < MAX_STEPS;
        for (const parent of await Promise.all(referenceTo.map((parent) => catalog.describe(parent)))) {
          if (parent) await trace(parent, rest.join('.'), [...steps, relationshipName ?? step], staysReadable);
        }
      }
    }

    await trace(root, column, [], true);
    return { column, ways: [...ways.keys()].sort().flatMap((path) => ways.get(path) ?? []) };
  };
  return guarded.size > 0 ? (await Promise.all(columns.map(echoOf))).filter(({ ways }) => ways.length > 0) : [];
}

export const pathsOf = (echoes: Echo[]): string[] => [
  ...new Set(echoes.flatMap(({ ways }) => ways.flatMap(({ path, flag }) => [path ?? [], flag ?? []].flat()))),
];

/** A SQL test of whether a row's column shows a row that is left out, or may. `valueAt` gives SQL for a path. */
export const showsLeftOut = (ledger: Ledger, { ways }: Echo, valueAt: (path: string) => string): string => {
  const test = ({ path, flag }: Way): string =>
    path ? `${ledger.leavesOut(valueAt(path))}${flag ? ` AND ${valueAt(flag)} IS 'true'` : ''}` : 'TRUE';
  return `(${ways.map(test).join(' OR ')})`;
};
