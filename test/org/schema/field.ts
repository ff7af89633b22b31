import type { FieldDeclaration } from './declaration.ts';

const KINDS = {
  id: 'id',
  reference: 'id',
  boolean: 'boolean',
  int: 'number',
  long: 'number',
  double: 'number',
  currency: 'number',
  percent: 'number',
  date: 'date',
  datetime: 'datetime',
  time: 'time',
  base64: 'blob',
  address: 'compound',
  location: 'compound',
};
const LENGTHS = { id: 18, reference: 18, email: 80, phone: 40, multipicklist: 4099, textarea: 32_768 };

export const labelOf = (name: string) =>
  name
    .replace(/__p?[a-z]$/, '')
    .replaceAll('_', ' ')
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/\bId$/, 'ID');

/** A declared field with every trait settled. */
export function buildField(object: string, name: string, declared: FieldDeclaration) {
  const type = declared.type ?? (declared.to ? 'reference' : 'string');
  const kind = KINDS[type] ?? 'text';
  const custom = declared.recorded?.custom ?? /__(c|pc|s)$/.test(name);
  const length = declared.length ?? LENGTHS[type] ?? (kind === 'text' ? 255 : 0);
  const writable = !(declared.formula || declared.autoNumber || kind === 'compound');
  const isDecimal = kind === 'number' && type !== 'int' && type !== 'long';
  const masterDetail = Boolean(custom && declared.cascade && declared.required);
  const relationshipName = custom ? name.replace(/c$/, 'r') : name.replace(/Id$/, '');
  return {
    label: labelOf(name),
    relationshipName: type === 'reference' ? relationshipName : null,
    createable: writable,
    updateable: writable && !masterDetail,
    filterable: kind !== 'blob' && !(type === 'textarea' && length > 255),
    precision: isDecimal ? 18 : 0,
    scale: isDecimal && declared.precision === undefined ? 2 : 0,
    ...declared,
    object,
    name,
    type,
    kind,
    custom,
    length,
    isDecimal,
    masterDetail,
    column: `"${name}"`,
    to: [declared.to ?? []].flat(),
    required: Boolean(declared.required || declared.autoNumber || type === 'boolean'),
    idLookup: Boolean(declared.idLookup || declared.externalId),
    default: declared.default ?? (type === 'boolean' && !declared.formula ? false : undefined),
    compute: declared.formula ?? declared.derive,
  };
}

export type Field = ReturnType<typeof buildField>;
