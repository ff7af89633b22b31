// Reads what Setup's objects have in common.
import type { Row } from '../../core/row.ts';
import type { SwitchState } from '../model.ts';

export const withNamespace = (row: Row, nameField: string): string =>
  row.NamespacePrefix ? `${row.NamespacePrefix}__${row[nameField]}` : row[nameField]!;

/** Setup names a standard object by its API name, and may name a custom one by an id. */
export const objectNameIn = (nameOrId?: string | null): string | undefined =>
  nameOrId && /^[A-Za-z]/.test(nameOrId) ? nameOrId : undefined;

/** The state of something whose checkbox or status is `value`. */
export function stateOf(value: unknown, { on = 'true', off = 'false' } = {}): SwitchState {
  if (String(value) === on) return 'original';
  return String(value) === off ? 'paused' : 'changed';
}
