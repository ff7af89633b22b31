import { CannotTry, type Probe, type ProbeOrg } from './probeOrg.ts';

const DAY = '2030-01-31';

const insertOpportunity = (org: ProbeOrg, values: object) =>
  org.insert('Opportunity', { Name: org.tag, StageName: 'Prospecting', CloseDate: DAY, ...values });

async function tryDelete(org: ProbeOrg, id: string, { expectRefusal = false } = {}) {
  const [error] = await org.delete([id]);
  return { held: Boolean(error) === expectRefusal, observed: error ?? 'It was deleted.' };
}

/** A product with a standard price, and the values of a line that uses the price. */
async function insertPrice(org: ProbeOrg) {
  const [book] = await org.query('SELECT Id, IsActive FROM Pricebook2 WHERE IsStandard = true');
  if (!book) throw new CannotTry('The org shows no standard price book.');
  const Product2Id = await org.insert('Product2', { Name: org.tag, IsActive: true });
  const price = { Product2Id, Pricebook2Id: book.Id, UnitPrice: 1, IsActive: true };
  return { book, line: { PricebookEntryId: await org.insert('PricebookEntry', price), Quantity: 1, UnitPrice: 1 } };
}

/** `valuesOf` gives what a record of the object needs besides its price book. */
const linesOnInactiveBook = (object: string, lineObject: string, valuesOf): Probe => ({
  assumption: `${object} and ${lineObject} can be inserted on a standard price book that is inactive.`,
  async run(org) {
    await org.get(`/sobjects/${object}/describe`);
    const { book, line } = await insertPrice(org);
    if (book.IsActive) throw new CannotTry('The standard price book is active, and the probe does not change it.');
    const parent = await org.tryInsert(object, [{ ...(await valuesOf(org)), Pricebook2Id: book.Id }]);
    const { error } = parent.error
      ? parent
      : await org.tryInsert(lineObject, [{ ...line, [`${object}Id`]: parent.ids[0] }]);
    return { held: !error, observed: error ?? 'Both were inserted.' };
  },
});

export const writeProbes: Probe[] = [
  {
    assumption: 'A user with "Delete Activated Contracts" can delete an activated contract through the API.',
    async run(org) {
      // Without the permission the contract could never be cleaned up.
      const [access] = await org.query('SELECT PermissionsDeleteActivatedContract FROM UserPermissionAccess');
      if (!access?.PermissionsDeleteActivatedContract) throw new CannotTry('The user lacks the permission.');
      const AccountId = await org.insert('Account', { Name: org.tag });
      const contract = await org.insert('Contract', { AccountId, Status: 'Draft', StartDate: DAY, ContractTerm: 1 });
      await org.update('Contract', contract, { Status: 'Activated' });
      return tryDelete(org, contract);
    },
  },
  {
    assumption: 'A Closed Won opportunity keeps its account from being deleted.',
    async run(org) {
      const AccountId = await org.insert('Account', { Name: org.tag });
      await insertOpportunity(org, { AccountId, StageName: 'Closed Won' });
      return tryDelete(org, AccountId, { expectRefusal: true });
    },
  },
  {
    assumption: 'A partner account that has no users can be deleted.',
    async run(org) {
      const account = await org.insert('Account', { Name: org.tag });
      await org.update('Account', account, { IsPartner: true });
      const finding = await tryDelete(org, account);
      if (!finding.held) await org.update('Account', account, { IsPartner: false });
      return finding;
    },
  },
  {
    assumption: 'A deleted price that a line still uses is hidden from both query and queryAll.',
    async run(org) {
      const { book, line } = await insertPrice(org);
      const OpportunityId = await insertOpportunity(org, { Pricebook2Id: book.Id });
      await org.insert('OpportunityLineItem', { ...line, OpportunityId });
      const [error] = await org.delete([line.PricebookEntryId]);
      if (error) throw new CannotTry(`Deleting the price failed with ${error}.`);
      const soql = `SELECT Id FROM PricebookEntry WHERE Id = '${line.PricebookEntryId}'`;
      const [live, all] = [await org.query(soql), await org.query(soql, 'queryAll')];
      return { held: live.length + all.length === 0, observed: `query: ${live.length}, queryAll: ${all.length}.` };
    },
  },
  {
    assumption: 'An email on a case can be inserted with its ActivityId.',
    async run(org) {
      const ParentId = await org.insert('Case', { Subject: org.tag });
      const ActivityId = await org.insert('Task', { Subject: org.tag, WhatId: ParentId });
      const { error } = await org.tryInsert('EmailMessage', [{ Subject: org.tag, ParentId, ActivityId, Status: '0' }]);
      return { held: !error, observed: error ?? 'It was inserted.' };
    },
  },
  linesOnInactiveBook('Opportunity', 'OpportunityLineItem', (org) => ({
    Name: org.tag,
    StageName: 'Prospecting',
    CloseDate: DAY,
  })),
  linesOnInactiveBook('Quote', 'QuoteLineItem', async (org) => ({
    Name: org.tag,
    OpportunityId: await insertOpportunity(org, {}),
  })),
  linesOnInactiveBook('Order', 'OrderItem', async (org) => ({
    AccountId: await org.insert('Account', { Name: org.tag }),
    Status: 'Draft',
    EffectiveDate: DAY,
  })),
];
