// NPSP and EDA run their Apex classes from one managed trigger for each object, as the rows of a custom object say.
import type { LocalOrg } from '../index.ts';
import type { Event } from './component.ts';
import { Trigger, type TriggerOptions } from './trigger.ts';

export type HandlerOptions = Pick<TriggerOptions, 'object' | 'name' | 'active' | 'on' | 'timing' | 'run'> & {
  /** The org needs the feature `npsp`, `eda` or, for null, `unprefixedHandlers`. */
  namespace?: 'npsp' | 'hed' | null;
  /** The value of `Usernames_to_Exclude__c`. */
  excluded?: string;
  /** False leaves it a default of the package, with no row yet. */
  row?: boolean;
};

const capitalized = (word: string) => word[0].toUpperCase() + word.slice(1);

export class Handler {
  options: HandlerOptions;
  namespace: string | null;
  fired = 0;
  #org: LocalOrg;

  constructor(org: LocalOrg, options: HandlerOptions) {
    this.#org = org;
    this.options = { on: ['insert', 'update'], timing: 'after', ...options };
    this.namespace = options.namespace === undefined ? 'npsp' : options.namespace;
    if (options.row !== false) this.#addRow(options.active ?? true);
    const dispatcher = `TDTM_${options.object.replace(/^\w+?__(?=\w+__)|__c$/g, '')}`;
    const exists = (trigger) => trigger.options.name === dispatcher && trigger.namespace === this.namespace;
    if (!org.setup.components.some(exists)) org.setup.add(this.#dispatcher(dispatcher));
  }

  get table() {
    return this.#named('Trigger_Handler__c');
  }

  get row() {
    const { object, name } = this.options;
    return this.#org.data.find(this.table, { [this.#named('Class__c')]: name, [this.#named('Object__c')]: object })[0];
  }

  /** While the table has no row at all, every default handler is on. */
  get state() {
    const { row } = this;
    return {
      active: row ? row[this.#named('Active__c')] : this.#org.count(this.table) === 0,
      excluded: row?.[this.#named('Usernames_to_Exclude__c')] ?? null,
      userManaged: row?.[this.#named('User_Managed__c')] ?? false,
    };
  }

  /** Whether it runs for the running user. The package ignores the case of a username, but does not trim it. */
  get active() {
    const { active, excluded } = this.state;
    return active && !excluded?.toLowerCase().split(';').includes(this.#org.username.toLowerCase());
  }

  #named(name: string) {
    return this.namespace ? `${this.namespace}__${name}` : name;
  }

  #addRow(active: boolean) {
    const { object, name, timing, on, excluded } = this.options;
    const values = {
      Class__c: name,
      Object__c: object,
      Active__c: active,
      Load_Order__c: 1,
      Trigger_Action__c: on.map((operation) => capitalized(timing) + capitalized(operation)).join(';'),
      Usernames_to_Exclude__c: excluded,
    };
    const named = Object.entries(values).map(([field, value]) => [this.#named(field), value]);
    this.#org.data.create(this.table, Object.fromEntries(named));
  }

  #dispatcher(name: string) {
    const { object } = this.options;
    const on: Event[] = ['insert', 'update', 'delete'];
    const run = (row, context) => {
      const handlers = this.#org.setup.handlers.filter((handler) => handler.namespace === this.namespace);
      // NPSP saves its defaults when it finds none. EDA only falls back to them.
      if (this.namespace !== 'hed' && this.#org.count(this.table) === 0)
        for (const handler of handlers) handler.#addRow(true);
      for (const handler of handlers) if (handler.options.object === object) handler.#fire(row, context);
    };
    const options = { object, name, on, run, namespace: this.namespace, managed: this.namespace !== null };
    return new Trigger(this.#org, options, ['before', 'after']);
  }

  #fire(row, context) {
    const { name, timing, on, run } = this.options;
    if (timing !== context.timing || !on.includes(context.operation) || !this.active) return;
    this.fired++;
    this.#org.setup.firings.push(name);
    run?.(row, context);
  }
}
