// Workflow rules. Only a rule's own Tooling metadata says whether it is active, and it is switched there.
import { bundle } from '../../core/messages.ts';
import { ignoreRefusal } from '../../org/faults.ts';
import type { AutomationType, Listed, ListingContext } from '../model.ts';
import { nameOf, type SwitchOf } from '../pauseList.ts';
import { objectNameIn, stateOf, withNamespace } from './common.ts';

const messages = bundle('automation');

type WithActions = { actions?: Array<{ type: string }> | null };
type Metadata = WithActions & { active: boolean; workflowTimeTriggers?: WithActions[] | null };

const TYPE = 'WorkflowRule';

export const workflowRules: AutomationType<SwitchOf<'workflowRule'>> = {
  // The query cannot tell whether a rule is active, so each counts as active until it has been inspected.
  async list({ api }) {
    const fields = ['Id', 'Name', 'TableEnumOrId', 'NamespacePrefix'];
    return (await api.query({ tooling: true, object: TYPE, fields })).map((rule) => ({
      kind: 'workflowRule',
      id: rule.Id!,
      name: `${rule.TableEnumOrId}.${withNamespace(rule, 'Name')}`,
      object: objectNameIn(rule.TableEnumOrId),
      isActive: true,
    }));
  },

  inspect: (context, rules) => Promise.all(rules.map((rule) => inspect(context, rule))),

  async read(api, rules) {
    const records = await Promise.all(rules.map(({ id }) => api.retrieve<Metadata>(TYPE, id)));
    return records.map((record) => stateOf(record?.Metadata?.active));
  },

  pause: (api, rules) => api.changeMetadata({ type: TYPE }, rules, () => ({ active: false })),
  restore: (api, rules) => api.changeMetadata({ type: TYPE }, rules, () => ({ active: true })),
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
