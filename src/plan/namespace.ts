import { sameName } from '../schema/describe.ts';

const NAMESPACED = /^\w+?__(?=\w+?__[a-z]+$)/i;

/** `Kiln__c` for `clay__Kiln__c`. In a path, each step loses its namespace. */
export const withoutNamespace = (path: string): string =>
  path
    .split('.')
    .map((step) => step.replace(NAMESPACED, ''))
    .join('.');

export const differOnlyInNamespace = (a: string, b: string): boolean =>
  !sameName(a, b) && sameName(withoutNamespace(a), withoutNamespace(b));

/**
 * The target's name for a custom object, field or relationship that it has under another namespace prefix.
 * Undefined if the target has the name itself, or has two such names, or if the source uses that name as well.
 */
export function inOtherNamespace(name: string, targetNames: string[], sourceNames: string[]): string | undefined {
  if (!name.includes('__') || targetNames.some((other) => sameName(other, name))) return undefined;
  if (sourceNames.some((other) => differOnlyInNamespace(other, name))) return undefined;
  const candidates = targetNames.filter((other) => differOnlyInNamespace(other, name));
  return candidates.length === 1 ? candidates[0] : undefined;
}
