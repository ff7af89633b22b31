import type { ObjectSummary } from '../schema/describe.ts';
import { ruleOf } from '../schema/rules.ts';

const BOOKKEEPING = /(History|Share|Feed|ChangeEvent|CleanInfo|Partner|(Task|Event|EmailMessage)Relation)$|^Feed[A-Z]/;
const FILES = /^(Attachment|Note|Content(Version|Document|DocumentLink|Note))$/;

/** Rows that the org keeps about other rows: history, shares, feeds and mirrors. */
export const isBookkeeping = (name: string): boolean => !name.endsWith('__c') && BOOKKEEPING.test(name);

/** These travel with their rows through `core:ExportFiles`, not as entries. */
export const holdsFiles = (name: string): boolean => FILES.test(name);

/** Whether a plan can read the object's rows from one org and make them in another. */
export const isCopyable = ({ name, queryable, createable }: ObjectSummary): boolean =>
  queryable && createable && !ruleOf(name).readonly && !isBookkeeping(name) && !holdsFiles(name);
