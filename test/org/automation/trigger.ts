import { ApiError, reject, RowError } from '../errors.ts';
import type { LocalOrg } from '../index.ts';
import { Component, type ComponentOptions, nestedFailure, type RunContext, type Save } from './component.ts';
import { durableId } from './objects.ts';

export type TriggerOptions = ComponentOptions & {
  /** A trigger `before` the save, the default, may change the row. */
  timing?: 'before' | 'after';
  /** What it throws is an unhandled exception. `addError` refuses the row as Apex's method of that name does. */
  run?: (row, context: RunContext & { addError: (message: string) => void }) => void;
  /** The field that holds the address to which it sends an email. */
  email?: string;
  apiVersion?: number;
  compiles?: boolean;
};

const MOST_NESTED = 16;
const capitalized = (word: string) => word[0].toUpperCase() + word.slice(1);

function exceptionText(error: Error) {
  if (!(error instanceof RowError)) return error.message.replace(/^(?!System\.)/, 'System.Exception: ');
  const { code, message, fields } = nestedFailure(error);
  const failure = code === 'NO_MASS_MAIL_PERMISSION' ? 'EmailException: SendEmail' : 'DmlException: Insert';
  return `System.${failure} failed. First exception on row 0; first error: ${code}, ${message}: ${fields}`;
}

export class Trigger extends Component {
  kind = 'trigger';
  type = 'ApexTrigger';
  timings: string[];
  /** Set it to false, and no deploy can switch the trigger off or on. */
  compiles: boolean;
  #depth = 0;

  constructor(org: LocalOrg, options: TriggerOptions, timings = [options.timing ?? 'before']) {
    super(org, '01q', options);
    this.timings = timings;
    this.compiles = options.compiles ?? true;
    const events = this.#events().map((event) => event.join(' '));
    const work = options.email ? 'Messaging.sendEmail(Mail.about(Trigger.new));' : 'Handler.run(Trigger.new);';
    this.metadata = {
      status: options.active === false ? 'Inactive' : 'Active',
      apiVersion: options.apiVersion ?? 58,
      body: `trigger ${options.name} on ${this.object.name} (${events.join(', ')}) {\r\n  // Größe < 5 & "more"\r\n  ${work}\r\n}`,
    };
  }

  get active() {
    return this.metadata.status === 'Active';
  }

  get fullName() {
    return this.prefixedName;
  }

  checked(sent) {
    this.checkManaged({}, 'status', false);
    const compiles = (this.compiles || !this.features.deploysRecompile) && /^\s*trigger\s/i.test(sent.body);
    if (!compiles) throw new ApiError('INVALID_TYPE', 'Variable does not exist: Handler');
    return sent;
  }

  fire(row, save: Save, timing: string) {
    if (!this.starts(row, save)) return;
    const name = [this.namespace, this.options.name].filter(Boolean).join('.');
    if (this.#depth >= MOST_NESTED)
      reject('CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY', `${name}: maximum trigger depth exceeded`);
    const errors = [];
    this.#depth++;
    try {
      this.options.run?.(row, { ...this.context(save), timing, addError: (message) => errors.push(message) });
      if (this.options.email) this.org.setup.email.sendFromApex(row[this.options.email], this.options.name);
    } catch (error) {
      reject(
        'CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY',
        `${name}: execution of ${capitalized(timing)}${capitalized(save.operation)}\n\ncaused by: ${exceptionText(error)}\n\nTrigger.${name}: line 3, column 1`,
      );
    } finally {
      this.#depth--;
    }
    if (errors.length) reject('FIELD_CUSTOM_VALIDATION_EXCEPTION', errors[0]);
  }

  toolingRows() {
    const { status, apiVersion, body } = this.metadata;
    const usage = this.#events().map((event) => [`Usage${event.map(capitalized).join('')}`, true]);
    const row = {
      ...this.commonColumns(),
      ...Object.fromEntries(usage),
      Name: this.options.name,
      TableEnumOrId: this.features.objectIdsInSetup ? durableId(this.object) : this.object.name,
      EntityDefinitionId: durableId(this.object),
      Status: status,
      ApiVersion: apiVersion,
      Body: this.options.managed && this.features.managedBodiesHidden ? '(hidden)' : body,
      // The flag tells of the last compile, so it can be true of a trigger that would not compile again.
      IsValid: true,
      FullName: this.fullName,
      Metadata: { apiVersion, packageVersions: [], status, urls: null },
    };
    return { ApexTrigger: [row] };
  }

  dataRows() {
    return this.toolingRows();
  }

  #events() {
    const { on = ['insert', 'update'] } = this.options;
    return this.timings.flatMap((timing) => on.map((operation) => [timing, operation]));
  }
}
