import { expect } from 'chai';
import { installKnowledge, knowledgeSchema } from '../org/packages/knowledge.ts';
import { run } from '../select/world.ts';
import { startOrg } from '../support/index.ts';
import { exportFrom } from './support.ts';

const inserts = (...queries: string[]) => queries.map((query) => ({ query, operation: 'Insert' }));
const filesOf = (folder) =>
  Object.fromEntries(folder.list().flatMap((name) => (name.endsWith('.csv') ? [[name, folder.read(name)]] : [])));

async function expectSameFiles(org, plan) {
  const { error, folder } = await run('export', org, plan);
  expect(error?.message).to.equal(undefined);
  expect(filesOf((await exportFrom(org, folder.dir, plan)).folder)).to.deep.equal(filesOf(folder));
}

describe('an export that is sliced by its own plan', () => {
  it('needs no column that only the estimate of storage reads', async () => {
    const org = await startOrg();
    const ParentId = org.insert('Case', { Subject: 'Leak' });
    org.insert('EmailMessage', { ParentId, Subject: 'Hello', TextBody: 'It drips.', Status: '0' });
    await expectSameFiles(org, {
      objects: inserts('SELECT Subject FROM Case', 'SELECT Subject, ParentId, TextBody FROM EmailMessage'),
    });
  });

  it('needs no column that only its masks have read', async () => {
    const org = await startOrg({ features: { personAccounts: true } });
    org.insert('Contact', { FirstName: 'Ann', LastName: 'Vexley', Email: 'ann@corp.test', Title: 'CEO' });
    const mockFields = [
      { name: 'Email', pattern: 'email' },
      { name: 'Title', pattern: 'word', excludedRegex: '^Test --row' },
    ];
    const [contacts] = inserts('SELECT LastName, Email FROM Contact');
    process.env.SF_SUBSET_MASK_SECRET = 'a secret that the pipeline keeps';
    await expectSameFiles(org, { objects: [{ ...contacts, updateWithMockData: true, mockFields }] }).finally(
      () => delete process.env.SF_SUBSET_MASK_SECRET,
    );
  });

  it('needs no column that only tells the versions of an article apart', async () => {
    const org = await startOrg({ schema: knowledgeSchema() });
    const knowledge = installKnowledge(org, {});
    for (const UrlName of ['pumps', 'valves'])
      knowledge.publish(org.insert(knowledge.article, { Title: UrlName, UrlName, Language: 'en_US' }));
    await expectSameFiles(org, { objects: inserts(`SELECT Title FROM ${knowledge.article}`) });
  });

  it('works with person accounts, currencies, prices and exclusions', async () => {
    const org = await startOrg({ features: { personAccounts: true, multiCurrency: true } });
    const Product2Id = org.insert('Product2', { Name: 'Pump' });
    for (const Pricebook2Id of [org.rows('Pricebook2')[0].Id, org.insert('Pricebook2', { Name: 'Trade' })])
      org.insert('PricebookEntry', { Product2Id, Pricebook2Id, UnitPrice: 5 });
    for (const LastName of ['Ash', 'Vexley'])
      org.insert('Contact', { LastName, AccountId: org.insert('Account', { Name: LastName }) });
    await expectSameFiles(org, {
      objects: inserts(
        'SELECT Name FROM Account',
        'SELECT LastName, AccountId FROM Contact',
        'SELECT UnitPrice FROM PricebookEntry',
      ),
      subset: {
        criteria: [{ object: 'Contact' }, { object: 'PricebookEntry', where: "Pricebook2.Name = 'Trade'" }],
        logic: '1 OR 2',
        exclude: [{ object: 'Contact', where: "LastName = 'Vexley'" }],
      },
    });
  });
});
