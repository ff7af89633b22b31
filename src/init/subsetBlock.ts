import { childName } from './children.ts';
import type { Layout } from './proposal.ts';
import type { PlanRequest } from './request.ts';

/** The plan's `subset` block, as `export.json` spells it. */
export function subsetBlock(start: string, { where, limit }: PlanRequest, { children }: Layout): object {
  return { criteria: [{ object: start, where, limit }], children: children.map(childName) };
}
