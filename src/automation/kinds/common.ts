import { fullId } from '../../core/ids.ts';
import type { Row } from '../../core/row.ts';
import { chunks } from '../../core/chunks.ts';
import { quote } from '../../org/soql.ts';
import type { Listed, SwitchState } from '../model.ts';

const IDS_A_QUERY = 200;

export const PACKAGE_FIELDS = ['NamespacePrefix', 'ManageableState'];

/** A namespace alone means nothing: in a namespaced scratch org, the project's own components have one. */
export const packageOf = ({ NamespacePrefix, ManageableState }: Row): Pick<Listed, 'namespace' | 'isManaged'> => ({
  namespace: NamespacePrefix ?? undefined,
  isManaged: ManageableState === 'installed' || ManageableState === 'deprecated',
});

export const withNamespace = (row: Row, nameField: string): string =>
  row.NamespacePrefix ? `${row.NamespacePrefix}__${row[nameField]}` : row[nameField]!;

/** Setup names a standard object by its API name, and may name a custom one by an id. */
export const objectNameIn = (nameOrId?: string | null): string | undefined =>
  nameOrId && /^[A-Za-z]/.test(nameOrId) ? nameOrId : undefined;

/** The record of each item, in order, or undefined if it has been deleted. `query` must select `Id`. */
export async function recordsOf(
  items: Array<{ id: string }>,
  query: (where: string) => Promise<Row[]>,
): Promise<Array<Row | undefined>> {
  const queries = chunks(items, IDS_A_QUERY).map((batch) =>
    query(`Id IN (${batch.map(({ id }) => quote(id)).join()})`),
  );
  const records = (await Promise.all(queries)).flat();
  const byId = new Map(records.map((record) => [fullId(record.Id!), record]));
  return items.map(({ id }) => byId.get(fullId(id)));
}

/** The state of something whose checkbox or status is `value`. */
export function stateOf(value: unknown, { on = 'true', off = 'false' } = {}): SwitchState {
  if (String(value) === on) return 'original';
  return String(value) === off ? 'paused' : 'changed';
}

/** The changes that switch rules on or off in their Tooling metadata. */
export const withActive = (rules: Array<{ id: string }>, active: boolean): Array<{ id: string; keys: object }> =>
  rules.map(({ id }) => ({ id, keys: { active } }));
