import type { OrgData } from '../data.ts';
import { readOnly, typed } from '../schema/declaration.ts';
import type { SObject } from '../schema/schema.ts';

/** The declaration of a roll-up summary field: the count of the children, or the sum of one of their fields. */
export const rollUp = (child: string, lookup: string, sum?: string) =>
  typed('double', readOnly, { default: 0, rollUp: { child, lookup, sum }, recorded: { calculated: true } });

/** The standard objects whose parent holds their total. */
const LINE_PARENTS = { OpportunityLineItem: 'OpportunityId', QuoteLineItem: 'QuoteId', OrderItem: 'OrderId' };

/** The parents that the save or delete of a child saves in turn, with their new values. */
export function* parentsToSave(data: OrgData, object: SObject, row, old) {
  const lineParent = data.row(row[LINE_PARENTS[object.name]]);
  if (lineParent) yield { id: lineParent.Id, changes: {} };
  for (const field of data.schema.rollUps) {
    const { child, lookup, sum } = field.rollUp;
    if (child !== object.name) continue;
    for (const id of new Set([row[lookup], old?.[lookup]])) {
      const parent = data.row(id);
      if (!parent) continue;
      const children = data.find(child, { [lookup]: id });
      const value = children.reduce((total, record) => total + (sum ? Number(record[sum]) : 1), 0);
      if (value !== parent[field.name]) yield { id, changes: { [field.name]: value } };
    }
  }
}
