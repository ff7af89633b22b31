import { expect } from 'chai';
import { run } from '../select/world.ts';
import { startOrg } from '../support/index.ts';
import { exportFrom, folderOf } from './support.ts';

const [HARBOR, MISSING] = ['001Dn00000AbCd1', '001Dn00000AbCd9'];
const FILES = {
  'Account.csv': `Id,Name,Industry\n${HARBOR},Harbor,Energy\n`,
  'Contact.csv': `Id,LastName,AccountId\n003Dn00000AbCd1,Ash,${HARBOR}\n003Dn00000AbCd2,Birch,\n003Dn00000AbCd3,Vexley,${MISSING}\n`,
  'Task.csv': `Id,Subject,WhatId\n00TDn00000AbCd1,Repair,aZ9Dn00000AbCd2\n00TDn00000AbCd2,Call,${HARBOR}\n`,
};
const SHOWN = { Contact: 'LastName', Task: 'Subject' };
const GOVERNMENT = "Account.Industry = 'Government'";

/** Exports one object from the files, and gives its records' names, or the refusal. */
async function start(object: string, files = FILES) {
  const org = await startOrg({ schema: { Item__c: { fields: {}, activities: true } } });
  const backup = folderOf(files);
  const planOf = (criterion: object, exclusions: string[]) => ({
    objects: [{ query: `SELECT ${SHOWN[object]} FROM ${object}`, operation: 'Insert' }],
    subset: { criteria: [{ object, ...criterion }], exclude: exclusions.map((where) => ({ object, where })) },
  });
  return {
    async names(criterion: object, ...exclusions: string[]) {
      const { folder } = await exportFrom(org, backup, planOf(criterion, exclusions));
      return folder.csv(`${object}.csv`).map((row) => row[SHOWN[object]]);
    },
    async refusal(criterion: object, ...exclusions: string[]) {
      const { error, folder } = await run('export', org, planOf(criterion, exclusions), '--source-folder', backup);
      expect(folder.exists(`${object}.csv`)).to.equal(false);
      return error.message;
    },
  };
}

describe('a condition that a source folder cannot decide', () => {
  it("does not take a last name for a person's whole name", async () => {
    const { refusal } = await start('Contact');
    expect(await refusal({}, "Name = 'Ann Vexley'")).to.include('Contact.csv has no column Name');
  });

  it('is refused if the record would leave although its parent is missing', async () => {
    const { refusal } = await start('Contact');
    for (const message of [
      await refusal({}, GOVERNMENT),
      await refusal({}, "AccountId IN (SELECT Id FROM Account WHERE Industry = 'Government')"),
      await refusal({ where: "Account.Industry != 'Government'" }),
    ])
      expect(message).to.include('003Dn00000AbCd3').and.include(MISSING).and.include('Account.csv');
  });

  it('is refused through a semi-join whose own condition needs a missing parent', async () => {
    const tasks = 'Id,Subject,WhoId\n00TDn00000AbCd1,Call,003Dn00000AbCd3\n';
    const { refusal } = await start('Task', { ...FILES, 'Task.csv': tasks });
    expect(await refusal({}, `WhoId IN (SELECT Id FROM Contact WHERE ${GOVERNMENT})`)).to.include(MISSING);
  });

  it('is refused if the record requires a missing parent that may be excluded', async () => {
    const org = await startOrg({
      schema: {
        Part__c: { fields: { Account__c: { type: 'reference', to: 'Account', required: true, cascade: true } } },
      },
    });
    const backup = folderOf({ ...FILES, 'Part__c.csv': `Id,Name,Account__c\naZ8Dn00000AbCd1,Pump,${MISSING}\n` });
    const objects = ['Account', 'Part__c'].map((name) => ({ query: `SELECT Name FROM ${name}`, operation: 'Insert' }));
    const planOf = (...more: object[]) => ({
      objects,
      subset: {
        criteria: [{ object: 'Part__c' }],
        exclude: [{ object: 'Account', where: "Industry = 'Government'" }, ...more],
      },
    });
    const { error } = await run('export', org, planOf(), '--source-folder', backup);
    expect(error?.message).to.include('Part__c.Account__c').and.include(MISSING);
    const { folder } = await exportFrom(org, backup, planOf({ object: 'Part__c', where: `Account__c = '${MISSING}'` }));
    expect(folder.csv('Part__c.csv')).to.deep.equal([]);
  });

  it('does no harm if the record stays behind anyway, or the rest of the condition decides', async () => {
    const { names } = await start('Contact');
    expect(await names({ where: "Account.Industry = 'Energy'" })).to.deep.equal(['Ash']);
    expect(await names({ where: "Account.Industry != 'Government'", limit: 2 })).to.deep.equal(['Ash', 'Birch']);
    expect(await names({ limit: 2 }, GOVERNMENT)).to.deep.equal(['Ash', 'Birch']);
    expect(await names({}, "Account.Industry != 'Energy'")).to.deep.equal(['Ash']);
    expect(await names({}, GOVERNMENT, `AccountId = '${MISSING}'`)).to.deep.equal(['Ash', 'Birch']);
    expect(await names({}, `${GOVERNMENT} AND LastName = 'Ash'`)).to.deep.equal(['Ash', 'Birch', 'Vexley']);
  });

  it("is refused if it asks for a parent's type, and that may be a custom object without a file", async () => {
    const { names, refusal } = await start('Task');
    expect(await refusal({}, "What.Type = 'Item__c'"))
      .to.include('aZ9Dn00000AbCd2')
      .and.include('Item__c.csv');
    expect(await refusal({ where: "What.Type = 'Item__c'" })).to.include('Item__c.csv');
    expect(await refusal({}, "What.Name = 'Pump'")).to.include('Item__c.csv');
    expect(await names({}, "What.Type = 'Account'")).to.deep.equal(['Repair']);
    expect(await names({ where: "What.Type != 'Account'" })).to.deep.equal(['Repair']);
  });
});
