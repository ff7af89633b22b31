import { expect } from 'chai';
import { attempt, insert, run } from '../export/exports.ts';
import { startOrg, workspace } from '../support/index.ts';
import { masks, useSecret } from './support.ts';

const times = <T>(length: number, make: (n: number) => T) => Array.from({ length }, (_, n) => make(n));
const distinct = (values: string[]) => new Set(values.map((value) => value.toLowerCase())).size;

function passesLuhn(text: string) {
  const digits = [...text.replace(/\D/g, '')].reverse().map(Number);
  return (
    digits.reduce((sum, digit, at) => sum + (at % 2 ? [0, 2, 4, 6, 8, 1, 3, 5, 7, 9][digit] : digit), 0) % 10 === 0
  );
}

function isIban(text: string) {
  const compact = text.replaceAll(' ', '');
  const moved = compact.slice(4) + compact.slice(0, 4);
  return BigInt(moved.replace(/[A-Z]/g, (letter) => String(letter.charCodeAt(0) - 55))) % 97n === 1n;
}

/** Exports the real values from a field of this kind, loads them, and gives the masked ones in the same order. */
async function masked(field: object, mask: string | object, real: Array<string | number>, plan = {}) {
  useSecret('fixed');
  const schema = { Member__c: { fields: { Value__c: field } } };
  const [source, target] = [await startOrg({ schema }), await startOrg({ schema })];
  const ids = source.insert(
    'Member__c',
    real.map((Value__c) => ({ Value__c })),
  );
  const entry = insert('SELECT Value__c FROM Member__c', masks({ Value__c: mask }));
  const folder = workspace({ objects: [entry], ...plan });
  await run('export', source, folder);
  await run('import', target, folder);
  expect(target.count('Member__c')).to.equal(real.length);
  const byId = new Map(folder.csv('Member__c.csv').map(({ Id, Value__c }) => [Id, Value__c]));
  return ids.map((id) => byId.get(id));
}

describe('masked identifiers', () => {
  it('keeps the shape of a value in any script, and never the value', async () => {
    const real = ['AB-1234/x', 'Иванов 7', '山田太郎', 'José', '7', 'ab-1234/X'];
    const values = await masked({ length: 20 }, 'same_shape', real);
    const shapes = [/^[A-Z]{2}-\d{4}\/[a-z]$/, /^[А-Я][а-я]{5} \d$/, /^\p{sc=Han}{4}$/u, /^[A-Z][a-z]{3}$/, /^\d$/];
    shapes.forEach((shape, at) => expect(values[at]).to.match(shape).and.not.equal(real[at]));
    expect(values[5].toLowerCase()).to.equal(values[0].toLowerCase());
  });

  it('keeps a full range of short codes distinct, whichever other rows are exported', async () => {
    const real = times(100, (n) => String(n).padStart(2, '0'));
    const values = await masked({ length: 2, unique: true }, 'same_shape', real);
    expect(values).to.have.members(real);
    expect(values.filter((value, at) => value === real[at])).to.deep.equal([]);
    expect(await masked({ length: 2, unique: true }, 'same_shape', real.slice(90))).to.deep.equal(values.slice(90));
  });

  it('gives a number field as many digits as it had', async () => {
    const field = { type: 'double', precision: 9, scale: 0, unique: true };
    const values = await masked(
      field,
      'national_id',
      times(60, (n) => 123456700 + n),
    );
    expect(values.filter((value) => /^[1-9]\d{8}$/.test(value))).to.have.length(60);
  });

  it('gives a national id that is valid where the real one is', async () => {
    const real = ['046-454-286', '12345678Z', 'AB 12 34 56 C', ...times(40, (n) => `123-45-${6700 + n}`)];
    const [canada, spain, britain, ...usa] = await masked({ length: 13 }, 'national_id', real);
    expect(canada)
      .to.match(/^\d{3}-\d{3}-\d{3}$/)
      .and.satisfy(passesLuhn);
    expect(spain.at(-1)).to.equal('TRWAGMYFPDXBNJZSQVHLCKE'[parseInt(spain) % 23]);
    expect(britain).to.match(/^[A-Z]{2} \d\d \d\d \d\d [A-D]$/);
    for (const id of usa) expect(id).to.match(/^(?!000|666|9)\d{3}-(?!00)\d\d-\d{4}$/);
  });

  it("gives a valid IBAN of the real one's country, or of one that fits", async () => {
    const real = ['GB82 WEST 1234 5698 7654 32', 'NL91ABNA0417164300', 'unknown'];
    const values = await masked({ length: 34, unique: true }, 'iban', real);
    expect(values.map((value) => value.slice(0, 2))).to.deep.equal(['GB', 'NL', 'DE']);
    const short = await masked({ length: 16 }, 'iban', ['FR12']);
    const [inAccountField] = await masked({ length: 34 }, 'bank_account', [real[1]]);
    expect([...values, ...short, inAccountField].filter(isIban)).to.have.length(5);
    expect([...values, inAccountField].filter((value) => real.includes(value))).to.deep.equal([]);
  });

  it('gives card numbers with a right check digit in number fields, and in short or unique ones', async () => {
    const real = times(20, (n) => `411111111111${10 + n}`);
    const privacy = { clear: ['Member__c.Name'] };
    for (const values of [
      await masked({ type: 'double', precision: 18, scale: 0 }, 'card_number', real),
      await masked({ length: 14, unique: true }, 'card_number', real, { privacy }),
    ]) {
      expect(values.filter((value) => /^\d{14,16}$/.test(value) && passesLuhn(value))).to.have.length(20);
    }
  });

  it('gives free text of about the real length, in whole words that fit', async () => {
    const [subject, prose] = await masked({ type: 'textarea', length: 5000 }, 'free_text', [
      'Call Ann',
      'x'.repeat(400),
    ]);
    expect(subject).to.match(/^[A-Z][a-z ]{10,50}$/);
    expect(prose)
      .to.match(/^([A-Z][a-z ]+\. ?)+$/)
      .and.have.length.within(280, 400);
    expect((await masked({ length: 12 }, 'free_text', ['Call Ann']))[0]).to.match(/^[A-Z][a-z ]{3,11}$/);
  });

  it('refuses a field that is too short for an IBAN, and a fixed value that is to be unique', async () => {
    const org = await startOrg({ schema: { Account: { fields: { Iban__c: { length: 10 } } } } });
    const patterns = { Iban__c: 'iban', Name: { pattern: "c_set_value('A')", unique: true } };
    const folder = workspace({ objects: [insert('SELECT Name, Iban__c FROM Account', masks(patterns))] });
    const { error } = await attempt('export', org, folder);
    expect(error.data.map(({ name }) => name)).to.have.members(['MaskDoesNotFitError', 'MaskCannotBeUniqueError']);
  });
});

describe('a unique mask', () => {
  it('gives equal real values different ones, in long and short fields', async () => {
    const real = times(80, () => '12');
    for (const [length, pattern] of [
      [80, 'company_name'],
      [8, 'last_name'],
      [2, 'same_shape'],
      [40, 'phone'],
    ] as const) {
      expect(distinct(await masked({ length }, { pattern, unique: true }, real)), pattern).to.equal(80);
    }
  });

  it('passes a duplicate rule with believable names, which children repeat', async () => {
    useSecret('fixed');
    const [source, target] = [await startOrg(), await startOrg()];
    const ids = source.insert(
      'Contact',
      times(300, () => ({ FirstName: 'Ann', LastName: 'Ames' })),
    );
    source.insert('Case', { ContactId: ids[7] });
    target.duplicateRule('Contact', { fields: ['LastName'], action: 'block' });
    const names = masks({ FirstName: 'first_name', LastName: { pattern: 'last_name', unique: true } });
    const folder = workspace({
      excludeIdsFromCSVFiles: true,
      objects: [insert('SELECT FirstName, LastName FROM Contact', names), insert('SELECT ContactId FROM Case')],
    });
    await run('export', source, folder);
    await run('import', target, folder);
    const contacts = target.rows('Contact');
    expect(contacts).to.have.length(300);
    for (const { Name } of contacts) expect(Name).to.match(/^[A-Za-z'-]+ [A-Za-z'-]+$/);
    expect(target.row(target.rows('Case')[0].ContactId).Name).to.equal(folder.csv('Case.csv')[0]['Contact.Name']);
  });
});

describe('a person account', () => {
  it('has the same unique name and email as its contact', async () => {
    const org = await startOrg({ features: { personAccounts: true } });
    org.insert('Account', { FirstName: 'Ann', LastName: 'Ames', PersonEmail: 'a@b.com' });
    const names = { FirstName: 'first_name', LastName: { pattern: 'last_name', unique: true }, Email: 'person_email' };
    const folder = workspace({
      objects: [
        insert('SELECT FirstName, LastName, PersonEmail FROM Account'),
        insert('SELECT FirstName, LastName, Email, AccountId FROM Contact', masks(names)),
      ],
    });
    await run('export', org, folder);
    const [{ FirstName, LastName, Email }] = folder.csv('Contact.csv');
    expect(folder.csv('Account.csv')[0]).to.include({ Name: `${FirstName} ${LastName}`, LastName, PersonEmail: Email });
  });
});

describe('person_email', () => {
  const patterns = { FirstName: 'first_name', LastName: { pattern: 'last_name', unique: true }, Email: 'person_email' };
  const loginOf = ({ FirstName, LastName }) => `${FirstName}.${LastName}`.toLowerCase().replaceAll("'", '');

  it('follows the masked name, also where another file repeats the email', async () => {
    const org = await startOrg({ schema: { Case: { fields: { ContactEmail: 'email' } } } });
    const ContactId = org.insert('Contact', { FirstName: 'Ann', LastName: 'Ames', Email: 'a@b.com' });
    org.insert('Case', { ContactId, ContactEmail: 'a@b.com' });
    const folder = workspace({
      objects: [
        insert('SELECT FirstName, LastName, Email FROM Contact', masks(patterns)),
        insert('SELECT ContactId, ContactEmail FROM Case'),
      ],
    });
    await run('export', org, folder);
    const [contact] = folder.csv('Contact.csv');
    expect(contact.Email).to.match(new RegExp(`^${loginOf(contact)}\\.\\w{12}@example\\.invalid$`));
    expect(folder.csv('Case.csv')[0]).to.include({ ContactEmail: contact.Email });
  });

  it('still links the files of a hand-made folder, where a child has only the email', async () => {
    useSecret('fixed');
    const target = await startOrg();
    const contacts = { query: 'SELECT all FROM Contact', operation: 'Upsert', externalId: 'Email', ...masks(patterns) };
    const folder = workspace(
      { objects: [contacts, insert('SELECT Subject, ContactId FROM Case')] },
      { 'Contact.csv': 'LastName,Email\nAmes,a@b.com\n', 'Case.csv': 'Subject,Contact.Email\nHelp,a@b.com\n' },
    );
    await run('import', target, folder);
    expect(target.row(target.rows('Case')[0].ContactId).Email).to.match(/@example\.invalid$/);
  });
});
