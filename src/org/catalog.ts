import { cached } from '../core/cached.ts';
import { fieldOf, lookupOf, type FieldDescribe, type ObjectDescribe, type ObjectSummary } from '../schema/describe.ts';
import { withKnowledgeActions } from '../schema/rules/knowledge.ts';
import { judgedByStructure } from '../schema/structure.ts';
import type { Batcher, Sharing } from './batcher.ts';
import { RequestFailedError } from './errors.ts';
import { ignoreRefusal, isHidden } from './faults.ts';
import type { OrgRole } from './login.ts';

/** An org's describes, each fetched once. Those asked for together travel in one request. */
export class Catalog {
  readonly #batcher: Batcher;
  readonly #role: OrgRole;
  readonly #describes = new Map<string, Promise<ObjectDescribe | undefined>>();
  #objects?: Promise<ObjectSummary[]>;

  constructor(batcher: Batcher, role: OrgRole) {
    this.#batcher = batcher;
    this.#role = role;
  }

  /** Undefined if the org, or the user, has no such object. */
  describe(name: string): Promise<ObjectDescribe | undefined> {
    return cached(this.#describes, name.toLowerCase(), () =>
      this.#batcher
        .get<ObjectDescribe>(`${this.#batcher.root}/sobjects/${encodeURIComponent(name)}/describe`)
        .then(withEmptyLists)
        .then(withExternalLookupsAsText)
        .then((object) => (this.#role === 'source' ? judgedByStructure(object) : withKnowledgeActions(object)))
        .catch((error: unknown) => {
          if (isHidden(error) || (error instanceof RequestFailedError && error.status === 404)) return undefined;
          throw error;
        }),
    );
  }

  /** Whether the object's describe has been asked for, and so costs no call. */
  has(name: string): boolean {
    return this.#describes.has(name.toLowerCase());
  }

  objects(): Promise<ObjectSummary[]> {
    const get = (sharing: Sharing) =>
      this.#batcher.get<{ sobjects: ObjectSummary[] }>(`${this.#batcher.root}/sobjects`, sharing);
    // Salesforce's list of what a composite request may hold does not name this resource outright.
    this.#objects ??= get('describe')
      .catch(ignoreRefusal)
      .then(async (response) => (response ?? (await get('alone'))).sobjects);
    return this.#objects;
  }

  /** The type of each field or path; `string` for one that no describe lists, such as `What.Type`. */
  async typesOf(name: string, paths: string[]): Promise<string[]> {
    const object = await this.describe(name);
    const ends = object ? await Promise.all(paths.map((path) => this.resolvePath(object, path))) : [];
    return paths.map((_, index) => ends[index]?.field.type ?? 'string');
  }

  /** A field, or a path through lookups, in the org's own spelling, with the field that it ends at. */
  async resolvePath(object: ObjectDescribe, path: string): Promise<{ path: string; field: FieldDescribe } | undefined> {
    const [step, ...rest] = path.split('.') as [string, ...string[]];
    if (rest.length === 0) {
      const field = fieldOf(object, step);
      return field && { path: field.name, field };
    }
    const lookup = lookupOf(object, step);
    for (const name of lookup?.referenceTo ?? []) {
      const parent = await this.describe(name);
      const end = parent && (await this.resolvePath(parent, rest.join('.')));
      if (end) return { path: `${lookup?.relationshipName}.${end.path}`, field: end.field };
    }
    return undefined;
  }
}

/** A list that a describe leaves out, or gives as null, is an empty one. */
function withEmptyLists(describe: ObjectDescribe): ObjectDescribe {
  describe.childRelationships ??= [];
  describe.recordTypeInfos ??= [];
  for (const field of describe.fields) {
    field.referenceTo ??= [];
    field.picklistValues ??= [];
  }
  return describe;
}

/** An external or indirect lookup holds an outside system's key and no Salesforce id, so it is copied like any text. */
function withExternalLookupsAsText(describe: ObjectDescribe): ObjectDescribe {
  for (const field of describe.fields) {
    const kind = 'extraTypeInfo' in field ? field.extraTypeInfo : undefined;
    if (kind === 'externallookup' || kind === 'indirectlookup')
      Object.assign(field, { type: 'string', referenceTo: [], relationshipName: null });
  }
  return describe;
}
