// A permission set that the running user has for the length of the job, so that automation which checks for it stands aside.
import type { Diagnostics } from '../../core/diagnostics.ts';
import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import type { SetupApi } from '../../org/setup/setupApi.ts';
import { quote } from '../../org/soql.ts';
import { sameName } from '../../schema/describe.ts';
import { withNamespace } from '../kinds/common.ts';
import type { SwitchErrors, Switcher } from '../model.ts';
import type { SwitchOf } from '../pauseList.ts';

const messages = bundle('automation');

type Assignment = SwitchOf<'permissionSet'>;

const ASSIGNMENT = 'PermissionSetAssignment';

export const permissionSets: Switcher<Assignment> = {
  async read(api, switches) {
    const assignments = await Promise.all(switches.map((assignment) => find(api, assignment)));
    return assignments.map((assignment) => (assignment ? 'paused' : 'original'));
  },

  async pause(api, switches) {
    const describe = await api.catalog.describe(ASSIGNMENT);
    if (!describe) throw messages.createError('error.objectHidden', [ASSIGNMENT]);
    const records = switches.map(({ id, userId }) => ({ PermissionSetId: id, AssigneeId: userId }));
    const results = await api.insertRecords(describe, records);
    return new Map(switches.map((assignment, index) => [assignment, results[index]?.error]));
  },

  async restore(api, switches) {
    const errors: SwitchErrors = new Map();
    for (const assignment of switches) {
      const record = await find(api, assignment);
      if (record) errors.set(assignment, (await api.deleteRecord(record.Id!)).error);
    }
    return errors;
  },
};

async function find(api: SetupApi, { id, userId }: Assignment): Promise<Row | undefined> {
  const where = `PermissionSetId = ${quote(id)} AND AssigneeId = ${quote(userId)}`;
  return (await api.query({ object: ASSIGNMENT, fields: ['Id'], where }))[0];
}

/** The plan's permission sets. An unknown one is reported to the diagnostics. */
export async function permissionSetSwitches(
  api: SetupApi,
  names: string[],
  diagnostics: Diagnostics,
): Promise<Assignment[]> {
  if (names.length === 0) return [];
  const { userId } = await api.org.identity();
  const bareNames = names.map((name) => quote(name.split('__').at(-1)!));
  const fields = ['Id', 'Name', 'NamespacePrefix'];
  const sets = await api.query({ object: 'PermissionSet', fields, where: `Name IN (${bareNames.join()})` });
  const switches = new Map<string, Assignment>();
  for (const name of names) {
    // In a namespaced scratch org, the project's own permission sets have the namespace too.
    const set =
      sets.find((candidate) => sameName(withNamespace(candidate, 'Name'), name)) ??
      sets.find((candidate) => sameName(candidate.Name!, name));
    if (set) switches.set(set.Id!, { kind: 'permissionSet', id: set.Id!, name, userId });
    else diagnostics.error(messages.createError('error.unknownPermissionSet', [name, api.org.name]));
  }
  return [...switches.values()];
}
