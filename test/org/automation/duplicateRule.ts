import { ApiError, reject } from '../errors.ts';
import type { LocalOrg } from '../index.ts';
import { Component, type ComponentOptions, type Save } from './component.ts';

export type DuplicateRuleOptions = ComponentOptions & {
  /** Rows that agree on all these fields are duplicates. */
  fields?: string[];
  action?: 'alert' | 'block';
  /** By default, the next number among the object's rules. */
  sortOrder?: number;
  /** Salesforce cannot save a rule that has filter logic on a custom field. */
  filterOnCustomField?: boolean;
};

/** In the order of the Metadata API's WSDL. */
const BLANKS = {
  actionOnInsert: null,
  actionOnUpdate: null,
  alertText: null,
  description: null,
  duplicateRuleFilter: null,
  duplicateRuleMatchRules: [],
  isActive: false,
  masterLabel: null,
  operationsOnInsert: [],
  operationsOnUpdate: [],
  securityOption: null,
  sortOrder: null,
};
const REQUIRED = ['actionOnInsert', 'actionOnUpdate', 'isActive', 'masterLabel', 'securityOption', 'sortOrder'];

export class DuplicateRule extends Component {
  kind = 'duplicateRule';
  type = 'DuplicateRule';

  constructor(org: LocalOrg, options: DuplicateRuleOptions) {
    super(org, '0Bm', options);
    const blocks = options.action !== 'alert';
    const operations = blocks ? [] : ['Alert', 'Report'];
    const matchRule = {
      matchRuleSObjectType: this.object.name,
      matchingRule: `${options.name}_Match`,
      objectMapping: null,
    };
    this.metadata = {
      ...BLANKS,
      actionOnInsert: blocks ? 'Block' : 'Allow',
      actionOnUpdate: blocks ? 'Block' : 'Allow',
      alertText: blocks ? null : 'Use one of these records?',
      description: options.description ?? 'Finds <likely> duplicates & stops them.',
      duplicateRuleMatchRules: [matchRule],
      isActive: options.active ?? true,
      masterLabel: options.name.replaceAll('_', ' '),
      operationsOnInsert: operations,
      operationsOnUpdate: operations,
      securityOption: 'EnforceSharingRules',
      sortOrder: options.sortOrder ?? org.setup.on(this.object, this.kind).length + 1,
    };
  }

  get active() {
    return this.metadata.isActive;
  }

  checked(sent) {
    const metadata = this.replacement(sent, BLANKS, REQUIRED);
    this.checkManaged(metadata, 'isActive', this.features.managedRulesSwitchable);
    if (metadata.alertText && metadata.actionOnInsert !== 'Allow' && metadata.actionOnUpdate !== 'Allow')
      throw new ApiError('FIELD_INTEGRITY_EXCEPTION', 'Alert text can be set only if an action is Allow.');
    if (this.options.filterOnCustomField)
      throw new ApiError('FIELD_INTEGRITY_EXCEPTION', 'The filter logic references an undefined filter.');
    // An element that is left out is the same as a nil one.
    const matchRules = metadata.duplicateRuleMatchRules?.map((rule) => ({ objectMapping: null, ...rule }));
    return { ...metadata, duplicateRuleMatchRules: matchRules };
  }

  fire(row, save: Save) {
    const { fields = ['Name'] } = this.options;
    if (!this.starts(row, save) || fields.some((name) => (row[name] ?? null) === null)) return;
    const action = save.operation === 'insert' ? this.metadata.actionOnInsert : this.metadata.actionOnUpdate;
    if (action === 'Allow' && save.allowDuplicates) return;
    const alike = this.org.data.find(this.object.name, Object.fromEntries(fields.map((name) => [name, row[name]])));
    if (alike.some((other) => other.Id !== row.Id)) reject('DUPLICATES_DETECTED', 'Use one of these records?');
  }

  dataRows() {
    const row = {
      ...this.commonColumns(),
      DeveloperName: this.options.name,
      MasterLabel: this.metadata.masterLabel,
      SobjectType: this.object.name,
      IsActive: this.active,
    };
    return { DuplicateRule: [row] };
  }
}

/** Throws unless the object's rules would number 1, 2, 3 once these rules have their new metadata. */
export function checkSortOrder(rule: Component, changes: Map<Component, { sortOrder: number }>) {
  const siblings = rule.org.setup.on(rule.object, rule.kind);
  if (rule.features.sortOrderPassesTogether && siblings.every((sibling) => changes.has(sibling))) return;
  const numbers = siblings.map((sibling) => (changes.get(sibling) ?? sibling.metadata).sortOrder);
  if (numbers.sort((a, b) => a - b).some((number, index) => number !== index + 1))
    throw new ApiError('FIELD_INTEGRITY_EXCEPTION', 'SortOrder must be in sequential order from 1');
}
