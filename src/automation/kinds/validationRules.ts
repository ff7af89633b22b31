// Validation rules, which are switched in their Tooling metadata.
import type { AutomationType } from '../model.ts';
import type { SwitchOf } from '../pauseList.ts';
import { stateOf, withNamespace } from './common.ts';

const TYPE = 'ValidationRule';
const OBJECT = 'EntityDefinition.QualifiedApiName';

export const validationRules: AutomationType<SwitchOf<'validationRule'>> = {
  // Some orgs fail a query that filters by object, so it has no filter.
  async list({ api }) {
    const fields = ['Id', 'ValidationName', 'Active', 'ErrorMessage', OBJECT, 'NamespacePrefix'];
    const rules = await api.query({ tooling: true, object: TYPE, fields });
    return rules
      .filter((rule) => rule[OBJECT])
      .map((rule) => ({
        kind: 'validationRule',
        id: rule.Id!,
        name: `${rule[OBJECT]}.${withNamespace(rule, 'ValidationName')}`,
        object: rule[OBJECT]!,
        isActive: rule.Active === 'true',
        errorMessage: rule.ErrorMessage ?? undefined,
      }));
  },

  async read(api, rules) {
    const records = await api.recordsOf(rules, { tooling: true, object: TYPE, fields: ['Id', 'Active'] });
    return records.map((record) => stateOf(record?.Active));
  },

  pause: (api, rules) => api.changeMetadata({ type: TYPE }, rules, () => ({ active: false })),
  restore: (api, rules) => api.changeMetadata({ type: TYPE }, rules, () => ({ active: true })),
};
