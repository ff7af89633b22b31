import type { OrgData } from '../data.ts';
import type { LocalOrg } from '../index.ts';
import type { OrgOptions } from '../options.ts';
import type { SObject } from '../schema/schema.ts';
import { parseValue } from '../values.ts';
import type { Component, Save } from './component.ts';
import { Deploys } from './deploys.ts';
import { Email } from './email.ts';
import type { Handler } from './handlers.ts';
import { parentsToSave } from './rollUps.ts';
import { ToolingTables } from './toolingTables.ts';

/** The org's named automation, which runs in Salesforce's order of a save. */
export class Setup {
  components: Component[] = [];
  handlers: Handler[] = [];
  /** The name of each component or handler each time that it ran, in order. */
  firings: string[] = [];
  email: Email;
  deploys: Deploys;
  isProduction: boolean;
  #data: OrgData;
  #tooling?: ToolingTables;

  constructor(org: LocalOrg, { kind, emailAccess }: OrgOptions) {
    this.#data = org.data;
    this.isProduction = kind === 'production';
    this.email = new Email(org.data, emailAccess ?? (kind === 'sandbox' ? 'system' : 'all'));
    this.deploys = new Deploys(org);
  }

  get tooling() {
    return (this.#tooling ??= new ToolingTables(this.#data, this));
  }

  close() {
    this.#tooling?.close();
  }

  add<T extends Component>(component: T) {
    this.components.push(component);
    this.publish(component);
    return component;
  }

  remove(component: Component) {
    this.components = this.components.filter((other) => other !== component);
    for (const [object, row] of this.#dataRows(component)) this.#data.store.remove(object, row, true);
  }

  /** Brings the data API's setup objects up to date with a component. */
  publish(component: Component) {
    const { store } = this.#data;
    for (const [object, row] of this.#dataRows(component))
      if (store.state(object, row.Id)) store.update(object, row.Id, row);
      else store.insert(object, row);
  }

  on(object: SObject, kind: string) {
    return this.components.filter((component) => component.object === object && component.kind === kind);
  }

  named(type: string, fullName: string) {
    const wanted = String(fullName).toLowerCase();
    return this.components.find((component) => component.type === type && component.fullName.toLowerCase() === wanted);
  }

  /** All that pausing could change, as plain values that can be compared. */
  state() {
    const data = this.#data;
    const state = {};
    for (const { kind, fullName, metadata } of this.components)
      state[`${kind} ${fullName}`] = structuredClone(metadata);
    for (const { table, options, state: handler } of this.handlers)
      state[`handler ${table} ${options.object}.${options.name}`] = handler;
    const rowsOf = (object?: SObject) => (object ? data.store.select(object, 'IsDeleted = 0') : []);
    for (const { PermissionSetId, AssigneeId } of rowsOf(data.schema.find('PermissionSetAssignment')))
      state[`permissionSet ${data.row(PermissionSetId).Name} ${AssigneeId}`] = true;
    for (const setting of data.schema.objects.filter((object) => object.hierarchy))
      for (const row of rowsOf(setting)) {
        const values = Object.entries(row).filter(([field]) => field.endsWith('__c'));
        state[`setting ${setting.name} ${row.SetupOwnerId}`] = Object.fromEntries(values);
      }
    return state;
  }

  /** Before-save flows, then before triggers. */
  beforeSave(row, save: Save) {
    if (!this.components.length) return;
    this.#runFlows(row, save, (flow) => flow.timing === 'before');
    this.#runTriggers(row, save, 'before');
    for (const field of save.object.stored) row[field.name] = parseValue(field, row[field.name] ?? null);
  }

  /** Validation rules, then duplicate rules. */
  validate(row, save: Save) {
    for (const rule of this.on(save.object, 'validationRule')) rule.fire(row, save);
    for (const rule of this.on(save.object, 'duplicateRule')) rule.fire(row, save);
  }

  /** After triggers, workflow rules, processes, after-save flows, and roll-ups. */
  afterSave(row, save: Save) {
    if (!this.components.length && !this.#data.schema.rollUps.length) return;
    this.#runTriggers({ ...row }, save, 'after');
    this.#runWorkflowRules(row.Id, save);
    this.#runFlows(this.#data.row(row.Id), save, (flow) => flow.isProcess);
    this.#runFlows(this.#data.row(row.Id), save, (flow) => !flow.isProcess && flow.timing === 'after');
    this.#rollUp(row, save);
  }

  /** Only the record that was named runs its automation: those that go with it by cascade do not. */
  beforeDelete(row, save: Save) {
    this.#runFlows(row, save, () => true);
    this.#runTriggers(row, save, 'before');
  }

  afterDelete(row, save: Save) {
    if (!this.components.length && !this.#data.schema.rollUps.length) return;
    this.#runTriggers(row, save, 'after');
    this.#rollUp(row, save);
  }

  #dataRows(component: Component) {
    return Object.entries(component.dataRows()).flatMap(([name, rows]) => {
      const object = this.#data.schema.find(name);
      return object ? rows.map((row) => [object, row]) : [];
    });
  }

  #runFlows(row, save: Save, isDue: (flow) => boolean) {
    if (row) for (const flow of this.on(save.object, 'flow').filter(isDue)) flow.fire(row, save);
  }

  #runTriggers(row, save: Save, timing: string) {
    for (const trigger of this.on(save.object, 'trigger'))
      if (trigger.timings.includes(timing)) trigger.fire(row, save, timing);
  }

  /** A field update runs the update triggers once more, but no rule or flow. */
  #runWorkflowRules(id: string, save: Save) {
    const rules = this.on(save.object, 'workflowRule');
    const old = rules.length > 0 && this.#data.row(id);
    if (!old) return;
    const row = Object.assign({ ...old }, ...rules.map((rule) => rule.fire(old, save)));
    if (Object.keys(row).every((name) => row[name] === old[name])) return;
    const update: Save = { object: save.object, operation: 'update', old };
    this.#runTriggers(row, update, 'before');
    this.#data.patch(id, row);
    this.#runTriggers(row, update, 'after');
  }

  #rollUp(child, childSave: Save) {
    const data = this.#data;
    for (const { id, changes } of parentsToSave(data, childSave.object, child, childSave.old)) {
      const old = data.row(id);
      const row = { ...old, ...changes };
      const save: Save = { object: data.schema.ofId(id), operation: 'update', old, allowDuplicates: true };
      this.beforeSave(row, save);
      this.validate(row, save);
      data.patch(id, row);
      this.afterSave(row, save);
    }
  }
}
