import { ApiError, reject, RowError } from '../errors.ts';
import type { LocalOrg } from '../index.ts';
import { Component, type ComponentOptions, nestedFailure, type RunContext, type Save } from './component.ts';
import { durableId } from './objects.ts';

export type FlowOptions = ComponentOptions & {
  label?: string;
  /** A flow `before` the save may change the row. One `on: ['delete']` runs before the delete. */
  timing?: 'before' | 'after';
  /** What it throws fails the row. */
  run?: (row, context: RunContext & { version: number }) => void;
  /** The field that holds the address to which its email action sends. */
  email?: string;
  activeVersion?: number;
  /** How many versions it has. By default, a draft follows the active one. */
  versions?: number;
};

const BLANKS = { activeVersionNumber: null, description: null, masterLabel: null, urls: null };

function recordTriggerType(on = ['insert', 'update']) {
  if (on.includes('delete')) return 'Delete';
  if (on.length > 1) return 'CreateAndUpdate';
  return on[0] === 'insert' ? 'Create' : 'Update';
}

/** A record-triggered flow, or a Process Builder process. `id` and `metadata` are those of its FlowDefinition. */
export class Flow extends Component {
  kind = 'flow';
  type = 'FlowDefinition';
  isProcess: boolean;
  timing: 'before' | 'after';
  versions: Array<{ id: string; viewId: string; number: number; wasActive: boolean; invalid: boolean }> = [];
  #viewId: string;
  /** A flow does not start again for a record that it is saving. */
  #running = new Set<string>();

  constructor(org: LocalOrg, options: FlowOptions, isProcess = false) {
    super(org, '300', options);
    const { activeVersion = 1, versions = activeVersion + 1, active = true } = options;
    this.isProcess = isProcess;
    this.timing = options.on?.includes('delete') ? 'before' : (options.timing ?? 'after');
    this.#viewId = org.data.ids.next('3dd');
    for (let number = 1; number <= versions; number++) this.#newVersion(number <= activeVersion);
    this.metadata = {
      ...BLANKS,
      activeVersionNumber: active ? activeVersion : null,
      description: options.description ?? 'Runs when a record is saved.',
    };
  }

  get active() {
    return this.activeVersion !== null;
  }

  get activeVersion(): number | null {
    return this.metadata.activeVersionNumber;
  }

  get fullName() {
    return this.prefixedName;
  }

  get label() {
    return this.options.label ?? this.options.name.replaceAll('_', ' ');
  }

  /** Saves a new draft, and returns its number. */
  addVersion() {
    this.#newVersion(false);
    this.edit({});
    return this.versions.length;
  }

  /** From here on the version cannot be activated, as when a field that it uses is gone. An active one goes on running. */
  invalidate(number = this.activeVersion, invalid = true) {
    this.versions[number - 1].invalid = invalid;
  }

  replace(metadata) {
    if (metadata.activeVersionNumber) this.versions[metadata.activeVersionNumber - 1].wasActive = true;
    super.replace(metadata);
  }

  checked(sent) {
    const metadata = this.replacement(sent, BLANKS, []);
    const number = Number(metadata.activeVersionNumber) || null;
    if (this.options.managed || !this.features.flowDescriptionErased)
      metadata.description ??= this.metadata.description;
    this.checkManaged(metadata, 'activeVersionNumber', this.features.managedFlowsSwitchable);
    const version = this.versions[number - 1];
    if (number && !version) throw new ApiError('FIELD_INTEGRITY_EXCEPTION', `Invalid version number: ${number}`);
    if (version?.invalid && number !== this.activeVersion)
      throw new ApiError(
        'FIELD_INTEGRITY_EXCEPTION',
        `Version ${number} of the flow has errors and can't be activated.`,
      );
    return { ...metadata, activeVersionNumber: number };
  }

  fire(row, save: Save) {
    if (this.#running.has(row.Id) || !this.starts(row, save)) return;
    this.#running.add(row.Id);
    try {
      this.options.run?.(row, { ...this.context(save), version: this.activeVersion });
      if (this.options.email) this.org.setup.email.sendAlert(row[this.options.email], this.options.name);
    } catch (error) {
      const nested = error instanceof RowError && nestedFailure(error);
      const cause = nested
        ? `This error occurred when the flow tried to create or update records: ${nested.code}: ${nested.message}`
        : error.message;
      reject(
        'CANNOT_EXECUTE_FLOW_TRIGGER',
        `We can't save this record because the “${this.label}” process failed. Give your Salesforce admin these details. <b>${cause}</b> Error ID: 1-1 (1)`,
      );
    } finally {
      this.#running.delete(row.Id);
    }
  }

  toolingRows() {
    const definition = {
      ...this.commonColumns(),
      ...this.#versionIds(),
      DeveloperName: this.options.name,
      Description: this.metadata.description,
      FullName: this.fullName,
      Metadata: this.metadata,
    };
    const versions = this.versions.map((version) => ({
      Id: version.id,
      ManageableState: definition.ManageableState,
      DefinitionId: this.id,
      MasterLabel: this.label,
      ProcessType: this.#processType,
      Status: this.#status(version),
      VersionNumber: version.number,
      FullName: `${this.fullName}-${version.number}`,
      Metadata: this.options.managed ? null : this.#versionMetadata(version),
    }));
    return { FlowDefinition: [definition], Flow: versions };
  }

  dataRows() {
    const start = this.#start();
    const view = {
      ...this.commonColumns(),
      ...this.#versionIds(),
      Id: this.#viewId,
      DurableId: this.id,
      ApiName: this.options.name,
      Label: this.label,
      Description: this.metadata.description,
      IsActive: this.active,
      ProcessType: this.#processType,
      TriggerType: start?.triggerType,
      RecordTriggerType: start?.recordTriggerType,
      TriggerObjectOrEventId: start && durableId(this.object),
      TriggerObjectOrEventLabel: start && this.object.label,
      VersionNumber: this.activeVersion ?? this.versions.length,
    };
    const versions = this.versions.map((version) => ({
      Id: version.viewId,
      DurableId: version.id,
      FlowDefinitionViewId: this.id,
      Label: this.label,
      ProcessType: this.#processType,
      Status: this.#status(version),
      VersionNumber: version.number,
    }));
    return { FlowDefinitionView: [view], FlowVersionView: versions };
  }

  get #processType() {
    return this.isProcess ? 'Workflow' : 'AutoLaunchedFlow';
  }

  #newVersion(wasActive: boolean) {
    const { ids } = this.org.data;
    const number = this.versions.length + 1;
    this.versions.push({ id: ids.next('301'), viewId: ids.next('3dv'), number, wasActive, invalid: false });
  }

  #versionIds() {
    return {
      ActiveVersionId: this.versions[this.activeVersion - 1]?.id ?? null,
      LatestVersionId: this.versions.at(-1).id,
    };
  }

  #status({ number, wasActive, invalid }) {
    if (number === this.activeVersion) return 'Active';
    if (wasActive && this.features.formerVersionsObsolete) return 'Obsolete';
    return invalid ? 'InvalidDraft' : 'Draft';
  }

  #start() {
    if (this.isProcess) return null;
    const type = recordTriggerType(this.options.on);
    const moment = this.timing === 'before' ? 'RecordBeforeSave' : 'RecordAfterSave';
    return {
      object: this.object.name,
      recordTriggerType: type,
      triggerType: type === 'Delete' ? 'RecordBeforeDelete' : moment,
    };
  }

  #versionMetadata(version) {
    const actionType = this.isProcess ? 'emailAlert' : 'emailSimple';
    const actionName = this.isProcess ? `${this.object.name}.${this.options.name}_Alert` : actionType;
    const processValues = [
      { name: 'TriggerType', value: { stringValue: 'onAllChanges' } },
      { name: 'ObjectType', value: { stringValue: this.object.name } },
    ];
    return {
      actionCalls: this.options.email ? [{ name: 'Send_Email', label: 'Send Email', actionName, actionType }] : [],
      label: this.label,
      processMetadataValues: this.isProcess ? processValues : [],
      processType: this.#processType,
      start: this.#start(),
      status: this.#status(version),
      subflows: [],
      urls: null,
    };
  }
}
