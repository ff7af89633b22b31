import pMap from 'p-map';
import { cached } from '../../../core/cached.ts';
import { fullId } from '../../../core/ids.ts';
import type { OrgClient } from '../../../org/client.ts';
import { QueryTooHeavyError } from '../../../org/errors.ts';
import type { OnRows } from '../../../org/reader.ts';
import { allOf, literal } from '../../../org/soql.ts';
import { fieldOf, type FieldDescribe } from '../../../schema/describe.ts';
import { lockingLookups } from '../../../schema/locks.ts';
import { asStored } from '../../model/storedValues.ts';
import { isPlaceholder, type RecordId } from '../../model/recordId.ts';
import type { Table } from '../../model/table.ts';
import type { Key } from '../../read/keys.ts';
import { realId } from '../../read/referenceOnly.ts';
import type { CheckContext } from '../../target/context.ts';
import type { FoundRecords, IdIndex } from '../../store/foundRecords.ts';
import { isEmptyInOrg } from '../emptyObjects.ts';
import { identifiersToCheck } from '../identifiers.ts';
import { keyQueries, type FieldFilter } from './keyQueries.ts';

/** The target's records of one table's object, as the org has them. */
export class LiveTarget {
  isEmpty: boolean;
  readonly #wasAskedIfEmpty: boolean;
  readonly #org: OrgClient;
  readonly #found: FoundRecords;
  readonly #table: Table;
  readonly #read: { object: string; fields: string[]; where?: string };
  /** For each field whose search has timed out, its local copy. */
  readonly #scans = new Map<string, Promise<IdIndex<string>>>();

  constructor({ org, stage }: CheckContext, table: Table) {
    const known = stage.emptiness.get(table.describe.name);
    this.isEmpty = known?.isEmpty ?? false;
    this.#wasAskedIfEmpty = known !== undefined;
    this.#org = org;
    this.#found = stage.found;
    this.#table = table;
    this.#read = { object: table.describe.name, fields: fieldsToRead(table), where: table.rule.matchesOnly };
  }

  async checkIfEmpty(): Promise<void> {
    if (!this.#wasAskedIfEmpty && !this.#found.hasAny(this.#table))
      this.isEmpty = await isEmptyInOrg(this.#org, this.#read.object);
  }

  async byIds(ids: RecordId[], onRecords: OnRows, keyPaths: string[] = []): Promise<void> {
    const read = { ...this.#read, fields: [...this.#read.fields, ...keyPaths] };
    const realIds = ids.flatMap((id) => (isPlaceholder(id) ? [] : id));
    await this.#org.read.byIds(read, realIds, onRecords);
  }

  async byKeys(keys: Key[], fields: FieldDescribe[], onRecords: OnRows): Promise<void> {
    await pMap(keyQueries(keys, fields), ({ main, others }) => {
      const conditions = others.map((filter) => {
        const literals = this.#literals(filter);
        return literals.length > 0 ? `${filter.path} IN (${literals.join()})` : undefined;
      });
      return this.byField(main, allOf(...conditions), onRecords, keys[0]!.paths);
    });
  }

  /**
   * A filter on a field with no index makes the org read the whole table, however short the list of values is. So once
   * such a query has timed out, the field is read once, for all records, and searched locally.
   */
  async byField(
    filter: FieldFilter,
    where: string | undefined,
    onRecords: OnRows,
    keyPaths: string[] = [],
  ): Promise<void> {
    if (this.isEmpty) return;
    const { path, field, values } = filter;
    const read = { ...this.#read, fields: [...this.#read.fields, ...keyPaths], where: allOf(this.#read.where, where) };
    if (!this.#scans.has(path)) {
      // Ids and lookups always have an index, so there the reader's shorter lists do help.
      const failOnTimeout = !holdsId(field);
      try {
        return await this.#org.read.eachIn({ ...read, failOnTimeout }, path, this.#literals(filter), onRecords);
      } catch (error) {
        if (!(failOnTimeout && error instanceof QueryTooHeavyError)) throw error;
      }
    }
    // Another search may have begun the scan meanwhile.
    const scan = await cached(this.#scans, path, () => this.#scan(filter));
    const ids = values.values().flatMap((value) => scan.idsWith(folded(field, value)));
    await this.#org.read.byIds(read, ids, onRecords);
  }

  async byCondition(where: string | undefined, onRecords: OnRows): Promise<void> {
    if (!this.isEmpty) await this.#org.read.each({ ...this.#read, where: allOf(this.#read.where, where) }, onRecords);
  }

  /** Salesforce refuses a query that compares an id field with text that is no id. */
  #literals({ path, field, values }: FieldFilter): string[] {
    const isPossible = (value: string): boolean =>
      path === 'Id' ? realId(this.#table.describe, value) === value : !holdsId(field) || fullId(value) !== undefined;
    return [...new Set(values.filter(isPossible).flatMap((value) => literal(value, field.type) ?? []))];
  }

  async #scan({ path, field }: FieldFilter): Promise<IdIndex<string>> {
    const scan = this.#found.newIndex<string>();
    await this.#org.read.each({ object: this.#read.object, fields: ['Id', path] }, (records) => {
      for (const { Id, [path]: value } of records) {
        if (value) scan.add(folded(field, value), Id!);
      }
    });
    return scan;
  }
}

const holdsId = ({ type }: FieldDescribe): boolean => type === 'id' || type === 'reference';

const folded = (field: FieldDescribe, value: string): string => (asStored(field, value) ?? value).toLowerCase();

/** What is read of a record: enough to tell whether it is the row's, what would change, and whether it may be used. */
function fieldsToRead(table: Table): string[] {
  const { describe, fields, rule, operation, matchesFully } = table;
  // An update locks the record's parents even if the file has no column for them.
  const locking = operation === 'Update' || operation === 'Upsert' ? lockingLookups(describe) : [];
  const names = new Set([...fields, ...locking, ...identifiersToCheck(table)].map(({ name }) => name));
  const optional = [...(rule.reads ?? [])];
  if (rule.readonly) optional.push('IsActive');
  if (rule.renamedInSandboxes) optional.push('Username', 'Email');
  if (matchesFully) optional.push('CreatedDate');
  return ['Id', ...names, ...optional.filter((name) => fieldOf(describe, name))];
}
