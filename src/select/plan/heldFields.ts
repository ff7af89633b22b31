import { bundle } from '../../core/messages.ts';
import type { Entry } from '../../plan/plan.ts';
import { namesOf, sameName, type FieldDescribe, type ObjectDescribe } from '../../schema/describe.ts';
import { isAuditField } from '../../schema/structure.ts';
import type { SourceContext } from '../../source/recordSource.ts';

const messages = bundle('sourceFolder');

/**
 * The fields that the source has values for. A source folder may lack a column, and an empty one in its place would make
 * import empty the field. So a field that the plan names is refused, and one that a keyword such as `all` brings is left out.
 */
export async function heldFields(
  { source, diagnostics }: SourceContext,
  { entry, describe, key }: { entry: Entry; describe: ObjectDescribe; key: string[] },
  fields: FieldDescribe[],
): Promise<FieldDescribe[]> {
  const missing = await source.missing(describe, ['Id', ...namesOf(fields), ...key]);
  const needed = ['Id', ...namesOf(entry.query.fields), ...key];
  const isNeeded = (path: string): boolean => needed.some((name) => sameName(name, path));
  for (const [path, reason] of missing) {
    if (!isNeeded(path)) continue;
    diagnostics.error(messages.createError('error.notInSourceFolder', [entry.place, `SELECT ${path}`, reason]));
    // Without the file, every field has the same reason.
    if (path === 'Id') return fields;
  }
  const lookups = fields.filter(
    (field) => missing.has(field.name) && field.type === 'reference' && field.createable && !isAuditField(field),
  );
  if (lookups.length > 0)
    diagnostics.warn(messages.getMessage('warning.lookupsNotInFolder', [entry.place, namesOf(lookups).join(', ')]));
  const held = fields.filter(({ name }) => !missing.has(name));

  // Only some of an object's files may have a column. If no import loads the field, that is no reason to refuse a record.
  const dispensable = held.filter(
    (field) => !isNeeded(field.name) && !field.createable && !field.updateable && !isAuditField(field),
  );
  const partial = await source.missing(describe, namesOf(dispensable), { ofEveryRecord: true });
  if (partial.size > 0)
    diagnostics.info(messages.getMessage('note.columnsOfSomeRecords', [entry.place, [...partial.keys()].join(', ')]));
  return held.filter(({ name }) => !partial.has(name));
}
