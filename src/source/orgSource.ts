import { bundle } from '../core/messages.ts';
import { AMPLE_CALLS, assertAllowance } from '../org/callCost.ts';
import { downloadBlob } from '../org/blobs.ts';
import type { Catalog } from '../org/catalog.ts';
import type { OrgClient } from '../org/client.ts';
import { QueryTooHeavyError, RequestFailedError } from '../org/errors.ts';
import { isUnreadable } from '../org/faults.ts';
import { hasPermission } from '../org/permissions.ts';
import type { OnRows, Read } from '../org/reader.ts';
import { allOf, literal, quote } from '../org/soql.ts';
import { withNearest } from './nearestField.ts';
import type { QueryCondition, QuerySpec, ReadRequest, RecordSource, ValueFilter } from './recordSource.ts';

const messages = bundle('select');

/** Children are read with one more query for each so many parents, up to the most queries. */
const PARENTS_PER_QUERY = 500;
const MAX_QUERIES_AT_ONCE = 4;

/** An org as the source of records. This is the only place where a query of selection or export becomes SOQL. */
export class OrgSource implements RecordSource {
  readonly name: string;
  readonly catalog: Catalog;
  readonly #org: OrgClient;

  constructor(org: OrgClient) {
    this.#org = org;
    this.name = org.username;
    this.catalog = org.catalog;
    // `assertCallsLeft` needs the limits before the first read. Asked for now, they arrive along with the describes.
    void org.limits();
  }

  async read({ optionalFields = [], ...request }: ReadRequest, onPage: OnRows): Promise<void> {
    if (optionalFields.length === 0) return this.#read(request, onPage);
    const fields = [...new Set([...request.fields, ...optionalFields])];
    try {
      // After a timeout, leaving the optional fields out is quicker than shorter lists and Bulk.
      await this.#read({ ...request, fields }, onPage, { failOnTimeout: true });
    } catch (error) {
      if (!isUnreadable(error)) throw error;
      await this.#read(request, onPage);
    }
  }

  async count(query: QuerySpec): Promise<number | undefined> {
    try {
      return await this.#org.read.count(clausesOf(query));
    } catch (error) {
      if (error instanceof QueryTooHeavyError) return undefined;
      throw await this.#withPlanLocation(query, error);
    }
  }

  missing(): Promise<Map<string, string>> {
    return Promise.resolve(new Map<string, string>());
  }

  async download(blob: { object: string; field: string }, id: string, path: string): Promise<void> {
    await downloadBlob(this.#org, blob, id, path);
  }

  hasPermission(permission: string): Promise<boolean | undefined> {
    return hasPermission(this.#org, permission);
  }

  assertCallsLeft(calls: number): Promise<void> {
    return assertAllowance(this.#org, calls);
  }

  async #read(
    { query, fields, within, checkpoint }: ReadRequest,
    onPage: OnRows,
    { failOnTimeout = false } = {},
  ): Promise<void> {
    const read = { ...clausesOf(query), fields, checkpoint, failOnTimeout };
    try {
      if (!within) return await this.#org.read.each(read, onPage);
      const { field, values, type = 'id' } = within;
      const literals = Iterator.from(values)
        .map((value) => literal(value, type))
        .filter((text) => text !== undefined);
      await this.#org.read.eachIn({ ...read, listLength: this.#listLengthFor(within) }, field, literals, onPage);
    } catch (error) {
      throw await this.#withPlanLocation(query, error);
    }
  }

  /**
   * The org reads the records of one query in turn, page after page. So the children of some thousand parents are read
   * by a few queries at once, unless the org is short of API calls.
   */
  #listLengthFor({ field, values }: ValueFilter): number | undefined {
    if (field === 'Id' || !Array.isArray(values) || this.#org.http.callsLeftToday < AMPLE_CALLS) return undefined;
    const lists = Math.min(MAX_QUERIES_AT_ONCE, Math.ceil(values.length / PARENTS_PER_QUERY));
    return lists > 1 ? Math.ceil(values.length / lists) : undefined;
  }

  /** If the org rejects a query that holds SOQL from the plan, the error quotes that SOQL and says where it stands. */
  async #withPlanLocation({ object, where, order }: QuerySpec, error: unknown): Promise<unknown> {
    const clauses = where.flatMap(planClausesOf);
    if (order?.soql) clauses.push(`  ${order.place}: ORDER BY ${order.soql}`);
    if (!(error instanceof RequestFailedError) || error.status !== 400 || clauses.length === 0) return error;
    // The org's message begins with a piece of the whole statement, and a position that means nothing in the plan.
    const reason = error.detail.replace(/^.*ERROR at Row:\d+:Column:\d+\s*/s, '');
    const explained = await withNearest(this.catalog, object, reason, clauses.join());
    return messages.createError('error.rejectedQuery', [clauses.join('\n'), error.errorCode, explained]);
  }
}

function clausesOf({ where, order, ...others }: QuerySpec): Omit<Read, 'fields'> {
  return { ...others, where: allOf(...where.map(conditionText)), orderBy: order && orderText(order.soql) };
}

function conditionText(condition: QueryCondition): string {
  switch (condition.kind) {
    case 'soql':
      return condition.soql;
    case 'checkbox':
      return `${condition.field} = ${condition.value}`;
    case 'idIn':
      return `Id IN (${condition.ids.map(quote).join()})`;
    case 'otherValue':
      return otherValueText(condition);
    case 'anyOf':
      return condition.alternatives.map((all) => `(${allOf(...all.map(conditionText))})`).join(' OR ');
  }
}

function otherValueText({ field, type, values }: Extract<QueryCondition, { kind: 'otherValue' }>): string {
  const literals = values.flatMap((value) => literal(value, type) ?? []);
  if (literals.length === 0) return `${field} != null`;
  if (type === 'boolean') return literals.map((value) => `${field} != ${value}`).join(' AND ');
  return `${field} != null AND ${field} NOT IN (${literals.join()})`;
}

function orderText(soql: string | undefined): string {
  if (!soql) return 'Id';
  return /(^|,)\s*Id\b/i.test(soql) ? soql : `${soql}, Id`;
}

function planClausesOf(condition: QueryCondition): string[] {
  if (condition.kind === 'anyOf') return condition.alternatives.flat().flatMap(planClausesOf);
  return condition.kind === 'soql' && condition.place ? [`  ${condition.place}: WHERE ${condition.soql}`] : [];
}
