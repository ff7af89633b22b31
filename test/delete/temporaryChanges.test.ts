import { expect } from 'chai';
import { entry, importInto, lines, refused, succeeded, valuesOf, wipe } from '../import/imports.ts';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';

function addPrice(org) {
  const Pricebook2Id = org.standardPricebookId;
  const Product2Id = org.insert('Product2', { Name: 'Winch', IsActive: true });
  const PricebookEntryId = org.insert('PricebookEntry', { Product2Id, Pricebook2Id, IsActive: true, UnitPrice: 1 });
  return { Pricebook2Id, line: { PricebookEntryId, Quantity: 1, UnitPrice: 1 } };
}

async function orgWithActivatedOrder() {
  const org = await startOrg({
    schema: {
      Order: { fields: { Status: { values: ['Draft', 'Review', 'Shipped'] } }, statusCodes: { Review: 'Draft' } },
    },
  });
  const { Pricebook2Id, line } = addPrice(org);
  const AccountId = org.insert('Account', { Name: 'Harbor' });
  const OrderId = org.insert('Order', { AccountId, Pricebook2Id, EffectiveDate: '2026-02-01', Status: 'Draft' });
  org.insert('OrderItem', { OrderId, ...line });
  org.update('Order', { Id: OrderId, Status: 'Shipped' });
  return org;
}

const statuses = (org) => valuesOf(org, 'Order', 'Status');
const wipeOrders = () => workspace({ objects: [wipe('Order')] });
const isUpdate = ({ operation }) => operation === 'update';
const isDelete = ({ operation }) => operation === 'delete';

/** Starts the delete in a child process, and sends it the signal once the org has made the order a draft. */
async function interruptOnceDraft(org, folder, signal) {
  const { child, done } = spawnSubset('import', ['-o', org.username, '-d', folder.dir, '--no-prompt']);
  const unhook = org.onRequest((request) => {
    if (!isUpdate(request)) return;
    unhook();
    child.kill(signal);
    return done;
  }, 'after');
  return { child, done };
}

async function killedWithDraftOrder() {
  const [org, folder] = [await orgWithActivatedOrder(), wipeOrders()];
  await (
    await interruptOnceDraft(org, folder, 'SIGKILL')
  ).done;
  expect(statuses(org)).to.deep.equal(['Draft']);
  return { org, folder };
}

describe('an order that was made a draft for its delete', () => {
  it('gets its status back when the org refuses the delete', async () => {
    const org = await orgWithActivatedOrder();
    org.validateDelete('Order', () => 'Orders are kept');
    succeeded(await importInto(org, wipeOrders(), '--no-prompt'), 68);
    expect(statuses(org)).to.deep.equal(['Shipped']);
  });

  it('gets its status back when the delete fails with an error', async () => {
    const org = await orgWithActivatedOrder();
    const fault = org.fault({ kind: 'unavailable', when: isDelete, times: Infinity });
    refused(await importInto(org, wipeOrders(), '--no-prompt'), 'RequestFailedError');
    expect(fault.fired).to.be.above(0);
    expect(statuses(org)).to.deep.equal(['Shipped']);
  });

  it('gets its status back when the org refuses the delete of an undo', async () => {
    const org = await startOrg();
    const { Pricebook2Id, line } = addPrice(org);
    const AccountId = org.insert('Account', { Name: 'Harbor' });
    const folder = workspace(
      { objects: [entry('SELECT all FROM Order'), entry('SELECT all FROM OrderItem')] },
      {
        'Order.csv': lines(
          'Id,AccountId,Pricebook2Id,EffectiveDate,Status',
          `o1,${AccountId},${Pricebook2Id},2026-02-01,Activated`,
        ),
        'OrderItem.csv': lines('OrderId,PricebookEntryId,Quantity,UnitPrice', `o1,${line.PricebookEntryId},1,1`),
      },
    );
    succeeded(await importInto(org, folder));
    const allow = org.validateDelete('OrderItem', () => 'Items are kept');
    const undo = () => subset('undo', '-o', org.username, '-d', folder.dir, '--no-prompt');
    succeeded(await undo(), 68);
    expect(statuses(org)).to.deep.equal(['Activated']);
    allow();
    succeeded(await undo());
    expect(org.count('Order')).to.equal(0);
  });

  it('gets its status back in the source org', async () => {
    const source = await orgWithActivatedOrder();
    source.validateDelete('Order', () => 'Orders are kept');
    const folder = workspace({ objects: [entry('SELECT Id FROM Order', 'DeleteSource')] });
    succeeded(
      await importInto(await startOrg(), folder, '--source-org', source.username, '--delete-source', '--no-prompt'),
      68,
    );
    expect(statuses(source)).to.deep.equal(['Shipped']);
  });

  it('gets its status back on Ctrl-C, and nothing more is deleted', async () => {
    const org = await orgWithActivatedOrder();
    const { done } = await interruptOnceDraft(org, wipeOrders(), 'SIGINT');
    expect((await done).status).to.equal(130);
    expect([statuses(org), org.requests.some(isDelete)]).to.deep.equal([['Shipped'], false]);
  });

  it('gets its status back on Ctrl-C even if the org makes it a draft only afterwards', async () => {
    const org = await orgWithActivatedOrder();
    const fault = org.fault({ kind: 'late-commit', when: isUpdate });
    const env = { SF_SUBSET_RETRY_DELAY_MS: '60000' };
    const { child, done } = spawnSubset('import', ['-o', org.username, '-d', wipeOrders().dir, '--no-prompt'], { env });
    org.onRequest((request) => isUpdate(request) && !child.killed && child.kill('SIGINT'));
    // The first look at the order after Ctrl-C still finds it activated.
    org.onRequest(({ soql }) => child.killed && soql.length > 0 && fault.release(), 'after');
    expect([(await done).status, fault.fired, statuses(org)]).to.deep.equal([130, 1, ['Shipped']]);
    expect(org.requests.filter(isUpdate)).to.have.length(2);
  });

  it('stays a draft after a second Ctrl-C, which does not wait for the org', async () => {
    const org = await orgWithActivatedOrder();
    const { child, done } = await interruptOnceDraft(org, wipeOrders(), 'SIGINT');
    let signalled = false;
    org.onRequest(() => statuses(org)[0] === 'Draft' && (signalled = child.kill('SIGINT')) && done);
    expect([(await done).status, signalled, statuses(org)]).to.deep.equal([130, true, ['Draft']]);
  });

  it('gets its status back from undo after a kill, but not from a dry run', async () => {
    const { org, folder } = await killedWithDraftOrder();
    expect(succeeded(await importInto(org, folder, '--dry-run')).warnings.join()).to.include('temporary change');
    expect(statuses(org)).to.deep.equal(['Draft']);
    succeeded(await subset('undo', '-o', org.username, '-d', folder.dir, '--no-prompt'));
    expect(statuses(org)).to.deep.equal(['Shipped']);
  });

  it('gets its status back from the next import after a kill, even one that is refused', async () => {
    const { org, folder } = await killedWithDraftOrder();
    refused(await importInto(org, folder, '--restart'), 'ConfirmationNeededError');
    expect(statuses(org)).to.deep.equal(['Shipped']);
  });

  it('keeps a status that someone has set since', async () => {
    const { org, folder } = await killedWithDraftOrder();
    org.update('Order', { Id: org.rows('Order')[0].Id, Status: 'Review' });
    succeeded(await subset('undo', '-o', org.username, '-d', folder.dir, '--no-prompt'));
    expect(statuses(org)).to.deep.equal(['Review']);
  });

  it('is named, with exit 1, while the org refuses its status', async () => {
    const [org, folder] = [await orgWithActivatedOrder(), wipeOrders()];
    org.validateDelete('Order', () => 'Orders are kept');
    const allow = org.validate('Order', ({ Status }) => Status === 'Shipped' && 'Nothing ships today');
    expect(refused(await importInto(org, folder, '--no-prompt'), 'NotRestoredError'))
      .to.include(`Order ${org.rows('Order')[0].Id}`)
      .and.to.include('Shipped')
      .and.to.include('Nothing ships today');
    allow();
    succeeded(await importInto(org, folder, '--no-prompt'), 68);
    expect(statuses(org)).to.deep.equal(['Shipped']);
  });
});

describe('a quote sync that was stopped for a delete', () => {
  async function orgWithSyncedQuote() {
    const org = await startOrg();
    const { Pricebook2Id, line } = addPrice(org);
    const deal = { Name: 'Refit', StageName: 'Prospecting', CloseDate: '2026-05-01', Pricebook2Id };
    const OpportunityId = org.insert('Opportunity', deal);
    const QuoteId = org.insert('Quote', { Name: 'Offer', OpportunityId, Pricebook2Id });
    org.insert('QuoteLineItem', { QuoteId, ...line });
    org.update('Opportunity', { Id: OpportunityId, SyncedQuoteId: QuoteId });
    org.validateDelete('Opportunity', () => 'Deals are kept');
    return { org, QuoteId };
  }

  it('is started again when the org refuses the delete', async () => {
    const { org, QuoteId } = await orgWithSyncedQuote();
    succeeded(await importInto(org, workspace({ objects: [wipe('Opportunity')] }), '--no-prompt'), 68);
    expect(valuesOf(org, 'Opportunity', 'SyncedQuoteId')).to.deep.equal([QuoteId]);
  });

  it('needs no restart once its quote is deleted', async () => {
    const { org } = await orgWithSyncedQuote();
    succeeded(await importInto(org, workspace({ objects: [wipe('Opportunity'), wipe('Quote')] }), '--no-prompt'), 68);
    expect([org.count('Opportunity'), org.count('Quote')]).to.deep.equal([1, 0]);
  });
});
