import { expect } from 'chai';
import { run } from '../select/world.ts';
import { startOrg } from '../support/index.ts';
import { dataExportOf, exportFrom, folderOf } from './support.ts';

const picklistValues = ['red', 'blue', 'green'];
const schema = {
  Account: {
    fields: {
      Big__c: { type: 'double', precision: 18, scale: 0 },
      Since__c: { type: 'date' },
      Seen__c: { type: 'datetime' },
      Opens__c: { type: 'time' },
      Vip__c: { type: 'boolean' },
      Colors__c: { type: 'multipicklist', picklistValues },
    },
  },
};
const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000).toISOString().slice(0, 10);

async function start() {
  const org = await startOrg({ schema });
  const first = { Name: "O'Day", AnnualRevenue: 9, Since__c: daysAgo(3), Vip__c: true, Colors__c: 'red;blue' };
  const ParentId = org.insert('Account', { ...first, Seen__c: '2024-01-31T08:00:00Z', Opens__c: '09:00:00.000Z' });
  const second = { Name: '50% off', AnnualRevenue: -100.5, Since__c: daysAgo(400), Colors__c: 'green', ParentId };
  const AccountId = org.insert('Account', { ...second, Seen__c: '2024-01-31T23:30:00Z' });
  org.insert('Account', [{ Name: 'école', AnnualRevenue: 100, ParentId: AccountId }, { Name: '500 Club' }]);
  const WhoId = org.insert('Contact', { LastName: 'Vexley', AccountId });
  org.insert('Task', [{ Subject: 'Call', WhatId: AccountId, WhoId }, { Subject: 'Idle' }]);
  return { org, ParentId, backup: folderOf(dataExportOf(org, ['Account', 'Contact', 'Task', 'User'])) };
}

const planOf = (clauses: string[], object = 'Account') => ({
  objectSets: clauses.map((clause) => ({
    objects: [{ query: `SELECT Id FROM ${object} ${clause}`, operation: 'Insert', externalId: 'Id' }],
  })),
});
const idsBySet = ({ folder }, object: string) =>
  folder
    .list()
    .filter((name) => name.endsWith(`${object}.csv`))
    .map((name) => [name, folder.csv(name)]);

describe('conditions on a source folder', () => {
  it('select what the org selects', async () => {
    const { org, backup, ParentId } = await start();
    const conditions = [
      "Name = 'o\\'day'",
      "Name LIKE '50\\%%'",
      "Name LIKE '%O_E'",
      "Name LIKE '%0%c%b'",
      "Name > 'a'",
      'AnnualRevenue > 9',
      'AnnualRevenue <= -100.25',
      'AnnualRevenue != 9',
      'NOT AnnualRevenue > 5',
      'AnnualRevenue NOT IN (9, 100)',
      'AnnualRevenue IN (9.0, null)',
      'ParentId = null',
      `ParentId = '${ParentId.slice(0, 15)}'`,
      `Id != '${ParentId}'`,
      'Vip__c = false',
      "Colors__c INCLUDES ('blue;red', 'x')",
      "Colors__c EXCLUDES ('red')",
      'Since__c = LAST_N_DAYS:3',
      'Since__c = LAST_N_DAYS:2',
      'Since__c < THIS_YEAR',
      'Since__c < TODAY AND Since__c >= N_MONTHS_AGO:2',
      `Since__c > ${daysAgo(400)}`,
      'Seen__c > 2024-01-31T10:00:00+01:00',
      'Opens__c < 10:00:00.000Z',
      "Parent.Parent.Name = 'O\\'DAY'",
      "Parent.Name != '50% off'",
      "Id IN (SELECT AccountId FROM Contact WHERE LastName = 'vexley')",
      'Id NOT IN (SELECT AccountId FROM Contact)',
      "(NOT (Vip__c = true OR AnnualRevenue = null)) AND ((NOT Name = 'école') OR Parent.Vip__c = true)",
    ];
    const orders = [
      'AnnualRevenue DESC NULLS LAST LIMIT 2',
      'AnnualRevenue LIMIT 2 OFFSET 1',
      'Parent.Name DESC, Name LIMIT 3',
    ];
    const onTasks = ["WHERE What.Type = 'Account'", "WHERE Who.Name = 'Vexley'", 'WHERE What.Name = null'];
    const onAccounts = [...conditions.map((text) => `WHERE ${text}`), ...orders.map((text) => `ORDER BY ${text}`)];
    for (const [object, clauses] of Object.entries({ Account: onAccounts, Task: onTasks })) {
      const plan = planOf(clauses, object);
      const fromOrg = await run('export', org, plan);
      expect(fromOrg.error?.message).to.equal(undefined);
      const fromFolder = await exportFrom(org, backup, plan);
      const counts = ({ result }) => result.sets.map((set, index) => [clauses[index], set.objects[0].uniqueRows]);
      expect(counts(fromFolder)).to.deep.equal(counts(fromOrg));
      expect(idsBySet(fromFolder, object)).to.deep.equal(idsBySet(fromOrg, object));
    }
  });

  it('tell numbers of 18 digits apart, and know the date functions', async () => {
    const org = await startOrg({ schema });
    const [a, b] = [org.newId('Account'), org.newId('Account')];
    const csv = `Id,Big__c,Seen__c\n${a},123456789012345678,2023-12-31 23:00:00\n${b},123456789012345679,2024-01-01 00:00:00\n`;
    const ofMonday = 'DAY_IN_WEEK(Seen__c) = 2 AND DAY_IN_MONTH(Seen__c) = 1 AND DAY_ONLY(Seen__c) = 2024-01-01';
    const ofJanuary = 'CALENDAR_QUARTER(Seen__c) = 1 AND CALENDAR_MONTH(Seen__c) = 1 AND HOUR_IN_DAY(Seen__c) = 0';
    for (const where of ['Big__c > 123456789012345678', 'CALENDAR_YEAR(Seen__c) = 2024', ofMonday, ofJanuary]) {
      const { folder } = await exportFrom(org, folderOf({ 'Account.csv': csv }), planOf([`WHERE ${where}`]));
      expect(folder.csv('Account.csv')).to.deep.equal([{ Id: b }]);
    }
  });

  it('are refused by name if they cannot be evaluated', async () => {
    const org = await startOrg({ schema });
    const backup = folderOf({ 'Account.csv': `Id,Name,OwnerId,Since__c\n${org.newId('Account')},A,,\n` });
    const refusals = {
      'WHERE Since__c = THIS_FISCAL_YEAR': 'only an org can evaluate THIS_FISCAL_YEAR',
      "WHERE Industry = 'Energy'": 'Account.csv has no column Industry',
      "WHERE Owner.Alias = 'x'": 'there is no User.csv',
      "WHERE Nmae = 'x'": 'Account has no Nmae (the nearest are Name',
      'WHERE Id IN (SELECT AccountId FROM Case)': 'there is no Case.csv',
      'WHERE FISCAL_YEAR(Since__c) = 2024': 'FISCAL_YEAR cannot stand there',
      "WHERE Since__c > 'soon'": '"soon" is no value for Since__c',
      'WHERE Name = TODAY': 'Name is not a date field',
      'ORDER BY Phone LIMIT 1': 'Account.csv has no column Phone',
    };
    for (const [clause, reason] of Object.entries(refusals)) {
      const { error } = await run('estimate', org, planOf([clause]), '--source-folder', backup);
      expect(error.name, error.stack).to.equal('NotInSourceFolderError');
      expect(error.message).to.include('objects[0]').and.include(reason);
    }
  });
});
