import type { Setup } from './automation/setup.ts';
import { fullId, Ids } from './ids.ts';
import {
  defaultFeatures,
  defaultLimits,
  type Features,
  type Limits,
  limitsByKind,
  type OrgOptions,
} from './options.ts';
import { seededRandom } from './random.ts';
import { overlay } from './schema/overlay.ts';
import { Schema, type SObject } from './schema/schema.ts';
import { Store } from './store.ts';
import { datetimeText, parseValue, toStored } from './values.ts';

/** What an org holds, and the unchecked access to it that rules and seeding need. */
export class OrgData {
  ids = new Ids();
  random = seededRandom(1);
  features: Features;
  permissions: Record<string, boolean>;
  limits: Limits;
  schema: Schema;
  store: Store;
  /** Rules, flows and triggers that have names, and that clients can list and switch. */
  setup: Setup;
  /** Automation that no client can see: `{ object, ... }` each. */
  automation = { triggers: [], validations: [], deleteValidations: [], duplicateRules: [], assignmentRules: [] };
  /** Added to the time of day, in milliseconds. */
  clockOffset = 0;
  orgId: string;
  userId: string;
  profileId: string;
  standardPricebookId: string;
  #autoNumbers = new Map();
  #stamp = { second: 0, text: '' };

  constructor(options: OrgOptions) {
    this.features = { ...defaultFeatures, ...options.features };
    this.permissions = options.permissions ?? {};
    this.limits = { ...defaultLimits, ...limitsByKind[options.kind ?? 'scratch'], ...options.limits };
    this.schema = new Schema(overlay(options, this.features), this.ids.orgNumber);
    this.store = new Store(this.schema, options.file);
    this.orgId = options.orgId ? (fullId(options.orgId.slice(0, 15)) ?? options.orgId) : this.ids.next('00D');
    this.userId = this.ids.next('005');
  }

  time() {
    return Date.now() + this.clockOffset;
  }

  now() {
    const second = Math.floor(this.time() / 1000);
    if (second !== this.#stamp.second) this.#stamp = { second, text: datetimeText(second * 1000) };
    return this.#stamp.text;
  }

  /** The live row with this id. */
  row(id: string | null | undefined) {
    const object = id && this.schema.ofId(id);
    return object ? this.store.select(object, 'Id = ? AND IsDeleted = 0', id)[0] : undefined;
  }

  /** The live rows that hold all these values; none where the org lacks the object. */
  find(objectName: string, values: object) {
    const object = this.schema.find(objectName);
    if (!object) return [];
    const fields = Object.keys(values).map((name) => object.byName[name]);
    // The plus sign keeps SQLite to the first field's index.
    const tests = fields.map((field, index) => `${index ? '+' : ''}${field.column} = ?`);
    return this.store.select(
      object,
      [...tests, 'IsDeleted = 0'].join(' AND '),
      ...fields.map((field) => toStored(field, values[field.name])),
    );
  }

  applyDefaults(object: SObject, row) {
    row.Id ??= this.ids.next(object.keyPrefix);
    for (const field of object.defaulted) {
      if (row[field.name] !== undefined && !(row[field.name] === null && field.required)) continue;
      if (field.autoNumber) row[field.name] = this.#nextNumber(field);
      else row[field.name] = typeof field.default === 'function' ? field.default(row, this) : field.default;
    }
  }

  compute(object: SObject, row) {
    for (const field of object.computed) row[field.name] = field.compute(row) ?? null;
  }

  /** Adds a row of plain values with its defaults and no check. */
  create(objectName: string, values: object): string {
    const object = this.schema.get(objectName);
    const row = { ...values };
    this.applyDefaults(object, row);
    this.compute(object, row);
    this.store.insert(object, row);
    return row.Id;
  }

  /** Changes a live row with no check. */
  patch(id: string, changes: object) {
    const object = this.schema.ofId(id);
    const row = { ...this.row(id), ...changes };
    this.compute(object, row);
    this.store.update(object, id, {
      ...changes,
      ...Object.fromEntries(object.computed.map(({ name }) => [name, row[name]])),
    });
  }

  /** Adds a test's record, or changes the row that its Id names. Only names and types are checked. */
  seed(object: SObject, record) {
    const row = {};
    for (const name in record) {
      if (record[name] === undefined) continue;
      const field = object.byName[name] ?? object.field(name, true);
      const value = field && parseValue(field, record[name]);
      if (value === undefined) throw new Error(`Cannot seed ${object.name}.${name} with ${record[name]}.`);
      row[field.name] = value;
    }
    if (!row.Id || !this.store.state(object, row.Id)) return this.create(object.name, row);
    this.patch(row.Id, row);
    return row.Id;
  }

  #nextNumber(field) {
    // Each org counts from its own start, so an auto-number is no key between orgs.
    const number = this.#autoNumbers.get(field) ?? 1000 + (this.ids.orgNumber % 80) * 100;
    this.#autoNumbers.set(field, number + 1);
    const format = field.autoNumber === true ? `${field.object[0]}-{0000}` : field.autoNumber;
    return format.replace(/\{(0+)\}/, (_match, zeros) => String(number).padStart(zeros.length, '0'));
  }
}
