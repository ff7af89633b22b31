import { expect } from 'chai';
import { countsOf, entry, importInto, lines, linksOf, succeeded, valuesOf } from '../import/imports.ts';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';

const run = (command, org, folder, ...flags) => subset(command, '-o', org.username, '-d', folder.dir, ...flags);
const insertOf = (object) => (request) => request.isWrite && request.method === 'POST' && request.object === object;

const Key__c = { type: 'string', length: 40, externalId: true };
const schema = {
  Checklist__c: {
    fields: { Account__c: { type: 'reference', to: 'Account' }, Key__c, Note__c: 'string', Origin__c: 'string' },
  },
  Step__c: {
    fields: {
      Checklist__c: { type: 'reference', to: 'Checklist__c', required: true, cascade: true },
      Note__c: 'string',
    },
  },
};
const ALL = ['Account', 'Checklist__c', 'Step__c'];
const countsIn = (org) => ALL.map((object) => org.count(object));

/** Each new account gets the checklist "Welcome", and each new checklist the step "Greet". */
async function orgWithTriggers({ checklist = {}, ...options } = {}) {
  const org = await startOrg({ schema, ...options });
  const afterInsert = { timing: 'after' as const, on: ['insert' as const] };
  org.addTrigger({
    object: 'Account',
    name: 'AddChecklist',
    ...afterInsert,
    run: ({ Id }) =>
      org.insert('Checklist__c', { Name: 'Welcome', Account__c: Id, Origin__c: 'trigger', ...checklist }),
  });
  org.addTrigger({
    object: 'Checklist__c',
    name: 'AddStep',
    ...afterInsert,
    run: ({ Id }) => org.insert('Step__c', { Name: 'Greet', Checklist__c: Id }),
  });
  return org;
}

const entries = (operation) => [
  entry('SELECT Name FROM Account', operation),
  entry('SELECT Name, Note__c, Account__c FROM Checklist__c', operation),
  entry('SELECT Name, Note__c, Checklist__c FROM Step__c', operation),
];
const files = {
  'Account.csv': lines('Id,Name', 'a1,Harbor', 'a2,Pier'),
  'Checklist__c.csv': lines('Id,Name,Note__c,Account__c', 'c1,Welcome,H,a1', 'c2,Welcome,P,a2', 'c3,Audit,A,a2'),
  'Step__c.csv': lines(
    'Id,Name,Note__c,Checklist__c',
    's1,Greet,h,c1',
    's2,Greet,p,c2',
    's3,Greet,a,c3',
    's4,Sign,x,c3',
  ),
};

function expectFilesLoaded(org) {
  const checklists = org
    .rows('Checklist__c')
    .map((row) => `${row.Note__c} ${row.Origin__c} ${org.row(row.Account__c).Name}`);
  expect(checklists.sort()).to.deep.equal(['A null Pier', 'H trigger Harbor', 'P trigger Pier']);
  const steps = org.rows('Step__c').map((row) => `${row.Name} ${row.Note__c} ${org.row(row.Checklist__c).Note__c}`);
  expect(steps.sort()).to.deep.equal(['Greet a A', 'Greet h H', 'Greet p P', 'Sign x A']);
}

async function expectVerifiedAndUndone(org, folder) {
  expect(succeeded(await run('verify', org, folder)).result.differences).to.deep.equal([]);
  expect(succeeded(await run('undo', org, folder, '--no-prompt')).result.leftAlone).to.deep.equal([]);
  expect(countsIn(org)).to.deep.equal([0, 0, 0]);
}

describe('records that triggers create under new records, at two levels', () => {
  for (const operation of ['Insert', 'Upsert']) {
    const [accounts, checklists, steps] = entries(operation);
    const parent = (object) => entry(`SELECT Name FROM ${object}`, 'Readonly');
    const plans = {
      'one set': { objects: [accounts, checklists, steps] },
      'one set, through Bulk': { objects: [accounts, checklists, steps], bulkThreshold: 1 },
      'one set, with full matching': { objects: [accounts, checklists, steps], matching: 'full' },
      'two sets': { objectSets: [[accounts], [parent('Account'), checklists, steps]] },
      'three sets': { objectSets: [[accounts], [parent('Account'), checklists], [parent('Checklist__c'), steps]] },
    };
    for (const [name, plan] of Object.entries(plans)) {
      it(`take the file's values, are not duplicated, and are undone: ${operation}, ${name}`, async () => {
        const org = await orgWithTriggers();
        const folder = workspace(plan, files);
        succeeded(await importInto(org, folder));
        expectFilesLoaded(org);
        expect(org.jobs.length > 0).to.equal('bulkThreshold' in plan);
        const { writes } = org;
        succeeded(await importInto(org, folder));
        expect(org.writes).to.equal(writes);
        await expectVerifiedAndUndone(org, folder);
      });
    }

    const KILLS = {
      'the accounts are saved': insertOf('Account'),
      'a checklist is inserted': insertOf('Checklist__c'),
      'the checklists have their values': ({ method, object }) => method === 'PATCH' && object === 'Checklist__c',
    };
    for (const [moment, isAt] of Object.entries(KILLS)) {
      it(`are matched by a run that resumes one killed when ${moment}: ${operation}`, async () => {
        const org = await orgWithTriggers();
        const folder = workspace({ objects: entries(operation) }, files);
        const { child, done } = spawnSubset('import', ['-o', org.username, '-d', folder.dir]);
        const stop = org.onRequest((request) => isAt(request) && child.kill('SIGKILL') && done, 'after');
        expect((await done).signal).to.equal('SIGKILL');
        stop();
        expect(succeeded(await importInto(org, folder)).result.resumed).to.equal(true);
        expectFilesLoaded(org);
        await expectVerifiedAndUndone(org, folder);
      });
    }
  }

  for (const timing of ['before', 'after'] as const) {
    for (const write of timing === 'before' ? [3] : [1, 2, 4]) {
      it(`are all undone, matched or not, after a kill ${timing} write ${write}`, async () => {
        const org = await orgWithTriggers();
        const folder = workspace({ objects: entries('Insert') }, files);
        const { child, done } = spawnSubset('import', ['-o', org.username, '-d', folder.dir]);
        let writes = 0;
        const stop = org.onRequest(
          ({ isWrite }) => isWrite && ++writes === write && child.kill('SIGKILL') && done,
          timing,
        );
        expect((await done).signal).to.equal('SIGKILL');
        stop();
        expect(succeeded(await run('undo', org, folder, '--no-prompt')).result.leftAlone).to.deep.equal([]);
        expect(countsIn(org)).to.deep.equal([0, 0, 0]);
      });
    }
  }

  it('are counted as updated, with a note, also for a user who may not list automation', async () => {
    const org = await orgWithTriggers({ permissions: { ViewSetup: false, AuthorApex: false } });
    const outcome = succeeded(await importInto(org, workspace({ objects: entries('Insert') }, files)));
    expectFilesLoaded(org);
    expect(countsOf(outcome, 'Checklist__c')).to.include({ read: 3, inserted: 1, updated: 2 });
    expect(outcome.warnings.join()).to.include("Checklist__c: the org's automation had already created 2 records");
  });

  it('get their values from the next import if the org rejects the update', async () => {
    const org = await orgWithTriggers();
    const folder = workspace({ objects: entries('Insert') }, files);
    const allow = org.validate('Checklist__c', ({ Note__c }) => Note__c === 'H' && 'Not now');
    expect(countsOf(succeeded(await importInto(org, folder), 68), 'Checklist__c').failed).to.equal(1);
    allow();
    succeeded(await importInto(org, folder));
    expectFilesLoaded(org);
  });
});

describe('a matched record whose update is lost with the connection', () => {
  it('is undone', async () => {
    const org = await orgWithTriggers();
    const folder = workspace({ objects: entries('Insert') }, files);
    const lost = org.fault({ kind: 'drop-before-commit', when: ({ method }) => method === 'PATCH', times: 1 });
    const limit = org.fault({ kind: 'daily-limit', when: () => lost.fired > 0 });
    expect((await importInto(org, folder)).error.name).to.equal('DailyLimitError');
    limit.clear();
    expect(succeeded(await run('undo', org, folder, '--no-prompt')).result.leftAlone).to.deep.equal([]);
    expect(countsIn(org)).to.deep.equal([0, 0, 0]);
  });
});

describe('a trigger that gives only some accounts a checklist', () => {
  for (const [api, settings] of Object.entries({
    REST: { restApiBatchSize: 20 },
    Bulk: { bulkThreshold: 1, bulkApiV1BatchSize: 200 },
  })) {
    it(`is noticed in the last of many batches, over ${api}`, async () => {
      const org = await startOrg({ schema });
      // No listing shows this trigger.
      org.trigger('Account', ({ Id, Name }) => {
        if (Name === 'A699') org.seed('Checklist__c', { Name: 'Welcome', Account__c: Id, Origin__c: 'trigger' });
      });
      const numbers = Array.from({ length: 700 }, (_, index) => index);
      const folder = workspace(
        { objects: entries('Insert').slice(0, 2), ...settings },
        {
          'Account.csv': lines('Id,Name', ...numbers.map((n) => `a${n},A${n}`)),
          'Checklist__c.csv': lines('Name,Note__c,Account__c', ...numbers.map((n) => `Welcome,${n},a${n}`)),
        },
      );
      succeeded(await importInto(org, folder));
      expect(org.count('Checklist__c')).to.equal(700);
      expect(org.rows('Checklist__c').find(({ Origin__c }) => Origin__c).Note__c).to.equal('699');
    });
  }
});

describe("the count of the user's new records, with which an import ends", () => {
  const accounts = () => workspace({ objects: entries('Insert').slice(0, 1) }, { 'Account.csv': files['Account.csv'] });
  const readsSnapshot = ({ soql }) => soql.some((query) => /FROM Account WHERE Id IN/.test(query));
  const counts = ({ soql }) => soql.some((query) => query.startsWith('SELECT COUNT() FROM Account'));

  it('shares a call with the snapshot, and shows the records of a trigger that no listing has', async () => {
    const [org, folder] = [await startOrg({ schema }), accounts()];
    org.trigger('Account', ({ Id }) => void org.seed('Checklist__c', { Name: 'Welcome', Account__c: Id }));
    succeeded(await importInto(org, folder));
    expect(org.requests.filter(readsSnapshot).map(counts)).to.deep.equal([true]);
    expect(countsIn(org)).to.deep.equal([2, 2, 0]);
    await expectVerifiedAndUndone(org, folder);
  });

  it("follows the snapshot where a trigger is listed, and so shows what the trigger's queued job created meanwhile", async () => {
    const [org, folder] = [await startOrg({ schema }), accounts()];
    org.addTrigger({ object: 'Account', name: 'QueueChecklist', timing: 'after', on: ['insert'], run: () => {} });
    org.onRequest((request) => {
      if (!readsSnapshot(request) || org.count('Checklist__c') > 0) return;
      org.insert('Checklist__c', { Name: 'Welcome', Account__c: org.rows('Account')[0].Id });
    }, 'after');
    succeeded(await importInto(org, folder));
    expect(org.requests.filter(readsSnapshot).map(counts)).to.deep.equal([false]);
    expect(countsIn(org)).to.deep.equal([2, 1, 0]);
    await expectVerifiedAndUndone(org, folder);
  });
});

describe('a listed trigger that acts on only the last of thousands of accounts', () => {
  it('is noticed', async () => {
    const org = await startOrg({ schema });
    const run = ({ Id, Name }) =>
      Name === 'Branch' && org.insert('Checklist__c', { Name: 'Welcome', Account__c: Id, Origin__c: 'trigger' });
    org.addTrigger({ object: 'Account', name: 'AddChecklist', timing: 'after', on: ['insert'], run });
    const numbers = Array.from({ length: 1200 }, (_, index) => index);
    // "Branch" waits for its parent, so the first search comes before it exists.
    const folder = workspace(
      { objects: [entry('SELECT Name, ParentId FROM Account'), entries('Insert')[1]] },
      {
        'Account.csv': lines('Id,Name,ParentId', ...numbers.map((n) => `a${n},A${n},`), 'b,Branch,a0'),
        'Checklist__c.csv': lines(
          'Name,Note__c,Account__c',
          ...numbers.map((n) => `Welcome,${n},a${n}`),
          'Welcome,b,b',
        ),
      },
    );
    succeeded(await importInto(org, folder));
    expect(org.count('Checklist__c')).to.equal(1201);
    expect(org.rows('Checklist__c').find(({ Origin__c }) => Origin__c).Note__c).to.equal('b');
  });
});

describe("the row that gets a trigger's record", () => {
  async function load(checklist, rows) {
    const query = 'SELECT Name, Key__c, Note__c, Account__c FROM Checklist__c';
    const org = await orgWithTriggers({ checklist });
    const folder = workspace(
      { objects: [entry('SELECT Name FROM Account'), entry(query)] },
      {
        'Account.csv': lines('Id,Name', 'a1,Harbor'),
        'Checklist__c.csv': lines('Name,Key__c,Note__c,Account__c', ...rows),
      },
    );
    succeeded(await importInto(org, folder));
    return org
      .rows('Checklist__c')
      .map(({ Note__c, Origin__c }) => `${Note__c} ${Origin__c}`)
      .sort();
  }

  it('is the one with its key, before one with its name', async () => {
    expect(await load({ Key__c: 'K' }, ['Welcome,,1,a1', 'Renamed,k,2,a1'])).to.deep.equal(['1 null', '2 trigger']);
  });

  it('is the closest of those with its name, and only that one', async () => {
    const rows = ['Welcome,,1,a1', 'WELCOME,,2,a1', 'Welcome,,3,a1'];
    expect(await load({ Note__c: '2' }, rows)).to.deep.equal(['1 null', '2 trigger', '3 null']);
  });

  it('is none if no row has its key or name', async () => {
    expect(await load({}, ['Audit,,1,a1'])).to.deep.equal(['1 null', 'null trigger']);
  });

  it('is, without names, one that does not contradict it', async () => {
    const unnamed = { Name: undefined, Note__c: '2' };
    expect(await load(unnamed, [',,1,a1', ',K,2,a1'])).to.deep.equal(['1 null', '2 trigger']);
    expect(await load(unnamed, [',,1,a1'])).to.deep.equal(['1 null', '2 trigger']);
  });
});

describe("a record that is not automation's", () => {
  const folderOf = () =>
    workspace(
      { objects: entries('Insert').slice(0, 2) },
      {
        'Account.csv': lines('Id,Name', 'a1,Harbor'),
        'Checklist__c.csv': lines('Name,Note__c,Account__c', 'Welcome,ours,a1'),
      },
    );

  it('is left alone although a trigger moves it under the new account', async () => {
    const org = await startOrg({ schema });
    const Id = org.insert('Checklist__c', { Name: 'Welcome', Note__c: 'theirs' });
    org.trigger('Account', (account) => void org.seed('Checklist__c', { Id, Account__c: account.Id }));
    succeeded(await importInto(org, folderOf()));
    expect(valuesOf(org, 'Checklist__c', 'Note__c')).to.deep.equal(['ours', 'theirs']);
  });

  it('is left alone if someone adds it between a kill and the resumed run', async () => {
    const org = await startOrg({ schema });
    const folder = folderOf();
    const { child, done } = spawnSubset('import', ['-o', org.username, '-d', folder.dir]);
    const stop = org.onRequest((request) => insertOf('Account')(request) && child.kill('SIGKILL') && done, 'after');
    expect((await done).signal).to.equal('SIGKILL');
    stop();
    org.data.clockOffset += 60_000;
    org.insert('Checklist__c', { Name: 'Welcome', Note__c: 'theirs', Account__c: org.rows('Account')[0].Id });
    succeeded(await importInto(org, folder));
    expect(valuesOf(org, 'Checklist__c', 'Note__c')).to.deep.equal(['ours', 'theirs']);
  });

  it('is the job’s own, if its insert is still on its way and a trigger has put it under a new account', async () => {
    const org = await startOrg({ schema });
    const folder = workspace(
      { objects: entries('Insert').slice(0, 2), restApiBatchSize: 1 },
      {
        'Account.csv': lines('Id,Name', 'a1,Harbor'),
        'Checklist__c.csv': lines('Name,Note__c,Account__c', 'Welcome,1,', 'Welcome,2,a1'),
      },
    );
    org.trigger('Checklist__c', (row) => void (row.Account__c = org.rows('Account')[0].Id));
    const [accountSaved, checklistSaved, searched] = [1, 2, 3].map(() => Promise.withResolvers());
    const isSearch = ({ soql }) =>
      org.writes > 0 && soql.some((query) => query.startsWith('SELECT Id,Account__c FROM'));
    org.onRequest((request) => insertOf('Checklist__c')(request) && accountSaved.promise);
    org.onRequest((request) => {
      if (isSearch(request)) return searched.resolve(true);
      if (!request.isWrite) return undefined;
      const [own, next] = request.object === 'Account' ? [accountSaved, checklistSaved] : [checklistSaved, searched];
      own.resolve(true);
      return next.promise;
    }, 'after');
    succeeded(await importInto(org, folder));
    expect(valuesOf(org, 'Checklist__c', 'Note__c')).to.deep.equal(['1', '2']);
  });
});

describe('a trigger that gives each account a branch account', () => {
  it("has its branches matched at every level of the file's hierarchy", async () => {
    const org = await startOrg();
    org.trigger('Account', ({ Id, Name }, { operation }) => {
      if (operation === 'insert') org.seed('Account', { Name: `${Name} branch`, ParentId: Id });
    });
    const folder = workspace(
      { objects: [entry('SELECT Name, ParentId FROM Account')] },
      { 'Account.csv': lines('Id,Name,ParentId', '1,A,', '2,A branch,1', '3,B,1', '4,B branch,3') },
    );
    succeeded(await importInto(org, folder));
    expect(linksOf(org, 'Account', 'ParentId')).to.deep.equal(['A branch>A', 'A>', 'B branch>B', 'B>A']);
  });

  for (const [user, permissions] of Object.entries({ may: undefined, 'may not': { ViewSetup: false } })) {
    it(`is noticed if it acts only at the lowest level, for a user who ${user} list it`, async () => {
      const org = await startOrg({ permissions });
      const run = ({ Id, Name }) => Name === 'C' && org.insert('Account', { Name: 'Branch', ParentId: Id });
      org.addTrigger({ object: 'Account', name: 'AddBranch', timing: 'after', on: ['insert'], run });
      const folder = workspace(
        { objects: [entry('SELECT Name, ParentId FROM Account')] },
        { 'Account.csv': lines('Id,Name,ParentId', '1,A,', '2,B,1', '3,C,2', '4,Branch,3') },
      );
      succeeded(await importInto(org, folder));
      expect(linksOf(org, 'Account', 'ParentId')).to.deep.equal(['A>', 'B>A', 'Branch>C', 'C>B']);
    });
  }
});
