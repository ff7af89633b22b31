import { expect } from 'chai';
import { countsOf, importInto, linksOf, refused, succeeded, valuesOf } from '../import/imports.ts';
import { startOrg } from '../support/index.ts';
import { copy, exported, planOf } from './journeys.ts';

const user = (Username: string, LastName: string, more = {}) => ({
  Username,
  LastName,
  Email: `${LastName}@${Username.split('@')[1]}`,
  ...more,
});
const idOf = (org, LastName: string) => org.rows('User').find((row) => row.LastName === LastName).Id;
const ownAll = (org, object = 'Account') =>
  org
    .rows('User')
    .slice(1)
    .forEach(({ Id, LastName }) => org.seed(object, { Name: `Of ${LastName}`, OwnerId: Id }));

describe('owners', () => {
  for (const excludeIdsFromCSVFiles of [false, true])
    it(`finds users whose usernames differ, ${excludeIdsFromCSVFiles ? 'without' : 'with'} ids`, async () => {
      const shared = { Email: 'team@example.com' };
      const source = await startOrg({
        users: [
          user('a@example.com', 'Ames'),
          user('b@example.com.full', 'Bell'),
          user('c@example.com', 'Cole', { FederationIdentifier: 'C-1' }),
          user('d@example.com', 'Dean'),
          user('e@example.com', 'Eddy', shared),
        ],
      });
      const target = await startOrg({
        users: [
          user('a@example.com.uat', 'Ames2'),
          user('b@example.com.uat', 'Bell2'),
          user('x1@example.org', 'Cole2', { FederationIdentifier: 'C-1' }),
          user('x2@example.org', 'Dean2', { Email: 'dean@example.com.invalid' }),
          user('x3@example.org', 'Eddy', shared),
          user('x4@example.org', 'Fox', shared),
        ],
      });
      ownAll(source);
      const { warnings } = await copy(source, target, planOf('Account', 'Insert', { excludeIdsFromCSVFiles }));
      expect(warnings).to.deep.equal([]);
      expect(linksOf(target, 'Account', 'OwnerId')).to.deep.equal([
        'Of Ames>Ames2',
        'Of Bell>Bell2',
        'Of Cole>Cole2',
        'Of Dean>Dean2',
        'Of Eddy>Eddy',
      ]);
    });

  for (const [owner, settings] of [
    ['User', {}],
    ['Cole', { fallbackOwner: 'c@example.com' }],
    ['User', { bulkThreshold: 1 }],
  ])
    it(`gives rows of missing and inactive owners to the fallback, and counts them, with ${JSON.stringify(settings)}`, async () => {
      const [both, gone] = [user('a@example.com', 'Ames'), user('d@example.com', 'Dean')];
      const source = await startOrg({ users: [both, user('b@example.com', 'Bell'), gone] });
      const target = await startOrg({ users: [both, user('c@example.com', 'Cole'), { ...gone, IsActive: false }] });
      ownAll(source);
      const outcome = await copy(source, target, planOf('Account', 'Upsert', settings));
      expect(linksOf(target, 'Account', 'OwnerId')).to.deep.equal([
        'Of Ames>Ames',
        `Of Bell>${owner}`,
        `Of Dean>${owner}`,
      ]);
      expect(countsOf(outcome, 'Account').ownersReplaced).to.equal(2);
      expect(outcome.warnings.join()).to.contain('the owner of 2 rows');
    });

  it('keeps an inactive owner where the user may', async () => {
    const users = [user('a@example.com', 'Ames', { IsActive: false })];
    const schema = { UserPermissionAccess: { fields: { PermissionsUpdateWithInactiveOwner: 'boolean' } } };
    const [source, target] = [
      await startOrg({ users }),
      await startOrg({ users, schema, features: { inactiveOwners: true } }),
    ];
    target.seed('UserPermissionAccess', { PermissionsUpdateWithInactiveOwner: true });
    ownAll(source);
    await copy(source, target, planOf('Account'));
    expect(linksOf(target, 'Account', 'OwnerId')).to.deep.equal(['Of Ames>Ames']);
  });

  it('refuses a fallback owner that the target lacks', async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    source.insert('Account', { Name: 'A' });
    const folder = await exported(source, planOf('Account', 'Insert', { fallbackOwner: 'nobody@example.com' }));
    expect(refused(await importInto(target, folder), 'FallbackOwnerMissingError')).to.contain('nobody@example.com');
  });

  for (const settings of [{}, { excludeIdsFromCSVFiles: true }, { bulkThreshold: 1 }])
    it(`matches queues that serve the object, and runs no assignment rule, with ${JSON.stringify(settings)}`, async () => {
      const [source, target] = [await startOrg(), await startOrg()];
      for (const name of ['Support', 'Sales', 'Gone'])
        source.insert('Case', { Subject: name, OwnerId: source.addQueue(name, ['Case']) });
      source.insert('Case', { Subject: 'Mine' });
      target.seed('Group', { Name: 'Support', Type: 'Regular' });
      const queue = target.addQueue('Support', ['Case']);
      target.addQueue('Sales', ['Lead']);
      target.assignmentRule('Case', target.addQueue('Triage', ['Case']));
      const outcome = await copy(source, target, planOf('Case', 'Upsert', settings));
      expect(linksOf(target, 'Case', 'OwnerId')).to.deep.equal([
        'Gone>User',
        'Mine>User',
        'Sales>User',
        'Support>Support',
      ]);
      expect(valuesOf(target, 'Case', 'OwnerId')).to.include(queue);
      expect(countsOf(outcome, 'Case').ownersReplaced).to.equal(2);
    });
});

describe('audit fields', () => {
  const users = [user('a@example.com', 'Ames')];
  const CreatedDate = '2020-01-02T03:04:05.000+0000';
  for (const auditFields of [true, false])
    it(`${auditFields ? 'are kept where' : 'are left out unless'} the target allows them`, async () => {
      const [source, target] = [await startOrg({ users }), await startOrg({ users, features: { auditFields } })];
      const audit = { CreatedDate, LastModifiedDate: CreatedDate, CreatedById: idOf(source, 'Ames') };
      const [a, b] = source.seed('Contact', [
        { LastName: 'A', ...audit },
        { LastName: 'B', ...audit },
      ]);
      source.seed('Contact', [
        { Id: a, ReportsToId: b },
        { Id: b, ReportsToId: a },
      ]);
      expect((await copy(source, target, planOf('Contact', 'Upsert'))).warnings).to.deep.equal([]);
      expect(target.rows('Contact').map((row) => row.CreatedDate === CreatedDate)).to.deep.equal([
        auditFields,
        auditFields,
      ]);
      expect(linksOf(target, 'Contact', 'CreatedById')).to.deep.equal(
        auditFields ? ['A>Ames', 'B>Ames'] : ['A>User', 'B>User'],
      );
    });
});

describe('record types', () => {
  const typesOf = (org, object: string) =>
    org
      .rows(object)
      .map((row) => {
        const { SobjectType, NamespacePrefix, DeveloperName } = org.row(row.RecordTypeId);
        return `${row.Name}: ${SobjectType} ${NamespacePrefix ?? '-'} ${DeveloperName}`;
      })
      .sort();
  const schemaWith = (name: string, more = []) => ({
    Account: {
      recordTypes: [{ developerName: 'Retail', name }, { developerName: 'Retail', namespace: 'acme', name }, ...more],
    },
    Campaign: { recordTypes: [{ developerName: 'Retail', name }] },
  });
  function fill(org) {
    for (const { Id, SobjectType, NamespacePrefix, DeveloperName } of org.rows('RecordType'))
      org.insert(SobjectType, { Name: `${NamespacePrefix ?? 'own'} ${DeveloperName}`, RecordTypeId: Id });
  }

  for (const excludeIdsFromCSVFiles of [false, true])
    for (const objects of ['Account Campaign', 'Account Campaign RecordType'])
      it(`are matched by object, namespace and developer name, for ${objects}, ${excludeIdsFromCSVFiles ? 'without' : 'with'} ids`, async () => {
        const [source, target] = [
          await startOrg({ schema: schemaWith('Shop') }),
          await startOrg({ schema: schemaWith('Laden') }),
        ];
        fill(source);
        expect(
          (await copy(source, target, planOf(objects, 'Upsert', { excludeIdsFromCSVFiles }))).warnings,
        ).to.deep.equal([]);
        for (const object of ['Account', 'Campaign'])
          expect(typesOf(target, object)).to.deep.equal(typesOf(source, object));
      });

  it('give way to the default, with a count, when missing, inactive or closed to the user', async () => {
    const source = await startOrg({ schema: schemaWith('Shop', ['Gone', 'Retired', 'Closed']) });
    const others = [
      { developerName: 'Retired', active: false },
      { developerName: 'Closed', available: false },
      { developerName: 'Usual', default: true },
    ];
    const target = await startOrg({ schema: schemaWith('Shop', others) });
    fill(source);
    const { warnings } = await copy(source, target, planOf('Account'));
    expect(warnings.join()).to.contain('Account.RecordTypeId is not set in 3 rows');
    expect(typesOf(target, 'Account').filter((type) => type.endsWith('Usual'))).to.have.length(3);
  });
});

describe('auto-numbers', () => {
  it('are no key between orgs, so Upsert leaves a stranger with the same number alone', async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    source.seed('Case', { CaseNumber: '00000007', Subject: 'Ours' });
    target.seed('Case', { CaseNumber: '00000007', Subject: 'Theirs' });
    await copy(source, target, planOf('Case', 'Upsert'));
    expect(valuesOf(target, 'Case', 'Subject')).to.deep.equal(['Ours', 'Theirs']);
  });

  it('match the same row in a copy of the org', async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    const Id = source.seed('Case', { CaseNumber: '00000007', Subject: 'New' });
    target.seed('Case', { Id, CaseNumber: '00000007', Subject: 'Old' });
    await copy(source, target, planOf('Case', 'Upsert'));
    expect(valuesOf(target, 'Case', 'Subject')).to.deep.equal(['New']);
  });
});

describe('duplicate rules', () => {
  for (const [api, settings] of Object.entries({ REST: {}, Bulk: { bulkThreshold: 1 } }))
    for (const [action, passDuplicateAlerts, inserted] of [
      ['alert', undefined, 2],
      ['alert', false, 1],
      ['block', undefined, 1],
    ])
      it(`that ${action} let ${inserted} of two alike rows in over ${api}, with passDuplicateAlerts ${passDuplicateAlerts ?? 'unset'}`, async () => {
        const [source, target] = [await startOrg(), await startOrg()];
        source.insert('Account', [{ Name: 'Twin' }, { Name: 'Twin' }]);
        target.duplicateRule('Account', { action });
        const folder = await exported(source, planOf('Account', 'Insert', { passDuplicateAlerts, ...settings }));
        succeeded(await importInto(target, folder), inserted === 2 ? 0 : 68);
        expect(target.count('Account')).to.equal(inserted);
        if (inserted === 1) expect(folder.read('reports/failed-rows.csv')).to.contain('DUPLICATES_DETECTED');
      });
});
