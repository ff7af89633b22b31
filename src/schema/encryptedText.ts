// Classic encrypted text, which most users see only as a mask.
import type { FieldDescribe } from './describe.ts';

export const isEncryptedText = ({ type }: FieldDescribe): boolean => type === 'encryptedstring';

/**
 * Whether a value of a classic encrypted field looks like the mask that Salesforce shows to a user without View
 * Encrypted Data: `*********`, `*****6789` or `XXX-XX-6789`.
 */
export function looksMasked(field: FieldDescribe, value: string | null | undefined): boolean {
  const pattern = field.mask === 'X' ? /^X[X\- ]*.{0,4}$/ : /^\*[*\- ]*.{0,4}$/;
  return isEncryptedText(field) && typeof value === 'string' && pattern.test(value);
}
