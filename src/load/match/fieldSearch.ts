import type { Row } from '../../core/row.ts';
import type { OrgClient } from '../../org/client.ts';
import { QueryTooHeavyError } from '../../org/errors.ts';
import type { OnRows, Read } from '../../org/reader.ts';
import { literal, quote } from '../../org/soql.ts';
import type { FieldDescribe } from '../../schema/describe.ts';
import { asStored } from '../compare.ts';
import type { FoundRecords } from '../store/foundRecords.ts';

/** `path` is the field's name, or the way to it through lookups, as in `Account.Name`. */
export type FieldFilter = { path: string; field: FieldDescribe; values: string[] };

/**
 * Finds one object's records by the values of a field. A filter on a field with no index makes the org read the whole
 * table, however short the list of values is. So once such a query has timed out, the field is read once, for all
 * records, and searched here.
 */
export class FieldSearch {
  readonly #found: FoundRecords;
  readonly #scans = new Map<string, Promise<number>>();

  constructor(found: FoundRecords) {
    this.#found = found;
  }

  async find(org: OrgClient, read: Read, { path, field, values }: FieldFilter, onRecords: OnRows): Promise<void> {
    if (!this.#scans.has(path)) {
      const literals = new Set(values.flatMap((value) => literal(value, field.type) ?? []));
      // Ids and lookups always have an index, so there a shorter list does help.
      const failOnTimeout = field.type !== 'id' && field.type !== 'reference';
      try {
        return await org.read.eachIn({ ...read, failOnTimeout }, path, literals, onRecords);
      } catch (error) {
        if (!(failOnTimeout && error instanceof QueryTooHeavyError)) throw error;
      }
    }
    if (!this.#scans.has(path)) this.#scans.set(path, this.#scan(org, read.object, path, field));
    const scan = await this.#scans.get(path)!;
    const ids = values.values().flatMap((value) => this.#found.scannedIds(scan, foldedValue(field, value)));
    await org.read.eachIn(read, 'Id', ids.map(quote), onRecords);
  }

  async #scan(org: OrgClient, object: string, path: string, field: FieldDescribe): Promise<number> {
    const scan = this.#found.beginScan();
    await org.read.each({ object, fields: ['Id', path] }, (records: Row[]) => {
      for (const { Id, [path]: value } of records) {
        if (value) this.#found.addScanned(scan, foldedValue(field, value), Id!);
      }
    });
    return scan;
  }
}

const foldedValue = (field: FieldDescribe, value: string): string => (asStored(field, value) ?? value).toLowerCase();
