// Duplicate rules, which can be switched only through the SOAP Metadata API.
import { bundle } from '../../core/messages.ts';
import type { SetupApi } from '../../org/setup/setupApi.ts';
import { readMetadata, updateMetadata } from '../../org/setup/soap.ts';
import type { RowError } from '../../org/writer.ts';
import { namesOf } from '../../schema/describe.ts';
import type { AutomationType, Listed, SwitchErrors } from '../model.ts';
import type { SwitchOf } from '../pauseList.ts';
import { causeOfError } from '../switching.ts';
import { stateOf, withNamespace } from './common.ts';

const messages = bundle('automation');

type DuplicateRule = SwitchOf<'duplicateRule'>;

const TYPE = 'DuplicateRule';
/** The org gives this error no code of its own. */
const SORT_ORDER_ERROR = /SortOrder/i;

export const duplicateRules: AutomationType<DuplicateRule> = {
  list: ({ api }) => listRules(api),

  // Only a rule's metadata says whether it blocks. That takes a call of its own, which a plain import is spared.
  async inspect({ api, willPause }, rules) {
    if (!willPause) return rules;
    try {
      const components = await readMetadata(api, TYPE, namesOf(rules));
      return rules.map((rule) => {
        const component = components.get(rule.name);
        if (!component) return { ...rule, cannotPause: messages.getMessage('noMetadata') };
        return { ...rule, onlyAlerts: component.actionOnInsert !== 'Block' && component.actionOnUpdate !== 'Block' };
      });
    } catch (error) {
      return rules.map((rule) => ({ ...rule, cannotPause: causeOfError(error) }));
    }
  },

  async read(api, rules) {
    const records = await api.recordsOf(rules, { object: TYPE, fields: ['Id', 'IsActive'] });
    return records.map((record) => stateOf(record?.IsActive));
  },

  pause: (api, rules) => setActive(api, rules, false),
  restore: (api, rules) => setActive(api, rules, true),
};

async function listRules(api: SetupApi): Promise<Listed[]> {
  const fields = ['Id', 'DeveloperName', 'NamespacePrefix', 'SobjectType', 'SobjectSubtype', 'IsActive'];
  return (await api.query({ object: TYPE, fields })).map((rule) => ({
    kind: 'duplicateRule',
    id: rule.Id!,
    name: `${rule.SobjectSubtype === 'PersonAccount' ? 'PersonAccount' : rule.SobjectType}.${withNamespace(rule, 'DeveloperName')}`,
    object: rule.SobjectType!,
    isActive: rule.IsActive === 'true',
  }));
}

async function setActive(api: SetupApi, switches: DuplicateRule[], isActive: boolean): Promise<SwitchErrors> {
  // Metadata is found by name, and someone may have renamed a rule during the pause.
  const all = await listRules(api);
  const rules = all.filter((rule) => switches.some(({ id }) => id === rule.id));
  const errors = new Map<string, RowError | undefined>();
  for (const [object, ofObject] of Map.groupBy(rules, (rule) => rule.object)) {
    let errorsByName = await save(api, ofObject, ofObject, isActive);
    // An org can number an object's rules 1, 2, 1, and may then accept only a call that holds them all.
    if (errorsByName.values().some(({ message }) => SORT_ORDER_ERROR.test(message))) {
      const siblings = all.filter((rule) => rule.object === object);
      errorsByName = await save(api, siblings, ofObject, isActive);
    }
    for (const { id, name } of ofObject) errors.set(id, errorsByName.get(name));
  }
  return new Map(switches.map((item) => [item, errors.get(item.id)]));
}

/** Saves `rules` as the org has them, apart from the `isActive` of those that are `switched`. */
async function save(
  api: SetupApi,
  rules: Listed[],
  switched: Listed[],
  isActive: boolean,
): Promise<Map<string, RowError>> {
  const components = await readMetadata(api, TYPE, namesOf(rules));
  for (const { name } of switched) {
    const component = components.get(name);
    if (component) component.isActive = String(isActive);
  }
  return updateMetadata(api, TYPE, [...components.values()]);
}
