import { fieldOf, sameName } from '../../schema/describe.ts';
import { nearestNames } from '../../schema/nearest.ts';
import type { Deferral } from '../../schema/rule.ts';
import { CPQ_STARTING_FIELDS } from '../../schema/rules/cpq.ts';
import type { Context } from '../../org/context.ts';
import { bundle } from '../../core/messages.ts';
import type { Entry } from '../../plan/plan.ts';
import type { Table } from '../model/table.ts';

const messages = bundle('load.read');

/** The table's fields that wait for its rows' children, by the plan or by a rule. */
export async function deferredFieldsOf(
  context: Context,
  { describe, rule, fields }: Table,
  entry: Entry,
): Promise<Deferral[]> {
  const deferrals: Deferral[] = [];
  for (const [name, initial] of Object.entries(entry.setAfterChildren)) {
    const field = fieldOf(describe, name);
    if (field?.updateable) deferrals.push({ field: field.name, initial, unless: initial ? [initial] : [] });
    else {
      const open = describe.fields.flatMap((other) => (other.updateable ? other.name : []));
      const nearest = nearestNames(name, open).join(', ');
      context.diagnostics.error(messages.createError('error.cannotHoldBack', [entry.place, name, nearest]));
    }
  }
  if (rule.activation) {
    const { statuses, items } = rule.activation;
    const drafts = await draftStatuses(context, statuses);
    const initial = deferrals.find(({ field }) => field === 'Status')?.initial ?? drafts[0]!;
    deferrals.unshift({ field: 'Status', initial, unless: drafts, alone: true, reopenFor: items ? [items] : [] });
  }
  if (rule.deferral) deferrals.push(rule.deferral);
  if (rule.syncedBy) deferrals.push({ field: rule.syncedBy, initial: null, unless: [], reopenFor: [] });
  for (const { field } of CPQ_STARTING_FIELDS.filter(({ object }) => object === describe.name))
    deferrals.push({ field, initial: null, unless: ['false'], alone: true, startsCpq: true, reopenFor: [] });
  return deferrals.filter((deferral) => fields.some(({ name }) => sameName(name, deferral.field)));
}

/** The org's own names for the statuses of the Draft category, the default first. */
export async function draftStatuses({ org }: Context, object: string): Promise<string[]> {
  const read = { object, fields: ['ApiName'], where: "StatusCode = 'Draft'", orderBy: 'IsDefault DESC, SortOrder' };
  const drafts = (await org.catalog.describe(object)) ? await org.read.all(read) : [];
  return drafts.length > 0 ? drafts.map(({ ApiName }) => ApiName!) : ['Draft'];
}
