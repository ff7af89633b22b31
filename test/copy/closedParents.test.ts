import { expect } from 'chai';
import { deal, succeed } from '../init/support.ts';
import { startOrg, subset, workspace } from '../support/index.ts';

/** A source with a priced product and an account, and a function that copies a record of it. */
async function twoOrgs() {
  const [source, target, folder] = [await startOrg(), await startOrg(), workspace()];
  const Pricebook2Id = source.standardPricebookId;
  const Product2Id = source.insert('Product2', { Name: 'Pump', IsActive: true });
  const PricebookEntryId = source.insert('PricebookEntry', { Product2Id, Pricebook2Id, UnitPrice: 5, IsActive: true });
  const parents = { AccountId: source.insert('Account', { Name: 'Harbor' }), Pricebook2Id };
  const copy = async (id: string) => {
    const orgs = ['--source-org', source.username, '--target-org', target.username];
    const { status, error } = await subset('copy', orgs, '--dir', folder.dir, '--record', id);
    expect(status, error?.stack).to.equal(0);
  };
  const undo = () => succeed('undo', target, folder, '--no-prompt');
  return { source, target, copy, undo, parents, line: { PricebookEntryId, Quantity: 1, UnitPrice: 5 } };
}

describe('copy, with a reused parent that takes no new lines', () => {
  it('leaves an inactive price inactive', async () => {
    const { source, target, copy, parents, line } = await twoOrgs();
    const OpportunityId = source.insert('Opportunity', { ...deal, ...parents });
    await copy(source.insert('OpportunityLineItem', { ...line, OpportunityId }));
    const [{ Id }] = target.rows('PricebookEntry');
    target.seed('PricebookEntry', { Id, IsActive: false });

    await copy(source.insert('OpportunityLineItem', { ...line, OpportunityId, Quantity: 2 }));
    expect(target.count('OpportunityLineItem')).to.equal(2);
    expect(target.row(Id).IsActive).to.equal(false);
  });

  it('leaves an activated order activated, and so does undo', async () => {
    const { source, target, copy, undo, parents, line } = await twoOrgs();
    const OrderId = source.insert('Order', { ...parents, Status: 'Draft', EffectiveDate: '2030-01-01' });
    await copy(source.insert('OrderItem', { ...line, OrderId }));
    const [{ Id }] = target.rows('Order');
    target.update('Order', { Id, Status: 'Activated' });

    await copy(source.insert('OrderItem', { ...line, OrderId, Quantity: 2 }));
    expect(target.count('OrderItem')).to.equal(2);
    expect(target.row(Id).Status).to.equal('Activated');

    await undo();
    expect(target.count('OrderItem')).to.equal(1);
    expect(target.row(Id).Status).to.equal('Activated');
  });
});
