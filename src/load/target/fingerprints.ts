import { hash } from 'node:crypto';
import type { Row } from '../../core/row.ts';
import { ruleOf } from '../../schema/rules.ts';
import type { CheckContext } from './context.ts';

/** Nobody can edit these, but they show that someone else saved the record, or gave a file other bytes. */
const SIGNS_OF_AN_EDIT = new Set(['LastModifiedById', 'LatestPublishedVersionId', 'BodyLength']);

/**
 * Reads a hash of all that a person can edit in each record. Unlike LastModifiedDate, a fingerprint stays the same
 * while undo deletes the record's children and parents: it leaves out the fields that such deletes change.
 */
export async function readFingerprints(
  { org, journal: { undoLog } }: CheckContext,
  object: string,
  ids: Iterable<string>,
  onFingerprint: (id: string, fingerprint: string) => void,
): Promise<void> {
  const describe = await org.catalog.describe(object);
  if (!describe) return;
  const { changedByDeletes = [] } = ruleOf(object);
  const fields = describe.fields.filter(
    ({ name, type, updateable }) =>
      (updateable || SIGNS_OF_AN_EDIT.has(name)) && type !== 'base64' && !changedByDeletes.includes(name),
  );
  const fingerprintOf = (record: Row): string => {
    const values = fields.flatMap(({ name, type }) => {
      const value = record[name];
      const isLeftOut = !value || (type === 'reference' && undoLog.wasInserted(value));
      return isLeftOut ? [] : `${name}=${value}`;
    });
    return hash('sha256', JSON.stringify(values.sort()), 'base64url');
  };
  const query = { object, fields: ['Id', ...fields.map(({ name }) => name)], preferFewerCalls: true };
  await org.read.byIds(query, ids, (records) =>
    undoLog.transaction(() => records.forEach((record) => onFingerprint(record.Id!, fingerprintOf(record)))),
  );
}

export function saveFingerprints(context: CheckContext, object: string, ids: Iterable<string>): Promise<void> {
  return readFingerprints(context, object, ids, (id, fingerprint) =>
    context.journal.undoLog.saveFingerprint(object, id, fingerprint),
  );
}
