import { hasByProducts } from '../schema/byProducts.ts';
import type { ObjectSummary } from '../schema/describe.ts';
import { ruleOf } from '../schema/rules.ts';

const FILES = /^(Attachment|Note|Content(Version|Document|DocumentLink|Note))$/;

/** These travel with their rows through `core:ExportFiles`, not as entries. */
export const holdsFiles = (name: string): boolean => FILES.test(name);

/** Whether a plan can read the object's rows from one org and make them in another. */
export const isCopyable = ({ name, queryable, createable }: ObjectSummary): boolean =>
  queryable && createable && !ruleOf(name).readonly && !hasByProducts(name) && !holdsFiles(name);
