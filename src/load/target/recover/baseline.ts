// A baseline is taken before an insert is sent. If the response is lost, it tells the new records from the older ones.
import { idsIn, type Row } from '../../../core/row.ts';
import type { OrgClient } from '../../../org/client.ts';
import { QueryTooHeavyError } from '../../../org/errors.ts';
import { allOf, literal, quote } from '../../../org/soql.ts';
import { LINK } from '../../../plan/files.ts';
import { fieldOf, type ObjectDescribe } from '../../../schema/describe.ts';
import { inserts, type Table } from '../../model/table.ts';
import type { CheckContext } from '../context.ts';
import type { Baseline, SavedBaseline } from '../../store/journal/pendingWrites.ts';
import { parentIdsOf, hasUniqueKey } from './values.ts';

const NEWEST_READ = 200;

/** After a long check, or a prompt, the same user may have created records elsewhere. */
const FRESH_MS = 10_000;

/** The org gives its time in whole seconds, and its servers' clocks may differ a little. */
const CLOCK_MARGIN_MS = 2000;

/** No record that is created from now on has an earlier CreatedDate. */
export const earliestOrgTime = ({ http }: OrgClient): number => http.orgTime() - CLOCK_MARGIN_MS;

/** A time as a SOQL literal. */
export const timeLiteral = (time: number): string => `${new Date(time).toISOString().slice(0, 19)}Z`;

/** Reads a baseline for each object that the tables may insert into. */
export async function readBaselines(context: CheckContext, tables: Table[]): Promise<Map<string, Baseline>> {
  const inserting = tables.filter(
    (table) => inserts(table) && table.columns.length > 0 && table.describe.name !== LINK.object,
  );
  const describes = new Set(inserting.map(({ describe }) => describe));
  const baselines = describes
    .values()
    .map(async (describe) => [describe.name, await readBaseline(context, describe)] as const);
  return new Map(await Promise.all(baselines));
}

/** Gives each batch of one table its baseline, and takes a new one only where triggers may have created records since. */
export class BatchBaselines {
  readonly #context: CheckContext;
  readonly #describe: ObjectDescribe;
  #taking?: Promise<void>;
  #hasServedABatch = false;

  constructor(context: CheckContext, describe: ObjectDescribe) {
    this.#context = context;
    this.#describe = describe;
  }

  /** Returns the id of the batch's baseline. */
  async forBatch(records: Row[]): Promise<number> {
    if (this.#describe.name === LINK.object) return this.#forFileLinks(records);
    while (this.#taking) await this.#taking;
    if (this.#isOutdatedFor(records)) {
      this.#taking = takeBaseline(this.#context, this.#describe).finally(() => (this.#taking = undefined));
      await this.#taking;
    }
    this.#hasServedABatch = true;
    return this.#latest()!.id;
  }

  /** Salesforce lists a file's links only by document or by record. The match has shown that these links are new. */
  #forFileLinks(links: Row[]): number {
    const condition = `ContentDocumentId IN (${links.map(({ ContentDocumentId }) => quote(ContentDocumentId!)).join()})`;
    const baseline = { condition, olderIds: [], trustsCreatedDate: false, takenAt: Date.now() };
    return this.#context.journal.pendingWrites.saveBaseline(LINK.object, baseline);
  }

  /**
   * Any earlier write may have made a trigger create such records, so the first batch needs a baseline that follows
   * them all. After that, only the writes of the batch's own parents count, because what a trigger creates under any
   * other parent is told apart by its lookup. A unique key tells the records apart by itself.
   */
  #isOutdatedFor(records: Row[]): boolean {
    const { pendingWrites } = this.#context.journal;
    const describe = this.#describe;
    const baseline = this.#latest();
    if (!baseline) return true;
    if (records.every((record) => hasUniqueKey(describe, { record }))) return false;
    if (this.#hasServedABatch) return pendingWrites.wroteSince(baseline, parentIdsOf(describe, records));
    return pendingWrites.logPosition() !== baseline.logPosition || Date.now() - baseline.takenAt > FRESH_MS;
  }

  #latest(): SavedBaseline | undefined {
    return this.#context.journal.pendingWrites.latestBaseline(this.#describe.name);
  }
}

async function takeBaseline(context: CheckContext, describe: ObjectDescribe): Promise<void> {
  const { pendingWrites } = context.journal;
  const logPosition = pendingWrites.logPosition();
  pendingWrites.saveBaseline(describe.name, await readBaseline(context, describe), logPosition);
}

async function readBaseline({ org, stage }: CheckContext, describe: ObjectDescribe): Promise<Baseline> {
  // Audit fields that the job itself writes say nothing about who created a record, or when.
  const written = stage.tables.filter((table) => table.describe === describe).flatMap(({ fields }) => fields);
  const isTrusted = (name: string): boolean =>
    fieldOf(describe, name) !== undefined && !written.some((field) => field.name === name);
  const { userId } = await org.identity();
  const byThisUser = isTrusted('CreatedById') ? `CreatedById = ${quote(userId)}` : undefined;
  const timeField = ['CreatedDate', 'SystemModstamp'].find(isTrusted);
  const baselineOf = (condition: string | undefined, olderIds: string[]): Baseline => ({
    condition,
    olderIds,
    trustsCreatedDate: timeField === 'CreatedDate',
    takenAt: Date.now(),
  });
  const object = describe.name;
  const known = stage.emptiness.get(object);
  if (known?.isEmpty) return { ...baselineOf(byThisUser, []), takenAt: known.askedAt };
  const readIds = async (where?: string): Promise<string[]> =>
    idsIn(await org.read.all({ object, fields: ['Id'], where }));
  if (!timeField) return baselineOf(byThisUser, await readIds(byThisUser));

  const since = (time?: string): string | undefined => allOf(byThisUser, `${timeField} >= ${time}`);
  let newest: Row[];
  try {
    const orderBy = `${timeField} DESC`;
    newest = await org.read.all({ object, fields: ['Id', timeField], where: byThisUser, orderBy, limit: NEWEST_READ });
  } catch (error) {
    if (!(error instanceof QueryTooHeavyError)) throw error;
    // The table is too large to find the user's newest record in, so the org's clock has to do.
    return baselineOf(since(timeLiteral(earliestOrgTime(org))), []);
  }
  const newestTime = newest[0]?.[timeField];
  if (!newestTime) return baselineOf(byThisUser, []);

  // Times have whole seconds, so the records of the newest second have to be listed.
  const condition = since(literal(newestTime, 'datetime'));
  const sameSecond = newest.filter((record) => record[timeField]?.slice(0, 19) === newestTime.slice(0, 19));
  const olderIds = sameSecond.length < NEWEST_READ ? idsIn(sameSecond) : await readIds(condition);
  return baselineOf(condition, olderIds);
}
