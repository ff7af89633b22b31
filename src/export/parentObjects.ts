import { cached } from '../core/cached.ts';
import { fieldAt, fieldOf, sameName, type FieldDescribe, type ObjectDescribe } from '../schema/describe.ts';
import { defaultKey } from '../schema/keys.ts';
import type { SourceLookup } from '../schema/relationships.ts';
import { ruleOf } from '../schema/rules.ts';
import { isAuditField } from '../schema/structure.ts';
import type { RecordStore } from '../select/cache/recordStore.ts';
import { idPrefixIn, type BoundSet, type SourceObject } from '../select/plan/boundSet.ts';
import { keyPartsOf } from '../source/keyParts.ts';
import type { SourceContext } from '../source/recordSource.ts';
import { FEW_PARENTS } from '../transform/mask/columns.ts';

/** An object that a set's lookups point at. */
export type ParentObject = {
  describe: ObjectDescribe;
  /** Set if the set exports the object. */
  listed?: SourceObject;
  /** What a child's file repeats, in columns such as `Account.Name`. */
  key: string[];
  /** The columns of its own file, for an object that the plan does not list, such as User. */
  columns?: string[];
};

/** A lookup that an import may set, with the objects that the set's records point at through it. */
export type ParentLookup = SourceLookup & { child: SourceObject; parentObjects: ParentObject[] };

/** The object that a lookup's value points at. Undefined if the plan narrows the lookup to other objects. */
export const parentObjectOf = ({ field, parentObjects }: ParentLookup, id: string): ParentObject | undefined =>
  parentObjects.find(({ describe }) => id.startsWith(idPrefixIn(field, describe)));

/** Whether the child's file repeats the parent's key. A polymorphic lookup does so only in a file without ids. */
export const hasKeyColumns = ({ field, parents }: SourceLookup, excludeIds: boolean): boolean =>
  Boolean(field.relationshipName) && (parents.length === 1 || excludeIds);

/** An audit field is read-only in most orgs, but a target that allows audit fields takes it. */
export const isLoadableField = (describe: ObjectDescribe, field: FieldDescribe): boolean =>
  field.createable ||
  field.updateable ||
  isAuditField(field) ||
  (ruleOf(describe.name).alwaysExported?.includes(field.name) ?? false);

export const loadableLookups = ({ describe, key, lookups }: SourceObject): SourceLookup[] =>
  lookups.filter(
    ({ field }) => isLoadableField(describe, field) || key.some((part) => fieldAt(describe, part) === field),
  );

/** Works out which objects a set's lookups point at, and by which keys their records are known in another org. */
export class ParentObjects {
  readonly #context: SourceContext;
  readonly #bound: BoundSet;
  readonly #byName = new Map<string, Promise<ParentObject | undefined>>();

  constructor(context: SourceContext, bound: BoundSet) {
    this.#context = context;
    this.#bound = bound;
  }

  /** Describes the parents that are certain or likely. This needs no records, so it can run during selection. */
  async describeLikely(): Promise<ParentObject[]> {
    const lookups = this.#bound.objects.flatMap(loadableLookups);
    const names = lookups.flatMap(({ parents }) => (parents.length > FEW_PARENTS ? [] : parents));
    const parents = await Promise.all([...new Set(names)].map((name) => this.#parentNamed(name)));
    return parents.filter((parent) => parent !== undefined);
  }

  /** A polymorphic lookup gets only the objects that the selected records really point at. */
  lookupsOf(child: SourceObject, records: RecordStore): Promise<ParentLookup[]> {
    const withParents = loadableLookups(child).map(async (lookup) => {
      const { field, parents } = lookup;
      const isPolymorphic = field.referenceTo.length > 1;
      const names = isPolymorphic
        ? await this.#withPrefixes(parents, records.parentPrefixes(child, field.name))
        : parents;
      const parentObjects = await Promise.all(names.map((name) => this.#parentNamed(name)));
      return { ...lookup, child, parentObjects: parentObjects.filter((parent) => parent !== undefined) };
    });
    return Promise.all(withParents);
  }

  /** Which of the objects have one of the id prefixes. The org's list of all objects is large, so it is the last resort. */
  async #withPrefixes(names: string[], prefixes: string[]): Promise<string[]> {
    const parents = await Promise.all(this.#byName.values());
    const described = [...this.#bound.objects, ...parents].flatMap((object) => object?.describe ?? []);
    const isDescribed = (prefix: string): boolean => described.some(({ keyPrefix }) => keyPrefix === prefix);
    const needsList = names.length > FEW_PARENTS && !prefixes.every(isDescribed);
    const objects = needsList ? await this.#context.source.catalog.objects() : described;
    const found = objects.filter(({ keyPrefix }) => keyPrefix && prefixes.includes(keyPrefix));
    return names.filter((name) => found.some((object) => object.name === name));
  }

  #parentNamed(name: string): Promise<ParentObject | undefined> {
    return cached(this.#byName, name, () => this.#bind(name));
  }

  async #bind(name: string): Promise<ParentObject | undefined> {
    const { source, plan } = this.#context;
    const listed = this.#bound.objects.find((object) => object.name === name);
    if (listed) return { describe: listed.describe, listed, key: listed.key };
    const describe = await source.catalog.describe(name);
    if (!describe?.queryable) return undefined;
    const fromUsersFile = this.#bound.set.entries.find(
      (entry) => entry.useSourceCsvFile && sameName(entry.object, name),
    );
    if (fromUsersFile)
      return {
        describe,
        key: await existingPaths(source.catalog, describe, fromUsersFile.externalId ?? defaultKey(describe)),
      };

    const { alwaysExported = [] } = ruleOf(name);
    const keysInOrg = await keysOfUnlisted(source.catalog, describe);
    const missing = await source.missing(
      describe,
      [...keysInOrg, ...alwaysExported.filter((field) => fieldOf(describe, field))],
      { asParent: true, ofEveryRecord: true },
    );
    const allKeys = keysInOrg.filter((part) => !missing.has(part));
    // Without ids, a child's file needs all keys to tell two users of one name apart.
    // So it does if a part of the usual key is missing, as a record type's developer name is in a Data Export.
    const needsAllKeys = plan.csv.excludeIds || defaultKey(describe).some((part) => missing.has(part));
    const key = needsAllKeys ? allKeys : defaultKey(describe).filter((part) => allKeys.includes(part));
    const carried = alwaysExported.filter((field) => fieldOf(describe, field) && !missing.has(field));
    return { describe, key, columns: [...new Set(['Id', ...allKeys, ...carried])] };
  }
}

type PathResolver = SourceContext['source']['catalog'];

/** The parts of every key by which the records of an object that the plan does not list are known in another org. */
export function keysOfUnlisted(catalog: PathResolver, describe: ObjectDescribe): Promise<string[]> {
  return existingPaths(catalog, describe, keyPartsOf(describe));
}

async function existingPaths(catalog: PathResolver, describe: ObjectDescribe, paths: string[]): Promise<string[]> {
  const resolved = await Promise.all([...new Set(paths)].map((path) => catalog.resolvePath(describe, path)));
  return resolved.flatMap((end) => end?.path ?? []);
}
