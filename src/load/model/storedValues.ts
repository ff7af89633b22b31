import { holdsText, type FieldDescribe } from '../../schema/describe.ts';
import { isNumeric, plainNumber } from '../../core/numbers.ts';
import type { RecordId } from './recordId.ts';

/** A cell of a row, or a field of a record. */
export type Value = RecordId | null | undefined;

/** A value as the org keeps it, which is not always as it was sent. */
export function asStored({ type }: FieldDescribe, value: Value): string | null {
  const text = value?.toString().trim() || null;
  if (type === 'boolean') return String(text?.toLowerCase() === 'true');
  if (text === null) return null;
  if (isNumeric(type)) return plainNumber(text) ?? text;
  if (type === 'email') return text.toLowerCase();
  if (type === 'datetime') return text.replace(/\.\d{3}/, '.000');
  if (type === 'multipicklist')
    return text
      .split(';')
      .map((part) => part.trim())
      .sort()
      .join(';');
  return text;
}

/** A value as the org compares it in a key: `ACME` and `Acme` are the same, unless the field is case-sensitive or an id. */
export function asKeyPart(field: FieldDescribe, value: Value): string | null {
  const stored = asStored(field, value);
  const keepsCase = field.caseSensitive || field.type === 'id' || field.type === 'reference';
  return stored && !keepsCase ? stored.toLowerCase() : stored;
}

export const sameValue = (field: FieldDescribe, a: Value, b: Value): boolean =>
  a === b || asStored(field, a) === asStored(field, b);

/**
 * Whether the record's value is the one sent, or is that text after a trigger has added words or changed the letter
 * case. `ACME 1 (new)` contains `Acme 1`, but `Acme 12` does not.
 */
export function containsValue(field: FieldDescribe, sent: Value, inRecord: Value): boolean {
  const [part, text] = [sent, inRecord].map((value) => asStored(field, value)?.toLowerCase().replaceAll('\r\n', '\n'));
  if (!holdsText(field) || !part || !text) return sameValue(field, sent, inRecord);
  const start = text.indexOf(part);
  const neighbours = text.charAt(start - 1) + text.charAt(start + part.length);
  return start >= 0 && !/[\p{L}\p{N}]/u.test(neighbours);
}
