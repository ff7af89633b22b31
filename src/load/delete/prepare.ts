import { fieldOf, type ObjectDescribe } from '../../schema/describe.ts';
import { ruleOf } from '../../schema/rules.ts';
import type { DeleteScope } from '../model/deletes.ts';
import { draftStatuses } from '../read/deferrals.ts';
import type { FieldValueChange } from '../store/journal/temporaryChangeLog.ts';
import type { Deletion } from './deletion.ts';

/** The temporary changes without which the org would refuse the delete. */
export async function changesToPrepare(deletion: Deletion): Promise<FieldValueChange[]> {
  const changes = await Promise.all([
    ...(await deletion.objects('activated')).map((object) => backToDraft(deletion, object)),
    ...(await deletion.objects()).map((object) => stopSync(deletion, object)),
    ordersOfItemsBackToDraft(deletion),
  ]);
  // An order may be deleted together with its products.
  return [...new Map(changes.flat().map((change) => [`${change.id} ${change.field}`, change])).values()];
}

async function backToDraft(deletion: Deletion, { name }: ObjectDescribe): Promise<FieldValueChange[]> {
  const [change] = await draftStatuses(deletion.context, ruleOf(name).activation!.statuses);
  return changesOf(deletion, { object: name, field: 'Status', temporary: change! }, 'activated');
}

/** An activated order does not give up a product, as undo asks of an order that gained one. */
async function ordersOfItemsBackToDraft(deletion: Deletion): Promise<FieldValueChange[]> {
  const { items, statuses } = ruleOf('Order').activation!;
  if (!(await deletion.objects()).some(({ name }) => name === items)) return [];
  const order = await deletion.context.org.catalog.describe('Order');
  const where = `Order.${order && fieldOf(order, 'StatusCode') ? 'StatusCode' : 'Status'} = 'Activated'`;
  const statusById = new Map<string, string>();
  const select = { object: items!, fields: ['OrderId', 'Order.Status'], where };
  await deletion.readListed(select, 'all', (item) => statusById.set(item.OrderId!, item['Order.Status']!));
  if (statusById.size === 0) return [];
  const [draft] = await draftStatuses(deletion.context, statuses);
  return [...statusById].map(([id, original]) => {
    return { kind: 'fieldValue', object: 'Order', id, field: 'Status', original, temporary: draft! };
  });
}

/** While an opportunity is synced, the org makes its lines anew as those of its quote are deleted. */
async function stopSync(deletion: Deletion, describe: ObjectDescribe): Promise<FieldValueChange[]> {
  const { syncedBy } = ruleOf(describe.name);
  const field = syncedBy && fieldOf(describe, syncedBy);
  return field ? changesOf(deletion, { object: describe.name, field: field.name, temporary: null }, 'all') : [];
}

/** A change for each record in the scope that has another value in the field. */
async function changesOf(
  deletion: Deletion,
  { object, field, temporary }: Pick<FieldValueChange, 'object' | 'field' | 'temporary'>,
  scope: DeleteScope,
): Promise<FieldValueChange[]> {
  const byId = new Map<string, FieldValueChange>();
  await deletion.readListed({ object, fields: [field], where: `${field} != null` }, scope, (record) => {
    const id = record.Id!;
    const original = record[field]!;
    if (original !== temporary) byId.set(id, { kind: 'fieldValue', object, id, field, original, temporary });
  });
  return [...byId.values()];
}
