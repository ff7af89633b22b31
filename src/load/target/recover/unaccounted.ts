// An unaccounted record is one that the running user created after a request's baseline, and that no response names.
import type { Row } from '../../../core/row.ts';
import { allOf } from '../../../org/soql.ts';
import type { ObjectDescribe } from '../../../schema/describe.ts';
import { ruleOf } from '../../../schema/rules.ts';
import { holdsText } from '../../model/storedValues.ts';
import type { CheckContext } from '../context.ts';
import type { PendingInsert, Verdict } from '../../store/journal/pendingWrites.ts';
import { timeLiteral } from './baseline.ts';
import { RecordIndex } from './recordIndex.ts';
import { asUserSees, filledFields, isParentLookup, parentIdsOf } from './values.ts';

/** A request with no response, and the unaccounted records that it may have created, oldest first. */
export type RequestSearch = { request: PendingInsert; candidates: Set<Row> };

/** Lists the candidates of each request to one object. A record that several requests share is the same object in each. */
export async function searchFor(
  context: CheckContext,
  describe: ObjectDescribe,
  requests: PendingInsert[],
): Promise<RequestSearch[]> {
  const byBaseline = Map.groupBy(requests, ({ baselineId }) => baselineId);
  const idsByBaseline = new Map<number, Set<string>>();
  await Promise.all(
    byBaseline.entries().map(async ([id, sharing]) => idsByBaseline.set(id, await unaccountedIds(context, sharing))),
  );
  const allIds = new Set(idsByBaseline.values().flatMap((ids) => ids));
  const isDisowned = (record: Row): boolean => verdictOn(context, describe, record) === 'notOurs';
  const records = (await readRecords(context, describe, requests, allIds)).filter((record) => !isDisowned(record));
  return byBaseline
    .entries()
    .flatMap(([baselineId, sharing]) => {
      const recent = records.filter(({ Id }) => idsByBaseline.get(baselineId)!.has(Id!));
      const candidates = new Set(withoutSideEffects(context, describe, sharing, recent));
      return sharing.map((request) => ({ request, candidates }));
    })
    .toArray();
}

export const verdictOn = ({ journal }: CheckContext, { name }: ObjectDescribe, record: Row): Verdict | undefined =>
  journal.pendingWrites.verdictOn(asUserSees(name, record).id);

export const allCandidates = (searches: RequestSearch[]): Row[] => {
  const distinctSets = new Set(searches.map(({ candidates }) => candidates));
  return [...new Set(distinctSets.values().flatMap((candidates) => candidates))];
};

/** Reads the fields that the requests sent, and the lookups to parents. */
export async function readRecords(
  { org }: CheckContext,
  describe: ObjectDescribe,
  requests: PendingInsert[],
  ids: Iterable<string>,
): Promise<Row[]> {
  const sent = requests.flatMap(({ rows }) => rows.flatMap(({ record }) => Object.keys(record)));
  const wanted = new Set(['Id', ...sent, ...(ruleOf(describe.name).alwaysExported ?? [])]);
  const fields = describe.fields
    .filter((field) => isParentLookup(field) || (wanted.has(field.name) && field.type !== 'base64'))
    .map(({ name }) => name);
  const byId = await org.read.allByValues({ object: describe.name, fields }, 'Id', ids);
  return [...byId.values()].sort((a, b) => (a.Id! < b.Id! ? -1 : 1));
}

/** For requests that share a baseline. */
async function unaccountedIds({ org, journal }: CheckContext, requests: PendingInsert[]): Promise<Set<string>> {
  const { object, baselineId } = requests[0]!;
  const baseline = journal.pendingWrites.baseline(baselineId);
  const deadline = Math.max(...requests.map((request) => request.deadline));
  const isWindowClosed = baseline.trustsCreatedDate && org.http.orgTime() > deadline;
  const where = allOf(baseline.condition, isWindowClosed ? `CreatedDate <= ${timeLiteral(deadline)}` : undefined);
  const older = new Set(baseline.olderIds);
  const ids = new Set<string>();
  await org.read.each({ object, fields: ['Id'], where }, (records) => {
    for (const { Id } of records) if (!older.has(Id!) && !journal.accountsFor(Id!)) ids.add(Id!);
  });
  return ids;
}

/**
 * Leaves out what automation created for the job's other requests, such as a trigger's Task under each new Account.
 * Such a record has a parent that the job wrote after the baseline, and that none of these requests' rows has. But a
 * trigger may also assign a parent, so a record stays if its text is that of just one row.
 */
function withoutSideEffects(
  context: CheckContext,
  describe: ObjectDescribe,
  requests: PendingInsert[],
  records: Row[],
): Row[] {
  const { pendingWrites } = context.journal;
  const baseline = pendingWrites.baseline(requests[0]!.baselineId);
  const sent = requests.flatMap(({ rows }) => rows.map(({ record }) => record));
  const ownParents = new Set(parentIdsOf(describe, sent));
  const sideEffects = new Set(
    records.filter((record) => {
      const otherParents = parentIdsOf(describe, [record]).filter((id) => !ownParents.has(id));
      // The undo log of an earlier import is gone, so there any record that the id map knows counts.
      return baseline.logPosition === null
        ? otherParents.some((id) => context.journal.accountsFor(id))
        : pendingWrites.wroteSince(baseline, otherParents);
    }),
  );
  const index = new RecordIndex([...sideEffects]);
  const textOf = (record: Row): string =>
    JSON.stringify(filledFields(describe, record).flatMap((field) => (holdsText(field) ? record[field.name] : [])));
  for (const [first, ...sameText] of Map.groupBy(sent, textOf).values()) {
    const textFields = filledFields(describe, first!).filter(holdsText);
    if (sameText.length > 0 || textFields.length === 0) continue;
    const [match, ...others] = index.containing(first!, textFields).take(2);
    if (match && others.length === 0) sideEffects.delete(match);
  }
  return records.filter((record) => !sideEffects.has(record));
}
