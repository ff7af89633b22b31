import type { Diagnostics } from '../core/diagnostics.ts';
import { namesOf, type ObjectDescribe } from '../schema/describe.ts';
import { bundle } from '../core/messages.ts';
import type { OrgClient } from '../org/client.ts';
import { QueryTooHeavyError, RequestFailedError } from '../org/errors.ts';
import { checkCondition, SoqlFault } from '../plan/soql.ts';
import { nearestList, nearestTo } from '../source/nearestField.ts';
import { exclusionOf } from './kinds.ts';

const messages = bundle('subset.init');
const planMessages = bundle('plan');

const UNKNOWN_NAME = /(?:No such column|Didn't understand relationship) '(\w+)'(?: on entity '(\w+)')?/;

/** What the user asks a plan for. */
export type PlanRequest = {
  from: string;
  where?: string;
  limit?: number;
  /** Unset to have the children proposed. */
  with?: string[];
  refresh: boolean;
  mask: boolean;
};

/** The objects of `--from` and `--with`, without those that no plan should list. */
export async function namedObjects(
  org: OrgClient,
  request: PlanRequest,
  diagnostics: Diagnostics,
): Promise<{ start: ObjectDescribe; named?: ObjectDescribe[] }> {
  // Asked for beside the describes, the list of objects costs no round trip of its own.
  const allObjects = org.catalog.objects();
  async function find(name: string, flag: '--from' | '--with'): Promise<ObjectDescribe | undefined> {
    const [object, known] = await Promise.all([org.catalog.describe(name), allObjects]);
    if (!object) {
      const nearest = nearestList(name, namesOf(known.filter((candidate) => !exclusionOf(candidate))));
      diagnostics.error(messages.createError('error.unknownObject', [name, flag], [nearest]));
      return undefined;
    }
    const exclusion = exclusionOf(object);
    if (!exclusion) return object;
    const tokens = [object.name, messages.getMessage(`why.${exclusion}`)];
    if (flag === '--from') diagnostics.error(messages.createError('error.cannotStart', tokens));
    else diagnostics.warn(messages.getMessage('warning.leftOut', tokens));
    return undefined;
  }
  const [start, ...named] = await Promise.all([
    find(request.from, '--from'),
    ...(request.with ?? []).map((name) => find(name, '--with')),
  ]);
  diagnostics.refuseIfAny();
  return { start: start!, named: request.with && named.filter((object) => object !== undefined) };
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
