// Rows that are large in bytes or in fields, for the tests and the benchmark of memory.
import { createHash } from 'node:crypto';

/** `fields` text fields of `length` characters each. */
export type WideShape = { rows: number; fields: number; length: number };

/** Words that compress about as well as prose does. */
const TEXT = Array.from({ length: 20_000 }, (_, index) => {
  const word = createHash('sha1').update(String(index)).digest('hex').slice(0, 2);
  return `word${word}`;
}).join(' ');

const fieldNames = ({ fields }: WideShape) => Array.from({ length: fields }, (_, index) => `Text${index}__c`);

export function wideSchema(shape: WideShape) {
  const field = { type: shape.length > 255 ? 'textarea' : 'string', length: shape.length };
  return { Wide__c: { fields: Object.fromEntries(fieldNames(shape).map((name) => [name, field])) } };
}

export const widePlan = (settings = {}) => ({
  objects: [{ query: 'SELECT all FROM Wide__c', operation: 'Upsert', externalId: 'Name' }],
  ...settings,
});

/** `edition` changes every value but the row's name. */
function wideRow(shape: WideShape, row: number, edition = 0) {
  const cells = fieldNames(shape).map((name, field) => [
    name,
    `${`${edition}.${row}.${field} `.padEnd(shape.length - 1, TEXT)}.`,
  ]);
  return { Name: `Row ${row}`, ...Object.fromEntries(cells) };
}

export function fillWide(org, shape: WideShape, edition = 0) {
  for (let row = 0; row < shape.rows; row++) org.seed('Wide__c', [wideRow(shape, row, edition)]);
}

/** How many of the shape's rows the org holds with exactly their values. */
export function countWideRows(org, shape: WideShape, edition = 0) {
  const isRight = ({ Id, Name }) => {
    const stored = org.row(Id);
    const expected = wideRow(shape, Number(Name.slice('Row '.length)), edition);
    return Object.entries(expected).every(([field, value]) => stored[field] === value);
  };
  return org.query('SELECT Id, Name FROM Wide__c').filter(isRight).length;
}
