import { expect } from 'chai';
import { countsOf, entry, importInto, refused, succeeded, valuesOf } from '../import/imports.ts';
import { startOrg, workspace } from '../support/index.ts';
import { copy, expectSame, expectSettled, exported, exportFrom, planOf, snapshot, travels, undo } from './journeys.ts';

const CATALOG = 'PricebookEntry Pricebook2 Product2';

function fillCatalog(org, currencies = [undefined]) {
  const Pricebook2Id = org.insert('Pricebook2', { Name: 'Trade', IsActive: true });
  const prices = ['Winch', 'Rope'].flatMap((Name) => {
    const Product2Id = org.insert('Product2', { Name, IsActive: true });
    return currencies.map((CurrencyIsoCode) => {
      const price = { Product2Id, CurrencyIsoCode, IsActive: true, UnitPrice: 10 };
      org.insert('PricebookEntry', { ...price, Pricebook2Id: org.standardPricebookId });
      return org.insert('PricebookEntry', { ...price, Pricebook2Id, UseStandardPrice: Name === 'Rope' });
    });
  });
  return { Pricebook2Id, prices };
}

const deal = (org, values = {}) =>
  org.insert('Opportunity', { Name: 'Refit', StageName: 'Prospecting', CloseDate: '2026-05-01', ...values });

function fillLines(org, currencies = [undefined]) {
  const { Pricebook2Id, prices } = fillCatalog(org, currencies);
  const OpportunityId = deal(org, { Pricebook2Id, CurrencyIsoCode: currencies[0] });
  const used = [prices[0], prices[currencies.length]];
  org.insert(
    'OpportunityLineItem',
    used.map((PricebookEntryId) => ({ OpportunityId, PricebookEntryId, Quantity: 3, UnitPrice: 7.5, Discount: 10 })),
  );
  org.update('PricebookEntry', { Id: prices[0], IsActive: false });
}

describe('price books', () => {
  const objects = `OpportunityLineItem Opportunity ${CATALOG}`;
  const multiCurrency = { features: { multiCurrency: true } };
  travels('with lines, one of them on a retired price', { fill: (org) => fillLines(org), objects });
  travels('in two currencies', { org: multiCurrency, fill: (org) => fillLines(org, ['EUR', 'USD']), objects });

  it("brings a picked price's standard entry, into the target's own standard book under any name", async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    fillCatalog(source);
    target.seed('Pricebook2', { Id: target.standardPricebookId, Name: 'Standardpreisbuch' });
    const criteria = [{ object: 'PricebookEntry', where: "Pricebook2.Name = 'Trade' AND Product2.Name = 'Winch'" }];
    await copy(source, target, planOf(CATALOG, 'Insert', { subset: { criteria } }));
    expect(valuesOf(target, 'Pricebook2')).to.deep.equal(['Standardpreisbuch', 'Trade']);
    expect(
      target.rows('PricebookEntry').map(({ Pricebook2Id }) => Pricebook2Id === target.standardPricebookId),
    ).to.deep.equal([true, false]);
  });

  for (const [which, options] of Object.entries({ 'one currency': {}, 'several currencies': multiCurrency }))
    for (const excludeIdsFromCSVFiles of [false, true])
      it(`links lines to the prices of a target with ${which}, the catalog not listed, ${excludeIdsFromCSVFiles ? 'without' : 'with'} ids`, async () => {
        const [source, target] = [await startOrg(), await startOrg(options)];
        fillLines(source);
        fillCatalog(target);
        await copy(source, target, planOf('Opportunity OpportunityLineItem', 'Insert', { excludeIdsFromCSVFiles }));
        expectSame(source, target, 'Opportunity OpportunityLineItem', ['CurrencyIsoCode']);
      });

  it('brings the standard entry of a price that a plain query picks, whichever books are listed', async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    fillCatalog(source);
    const plan = planOf(CATALOG);
    plan.objects[0].query += " WHERE Pricebook2.Name = 'Trade' AND Product2.Name = 'Winch'";
    plan.objects[1].query += " WHERE Name = 'Trade'";
    await copy(source, target, plan);
    expect(valuesOf(target, 'PricebookEntry', 'Pricebook2Id'))
      .to.have.length(2)
      .and.to.include(target.standardPricebookId);
    expect(target.count('Pricebook2')).to.equal(2);
  });

  it('loads standard prices with Pricebook2 not listed', async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    fillCatalog(source);
    const plan = planOf('PricebookEntry Product2');
    plan.objects[0].query += ' WHERE Pricebook2.IsStandard = true';
    await copy(source, target, plan);
    expect(valuesOf(target, 'PricebookEntry', 'Pricebook2Id')).to.deep.equal(Array(2).fill(target.standardPricebookId));
  });

  it('refuses prices in two currencies for a target that has one', async () => {
    const [source, target] = [await startOrg(multiCurrency), await startOrg()];
    fillCatalog(source, ['EUR', 'USD']);
    const outcome = await importInto(target, await exported(source, planOf(CATALOG)));
    expect(refused(outcome, 'FeatureLackingError')).to.contain('multiple currencies');
    expect(target.writes).to.equal(0);
  });

  it('leaves Amount to the lines when only some of them are loaded', async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    fillLines(source);
    const plan = planOf(objects, 'Upsert');
    plan.objects[0].query += ' LIMIT 1';
    await copy(source, target, plan);
    expect(valuesOf(target, 'Opportunity', 'Amount')).to.deep.equal([20.25]);
  });
});

describe('contact roles', () => {
  function fill(org) {
    const [ContactId, other] = org.insert('Contact', [{ LastName: 'Ames' }, { LastName: 'Bell' }]);
    const OpportunityId = deal(org, { ContactId });
    org.update('OpportunityContactRole', { Id: org.rows('OpportunityContactRole')[0].Id, Role: 'Evaluator' });
    org.insert('OpportunityContactRole', [
      { OpportunityId, ContactId: other, Role: 'Influencer' },
      { OpportunityId, ContactId, Role: 'Other' },
    ]);
  }
  const longAgo = { CreatedDate: '2020-01-01T00:00:00Z', LastModifiedDate: '2020-01-01T00:00:00Z' };
  const objects = 'OpportunityContactRole Opportunity Contact';
  travels('with one that the opportunity makes', { fill, objects });
  travels('that are not listed', {
    fill: (org) => deal(org, { ContactId: org.insert('Contact', { LastName: 'Ames', ...longAgo }), ...longAgo }),
    org: { features: { auditFields: true } },
    objects: 'Opportunity Contact',
    alsoSame: 'OpportunityContactRole',
  });

  it('does not double the primary role when a later set loads the roles', async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    fill(source);
    const objectSets = [planOf('Contact Opportunity'), planOf('OpportunityContactRole')];
    await copy(source, target, { objectSets, useSeparatedCSVFiles: true });
    expectSame(source, target, objects);
  });
});

describe('synced quotes', () => {
  const objects = `OpportunityLineItem QuoteLineItem Quote Opportunity ${CATALOG}`;
  const schema = {
    OpportunityLineItem: { fields: { Note__c: 'string' } },
    Delivery__c: { fields: { Line__c: { type: 'reference', to: 'OpportunityLineItem' } } },
  };
  function fill(org) {
    const { Pricebook2Id, prices } = fillCatalog(org);
    const OpportunityId = deal(org, { Pricebook2Id });
    const QuoteId = org.insert('Quote', { Name: 'Offer', OpportunityId, Pricebook2Id });
    const line = (PricebookEntryId) => ({ QuoteId, PricebookEntryId, Quantity: 2, UnitPrice: 9 });
    org.insert('QuoteLineItem', [...Array(6).fill(prices[0]), prices[1]].map(line));
    if (!org.data.features.quoteSyncRewritesLines)
      org.insert(
        'OpportunityLineItem',
        prices.map((id) => ({ ...line(id), QuoteId: undefined, OpportunityId })),
      );
    org.update('Opportunity', { Id: OpportunityId, SyncedQuoteId: QuoteId });
    const lines = org.rows('OpportunityLineItem');
    org.update(
      'OpportunityLineItem',
      lines.map(({ Id }, index) => ({ Id, Note__c: `Line ${index}` })),
    );
    org.seed('OpportunityLineItem', { Id: lines.at(-1).Id, Name: 'Refit Rope' });
    org.insert('Delivery__c', { Name: 'First', Line__c: lines.at(-1).Id });
  }
  for (const quoteSyncRewritesLines of [true, false])
    travels(`where the sync ${quoteSyncRewritesLines ? 'rewrites' : 'keeps'} the lines`, {
      org: { schema, features: { quoteSyncRewritesLines } },
      fill,
      objects: `${objects} Delivery__c`,
      ignored: ['Name', 'Line__c'],
    });

  it('points a child of a line at the copy that the sync made', async () => {
    const [source, target] = [await startOrg({ schema }), await startOrg({ schema })];
    fill(source);
    await copy(source, target, planOf(`${objects} Delivery__c`));
    expect(target.row(target.rows('Delivery__c')[0].Line__c).Note__c).to.equal('Line 6');
  });

  for (const unlisted of ['QuoteLineItem', 'OpportunityLineItem'])
    it(`ends with both kinds of line when ${unlisted} is not listed`, async () => {
      const [source, target] = [await startOrg({ schema }), await startOrg({ schema })];
      fill(source);
      const folder = await exported(source, planOf(objects.replace(`${unlisted} `, '')));
      succeeded(await importInto(target, folder));
      expectSame(source, target, objects, ['Note__c', 'Name']);
      expect(succeeded(await undo(target, folder)).result.leftAlone).to.deep.equal([]);
      expect(target.count('Opportunity')).to.equal(0);
    });

  for (const [first, second] of [
    ['QuoteLineItem', 'OpportunityLineItem'],
    ['OpportunityLineItem', 'QuoteLineItem'],
  ])
    it(`doubles no line when ${second} comes in a later set`, async () => {
      const [source, target] = [await startOrg({ schema }), await startOrg({ schema })];
      fill(source);
      await copy(source, target, { objectSets: [planOf(`${first} Quote Opportunity ${CATALOG}`), planOf(second)] });
      expectSame(source, target, objects, ['Name']);
    });

  it('doubles no line when a quote line fails and the import is run again', async () => {
    const [source, target] = [await startOrg({ schema }), await startOrg({ schema })];
    fill(source);
    const allow = target.validate('QuoteLineItem', (row, { org }) => org.row(row.Product2Id).Name === 'Rope' && 'No');
    const folder = await exported(source, planOf(objects));
    succeeded(await importInto(target, folder), 68);
    allow();
    succeeded(await importInto(target, folder));
    expectSame(source, target, objects, ['Name']);
  });

  it('loads the lines unsynced when Quote is not listed', async () => {
    const [source, target] = [await startOrg({ schema }), await startOrg({ schema })];
    fill(source);
    await copy(source, target, planOf(`OpportunityLineItem Opportunity ${CATALOG}`));
    expectSame(source, target, 'OpportunityLineItem', ['Name']);
  });
});

describe('activated orders and contracts', () => {
  const schema = { Order: { fields: { Status: { values: ['Entwurf', 'Shipped'] } } } };
  const objects = `OrderItem Order Account ${CATALOG}`;
  function fill(org, { underContract = false } = {}) {
    const { Pricebook2Id, prices } = fillCatalog(org);
    const AccountId = org.insert('Account', { Name: 'Harbor Supply' });
    const ContractId = underContract
      ? org.insert('Contract', { AccountId, StartDate: '2026-01-01', ContractTerm: 12 })
      : null;
    if (ContractId) org.update('Contract', { Id: ContractId, Status: 'Activated' });
    const order = { AccountId, ContractId, Pricebook2Id, EffectiveDate: '2026-02-01', Status: 'Entwurf' };
    const [OrderId] = org.insert('Order', [
      { ...order, Name: 'Sent' },
      { ...order, Name: 'Planned' },
    ]);
    org.insert('OrderItem', { OrderId, PricebookEntryId: prices[0], Quantity: 1, UnitPrice: 5 });
    org.update('Order', { Id: OrderId, Status: 'Shipped' });
    return { OrderId, prices };
  }
  travels("under the org's own status names", { org: { schema }, fill, objects });
  travels('under an activated contract', {
    org: { schema },
    fill: (org) => fill(org, { underContract: true }),
    objects: `${objects} Contract`,
    permanent: true,
  });

  it('adds an item to an order that is already activated, and takes an order back to draft', async () => {
    const [source, target] = [await startOrg({ schema }), await startOrg({ schema })];
    const { OrderId, prices } = fill(source);
    const { folder } = await copy(source, target, planOf(objects, 'Upsert'));
    const changes = [
      () => {
        source.update('Order', { Id: OrderId, Status: 'Entwurf' });
        source.insert('OrderItem', { OrderId, PricebookEntryId: prices[1], Quantity: 4, UnitPrice: 2 });
        source.update('Order', { Id: OrderId, Status: 'Shipped' });
      },
      () => ['Status', 'PoNumber'].forEach((field) => source.update('Order', { Id: OrderId, [field]: 'Entwurf' })),
    ];
    for (const change of changes) {
      change();
      await exportFrom(source, folder);
      succeeded(await importInto(target, folder));
      expectSame(source, target, objects);
      await expectSettled(target, folder);
    }
  });

  it('undoes an activation that came with other changes', async () => {
    const [source, target] = [await startOrg({ schema }), await startOrg({ schema })];
    const { OrderId } = fill(source);
    source.update('Order', { Id: OrderId, Status: 'Entwurf' });
    const { folder } = await copy(source, target, planOf(objects, 'Upsert'));
    const before = snapshot(target, 'Order');
    source.update('Order', { Id: OrderId, PoNumber: '7' });
    source.update('Order', { Id: OrderId, Status: 'Shipped' });
    await exportFrom(source, folder);
    succeeded(await importInto(target, folder));
    succeeded(await undo(target, folder));
    expect(snapshot(target, 'Order')).to.deep.equal(before);
  });

  it('activates an order only after a later set has loaded its items', async () => {
    const [source, target] = [await startOrg({ schema }), await startOrg({ schema })];
    fill(source);
    await copy(source, target, { objectSets: [planOf(`Order Account ${CATALOG}`), planOf('OrderItem')] });
    expectSame(source, target, objects);
  });

  it('reports the activation that the org refuses when the items are not listed', async () => {
    const [source, target] = [await startOrg({ schema }), await startOrg({ schema })];
    fill(source);
    const { result } = succeeded(
      await importInto(target, await exported(source, planOf('Order Account Pricebook2'))),
      68,
    );
    expect(result.failures[0].error).to.contain('FAILED_ACTIVATION');
    expect(valuesOf(target, 'Order', 'Status')).to.deep.equal(['Entwurf', 'Entwurf']);
  });

  it('keeps an order a draft while one of its items fails, and activates it on the next run', async () => {
    const [source, target] = [await startOrg({ schema }), await startOrg({ schema })];
    fill(source);
    const allow = target.validate('OrderItem', () => 'No');
    const folder = await exported(source, planOf(objects));
    expect(countsOf(succeeded(await importInto(target, folder), 68), 'OrderItem').failed).to.equal(1);
    expect(valuesOf(target, 'Order', 'Status')).to.deep.equal(['Entwurf', 'Entwurf']);
    allow();
    succeeded(await importInto(target, folder));
    expectSame(source, target, objects);
  });

  it('refuses a delete that takes in an activated contract, and undo leaves it with its account', async () => {
    const [source, target] = [await startOrg({ schema }), await startOrg({ schema })];
    fill(source, { underContract: true });
    const folder = await exported(source, planOf(`${objects} Contract`));
    succeeded(await importInto(target, folder));
    const { writes } = target;
    const wipes = ['Account', 'Order', 'Contract'].map((object) =>
      entry(`SELECT Id FROM ${object}`, 'DeleteHierarchy'),
    );
    const outcome = await importInto(target, workspace({ objects: wipes }), '--no-prompt');
    expect(refused(outcome, 'ActivatedForGoodError')).to.contain('1 activated Contract record,');
    expect(target.writes).to.equal(writes);
    const { leftAlone } = (await undo(target, folder)).result;
    expect(leftAlone.map(({ object }) => object)).to.deep.equal(['Account', 'Contract']);
    expect(target.count('Order')).to.equal(0);
  });
});
