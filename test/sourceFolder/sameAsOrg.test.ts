import { expect } from 'chai';
import { deal } from '../init/support.ts';
import { run } from '../select/world.ts';
import { startOrg } from '../support/index.ts';
import { dataExportOf, folderOf } from './support.ts';

const FIELDS = {
  Account: 'Name, Industry, ParentId, OwnerId, AnnualRevenue',
  Contact: 'LastName, AccountId, HasOptedOutOfEmail',
  Opportunity: 'Name, StageName, CloseDate, AccountId',
  Case: 'Subject, AccountId, ContactId, OwnerId',
  Task: 'Subject, Status, WhatId, WhoId',
  EmailMessage: 'Subject, ParentId, TextBody, HtmlBody',
};
const objects = Object.entries(FIELDS).map(([name, fields]) => ({
  query: `SELECT ${fields} FROM ${name}`,
  operation: 'Insert',
}));
const planOf = (criterion: object, more = {}) => ({
  objects,
  subset: { criteria: [{ object: 'Account', ...criterion }], ...more },
});
const exclude = [{ object: 'Contact', where: 'HasOptedOutOfEmail = true' }];

async function start() {
  const org = await startOrg();
  const queue = org.addQueue('Support', ['Case']);
  let ParentId = null;
  for (let index = 0; index < 8; index++) {
    const Industry = ['Energy', 'Retail', null, 'Banking'][index % 4];
    const AccountId = org.insert('Account', {
      Name: `Account ${8 - index}`,
      Industry,
      ParentId,
      AnnualRevenue: index % 3,
    });
    ParentId = index % 3 === 0 ? AccountId : null;
    const ContactId = org.insert('Contact', {
      LastName: `Ash ${index}`,
      AccountId,
      HasOptedOutOfEmail: index % 3 === 1,
    });
    const WhatId = org.insert('Opportunity', {
      ...deal,
      AccountId,
      StageName: index > 5 ? 'Closed Won' : 'Prospecting',
    });
    const caseId = org.insert('Case', {
      Subject: 'Leak',
      AccountId,
      ContactId,
      ...(index === 4 && { OwnerId: queue }),
    });
    org.insert('EmailMessage', { ParentId: caseId, Subject: 'Hello', TextBody: 'é'.repeat(300 * index), Status: '5' });
    org.insert('Task', {
      Subject: 'Call',
      WhatId: index % 2 ? WhatId : AccountId,
      Status: index === 5 ? 'Completed' : 'Not Started',
    });
  }
  const backup = folderOf(dataExportOf(org, [...Object.keys(FIELDS), 'User', 'Group']));
  const earlier = (await run('export', org, { objects })).folder.dir;
  async function expectSame(plan, ...flags: string[]) {
    const fromOrg = await run('estimate', org, plan, ...flags);
    expect(fromOrg.error?.message).to.equal(undefined);
    for (const source of [backup, earlier]) {
      const { error, result, warnings } = await run('estimate', org, plan, ...flags, '--source-folder', source);
      expect(error?.message).to.equal(undefined);
      expect([result.sets, result.why, result.uncovered]).to.deep.equal([
        fromOrg.result.sets,
        fromOrg.result.why,
        fromOrg.result.uncovered,
      ]);
      expect(warnings).to.have.members(fromOrg.warnings);
    }
  }
  return { org, expectSame };
}

describe('an estimate from a folder and from its org', () => {
  it('agree on --why', async () => {
    const { org, expectSame } = await start();
    const [accounts, contacts, tasks] = ['Account', 'Contact', 'Task'].map((object) => org.rows(object));
    for (const { Id } of [accounts[0], accounts[2], contacts[1], tasks[1], org.rows('User')[0]])
      await expectSame(planOf({ where: "Industry = 'Retail'" }, { exclude }), '--why', Id);
  });

  it('agree on --fit', async () => {
    const { expectSame } = await start();
    await expectSame(planOf({}), '--fit', '40KB');
    await expectSame(planOf({ orderBy: 'AnnualRevenue DESC, Industry' }, { exclude }), '--fit', '50KB');
  });

  it('agree on cover', async () => {
    const { expectSame } = await start();
    await expectSame(planOf({ limit: 2, cover: ['Industry', 'Opportunity.StageName', 'Parent.Industry'] }));
    await expectSame(
      planOf({ limit: 4, cover: ['Task.Status', 'Task.What.Type', 'Case.Owner.Type', 'AnnualRevenue'] }),
    );
    await expectSame(
      planOf({ limit: 3, orderBy: 'Name', cover: ['Contact.HasOptedOutOfEmail', 'Owner.Name'] }, { exclude }),
    );
    await expectSame(planOf({ limit: 5, cover: ['Industry'] }), '--fit', '40KB');
  });
});
