/** Checks the flags of init and copy against the org. */
import type { Diagnostics } from '../core/diagnostics.ts';
import { namesOf, type ObjectDescribe } from '../schema/describe.ts';
import { bundle } from '../core/messages.ts';
import type { OrgClient } from '../org/client.ts';
import { QueryTooHeavyError, RequestFailedError } from '../org/errors.ts';
import { checkCondition, SoqlFault } from '../plan/soql.ts';
import { nearestList, nearestTo } from '../source/nearestField.ts';
import { exclusionOf } from './eligibleObjects.ts';

const messages = bundle('subset.init');
const planMessages = bundle('plan');

const UNKNOWN_NAME = /(?:No such column|Didn't understand relationship) '(\w+)'(?: on entity '(\w+)')?/;

/** What the user asks a plan for. Each key is a flag of init. */
export type PlanRequest = ObjectFlags & {
  where?: string;
  limit?: number;
  refresh?: boolean;
  mask: boolean;
  cover: string[];
  shiftDates: boolean;
};

type ObjectFlags = {
  from?: string;
  /** Unset to have the children proposed. */
  with?: string[];
  add?: string[];
  without?: string[];
  whole?: string[];
};

/** The objects that the user asks for. */
export type Scope = {
  starts: ObjectDescribe[];
  /** Those of `--with` and `--add`. */
  named: ObjectDescribe[];
  whole: ObjectDescribe[];
  without: Set<string>;
  /** Whether the children that the starting and named objects own come too. */
  takesOwnedChildren: boolean;
};

/** Looks up the objects that the flags name, and leaves out those that no plan should list. */
export async function scopeOf(org: OrgClient, flags: ObjectFlags, diagnostics: Diagnostics): Promise<Scope> {
  const findAll = async (flag: keyof ObjectFlags): Promise<ObjectDescribe[]> => {
    const names = [flags[flag] ?? []].flat();
    const objects = await Promise.all(names.map((name) => findObject(org, name, flag, diagnostics)));
    return [...new Set(objects.filter((object) => object !== undefined))];
  };
  const [starts, listed, added, whole, without] = await Promise.all([
    findAll('from'),
    findAll('with'),
    findAll('add'),
    findAll('whole'),
    findAll('without'),
  ]);
  const refuseBoth = (objects: ObjectDescribe[], flag: string, others: ObjectDescribe[], otherFlag: string): void => {
    for (const { name } of objects.filter((object) => others.includes(object)))
      diagnostics.error(messages.createError('error.inTwoFlags', [name, flag, otherFlag]));
  };
  refuseBoth(starts, '--from', whole, '--whole');
  const wanted = { '--from': starts, '--with': listed, '--add': added, '--whole': whole };
  for (const [flag, objects] of Object.entries(wanted)) refuseBoth(objects, flag, without, '--without');
  diagnostics.refuseIfAny();
  return {
    starts,
    named: [...new Set([...listed, ...added])],
    whole,
    without: new Set(namesOf(without)),
    takesOwnedChildren: !flags.with,
  };
}

async function findObject(
  org: OrgClient,
  name: string,
  flag: keyof ObjectFlags,
  diagnostics: Diagnostics,
): Promise<ObjectDescribe | undefined> {
  // Asked for beside the describes, the list of objects costs no round trip of its own.
  const [object, known] = await Promise.all([org.catalog.describe(name), org.catalog.objects()]);
  if (!object) {
    const nearest = nearestList(name, namesOf(known.filter((candidate) => !exclusionOf(candidate))));
    diagnostics.error(messages.createError('error.unknownObject', [name, `--${flag}`], [nearest]));
    return undefined;
  }
  const exclusion = exclusionOf(object);
  if (!exclusion || flag === 'without') return object;
  const tokens = [object.name, messages.getMessage(`why.${exclusion}`)];
  if (flag === 'from') diagnostics.error(messages.createError('error.cannotStart', tokens));
  else if (flag === 'whole') diagnostics.error(messages.createError('error.cannotTakeWhole', tokens));
  else diagnostics.warn(messages.getMessage('warning.leftOut', tokens));
  return undefined;
}

/** Counts the rows that the subset starts from, which also puts the condition to the org. Undefined on a timeout. */
export async function countStartingRows(
  org: OrgClient,
  object: string,
  { where, limit }: PlanRequest,
): Promise<number | undefined> {
  try {
    if (where) checkCondition(where);
    return await org.read.count({ object, where, limit });
  } catch (error) {
    if (error instanceof QueryTooHeavyError) return undefined;
    if (error instanceof SoqlFault) throw planMessages.createError('error.invalidSoql', ['--where', error.message]);
    if (!where || !(error instanceof RequestFailedError) || error.status !== 400) throw error;
    const [, field, entity = object] = UNKNOWN_NAME.exec(error.detail) ?? [];
    const nearest = await nearestTo(org.catalog, object, error.detail, where);
    if (!nearest) throw messages.createError('error.badWhere', [object, error.detail]);
    throw messages.createError('error.unknownField', [entity, field], [nearest]);
  }
}
