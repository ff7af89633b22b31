// What one run has paused. The list can come from a File that any user could have written, so its shape is checked,
// and it holds only what it takes to switch automation on and to take a bypass back.
import { z } from 'zod';
import { bundle } from '../core/messages.ts';

const messages = bundle('automation');

const id = z.string().regex(/^[A-Za-z0-9]{15}([A-Z0-5]{3})?$/);
const apiName = z.string().regex(/^[A-Za-z]\w*$/);
const name = z.string().max(600);

const plain = <const Kind extends string>(kind: Kind) => z.strictObject({ kind: z.literal(kind), id, name });

const switchSchema = z.discriminatedUnion('kind', [
  plain('validationRule'),
  plain('workflowRule'),
  plain('trigger'),
  plain('duplicateRule'),
  plain('handler'),
  plain('flow').extend({ version: z.int().positive() }),
  plain('permissionSet').extend({ userId: id }),
  z.strictObject({
    kind: z.literal('setting'),
    name: apiName,
    userId: id,
    fields: z.array(
      z.strictObject({ name: apiName.endsWith('__c'), original: z.string().nullable(), temporary: z.string() }),
    ),
    /** Set if the pause creates the user's record: a digest of the values that the record's other fields get. */
    createdWith: z.string().optional(),
  }),
]);

export const pauseListSchema = z.strictObject({
  format: z.literal(1),
  runId: z.uuid(),
  orgId: id,
  userId: id,
  switches: z.array(switchSchema),
});

/** One rule, flow, trigger or handler that is switched off, or one bypass that the running user is given. */
export type Switch = z.output<typeof switchSchema>;
export type SwitchOf<Kind extends Switch['kind']> = Extract<Switch, { kind: Kind }>;
export type PauseList = z.output<typeof pauseListSchema>;

export const isBypass = (item: Switch): item is SwitchOf<'permissionSet' | 'setting'> => 'userId' in item;

/** Two switches are the same if their keys are. */
export const switchKeyOf = ({ kind, id, name }: { kind: string; id?: string; name: string }): string =>
  `${kind} ${id ?? name}`;

export const without = (switches: Switch[], others: Switch[]): Switch[] => {
  const otherKeys = new Set(others.map(switchKeyOf));
  return switches.filter((item) => !otherKeys.has(switchKeyOf(item)));
};

export const isAmong = (item: Switch, others: Switch[]): boolean =>
  others.some((other) => switchKeyOf(other) === switchKeyOf(item));

/** Such as "the flow Welcome". */
export const nameOf = ({ kind, name }: Pick<Switch, 'kind' | 'name'>): string =>
  `${messages.getMessage(`kind.${kind}`)} ${name}`;

/** What to do by hand in place of a restore. */
export function instructionFor(item: Switch): string {
  if (item.kind === 'flow') return messages.getMessage('byHand.flow', [item.version, item.name]);
  if (item.kind === 'permissionSet') return messages.getMessage('byHand.permissionSet', [item.name, item.userId]);
  if (item.kind !== 'setting') return messages.getMessage('byHand.activate', [nameOf(item)]);
  const values = item.fields.map((field) => `${field.name} = ${field.original}`).join(', ');
  return messages.getMessage('byHand.setting', [values, item.name, item.userId]);
}
