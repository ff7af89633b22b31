import { base62 } from '../ids.ts';
import { ANY } from './declaration.ts';
import { buildField, type Field, labelOf } from './field.ts';

function withLocationParts(fields) {
  return Object.entries(fields).flatMap(([name, field]) => {
    if (field.type !== 'location' || field.recorded) return [[name, field]];
    const part = { type: 'double', precision: 18, scale: 15, compound: name };
    return [[name, field], ...['Latitude', 'Longitude'].map((axis) => [name.replace(/c$/, `${axis}__s`), part])];
  });
}

function buildObject(name: string, declared, keyPrefix: string) {
  const fields: Field[] = withLocationParts(declared.fields).map(([field, traits]) => buildField(name, field, traits));
  for (const field of fields) {
    if (declared.createable === false) field.createable = false;
    if (declared.updateable === false) field.updateable = false;
  }
  const stored = fields.filter((field) => field.kind !== 'compound');
  const byName = new Map(fields.map((field) => [field.name.toLowerCase(), field]));
  const lookups = fields.filter((field) => field.type === 'reference' || field.textLookup);
  return {
    label: labelOf(name),
    createable: true,
    updateable: true,
    deletable: true,
    queryable: true,
    storage: 2048,
    ...declared,
    name,
    keyPrefix,
    fields,
    stored,
    lookups,
    custom: name.includes('__'),
    table: `"${name}"`,
    byName: Object.fromEntries(stored.map((field) => [field.name, field])),
    defaulted: stored.filter((field) => field.default !== undefined || field.autoNumber),
    computed: stored.filter((field) => field.compute),
    blob: stored.find((field) => field.kind === 'blob'),
    children: [] as Array<{ object; field: Field; name: string | null; cascade: boolean; restrict: boolean }>,
    /** A field by its name in any letter case. */
    field(fieldName: string, withHidden = false): Field | undefined {
      const field = byName.get(fieldName.toLowerCase());
      return field?.hidden && !withHidden ? undefined : field;
    },
    relationship: (relationship: string) =>
      lookups.find((field) => !field.hidden && field.relationshipName?.toLowerCase() === relationship.toLowerCase()),
  };
}

export type SObject = ReturnType<typeof buildObject>;

function childRelationship(parent: SObject, object: SObject, field: Field) {
  const recorded = parent.recorded?.childRelationships?.find(
    (child) => child.childSObject === object.name && child.field === field.name,
  );
  let name = recorded ? recorded.relationshipName : field.childRelationship;
  if (name === undefined && field.custom) {
    const plural = `${object.name.replace(/__c$/, '')}s`;
    name = `${plural}__r`;
    for (let count = 1; parent.children.some((child) => child.name === name); count++) name = `${plural}${count}__r`;
  }
  const cascade = Boolean(recorded?.cascadeDelete ?? field.cascade);
  // A custom lookup that is required cannot be cleared, so it must block the delete.
  const restrict = Boolean(
    recorded?.restrictedDelete ?? field.restrict ?? (field.custom && field.required && !cascade),
  );
  return { object, field, name: name ?? null, cascade, restrict };
}

export class Schema {
  objects: SObject[];
  rollUps: Field[];
  #byName = new Map<string, SObject>();
  #byPrefix = new Map<string, SObject>();

  constructor(declarations: object, orgNumber: number) {
    let nextPrefix = (orgNumber * 7) % 3000;
    this.objects = Object.entries(declarations).map(([name, declared]) =>
      buildObject(name, declared, declared.keyPrefix ?? `a${base62(nextPrefix++, 2)}`),
    );
    for (const object of this.objects) {
      this.#byName.set(object.name.toLowerCase(), object);
      this.#byPrefix.set(object.keyPrefix, object);
    }
    this.rollUps = this.objects.flatMap((object) => object.fields.filter((field) => field.rollUp));
    const attachable = this.objects.filter((object) => object.activities).map((object) => object.name);
    for (const object of this.objects)
      for (const field of object.lookups) {
        if (field.to.includes(ANY))
          field.to = field.to
            .flatMap((name) => (name === ANY ? attachable : name))
            .filter((name) => this.find(name) && !field.except?.includes(name))
            .sort();
        for (const parent of this.targets(field)) parent.children.push(childRelationship(parent, object, field));
      }
  }

  find(name: string) {
    return this.#byName.get(String(name).toLowerCase());
  }

  get(name: string) {
    const object = this.find(name);
    if (!object) throw new Error(`The local org has no object named ${name}.`);
    return object;
  }

  ofId(id: string) {
    return this.#byPrefix.get(id.slice(0, 3));
  }

  /** The objects that a lookup can point to, less those that this org lacks. */
  targets(field: Field) {
    return field.to.map((name) => this.find(name)).filter(Boolean);
  }
}
