import { ApiError, type RowError } from '../errors.ts';
import type { LocalOrg } from '../index.ts';
import type { SObject } from '../schema/schema.ts';
import { type Bypass, isBypassed } from './bypasses.ts';

export type Event = 'insert' | 'update' | 'delete';
/** One record's way through a save or a delete. */
export type Save = { object: SObject; operation: Event; old?: object; allowDuplicates?: boolean };

/** What a test's `when` and `run` get beside the row. */
export type RunContext = { operation: Event; old?: object; org: LocalOrg };

export type ComponentOptions = {
  object: string;
  name: string;
  active?: boolean;
  description?: string;
  /** Installed from a managed package, whose namespace is `pkg` unless `namespace` gives another. */
  managed?: boolean;
  /** Without `managed`, the org's own namespace, which locks nothing. */
  namespace?: string;
  /** Whether the APIs refuse to switch a managed component. The default depends on its kind and the org's features. */
  locked?: boolean;
  on?: Event[];
  when?: (row, context: RunContext) => unknown;
  /** Does nothing for a user who has this custom permission or setting. */
  bypass?: Bypass;
};

export const missingField = (name: string) =>
  new ApiError('REQUIRED_FIELD_MISSING', `Required field is missing: ${name}`);

/** A rule, flow or trigger, and a test's handle on it. */
export abstract class Component {
  abstract readonly kind: string;
  /** The name of its type in the Tooling and Metadata APIs. */
  abstract readonly type: string;
  /** All of it that a client can change. */
  metadata;
  id: string;
  org: LocalOrg;
  object: SObject;
  options;
  namespace: string | null;
  lastModified: string;
  /** How many records it ran for, those that were rolled back included. */
  fired = 0;

  constructor(org: LocalOrg, keyPrefix: string, options: ComponentOptions) {
    this.org = org;
    this.options = options;
    this.id = org.data.ids.next(keyPrefix);
    this.object = org.data.schema.get(options.object);
    this.namespace = options.namespace ?? (options.managed ? 'pkg' : null);
    this.lastModified = org.data.now();
  }

  abstract get active(): boolean;

  /** Throws unless the org would save this in place of `metadata`. Returns it as the org would hold it. */
  abstract checked(sent): object;

  get prefixedName() {
    return this.namespace ? `${this.namespace}__${this.options.name}` : this.options.name;
  }

  get fullName() {
    return `${this.object.name}.${this.prefixedName}`;
  }

  get features() {
    return this.org.data.features;
  }

  /** Rows for the setup objects, by object. */
  toolingRows(): Record<string, object[]> {
    return {};
  }

  dataRows(): Record<string, object[]> {
    return {};
  }

  /** Changes keys of its metadata with no check, as another admin would in Setup. */
  edit(changes: object) {
    this.replace({ ...this.metadata, ...changes });
  }

  replace(metadata: object) {
    this.metadata = metadata;
    this.lastModified = this.org.data.now();
    this.org.setup.publish(this);
  }

  /** Deletes it from the org. */
  remove() {
    this.org.setup.remove(this);
  }

  /** Whether it runs for this record. If so, that is counted. */
  starts(row, save: Save) {
    const { on = ['insert', 'update'], when = () => true, bypass } = this.options;
    if (!this.active || !on.includes(save.operation) || isBypassed(this.org.data, bypass)) return false;
    if (!when(row, this.context(save))) return false;
    this.fired++;
    this.org.setup.firings.push(this.options.name);
    return true;
  }

  context({ operation, old }: Save): RunContext {
    return { operation, old, org: this.org };
  }

  /** The columns that every setup object has. */
  commonColumns() {
    return {
      Id: this.id,
      NamespacePrefix: this.namespace,
      ManageableState: this.options.managed ? 'installed' : 'unmanaged',
      LastModifiedDate: this.lastModified,
    };
  }

  /** A subscriber may at most switch a managed component, by `switchKey`, and only if `switchable`. */
  checkManaged(metadata: object, switchKey: string, switchable: boolean) {
    if (!this.options.managed) return;
    const text = (value) => JSON.stringify(value ?? null);
    const edited = Object.keys(metadata).find(
      (key) => key !== switchKey && text(metadata[key]) !== text(this.metadata[key]),
    );
    if (!edited && !(this.options.locked ?? !switchable)) return;
    throw new ApiError(
      'CANNOT_MODIFY_MANAGED_OBJECT',
      `Cannot modify managed object: entity=${this.type}, component=${this.id.slice(0, 15)}, field=${edited ?? switchKey}, state=installed`,
    );
  }

  /** Metadata is replaced, not merged: a key that was not sent takes its blank value. */
  replacement(sent, blanks: object, requiredKeys: string[]) {
    const unknown = Object.keys(sent).find((key) => !(key in blanks));
    if (unknown) throw new ApiError('JSON_PARSER_ERROR', `Unrecognized field "${unknown}" in ${this.type}`);
    const missing = requiredKeys.find((key) => (sent[key] ?? null) === null);
    if (missing) throw missingField(missing);
    return { ...(this.features.omittedMetadataErased ? blanks : this.metadata), ...sent };
  }
}

/** A failed write by a test's `run`, in the words with which Apex and flows quote it. */
export function nestedFailure(error: RowError) {
  const message = error.message.replace(`${error.statusCode}: `, '');
  return { code: error.statusCode, message, fields: `[${error.fields.join(', ')}]` };
}
