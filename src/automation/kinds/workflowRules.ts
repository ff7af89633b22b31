import { bundle } from '../../core/messages.ts';
import { ignoreRefusal } from '../../org/faults.ts';
import type { AutomationType, Listed, ListingContext } from '../model.ts';
import { nameOf, type SwitchOf } from '../pauseList.ts';
import { objectNameIn, PACKAGE_FIELDS, packageOf, stateOf, withActive, withNamespace } from './common.ts';

const messages = bundle('automation');

type Rule = SwitchOf<'workflowRule'>;
type WithActions = { actions?: Array<{ type: string }> | null };
type Metadata = WithActions & { active: boolean; workflowTimeTriggers?: WithActions[] | null };

const TYPE = 'WorkflowRule';

export const workflowRules: AutomationType<Rule> = {
  // The query cannot tell whether a rule is active, so each counts as active until it has been inspected.
  async list({ api }) {
    const rules = await api.queryTooling({ object: TYPE, fields: ['Id', 'Name', 'TableEnumOrId', ...PACKAGE_FIELDS] });
    return rules.map((rule) => ({
      kind: 'workflowRule',
      id: rule.Id!,
      name: `${rule.TableEnumOrId}.${withNamespace(rule, 'Name')}`,
      object: objectNameIn(rule.TableEnumOrId),
      isActive: true,
      ...packageOf(rule),
    }));
  },

  inspect: (context, rules) => Promise.all(rules.map((rule) => inspect(context, rule))),

  async read(api, rules) {
    const records = await Promise.all(rules.map(({ id }) => api.retrieve<Metadata>(TYPE, id)));
    return records.map((record) => stateOf(record?.Metadata?.active));
  },

  pause: (api, rules) => api.changeMetadata(TYPE, withActive(rules, false)),
  restore: (api, rules) => api.changeMetadata(TYPE, withActive(rules, true)),
};

async function inspect({ api, warn }: ListingContext, rule: Listed): Promise<Listed> {
  const record = await api.retrieve<Metadata>(TYPE, rule.id).catch(ignoreRefusal);
  if (!record?.Metadata) {
    warn(messages.getMessage('warning.metadataHidden', [nameOf(rule)]));
    return { ...rule, isActive: false };
  }
  const { Metadata: metadata, FullName: fullName } = record;
  const object = rule.object ?? fullName?.split('.')[0];
  const actions = [metadata, ...(metadata.workflowTimeTriggers ?? [])].flatMap((part) => part.actions ?? []);
  return {
    ...rule,
    name: `${object}${rule.name.slice(rule.name.indexOf('.'))}`,
    object,
    isActive: metadata.active,
    hasEmailAlert: actions.some(({ type }) => type === 'Alert'),
  };
}
