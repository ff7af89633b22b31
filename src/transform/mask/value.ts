/** Makes the masked value for a real one. A change here changes what users have stored under their secret. */
import type { SfError } from '@salesforce/core';
import type { FieldDescribe } from '../../schema/describe.ts';
import { bundle } from '../../core/messages.ts';
import { plainNumber } from '../../core/numbers.ts';
import { DEAD_DOMAIN, GENERATORS, type Generator } from './generators.ts';
import type { SequenceAllocator } from './sequenceStore.ts';
import { kindOf, RAW_VALUE, type Pattern } from './pattern.ts';
import type { FieldMask } from './rules.ts';
import type { Secret } from './secret.ts';

const messages = bundle('masks');

/** `id` is that of the row that owns the value, where it is known. */
export type ValueMask = (value: string | null, id: string | null | undefined) => string | null;

export type MaskTools = {
  secret: Secret;
  sequences: SequenceAllocator;
  /** Generators that fill a key or a unique field somewhere. They tag all their values, so that equal ones stay equal. */
  taggedPatterns: Set<string>;
};

/** Over 60 bits: two of a million values share a tag about once in ten million exports. */
const TAG_LENGTH = 12;
const MAX_ATTEMPTS = 20;

const tagOf = (digest: Buffer, radix: number): string =>
  digest.readBigUInt64BE(16).toString(radix).padStart(TAG_LENGTH, '0').slice(-TAG_LENGTH);

/** Shortens `text`, never the `ending`, to the field's length. */
function fitToField(field: FieldDescribe, text: string, ending = ''): string {
  if (!field.length || text.length + ending.length <= field.length) return text + ending;
  const kept = text.slice(0, Math.max(0, field.length - ending.length)).replace(/[\s.\uD800-\uDBFF]+$/, '');
  return (kept + ending).trimStart().slice(-field.length);
}

/** The text that the org would give back for the value. */
function canonical(field: FieldDescribe, text: string): string {
  if (field.type === 'date') return text.slice(0, 10);
  if (field.type === 'datetime') return new Date(text).toISOString().replace(/\.\d+Z$/, '.000+0000');
  if (field.type === 'time') return text.length === 8 ? `${text}.000Z` : text;
  if (kindOf(field) === 'number')
    return plainNumber(text.includes('.') ? Number(text).toFixed(field.scale) : text) ?? text;
  return field.type === 'textarea' ? text : text.replaceAll('\n', ', ');
}

function asAddress(field: FieldDescribe, text: string): string {
  if (field.type !== 'email') return canonical(field, text);
  return `${text.replace(/[^\w.+-]+/g, '-')}@${DEAD_DOMAIN}`;
}

/** The function that gives a field's values their masked values. */
export function valueMask(mask: FieldMask, tools: MaskTools): ValueMask {
  const { field, pattern } = mask;
  const digestOf = (value: string | null, id: string | null | undefined): Buffer => {
    // Salesforce compares keys without regard to case, so those that matched before must match afterwards.
    const text = field.caseSensitive ? value : value?.toLowerCase();
    return tools.secret.digest(text ?? `\0${id}`);
  };
  if (pattern.type === 'constant') return constant(field, pattern.value);
  if (pattern.type === 'ids') return (value, id) => asAddress(field, id ?? tagOf(digestOf(value, id), 36));
  if (pattern.type === 'sequence') {
    const tokenFor = tools.sequences.open(mask.sequence, { unique: false }, (_digest, index) => {
      const value = asAddress(field, pattern.at(index));
      if (field.length && value.length > field.length)
        throw messages.createError('error.maskExhausted', [mask.sequence, index]);
      return value;
    });
    return (value, id) => tokenFor(digestOf(value, id));
  }
  const make = generated(mask, pattern, tools);
  return (value, id) => {
    if (value === null && !mask.fillsEmpty) return null;
    if (mask.isKey && !tools.secret.isGiven) throw secretNeeded(mask);
    return make(digestOf(value, id), value);
  };
}

export const secretNeeded = ({ object, field }: FieldMask): SfError =>
  messages.createError('error.maskSecretNeeded', [`${object.name}.${field.name}`]);

function constant(field: FieldDescribe, template: string | null): ValueMask {
  if (!template?.includes(RAW_VALUE)) {
    const value = template && canonical(field, template);
    return () => value;
  }
  const end = template.lastIndexOf(RAW_VALUE) + RAW_VALUE.length;
  return (value) =>
    value && fitToField(field, template.slice(0, end).split(RAW_VALUE).join(value), template.slice(end));
}

function generated(
  mask: FieldMask,
  pattern: Extract<Pattern, { type: 'generator' }>,
  { secret, sequences, taggedPatterns }: MaskTools,
): (digest: Buffer, real: string | null) => string {
  const { field, faker } = mask;
  const { kind, make } = field.type === 'email' ? (GENERATORS.email as Generator) : pattern.generator;
  const unique = mask.isDistinct ?? false;
  const numbers = pattern.numbers.length === 0 && kindOf(field) === 'number' ? rangeOf(field, unique) : pattern.numbers;
  const hasRoomForTag = !kindOf(field) && (!field.length || field.length > TAG_LENGTH + 2);
  const addsTag = hasRoomForTag && taggedPatterns.has(pattern.name) && (kind === 'text' || kind === 'phone');

  const makeValue = (digest: Buffer, attempt: number): string => {
    const seed = attempt === 0 ? digest : secret.digest(Buffer.concat([digest, Buffer.from(String(attempt))]));
    const text = canonical(field, String(make(faker(seed), ...numbers)));
    if (kind === 'email')
      return fitToField(field, text.replace(/[^\w.]|\.+$/g, '') || 'x', `.${tagOf(seed, 36)}@${DEAD_DOMAIN}`);
    if (addsTag) return fitToField(field, text, kind === 'phone' ? ` x${tagOf(seed, 10)}` : ` ${tagOf(seed, 36)}`);
    return fitToField(field, unique && kind === 'text' ? tagOf(seed, 36).slice(-field.length) : text);
  };
  const hasWholeTag = kind === 'email' ? !field.length || field.length > TAG_LENGTH + DEAD_DOMAIN.length : addsTag;
  if (unique && !hasWholeTag) {
    return sequences.open(mask.sequence, { unique: true }, (digest, _index, attempt) => makeValue(digest, attempt));
  }
  return (digest, real) => {
    let value = makeValue(digest, 0);
    // A common name could come back as itself. A checkbox may, since always flipping it would hide nothing.
    const equalsReal = (): boolean => kind !== 'boolean' && value.toLowerCase() === real?.toLowerCase();
    for (let attempt = 1; attempt < MAX_ATTEMPTS && equalsReal(); attempt++) value = makeValue(digest, attempt);
    return value;
  };
}

/** For a pattern with no bounds: what the field can hold, and as much of it as possible if values must differ. */
function rangeOf({ precision, scale }: FieldDescribe, unique: boolean): number[] {
  return [0, 10 ** Math.min(precision ? precision - scale : 8, unique ? 15 : 3) - 1];
}
