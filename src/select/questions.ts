import type { Checkpoint } from '../org/reader.ts';
import { allOf } from '../org/soql.ts';
import type { ApiSettings, Entry } from '../plan/plan.ts';
import { fieldOf } from '../schema/describe.ts';
import { ruleOf } from '../schema/rules.ts';
import type { BoundCriterion, Condition } from './block.ts';
import { relatedEntries } from './related.ts';
import type { BoundSet, Table } from './tables.ts';

/** Which rows of an object to read. `parts` are the plan's conditions in it, to blame if the org refuses. */
export type Question = {
  object: string;
  where?: string;
  orderBy?: string;
  limit?: number;
  offset?: number;
  includeDeleted?: boolean;
  api?: ApiSettings;
  checkpoint?: Checkpoint;
  /** Keeps apart the lists of readers that may ask the same at the same time. */
  asker?: string;
  parts: Condition[];
};

/** Any row of the table. */
export const anyRow = ({ name, entries }: Table): Question => ({
  object: name,
  includeDeleted: entries.some(({ useQueryAll }) => useQueryAll),
  api: entries[0].api,
  parts: [],
});

const conditionOf = ({ place, query, sourceRecordsFilter }: Entry): Condition => ({
  place,
  where: allOf(query.where, sourceRecordsFilter),
});

/** The rows that meet the table's own WHERE, or either one if it is listed twice. */
export function ownRows(bound: BoundSet, table: Table): Question {
  const parts = (bound.block ? table.entries : relatedEntries(bound, table)).map(conditionOf);
  const wheres = parts.map(({ where }) => where);
  const either = wheres.length > 1 ? wheres.map((where) => `(${where})`).join(' OR ') : wheres[0];
  return { ...anyRow(table), where: allOf(wheres.every(Boolean) ? either : undefined, withoutCopies(table)), parts };
}

/** Leaves out Salesforce's own copies of a record, such as each invitee's copy of an event. */
function withoutCopies({ describe }: Table): string | undefined {
  const { copyIf } = ruleOf(describe.name);
  return copyIf && fieldOf(describe, copyIf) ? `${copyIf} = false` : undefined;
}

/** All rows of an entry's query. */
export function queryRows(table: Table, entry: Entry): Question {
  const { limit, offset, orderBy } = entry.query;
  const all = {
    ...anyRow(table),
    where: withoutCopies(table),
    includeDeleted: entry.useQueryAll,
    api: entry.api,
    limit,
    offset,
  };
  const question = meeting(all, conditionOf(entry));
  return limit === undefined && !offset ? question : inOrder(question, { place: entry.place, orderBy });
}

/** The rows that a criterion selects by itself, its hierarchy aside. */
export const criterionRows = (bound: BoundSet, criterion: BoundCriterion): Question => ({
  ...meeting(ownRows(bound, criterion.table), criterion),
  limit: criterion.limit,
});

export const meeting = (question: Question, { place, where }: Condition): Question => ({
  ...question,
  where: allOf(question.where, where),
  parts: [...question.parts, { place, where }],
});

/** Ties are broken by Id, so that every run takes the same rows. */
export const inOrder = (question: Question, { place, orderBy }: Condition): Question => ({
  ...question,
  orderBy: /(^|,)\s*Id\b/i.test(orderBy ?? '') ? orderBy : [orderBy ?? [], 'Id'].flat().join(', '),
  parts: [...question.parts, { place, orderBy }],
});

/** Equal for questions that have the same answer. */
export const wording = ({ api, parts, ...question }: Question, ...more: unknown[]): string =>
  JSON.stringify([question, ...more]);
