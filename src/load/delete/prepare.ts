import { fieldOf, type ObjectDescribe } from '../../schema/describe.ts';
import { ruleOf } from '../../schema/rules.ts';
import { draftStatuses } from '../read/deferrals.ts';
import type { FieldValueChange } from '../store/journal/temporaryChangeLog.ts';
import type { Deletion } from './deletion.ts';

/** The temporary changes without which the org would refuse the delete. */
export async function changesToPrepare(deletion: Deletion): Promise<FieldValueChange[]> {
  const syncsStopped = (await deletion.objects()).map((object) => stopSync(deletion, object));
  return (await Promise.all([ordersBackToDraft(deletion), ...syncsStopped])).flat();
}

/** Selects activated orders or contracts. `StatusCode` is the category of `Status`, whose values an org can rename. */
export const activatedCondition = (describe?: ObjectDescribe): string =>
  `${describe && fieldOf(describe, 'StatusCode') ? 'StatusCode' : 'Status'} = 'Activated'`;

/** An activated order cannot be deleted. Nor does it give up a product, as undo asks of an order that gained one. */
async function ordersBackToDraft(deletion: Deletion): Promise<FieldValueChange[]> {
  const { items, statuses } = ruleOf('Order').activation!;
  if (!deletion.list.objects('all').some((object) => object === 'Order' || object === items)) return [];
  const where = activatedCondition(await deletion.context.org.catalog.describe('Order'));
  const orders = { object: 'Order', fields: ['Status'], where };
  const products = { object: items!, fields: ['OrderId', 'Order.Status'], where: `Order.${where}` };
  const statusById = new Map<string, string>();
  await Promise.all([
    deletion.readListed(orders, 'all', (order) => statusById.set(order.Id!, order.Status!)),
    deletion.readListed(products, 'all', (item) => statusById.set(item.OrderId!, item['Order.Status']!)),
  ]);
  if (statusById.size === 0) return [];
  const [draft] = await draftStatuses(deletion.context, statuses);
  return [...statusById].map(([id, original]) => {
    return { kind: 'fieldValue', object: 'Order', id, field: 'Status', original, temporary: draft! };
  });
}

/** While an opportunity is synced, the org makes its lines anew as those of its quote are deleted. */
async function stopSync(deletion: Deletion, describe: ObjectDescribe): Promise<FieldValueChange[]> {
  const object = describe.name;
  const { syncedBy: field } = ruleOf(object);
  if (!field || !fieldOf(describe, field)) return [];
  const quoteById = new Map<string, string>();
  const query = { object, fields: [field], where: `${field} != null` };
  await deletion.readListed(query, 'all', (record) => quoteById.set(record.Id!, record[field]!));
  return [...quoteById].map(([id, original]) => ({ kind: 'fieldValue', object, id, field, original, temporary: null }));
}
