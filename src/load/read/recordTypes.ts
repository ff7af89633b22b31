import type { Row } from '../../core/row.ts';

/** Salesforce gives this id to the records of an object that has no record type of their own. No org has such a row. */
export const MASTER_RECORD_TYPE = '012000000000000AAA';

/** Older SFDMU exports put a record type's whole key in its DeveloperName: `Partner;Account` or `Partner;ns;Account`. */
export function splitDeveloperName({ DeveloperName }: Row): Row {
  const [name, ...rest] = DeveloperName?.split(';') ?? [];
  if (!name || rest.length === 0) return {};
  return rest.length > 1 && rest[0] ? { DeveloperName: name, NamespacePrefix: rest[0] } : { DeveloperName: name };
}
