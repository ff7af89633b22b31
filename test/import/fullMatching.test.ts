import { rmSync } from 'node:fs';
import { expect } from 'chai';
import { startOrg, subset, workspace } from '../support/index.ts';
import { countsOf, entry, importInto, lines, linksOf, succeeded, valuesOf } from './imports.ts';

const keyless = (object, more = {}) => entry(`SELECT all FROM ${object}`, 'Upsert', { externalId: 'Id', ...more });
const referenceData = (object) => keyless(object, { externalId: 'Name', skipExistingRecords: true });
const fullPlan = (...objects) => ({
  matching: 'full',
  objects: objects.map((object) => (typeof object === 'string' ? keyless(object) : object)),
});
const total = ({ result }, count) =>
  result.sets.flatMap(({ objects }) => objects).reduce((sum, object) => sum + object[count], 0);
const reference = (to, more = {}) => ({ type: 'reference', to, ...more });

/** Two orgs, and a way to export the source and load it as a fresh checkout would, with no id map. */
async function twoOrgs(plan, fill, options = {}) {
  const [source, target] = [await startOrg(options), await startOrg(options)];
  fill(source, target);
  const folder = workspace(plan);
  const forget = () => rmSync(folder.path('.subset'), { recursive: true, force: true });
  async function load({ keepMap = false } = {}) {
    succeeded(await subset('export', '-o', source.username, '-d', folder.dir));
    if (!keepMap) forget();
    const predicted = succeeded(await importInto(target, folder, '--dry-run'));
    const outcome = succeeded(await importInto(target, folder));
    expect(predicted.result.sets).to.deep.equal(outcome.result.sets);
    return outcome;
  }
  async function expectNothingToDo() {
    const { writes } = target;
    expect(total(await load(), 'inserted')).to.equal(0);
    expect(target.writes).to.equal(writes);
    forget();
    expect(succeeded(await subset('verify', '-o', target.username, '-d', folder.dir)).result.total).to.equal(0);
  }
  return { source, target, folder, load, expectNothingToDo };
}

describe('full matching', () => {
  it('updates the record that a sandbox has under the same id, although its name differs', async () => {
    const { target, load } = await twoOrgs(fullPlan('Account', 'Contact'), (source, sandbox) => {
      const Id = source.insert('Account', { Name: 'Renamed' });
      sandbox.seed('Account', { Id, Name: 'Old' });
      source.insert('Contact', { LastName: 'Ames', AccountId: Id });
    });
    expect(countsOf(await load(), 'Account')).to.include({ inserted: 0, updated: 1 });
    expect(linksOf(target, 'Contact', 'AccountId')).to.deep.equal(['Ames>Renamed']);
  });

  it('uses a unique field where it has a value, and the other values where it has none', async () => {
    const schema = { Shop__c: { fields: { Code__c: { type: 'string', unique: true } } } };
    const fill = (source, target) => {
      source.insert('Shop__c', [
        { Name: 'New name', Code__c: 'a' },
        { Name: 'No code' },
        { Name: 'Twin', Code__c: 'b' },
      ]);
      target.insert('Shop__c', [
        { Name: 'Old name', Code__c: 'a' },
        { Name: 'Twin', Code__c: 'c' },
      ]);
    };
    const { target, load, expectNothingToDo } = await twoOrgs(fullPlan('Shop__c'), fill, { schema });
    expect(countsOf(await load(), 'Shop__c')).to.include({ inserted: 2, updated: 1 });
    expect(valuesOf(target, 'Shop__c')).to.deep.equal(['New name', 'No code', 'Twin', 'Twin']);
    await expectNothingToDo();
  });

  it('pairs identical rows so that each child stays under its parent, and leaves the surplus alone', async () => {
    const fill = (source) => {
      for (const Subject of ['One', 'Two', 'Three', 'Four']) {
        const AccountId = source.insert('Account', { Name: 'Acme' });
        const [WhoId] = source.insert('Contact', [
          { LastName: 'Same', AccountId },
          { LastName: 'Same', AccountId },
        ]);
        source.insert('Task', [
          { Subject, WhoId },
          { Subject, WhoId, Description: 'long '.repeat(500) },
        ]);
      }
    };
    const { target, load, expectNothingToDo } = await twoOrgs(fullPlan('Task', 'Contact', 'Account'), fill);
    await load();
    // Moving the contacts makes the order of the target's accounts useless as a guide.
    const accounts = target.rows('Account').map(({ Id }) => Id);
    for (const { Id, AccountId } of target.rows('Contact'))
      target.seed('Contact', { Id, AccountId: accounts[(accounts.indexOf(AccountId) + 1) % 4] });
    target.insert('Account', { Name: 'Acme' });
    await expectNothingToDo();
  });

  it('follows self-references and cycles among identical rows', async () => {
    const schema = {
      Node__c: { fields: { Next__c: reference('Node__c') } },
      Account: { fields: { Main__c: reference('Contact') } },
    };
    const fill = (source) => {
      for (const [size, isCycle] of [
        [3, true],
        [2, true],
        [2, true],
        [4, false],
        [2, false],
        [1, true],
      ]) {
        const ids = source.insert(
          'Node__c',
          Array.from({ length: size }, () => ({ Name: 'Node' })),
        );
        ids.forEach((Id, index) =>
          source.update('Node__c', { Id, Next__c: ids[index + 1] ?? (isCycle ? ids[0] : null) }),
        );
      }
      for (const main of [0, 1, 2]) {
        const AccountId = source.insert('Account', { Name: 'Acme' });
        const contacts = source.insert(
          'Contact',
          ['A', 'A', 'B'].map((LastName) => ({ LastName, AccountId })),
        );
        source.update('Account', { Id: AccountId, Main__c: contacts[2 - main] });
      }
    };
    const { load, expectNothingToDo } = await twoOrgs(fullPlan('Node__c', 'Contact', 'Account'), fill, { schema });
    await load();
    await expectNothingToDo();
  });

  it('knows rows that have no name, with or without parents, and whose owner the target lacks', async () => {
    const number = { type: 'string', autoNumber: true };
    const schema = {
      Batch__c: {
        fields: { Name: number, Size__c: 'double', Notes__c: { type: 'textarea', length: 9000, filterable: false } },
      },
      Link__c: {
        fields: { Name: number, Batch__c: reference('Batch__c', { required: true }), Account__c: reference('Account') },
      },
    };
    const fill = (source) => {
      const OwnerId = source.seed('User', {
        Username: 'gone@example.com',
        LastName: 'Gone',
        Email: 'gone@example.com',
      });
      const Account__c = source.insert('Account', { Name: 'Acme', OwnerId });
      const batches = source.insert('Batch__c', [{ Size__c: 1, OwnerId }, { Size__c: 1 }, { Notes__c: 'text' }, {}]);
      source.insert(
        'Link__c',
        batches.slice(1).map((Batch__c) => ({ Batch__c, Account__c })),
      );
    };
    const { load, expectNothingToDo } = await twoOrgs(fullPlan('Account', 'Batch__c', 'Link__c'), fill, { schema });
    await load();
    await expectNothingToDo();
  });

  it('finds rows again whose values a trigger rewrote or filled in', async () => {
    const fill = (source, target) => {
      const AccountId = source.insert('Account', { Name: 'Acme', Description: 'source' });
      source.insert('Contact', { LastName: 'Ames', AccountId, Title: 'source' });
      source.insert(
        'Task',
        ['a', 'a', 'b'].map((Description) => ({ Subject: 'Call', WhatId: AccountId, Description })),
      );
      let saves = 0;
      target.trigger('Account', (row) => Object.assign(row, { Name: row.Name.toUpperCase(), Description: 'trigger' }));
      target.trigger('Contact', (row) =>
        Object.assign(row, { Title: 'trigger', Phone: '1', Fax: '2', Department: '3' }),
      );
      target.trigger('Task', (row) => (row.ActivityDate = `2030-01-0${++saves}`));
    };
    const { target, load } = await twoOrgs(fullPlan('Account', 'Contact', 'Task'), fill);
    await load();
    expect(total(await load(), 'inserted')).to.equal(0);
    expect(valuesOf(target, 'Task', 'Description')).to.deep.equal(['a', 'a', 'b']);
  });

  it('updates a row that has changed in the source', async () => {
    const fill = (source) => {
      source.insert('Account', { Name: 'Alone', Phone: '1', Website: 'alone.example.com' });
      source.insert('Contact', {
        LastName: 'Ames',
        Phone: '1',
        AccountId: source.insert('Account', { Name: 'Acme', Phone: '1' }),
      });
    };
    const { source, target, load } = await twoOrgs(fullPlan('Account', 'Contact'), fill);
    await load();
    for (const object of ['Account', 'Contact'])
      for (const { Id } of source.rows(object)) source.update(object, { Id, Phone: '2' });
    expect(total(await load(), 'updated')).to.equal(3);
    expect(valuesOf(target, 'Account', 'Phone')).to.deep.equal(['2', '2']);
  });

  describe("leaves someone else's record alone", () => {
    it('that shares only a name and a picklist value with a row that has no parent', async () => {
      const { target, load, expectNothingToDo } = await twoOrgs(fullPlan('Account'), (source, org) => {
        source.insert('Account', { Name: 'Acme', Industry: 'Energy', Phone: 'ours' });
        org.insert('Account', { Name: 'Acme', Industry: 'Energy', Phone: 'theirs' });
      });
      expect((await load()).warnings.join()).to.match(/1 row counts as new.*Account.csv, line 2/);
      expect(valuesOf(target, 'Account', 'Phone')).to.deep.equal(['ours', 'theirs']);
      await expectNothingToDo();
    });

    async function withNewTask(theirTasks, loadOptions = {}) {
      const { source, target, load } = await twoOrgs(fullPlan('Account', 'Task'), (org) =>
        org.insert('Task', { Subject: 'First', WhatId: org.insert('Account', { Name: 'Acme' }) }),
      );
      await load();
      source.insert('Task', { Subject: 'Call', Description: 'ours', WhatId: source.rows('Account')[0].Id });
      for (const task of theirTasks)
        target.seed('Task', { Subject: 'Call', Description: 'theirs', WhatId: target.rows('Account')[0].Id, ...task });
      expect(countsOf(await load(loadOptions), 'Task')).to.include({ inserted: 1, updated: 0 });
    }
    it('when two records fit the name and parent', () => withNewTask([{}, { Description: 'also theirs' }]));
    it('that is older than the row', () => withNewTask([{ CreatedDate: '2020-01-01T00:00:00Z' }]));
    it('when the id map shows that the row is new', () => withNewTask([{}], { keepMap: true }));

    it('that the id map gives to another, identical source record', async () => {
      const plan = (Id) =>
        fullPlan(entry(`SELECT all FROM Account WHERE Id = '${Id}'`, 'Upsert', { externalId: 'Id' }));
      const { source, target, folder, load } = await twoOrgs(undefined, (org) =>
        org.insert('Account', [{ Name: 'Acme' }, { Name: 'Acme' }]),
      );
      for (const { Id } of source.rows('Account')) {
        folder.write('export.json', plan(Id));
        await load({ keepMap: true });
      }
      expect(target.count('Account')).to.equal(2);
    });
  });

  it('adds reference data where it is missing, never overwrites it, and copes with repeated names', async () => {
    const schema = {
      Region__c: { fields: { Tax__c: 'double' } },
      Account: { fields: { Region__c: reference('Region__c') } },
    };
    const regions = (...pairs) => pairs.map(([Name, Tax__c]) => ({ Name, Tax__c }));
    const fill = (source, target) => {
      const ids = source.insert(
        'Region__c',
        regions(['East', 1], ['West', 1], ['West', 2], ['North', 1], ['South', 1], ['South', 1]),
      );
      source.insert(
        'Account',
        ids.map((Region__c, index) => ({ Name: `A${index}`, Region__c })),
      );
      target.insert('Region__c', regions(['East', 9], ['West', 2], ['North', 7], ['North', 7]));
    };
    const { target, load, expectNothingToDo } = await twoOrgs(fullPlan('Account', referenceData('Region__c')), fill, {
      schema,
    });
    expect(countsOf(await load(), 'Region__c')).to.include({ inserted: 3, updated: 0, unchanged: 3 });
    const taxes = target
      .query('SELECT Region__r.Tax__c FROM Account ORDER BY Name')
      .map(({ Region__r }) => Region__r.Tax__c);
    expect(taxes).to.deep.equal([9, 1, 2, 7, 1, 1]);
    await expectNothingToDo();
  });

  it('matches an object that two sets load', async () => {
    const objectSets = [
      [keyless('Account')],
      [entry('SELECT Phone FROM Account', 'Upsert', { externalId: 'Id' }), keyless('Contact')],
    ];
    const { load, expectNothingToDo } = await twoOrgs({ matching: 'full', objectSets }, (source) => {
      for (const Name of ['A', 'B'])
        source.insert('Contact', { LastName: 'Ames', AccountId: source.insert('Account', { Name }) });
    });
    await load();
    await expectNothingToDo();
  });

  it('adds no row from a file without ids', async () => {
    const target = await startOrg();
    const files = { 'Account.csv': lines('Name,Phone', 'Acme,1', 'Acme,1', 'Acme,2') };
    for (const inserted of [3, 0])
      expect(total(succeeded(await importInto(target, workspace(fullPlan('Account'), files))), 'inserted')).to.equal(
        inserted,
      );
  });

  it('makes one search for each object, and none for the children of new parents', async () => {
    const { target, folder, load } = await twoOrgs(fullPlan('Account', 'Contact'), (source, sandbox) => {
      // An object that has no records is not searched at all.
      sandbox.insert('Contact', { LastName: 'Other', AccountId: sandbox.insert('Account', { Name: 'Other' }) });
      for (let n = 0; n < 60; n++)
        source.insert('Contact', { LastName: `C${n}`, AccountId: source.insert('Account', { Name: `A${n}` }) });
    });
    const searches = () =>
      target.requests
        .splice(0)
        .flatMap(({ soql }) =>
          soql.flatMap(
            (query) =>
              /FROM (Account|Contact) WHERE \(?(Name|LastName|AccountId) IN/.exec(query)?.slice(1).join('.') ?? [],
          ),
        );
    await load();
    expect(searches()).to.deep.equal(['Account.Name', 'Account.Name']);
    rmSync(folder.path('.subset'), { recursive: true });
    succeeded(await importInto(target, folder));
    expect(searches()).to.deep.equal(['Account.Name', 'Contact.AccountId']);
  });
});

describe('a new row that a second pipeline has loaded first', () => {
  it('is matched by its name and parent, although a trigger rewrote one value', async () => {
    const fillSource = (source) =>
      source.insert('Contact', { LastName: 'Ames', AccountId: source.insert('Account', { Name: 'Acme' }) });
    const { source, target, load } = await twoOrgs(fullPlan('Account', 'Contact'), fillSource);
    await load();
    const boyd = { LastName: 'Boyd', Phone: '111', Department: 'Sales', Title: 'Buyer' };
    source.insert('Contact', { ...boyd, AccountId: source.rows('Account')[0].Id });
    target.insert('Contact', { ...boyd, Title: 'Checked', AccountId: target.rows('Account')[0].Id });
    await load({ keepMap: true });
    expect(valuesOf(target, 'Contact', 'LastName')).to.deep.equal(['Ames', 'Boyd']);
  });

  /** The source gains `ours`, and the target `theirs`, as tasks "Call" under an account that has been loaded. */
  async function loadCalls(ours, theirs) {
    const { source, target, load } = await twoOrgs(fullPlan('Account', 'Task'), (org) =>
      org.insert('Task', { Subject: 'First', WhatId: org.insert('Account', { Name: 'Acme' }) }),
    );
    await load();
    for (const task of ours) source.insert('Task', { Subject: 'Call', WhatId: source.rows('Account')[0].Id, ...task });
    for (const task of theirs)
      target.insert('Task', { Subject: 'Call', WhatId: target.rows('Account')[0].Id, ...task });
    return countsOf(await load({ keepMap: true }), 'Task');
  }
  const ActivityDate = '2030-01-02';
  const long = 'Talk about the renewal,\nand ask who signs it this year';

  for (const [ours, theirs] of [
    ['Renewal', 'Renewal (checked)'],
    ['Renewal', `[EU] RENEWAL: ${long}`],
    [long, `${long} (checked)`],
  ]) {
    it(`is matched although a trigger added to its text: ${JSON.stringify(theirs)}`, async () => {
      const counts = await loadCalls([{ ActivityDate, Description: ours }], [{ ActivityDate, Description: theirs }]);
      expect(counts).to.include({ inserted: 0, updated: 1 });
    });
  }

  it('is told from a similar row by the text that a trigger added to', async () => {
    const calls = (suffix) => ['Pricing', long].map((text) => ({ ActivityDate, Description: text + suffix }));
    expect(await loadCalls(calls(''), calls(' (checked)'))).to.include({ inserted: 0, updated: 2 });
  });

  const longer = 'Renewal of the other contract';
  for (const [reason, ours, theirs] of [
    ['nothing else agrees', {}, { Description: longer }],
    ['only picklists agree', { Status: 'Completed', Priority: 'High' }, { Description: longer }],
    ['another value differs', { ActivityDate, Priority: 'High' }, { Description: longer, Priority: 'Low' }],
    ['a word of it is longer', { ActivityDate }, { Description: 'Renewals' }],
  ]) {
    it(`is not a colleague's record with a longer text, where ${reason}`, async () => {
      const counts = await loadCalls([{ Description: 'Renewal', ...ours }], [{ ...ours, ...theirs }]);
      expect(counts).to.include({ inserted: 1, updated: 0 });
    });
  }
});
