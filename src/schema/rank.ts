// Ranks the lookups between objects by how closely the child belongs to the parent.
import type { ChildRelationship, FieldDescribe, ObjectDescribe } from './describe.ts';
import { isRequired } from './fields.ts';

/** One lookup to one of its parents. */
export type Edge = { child: ObjectDescribe; field: FieldDescribe; parent: ObjectDescribe };

/** Whether deleting the parent deletes the child. */
export const cascades = (edge: Edge): boolean =>
  edge.field.cascadeDelete || seenFromParent(edge).some(({ cascadeDelete }) => cascadeDelete);

/** Whether a child keeps its parent from being deleted. */
export const restricts = (edge: Edge): boolean => seenFromParent(edge).some(({ restrictedDelete }) => restrictedDelete);

const seenFromParent = ({ child, field, parent }: Edge): ChildRelationship[] =>
  parent.childRelationships.filter((found) => found.childSObject === child.name && found.field === field.name);

const stem = (object: ObjectDescribe): string => object.name.replace(/__c$/, '');

/** The signs that a child belongs to its parent, the strongest first. The fourth holds for Order and OrderItem. */
const merits = (edge: Edge): boolean[] => [
  !edge.field.isIdField,
  cascades(edge),
  isRequired(edge.child, edge.field),
  edge.parent.name !== edge.child.name && stem(edge.child).startsWith(stem(edge.parent)),
  !edge.field.custom,
];

/** Sorts the closest relationships first: real lookups, cascade-delete, required, named after the parent, standard, then by name. */
export function byRank(a: Edge, b: Edge): number {
  const ofA = merits(a);
  const ofB = merits(b);
  const differs = ofA.findIndex((merit, index) => merit !== ofB[index]);
  if (differs >= 0) return ofA[differs] ? -1 : 1;
  const name = (edge: Edge): string => `${edge.field.name} ${edge.child.name} ${edge.parent.name}`;
  return name(a).localeCompare(name(b), 'en');
}
