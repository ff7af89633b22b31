import type { AutomationType } from '../model.ts';
import type { SwitchOf } from '../pauseList.ts';
import { PACKAGE_FIELDS, packageOf, recordsOf, stateOf, withActive, withNamespace } from './common.ts';

type Rule = SwitchOf<'validationRule'>;

const TYPE = 'ValidationRule';
const OBJECT = 'EntityDefinition.QualifiedApiName';

export const validationRules: AutomationType<Rule> = {
  // Some orgs fail a query that filters by object, so it has no filter.
  async list({ api }) {
    const fields = ['Id', 'ValidationName', 'Active', 'ErrorMessage', OBJECT, ...PACKAGE_FIELDS];
    const rules = await api.queryTooling({ object: TYPE, fields });
    return rules
      .filter((rule) => rule[OBJECT])
      .map((rule) => ({
        kind: 'validationRule',
        id: rule.Id!,
        name: `${rule[OBJECT]}.${withNamespace(rule, 'ValidationName')}`,
        object: rule[OBJECT]!,
        isActive: rule.Active === 'true',
        errorMessage: rule.ErrorMessage ?? undefined,
        ...packageOf(rule),
      }));
  },

  async read(api, rules) {
    const records = await recordsOf(rules, (where) =>
      api.queryTooling({ object: TYPE, fields: ['Id', 'Active'], where }),
    );
    return records.map((record) => stateOf(record?.Active));
  },

  pause: (api, rules) => api.changeMetadata(TYPE, withActive(rules, false)),
  restore: (api, rules) => api.changeMetadata(TYPE, withActive(rules, true)),
};
