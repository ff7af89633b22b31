/** Makes the masked value for a real one. A change here changes what users have stored under their secret. */
import type { SfError } from '@salesforce/core/sfError';
import { fieldOf, type FieldDescribe } from '../../schema/describe.ts';
import { bundle } from '../../core/messages.ts';
import { plainNumber } from '../../core/numbers.ts';
import type { Format, FormatInput } from './formats.ts';
import { DEAD_DOMAIN, GENERATORS } from './generators.ts';
import { INVENTED_NAME_LENGTH, inventedName } from './inventedName.ts';
import { kindOf, RAW_VALUE, roomIn, type Cells, type Pattern } from './pattern.ts';
import type { FieldMask } from './rules.ts';
import { scramble } from './scramble.ts';
import { holdsToken, type SequenceAllocator } from './sequenceStore.ts';
import type { Secret } from './secret.ts';

const messages = bundle('masks');

/** `cells` are those of the row that owns the value. `name` is that row's masked name, for an email. */
export type ValueMask = (value: string | null, cells: Cells, name?: string) => string | null;

/** Gives the masked value that follows from the digest of a real one. */
type ValueMaker = (digest: Buffer, real: string | null, name?: string) => string;

export type MaskTools = {
  secret: Secret;
  sequences: SequenceAllocator;
  /** Generators that fill a key or a unique field somewhere. They tag all their values, so that equal ones stay equal. */
  taggedPatterns: Set<string>;
};

/** Over 60 bits: two of a million values share a tag about once in ten million exports. */
const TAG_LENGTH = 12;
const MAX_ATTEMPTS = 20;

/** The patterns that an invented name makes unique, each with the sign that joins it on. */
const BEFORE_INVENTED_NAME = new Map([
  ...['name', 'full_name', 'first_name', 'last_name', 'city'].map((pattern) => [pattern, '-'] as const),
  ...'company_name job_title catch_phrase street address1 word words string title sentence sentences short_description description text free_text'
    .split(' ')
    .map((pattern) => [pattern, ' '] as const),
]);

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

/** The columns whose first id makes a value unique to its row. A person account and its contact share the contact's. */
export const rowIdColumnsOf = ({ object }: FieldMask): string[] =>
  object.name === 'Account' && fieldOf(object, 'PersonContactId') ? ['PersonContactId', 'Id'] : ['Id'];

/** The function that gives a field's values their masked values. */
export function valueMask(mask: FieldMask, tools: MaskTools): ValueMask {
  const { field, pattern } = mask;
  const rowIdColumns = rowIdColumnsOf(mask);
  const digestOf = (value: string | null, cells: Cells): Buffer => {
    const id = cells('Id');
    // Salesforce compares keys without regard to case, so those that matched before must match afterwards.
    const text = field.caseSensitive ? value : value?.toLowerCase();
    const rowId = mask.isUniquePerRow && mask.readsRow && rowIdColumns.map(cells).find(Boolean);
    return tools.secret.digest(rowId ? `${text}\0${rowId}` : (text ?? `\0${id}`));
  };
  if (pattern.type === 'builtIn') return (value, cells) => value && pattern.make(value, cells);
  if (pattern.type === 'constant') return constant(field, pattern.value);
  if (pattern.type === 'ids')
    return (value, cells) => asAddress(field, cells('Id') ?? tagOf(digestOf(value, cells), 36));
  if (pattern.type === 'sequence') {
    const tokenFor = tools.sequences.open(mask.sequence, { unique: false }, (_digest, index) => {
      const value = asAddress(field, pattern.at(index));
      if (field.length && value.length > field.length)
        throw messages.createError('error.maskExhausted', [mask.sequence, index]);
      return value;
    });
    return (value, cells) => tokenFor(digestOf(value, cells));
  }
  const make = makerOf(mask, pattern, tools);
  return (value, cells, name) => {
    if (value === null && !mask.fillsEmpty) return null;
    if (mask.isKey && !tools.secret.isGiven) throw secretNeeded(mask);
    return make(digestOf(value, cells), value, name);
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

function makerOf(mask: FieldMask, pattern: Extract<Pattern, { name: string }>, tools: MaskTools): ValueMaker {
  const { field } = mask;
  if (field.type === 'email' || (pattern.type === 'generator' && pattern.generator.kind === 'email'))
    return emails(mask, tools);
  const makerFor = (one: FieldMask): ValueMaker =>
    pattern.type === 'format' ? formatted(one, pattern.format, tools) : generated(one, pattern, tools);

  const sign = BEFORE_INVENTED_NAME.get(pattern.name);
  const mustBeUnique = pattern.type === 'format' ? mask.isDistinct : mask.isUniquePerRow;
  if (!mustBeUnique || !sign || roomIn(field) <= INVENTED_NAME_LENGTH + 2) return makerFor(mask);
  const make = makerFor({ ...mask, isDistinct: false });
  return (digest, real) => {
    const text = make(digest, real);
    // A company's name ends in its legal form, so the invented name goes first.
    if (pattern.name === 'company_name') return fitToField(field, `${inventedName(digest)} ${text}`);
    return fitToField(field, text, sign + inventedName(digest));
  };
}

const seedFor = (secret: Secret, digest: Buffer, attempt: number): Buffer =>
  attempt === 0 ? digest : secret.digest(Buffer.concat([digest, Buffer.from(String(attempt))]));

/** A common name could come back as itself, and then the next attempt is taken. */
function otherThan(real: string | null, makeValue: (attempt: number) => string): string {
  let value = makeValue(0);
  for (let attempt = 1; attempt < MAX_ATTEMPTS && value.toLowerCase() === real?.toLowerCase(); attempt++) {
    value = makeValue(attempt);
  }
  return value;
}

/** `zoe.obrien` for Zoë O'Brien. Empty for a name that is not settled yet, or has no Latin letters. */
function loginOf(name: string): string {
  if (holdsToken(name)) return '';
  const words = name.normalize('NFD').toLowerCase().replaceAll('ß', 'ss').split(' ');
  return words
    .map((word) => word.replace(/[^a-z\d-]/g, '').replace(/^-+/, ''))
    .filter(Boolean)
    .join('.');
}

function emails({ field, faker, isDistinct, sequence }: FieldMask, { secret, sequences }: MaskTools): ValueMaker {
  const makeValue = (digest: Buffer, attempt: number, name = ''): string => {
    const seed = seedFor(secret, digest, attempt);
    const login = loginOf(name) || String(GENERATORS.email!.make(faker(seed))).replace(/[^\w.]|\.+$/g, '');
    return fitToField(field, login || 'x', `.${tagOf(seed, 36)}@${DEAD_DOMAIN}`);
  };
  if (isDistinct && roomIn(field) <= TAG_LENGTH + DEAD_DOMAIN.length) {
    const tokenFor = sequences.open(sequence, { unique: true }, (digest, _index, attempt) =>
      makeValue(digest, attempt),
    );
    return (digest) => tokenFor(digest);
  }
  return (digest, real, name) => otherThan(real, (attempt) => makeValue(digest, attempt, name));
}

function generated(
  mask: FieldMask,
  pattern: Extract<Pattern, { type: 'generator' }>,
  { secret, sequences, taggedPatterns }: MaskTools,
): ValueMaker {
  const { field, faker, isUniquePerRow } = mask;
  const { kind, make } = pattern.generator;
  const unique = mask.isDistinct ?? false;
  const numbers = pattern.numbers.length === 0 && kindOf(field) === 'number' ? rangeOf(field, unique) : pattern.numbers;
  const hasRoomForTag = !kindOf(field) && roomIn(field) > TAG_LENGTH + 2;
  const takesTag = hasRoomForTag && !isUniquePerRow && (kind === 'text' || kind === 'phone');
  const addsTag = takesTag && taggedPatterns.has(pattern.name);

  const makeValue = (digest: Buffer, attempt: number): string => {
    const seed = seedFor(secret, digest, attempt);
    const text = canonical(field, String(make(faker(seed), ...numbers)));
    if (addsTag) return fitToField(field, text, kind === 'phone' ? ` x${tagOf(seed, 10)}` : ` ${tagOf(seed, 36)}`);
    // A text that is to be unique in each row keeps its pattern for as long as that has values to spare.
    const keepsPattern = isUniquePerRow && attempt < MAX_ATTEMPTS;
    return fitToField(field, unique && kind === 'text' && !keepsPattern ? tagOf(seed, 36).slice(-field.length) : text);
  };
  if (unique && !addsTag) {
    const tokenFor = sequences.open(mask.sequence, { unique: true }, (digest, _index, attempt) =>
      makeValue(digest, attempt),
    );
    return (digest) => tokenFor(digest);
  }
  // A checkbox may come back as itself, since always flipping it would hide nothing.
  return (digest, real) => otherThan(kind === 'boolean' ? null : real, (attempt) => makeValue(digest, attempt));
}

function formatted(mask: FieldMask, format: Format, { secret, sequences }: MaskTools): ValueMaker {
  const { field, faker, isDistinct, isUniquePerRow } = mask;
  const room = roomIn(field);
  const isNumber = kindOf(field) === 'number';
  const makeValue = (real: string, seed: Buffer, key: Buffer): string => {
    // A number field would drop a leading zero, and two masked values might then be equal.
    const scrambled: FormatInput['scrambled'] = (formatOf) =>
      scramble(real, key, (text) => `${formatOf?.(text)} ${isNumber && plainNumber(text) === text}`);
    return fitToField(field, format.make({ real, room, faker: faker(seed), scrambled }));
  };
  let sharedKey: Buffer | undefined;
  const firstValue: ValueMaker = (digest, real) => {
    // Only under one key for all values is the replacement one-to-one.
    sharedKey ??= secret.digest('\0scramble');
    return makeValue(real ?? format.example, digest, real === null || isUniquePerRow ? digest : sharedKey);
  };
  if (!isDistinct || (format.isOneToOne && !isUniquePerRow && !mask.fillsEmpty)) return firstValue;

  // The proposal has the real value's form, so further attempts need no real value, which must not be stored.
  const tokenFor = sequences.open(
    mask.sequence,
    { unique: true },
    (digest, _index, attempt, proposal = format.example) => {
      const seed = seedFor(secret, digest, attempt);
      return attempt === 0 ? proposal : makeValue(proposal, seed, seed);
    },
  );
  return (digest, real) => tokenFor(digest, firstValue(digest, real));
}

/** For a pattern with no bounds: what the field can hold, and as much of it as possible if values must differ. */
function rangeOf(field: FieldDescribe, unique: boolean): number[] {
  return [0, 10 ** Math.min(roomIn(field), unique ? 15 : 3) - 1];
}
