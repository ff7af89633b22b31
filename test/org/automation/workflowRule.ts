import type { LocalOrg } from '../index.ts';
import { Component, type ComponentOptions, missingField, type Save } from './component.ts';
import { durableId } from './objects.ts';

export type WorkflowRuleOptions = ComponentOptions & {
  /** The field that holds the address to which its alert goes. */
  email?: string;
  /** Its field updates: the new values. */
  update?: (row) => object;
};

const BLANKS = {
  actions: [],
  active: false,
  booleanFilter: null,
  criteriaItems: [],
  description: null,
  formula: null,
  triggerType: null,
  urls: null,
  workflowTimeTriggers: [],
};

export class WorkflowRule extends Component {
  kind = 'workflowRule';
  type = 'WorkflowRule';

  constructor(org: LocalOrg, options: WorkflowRuleOptions) {
    super(org, '01Q', options);
    const actionName = options.name.replaceAll(' ', '_');
    const actions = [];
    if (options.email) actions.push({ name: `${actionName}_Alert`, type: 'Alert' });
    if (options.update) actions.push({ name: `${actionName}_Update`, type: 'FieldUpdate' });
    this.metadata = {
      ...BLANKS,
      actions,
      active: options.active ?? true,
      description: options.description ?? 'Follows up on new records.',
      formula: 'true',
      triggerType: options.on?.includes('update') === false ? 'onCreateOnly' : 'onAllChanges',
    };
  }

  get active() {
    return this.metadata.active;
  }

  checked(sent) {
    const metadata = this.replacement(sent, BLANKS, ['triggerType']);
    if (!metadata.formula && !metadata.criteriaItems?.length) throw missingField('formula');
    this.checkManaged(metadata, 'active', this.features.managedRulesSwitchable);
    return metadata;
  }

  /** Returns the values of its field updates. */
  fire(row, save: Save) {
    if (!this.starts(row, save)) return {};
    const has = (type: string) => this.metadata.actions.some((action) => action.type === type);
    if (has('Alert')) this.org.setup.email.sendAlert(row[this.options.email], this.options.name);
    return has('FieldUpdate') ? this.options.update(row) : {};
  }

  toolingRows() {
    const row = {
      ...this.commonColumns(),
      Name: this.options.name,
      TableEnumOrId: this.features.objectIdsInSetup ? durableId(this.object) : this.object.name,
      FullName: this.fullName,
      Metadata: this.metadata,
    };
    return { WorkflowRule: [row] };
  }
}
