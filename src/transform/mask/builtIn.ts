/** The masks that a privacy block brings by itself: digests for users, and placeholders for files, attachments and notes. */
import type { Plan } from '../../plan/plan.ts';
import { holdsText, sameName, type FieldDescribe, type ObjectDescribe } from '../../schema/describe.ts';
import { isEncryptedText } from '../../schema/encryptedText.ts';
import { DEAD_DOMAIN, fakerFor } from './generators.ts';
import type { Cells, Pattern } from './pattern.ts';
import type { FieldMask } from './rules.ts';
import type { Secret } from './secret.ts';
import { userDigest } from './userDigests.ts';

export type BuiltInKind = 'userDigest' | 'placeholder';

/** Undefined for a field that has no built-in mask. */
export type BuiltInMasks = (object: ObjectDescribe, field: FieldDescribe) => FieldMask | undefined;

/** For each object that holds files, the word that its placeholders begin with. */
const FILE_LABELS: Record<string, string> = {
  ContentVersion: 'File',
  ContentDocument: 'File',
  Attachment: 'Attachment',
  Note: 'Note',
};
const BYTES_FIELDS: Record<string, string> = { ContentVersion: 'VersionData', Attachment: 'Body' };
const FILE_NAMES = ['ContentVersion.PathOnClient', 'Attachment.Name'];

export const OBJECTS_WITH_BUILT_IN_MASKS = ['User', 'Group', ...Object.keys(FILE_LABELS)];

export const isListedClear = ({ privacy }: Plan, object: string, field: string): boolean =>
  privacy?.clear.some((name) => sameName(name, `${object}.${field}`)) ?? false;

/** Whether the export holds the real bytes of this object's files. */
export const copiesBytes = (plan: Plan, object: string): boolean =>
  !plan.privacy || isListedClear(plan, object, BYTES_FIELDS[object] ?? '');

/** Undefined for a field that the privacy block leaves to the plan. */
export function builtInKindOf(plan: Plan, object: ObjectDescribe, field: FieldDescribe): BuiltInKind | undefined {
  if (!plan.privacy || isListedClear(plan, object.name, field.name)) return undefined;
  if (field.name === BYTES_FIELDS[object.name]) return 'placeholder';
  if (!(holdsText(field) || isEncryptedText(field)) || field.autoNumber) return undefined;
  if (object.name === 'User' || (object.name === 'Group' && field.type === 'email')) return 'userDigest';
  return Object.hasOwn(FILE_LABELS, object.name) ? 'placeholder' : undefined;
}

export function builtInMasks(plan: Plan, secret: Secret): BuiltInMasks {
  const faker = fakerFor()!;
  // The salt is no secret. It follows from one only so that it stays the same from export to export.
  const salt = secret.digest('\0user salt').toString('hex', 0, 4);
  return (object, field) => {
    const kind = builtInKindOf(plan, object, field);
    if (!kind) return undefined;
    const make = (value: string, cells: Cells): string =>
      kind === 'userDigest'
        ? userDigest(salt, field.name, value)
        : placeholderFor(plan, { object, field }, value, cells);
    const pattern: Pattern = { type: 'builtIn', kind, needs: kind === 'userDigest' ? [] : idColumnsOf(object), make };
    return { object, field, pattern, faker, fingerprint: 'privacy', sequence: kind, fillsEmpty: false };
  };
}

/** The columns that a placeholder is made from. A document keeps its id, and so its title, from version to version. */
const idColumnsOf = ({ name }: ObjectDescribe): string[] =>
  name === 'ContentVersion' ? ['ContentDocumentId', 'Id'] : ['Id'];

/** Such as `File 069D0000001aBcD`. It follows from the record's id alone, so that a later import finds the same file. */
function placeholderFor(
  plan: Plan,
  { object, field }: { object: ObjectDescribe; field: FieldDescribe },
  value: string,
  cells: Cells,
): string {
  const id = idColumnsOf(object).map(cells).find(Boolean) ?? 'placeholder';
  const label = `${FILE_LABELS[object.name]} ${id}`;
  const hasRealBytes = copiesBytes(plan, object.name);
  // The cell of the bytes holds only their path.
  if (field.type === 'base64') return value;
  if (field.type === 'url') return `https://${DEAD_DOMAIN}/${id}`;
  if (field.type === 'email') return `${id.toLowerCase()}@${DEAD_DOMAIN}`;
  if (field.name === 'ContentType') return hasRealBytes && /^\w+\/[\w.+-]+$/.test(value) ? value : 'text/plain';
  if (FILE_NAMES.includes(`${object.name}.${field.name}`)) {
    const [extension = ''] = hasRealBytes ? (/\.(?:[a-z\d]{1,4}|snote)$/i.exec(value) ?? []) : ['.txt'];
    return label + extension;
  }
  return label.slice(-field.length);
}

export const placeholderContent = (id: string): string => `This stands for the file ${id}, which was not exported.\n`;
