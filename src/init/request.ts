import type { Diagnostics } from '../core/diagnostics.ts';
import type { ObjectDescribe } from '../schema/describe.ts';
import { nearestNames } from '../schema/nearest.ts';
import { bundle } from '../core/messages.ts';
import type { OrgClient } from '../org/client.ts';
import { QueryTooHeavyError, RequestFailedError } from '../org/errors.ts';
import { checkCondition, SoqlFault } from '../plan/soql.ts';
import { nearestTo } from '../source/nearestField.ts';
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
  const [known, ...described] = await Promise.all([
    org.catalog.objects(),
    ...[request.from, ...(request.with ?? [])].map(async (name) => ({
      name,
      object: await org.catalog.describe(name),
    })),
  ]);
  const copyable = known.filter((object) => !exclusionOf(object)).map(({ name }) => name);
  const [start, ...named] = described.flatMap(({ name, object }, index) => {
    const exclusion = object && exclusionOf(object);
    if (object && !exclusion) return [object];
    const flag = index === 0 ? '--from' : '--with';
    if (!object) {
      const nearest = nearestNames(name, copyable).join(', ');
      diagnostics.error(messages.createError('error.unknownObject', [name, flag], [nearest]));
    } else if (index === 0) {
      diagnostics.error(
        messages.createError('error.cannotStart', [object.name, messages.getMessage(`why.${exclusion}`)]),
      );
    } else {
      diagnostics.warn(messages.getMessage('warning.leftOut', [object.name, messages.getMessage(`why.${exclusion}`)]));
    }
    return [];
  });
  diagnostics.refuseIfAny();
  return { start: start!, named: request.with && named };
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
