import { expect } from 'chai';
import { factsOf, lookupOf, plain } from './corpusFolder.ts';
import { type ExpectedRows, isBlank } from './corpusRows.ts';

/** Every row of every file is in the org with its values and links, and no other row of those objects is. */
export function checkOrg(org, expected: ExpectedRows) {
  for (const [index, entry] of expected.entries.entries()) {
    if (!entry.writes || entry.rows.length === 0) continue;
    const place = `set ${entry.set}, ${entry.object}`;
    const unclaimed = new Set(org.rows(entry.object));
    expect(unclaimed.size, `${place}: rows`).to.equal(expected.of(entry.object).length);

    const overwritten = expected.entries
      .slice(index + 1)
      .filter(({ object, writes }) => object === entry.object && writes)
      .flatMap((later) => expected.writtenFields(later).filter(({ name }) => !later.key.includes(name)));
    const fields = expected.writtenFields(entry).filter((field) => !overwritten.includes(field));
    for (const row of entry.rows) {
      const wanted = valuesOf(expected, entry, row, fields);
      const match = unclaimed
        .values()
        .find((record) => wanted.every(([path, value]) => at(org, record, path) === value));
      if (!match) expect.fail(`${place}: no row has ${JSON.stringify(Object.fromEntries(wanted))}`);
      if (entry.inserts) unclaimed.delete(match);
    }
  }
}

/** The value that each path must have: a field's own, and through a lookup what the file says of the parent. */
function valuesOf(expected: ExpectedRows, entry, row, fields) {
  const facts = factsOf(row);
  return fields.flatMap((field) => {
    if (field.to.length === 0) return [[field.name, plain(facts[field.name])]];
    const reference = expected.reference(entry, row, field);
    if (isBlank(reference)) return field.required ? [] : [[field.name, '']];
    return Object.entries(reference).map(([path, value]) => [`${field.relationshipName}.${path}`, plain(value)]);
  });
}

function at(org, record, path: string) {
  const [step, ...rest] = path.split('.');
  return rest.length === 0 ? plain(record?.[step]) : at(org, org.row(record?.[lookupOf(step)]), rest.join('.'));
}
