import { expect } from 'chai';
import { countsOf, entry, importInto, refused, succeeded, valuesOf } from '../import/imports.ts';
import { startOrg } from '../support/index.ts';
import { copy, expectSame, expectSettled, exported, exportFrom, planOf, travels } from './journeys.ts';

const grades = (...values: string[]) => ({ type: 'picklist', restricted: true, values });
const fields = {
  Grade__c: grades('Gold', 'Tin'),
  Tags__c: { ...grades('Near', 'Far'), type: 'multipicklist' },
  Note__c: { type: 'string', length: 40 },
  Score__c: { type: 'double', precision: 8, scale: 2 },
  Since__c: 'date',
};

/** A refresh from an org with all the fields into one that differs by `changes`, and holds a row to be deleted. */
async function refresh(changes, options = {}) {
  const source = await startOrg({ schema: { Account: { fields } }, features: { multiCurrency: true } });
  const target = await startOrg({
    schema: { Account: { fields: { ...fields, ...changes } } },
    features: { multiCurrency: true },
    ...options,
  });
  source.insert('Account', [
    {
      Name: 'Full',
      Grade__c: 'Tin',
      Tags__c: 'Near;Far',
      Note__c: 'Twenty letters, this',
      Score__c: 1234.5,
      Since__c: '2020-01-01',
      CurrencyIsoCode: 'EUR',
    },
    { Name: 'Bare' },
  ]);
  target.seed('Account', { Name: 'Old' });
  const wipe = { objects: [entry('SELECT Id FROM Account', 'DeleteHierarchy')] };
  return { target, folder: await exported(source, { objectSets: [wipe, planOf('Account')] }) };
}

describe('drift between orgs', () => {
  const WARNINGS = [
    ['a missing field', { Note__c: null }, {}, 'Note__c (1 row has a value)', 0],
    ['a hidden field', { Note__c: { ...fields.Note__c, hidden: true } }, {}, 'Note__c (1 row has a value)', 0],
    [
      'a read-only field',
      { Note__c: { ...fields.Note__c, createable: false, updateable: false } },
      {},
      'Account.Note__c is not loaded',
      0,
    ],
    ['no multiple currencies', {}, { features: {} }, 'CurrencyIsoCode (2 rows have a value)', 0],
    ['a missing currency', {}, { features: { multiCurrency: ['USD'] } }, '"EUR"', 1],
    ['a missing picklist value', { Grade__c: grades('Gold') }, {}, '"Tin"', 1],
    [
      'a missing multi-select value',
      { Tags__c: { ...fields.Tags__c, values: ['Near'] } },
      {},
      'Account.Tags__c: 1 row uses',
      1,
    ],
    [
      'a shorter text field',
      { Note__c: { type: 'string', length: 10 } },
      {},
      "longer than the target's 10 characters",
      1,
    ],
    ['a narrower number', { Score__c: { ...fields.Score__c, precision: 5 } }, {}, "more than the target's 3 digits", 1],
    [
      'a field that has become required',
      { Since__c: { type: 'date', required: true } },
      {},
      'Since__c is required, and is empty in 1 row,',
      1,
    ],
  ];
  for (const [drift, changes, options, warning, failed] of WARNINGS)
    it(`finds ${drift} before any delete, and loads the rest`, async () => {
      const { target, folder } = await refresh(changes, options);
      expect(succeeded(await importInto(target, folder, '--dry-run')).warnings.join()).to.contain(warning);
      expect(refused(await importInto(target, folder, '--strict', '--no-prompt'), 'StrictError')).to.contain(warning);
      expect(target.writes).to.equal(0);
      const outcome = succeeded(await importInto(target, folder, '--no-prompt'), failed ? 68 : 0);
      expect(outcome.warnings.join()).to.contain(warning);
      expect(countsOf(outcome, 'Account', 2)).to.include({ inserted: 2 - failed, failed });
    });

  const REFUSALS = [
    ['a new required field', { Code__c: { type: 'string', required: true } }, 'RequiredFieldMissingError', 'Code__c'],
    [
      'a new required lookup',
      { Port__c: { type: 'reference', to: 'Campaign', required: true } },
      'RequiredFieldMissingError',
      'Port__c',
    ],
  ];
  for (const [drift, changes, name, text] of REFUSALS)
    it(`refuses ${drift} before any delete`, async () => {
      const { target, folder } = await refresh(changes);
      expect(refused(await importInto(target, folder, '--no-prompt'), name)).to.contain(text);
      expect(valuesOf(target, 'Account')).to.deep.equal(['Old']);
    });

  it('has nothing to say of a new required field with a default', async () => {
    const { target, folder } = await refresh({ Code__c: { type: 'string', required: true, default: 'X' } });
    succeeded(await importInto(target, folder, '--strict', '--no-prompt'));
    expect(valuesOf(target, 'Account', 'Code__c')).to.deep.equal(['X', 'X']);
  });

  it('skips the objects of a feature that the target lacks', async () => {
    const [source, target] = [await startOrg(), await startOrg({ features: { quotes: false } })];
    const OpportunityId = source.insert('Opportunity', {
      Name: 'Refit',
      StageName: 'Prospecting',
      CloseDate: '2026-05-01',
    });
    source.update('Opportunity', {
      Id: OpportunityId,
      SyncedQuoteId: source.insert('Quote', { Name: 'Offer', OpportunityId }),
    });
    const { warnings } = await copy(source, target, planOf('Opportunity Quote'));
    expect(warnings.join()).to.contain('no object Quote').and.to.contain('SyncedQuoteId');
    expectSame(source, target, 'Opportunity', ['SyncedQuoteId']);
  });

  travels('empty values and the word null', {
    org: { schema: { Account: { fields } } },
    fill: (org) => org.insert('Account', { Name: 'Bare', Note__c: 'null' }),
    objects: 'Account',
  });
});

describe('state and country picklists', () => {
  const orgWith = (stateAndCountryPicklists: boolean) => startOrg({ features: { stateAndCountryPicklists } });
  const placesOf = (org) =>
    org
      .rows('Account')
      .map((row) => `${row.Name}: ${row.BillingState}, ${row.BillingCountry}`)
      .sort();

  for (const [inSource, inTarget] of [
    [true, true],
    [true, false],
    [false, true],
  ])
    for (const settings of [{}, { bulkThreshold: 1 }])
      it(`carry a place, a move and a clearing from an org ${inSource ? 'with' : 'without'} them to one ${inTarget ? 'with' : 'without'}, with ${JSON.stringify(settings)}`, async () => {
        const [source, target] = [await orgWith(inSource), await orgWith(inTarget)];
        const place = { BillingState: 'Washington', BillingCountry: 'United States' };
        const [moves, clears] = source.insert('Account', [
          { Name: 'Moves', ...place },
          { Name: 'Clears', ...place },
        ]);
        const { folder } = await copy(source, target, planOf('Account', 'Upsert', settings));
        expect(placesOf(target)).to.deep.equal(placesOf(source));
        source.update('Account', [
          { Id: moves, BillingState: 'Western Australia', BillingCountry: 'Australia' },
          { Id: clears, BillingState: null, BillingCountry: null },
        ]);
        await exportFrom(source, folder);
        succeeded(await importInto(target, folder));
        expect(placesOf(target)).to.deep.equal(placesOf(source));
        await expectSettled(target, folder);
      });

  it('take codes that the source held as text', async () => {
    const [source, target] = [await orgWith(false), await orgWith(true)];
    source.insert('Account', [
      { Name: 'Codes', BillingState: 'ca', BillingCountry: 'US' },
      { Name: 'Mixed', BillingState: 'ON', BillingCountry: 'Canada' },
    ]);
    await copy(source, target, planOf('Account', 'Upsert'));
    expect(placesOf(target)).to.deep.equal(['Codes: California, United States', 'Mixed: Ontario, Canada']);
  });

  it('go by the code where the two orgs name a place differently', async () => {
    const [source, target] = [await orgWith(true), await orgWith(true)];
    source.seed('Account', { Name: 'Berlin', BillingCountryCode: 'DE', BillingCountry: 'Deutschland' });
    await copy(source, target, planOf('Account', 'Upsert'));
    expect(valuesOf(target, 'Account', 'BillingCountry')).to.deep.equal(['Germany']);
  });

  it('are checked before any write for a place that they lack', async () => {
    const [source, target] = [await orgWith(false), await orgWith(true)];
    source.insert('Account', [
      { Name: 'Lost', BillingCountry: 'Atlantis' },
      { Name: 'Known', BillingCountry: 'france' },
    ]);
    const { warnings } = succeeded(await importInto(target, await exported(source, planOf('Account')), '--dry-run'));
    expect(warnings.join()).to.contain('Account.BillingCountry: 1 row names a place').and.to.contain('Atlantis');
  });
});
