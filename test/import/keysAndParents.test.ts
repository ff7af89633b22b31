import { expect } from 'chai';
import { startOrg, subset, workspace } from '../support/index.ts';
import { countsOf, entry, importInto, lines, linksOf, refused, succeeded, valuesOf } from './imports.ts';

const reference = (to, more = {}) => ({ type: 'reference', to, ...more });
const detailOf = (to) => reference(to, { required: true, cascade: true });
const all = (object, operation = 'Insert', more = {}) => entry(`SELECT all FROM ${object}`, operation, more);
const externalId = { type: 'string', unique: true, externalId: true };
const user = (name) => ({ Username: name, LastName: name.split('@')[0], Email: 'user@example.com' });

async function exportedFrom(source, plan) {
  const folder = workspace(plan);
  succeeded(await subset('export', '-o', source.username, '-d', folder.dir));
  return folder;
}

describe('a parent that the plan does not list', () => {
  async function accountOfContact(field, ours, theirs) {
    const options = { schema: { Account: { fields: { Key__c: field } } } };
    const [source, target] = [await startOrg(options), await startOrg(options)];
    source.insert('Contact', { LastName: 'Ames', AccountId: source.seed('Account', { Name: 'Acme', ...ours }) });
    target.seed('Account', { Name: 'Acme', ...theirs });
    succeeded(await importInto(target, await exportedFrom(source, { objects: [all('Contact')] })));
    return target.rows('Contact')[0].AccountId;
  }

  it('is not a record of its name with another external id', async () => {
    expect(await accountOfContact(externalId, { Key__c: 'a' }, { Key__c: 'b' })).to.equal(null);
  });

  it('is a record of its name with no external id, or with one that the org computes', async () => {
    expect(await accountOfContact(externalId, { Key__c: 'a' }, {})).to.be.a('string');
    expect(
      await accountOfContact({ ...externalId, formula: (row) => row.Phone }, { Phone: '1' }, { Phone: '2' }),
    ).to.be.a('string');
  });

  it('is reported as unsearchable, not as missing, when its name is encrypted and its external id is empty', async () => {
    const Name = { filterable: false };
    const schema = {
      Contact: { fields: { Name, LastName: Name, FirstName: Name, Key__c: externalId } },
      Visit__c: { fields: { Contact__c: reference('Contact') } },
    };
    const [source, target] = [await startOrg({ schema }), await startOrg({ schema })];
    source.insert('Visit__c', { Contact__c: source.insert('Contact', { FirstName: 'Ola', LastName: 'Fen' }) });
    target.insert('Contact', { FirstName: 'Ola', LastName: 'Fen' });
    const folder = await exportedFrom(source, { objects: [all('Visit__c')] });
    expect(refused(await importInto(target, folder), 'KeyNotSearchableError')).to.match(
      /cannot filter on Name[^]*Give Contact an entry/,
    );
  });
});

describe('a key', () => {
  const accounts = (...rows) =>
    workspace(
      { objects: [entry('SELECT Name, Phone FROM Account', 'Upsert', { externalId: 'Name' })] },
      { 'Account.csv': lines('Name,Phone', ...rows) },
    );

  it('that repeats needs no id map where each row equals one record', async () => {
    const target = await startOrg();
    succeeded(await importInto(target, accounts('Acme,111', 'Acme,222')));
    expect(
      countsOf(succeeded(await importInto(target, accounts('Acme,222', 'Acme,111'))), 'Account').unchanged,
    ).to.equal(2);
    succeeded(await subset('verify', '-o', target.username, '-d', accounts('Acme,222', 'Acme,111').dir));
    refused(await importInto(target, accounts('Acme,111', 'Acme,333')), 'AmbiguousKeyError');
    succeeded(await importInto(target, accounts('Acme,111', 'Acme,333', 'Acme,222')));
    expect(valuesOf(target, 'Account', 'Phone')).to.deep.equal(['111', '222', '333']);
  });

  it('whose search times out costs one scan', async () => {
    const target = await startOrg();
    const names = Array.from({ length: 30 }, (_, n) => `A${n}`);
    target.insert(
      'Account',
      names.map((Name) => ({ Name: Name.toLowerCase() })),
    );
    const isSearch = ({ api, soql }) =>
      api === 'rest' && soql.some((query) => /FROM Account($| WHERE Name IN)/.test(query));
    const fault = target.fault({ kind: 'query-timeout', when: isSearch, times: Infinity });
    const outcome = succeeded(await importInto(target, accounts(...names.map((name) => `${name},1`), 'New,1')));
    expect(countsOf(outcome, 'Account')).to.include({ updated: 30, inserted: 1 });
    expect(fault.fired).to.be.within(1, 4);
    expect(target.jobs).to.have.length(1);
  });

  it('is used where the object cannot be updated', async () => {
    const fields = {
      GroupId: reference('Group', { required: true }),
      UserOrGroupId: reference(['Group', 'User'], { required: true }),
    };
    const options = {
      schema: { GroupMember: { updateable: false, keyPrefix: '011', fields } },
      users: [user('u1@example.com')],
    };
    const [source, target] = [await startOrg(options), await startOrg(options)];
    for (const org of [source, target]) {
      const [group, queue] = [org.seed('Group', { Name: 'G1' }), org.addQueue('Q1', ['Case'])];
      const member = org.rows('User').find(({ LastName }) => LastName === 'u1').Id;
      const memberships = [
        [member, group],
        [member, queue],
        [group, queue],
      ].slice(0, org === source ? 3 : 1);
      org.seed(
        'GroupMember',
        memberships.map(([UserOrGroupId, GroupId]) => ({ UserOrGroupId, GroupId })),
      );
    }
    const folder = await exportedFrom(source, {
      objects: [all('GroupMember', 'Upsert', { externalId: 'UserOrGroup.Name;Group.Name' })],
    });
    expect(countsOf(succeeded(await importInto(target, folder)), 'GroupMember')).to.include({
      inserted: 2,
      unchanged: 1,
    });
    expect(target.count('GroupMember')).to.equal(3);
  });
});

describe('a hierarchy custom setting', () => {
  const SetupOwnerId = reference(['Organization', 'Profile', 'User'], {
    unique: true,
    default: (_row, data) => data.orgId,
  });
  const schema = { Limits__c: { customSetting: true, fields: { OwnerId: null, SetupOwnerId, Max__c: 'double' } } };
  const plan = { objects: [all('Limits__c', 'Upsert', { externalId: 'Name;SetupOwner.Name' })] };
  const userOf = (org) => org.rows('User').find(({ LastName }) => LastName === 'kim').Id;

  it("keeps its level, the source's org standing for the target's", async () => {
    const options = { schema, users: [user('kim@example.com')] };
    const [source, target] = [await startOrg(options), await startOrg(options)];
    for (const org of [source, target]) {
      org.seed('Organization', { Id: org.id, Name: org.username });
      const levels = [org.id, org.data.profileId, userOf(org)];
      org.seed(
        'Limits__c',
        levels.map((id, index) => ({ Name: 'Limits', SetupOwnerId: id, Max__c: org === source ? index + 1 : 0 })),
      );
    }
    expect(
      countsOf(succeeded(await importInto(target, await exportedFrom(source, plan))), 'Limits__c').updated,
    ).to.equal(3);
    expect(target.rows('Limits__c').map(({ Max__c }) => Max__c)).to.deep.equal([1, 2, 3]);
  });

  it('is skipped if the target lacks its user', async () => {
    const [source, target] = [await startOrg({ schema, users: [user('kim@example.com')] }), await startOrg({ schema })];
    source.seed('Limits__c', { Name: 'Limits', SetupOwnerId: userOf(source), Max__c: 3 });
    const outcome = succeeded(await importInto(target, await exportedFrom(source, plan)));
    expect(outcome.warnings.join()).to.match(/Limits__c: 1 row is skipped.*kim@example.com/);
    expect(target.count('Limits__c')).to.equal(0);
  });
});

describe('a required parent', () => {
  const schema = {
    Order__c: {},
    Line__c: { fields: { Order__c: detailOf('Order__c') } },
    Part__c: { fields: { Line__c: detailOf('Line__c') } },
    Memo__c: { fields: { Line__c: reference('Line__c') } },
  };
  const objects = (more) => Object.keys(schema).map((object) => all(object, 'Upsert', more));
  const plans = {
    'with keys': { objects: objects({}) },
    'without keys': { matching: 'full', objects: objects({ externalId: 'Id' }) },
    'in several sets': { useSeparatedCSVFiles: true, objectSets: objects({}).map((one) => [one]) },
  };
  for (const [kind, plan] of Object.entries(plans)) {
    it(`that the source no longer has leaves out its descendants, in a plan ${kind}`, async () => {
      const [source, target] = [await startOrg({ schema }), await startOrg({ schema })];
      const gone = source.newId('Order__c');
      for (const [Name, Order__c] of [
        ['kept', source.insert('Order__c', { Name: 'kept' })],
        ['lost', gone],
      ]) {
        const Line__c = source.seed('Line__c', { Name, Order__c });
        for (const object of ['Part__c', 'Memo__c']) source.insert(object, { Name, Line__c });
      }
      const folder = await exportedFrom(source, plan);
      refused(await importInto(target, folder, '--strict'), 'StrictError');
      const { warnings } = succeeded(await importInto(target, folder));
      expect(warnings.join('\n'))
        .to.match(/Line__c: 1 row is skipped \(.*Line__c.csv, line \d/)
        .and.include(gone)
        .and.include('Part__c: 1 row is skipped');
      expect(linksOf(target, 'Part__c', 'Line__c')).to.deep.equal(['kept>kept']);
      expect(linksOf(target, 'Memo__c', 'Line__c')).to.deep.equal(['kept>kept', 'lost>']);
      succeeded(await subset('verify', '-o', target.username, '-d', folder.dir));
    });
  }

  it('whose key is mistyped refuses the job', async () => {
    const target = await startOrg({ schema });
    const files = { 'Order__c.csv': lines('Name', 'First'), 'Line__c.csv': lines('Name,Order__r.Name', 'L,Frist') };
    refused(
      await importInto(target, workspace({ objects: objects({}).slice(0, 2) }, files)),
      'RequiredParentMissingError',
    );
  });

  it('that the user may not create leaves out its children, and names Marketing User for a campaign', async () => {
    const [source, target] = [
      await startOrg(),
      await startOrg({ schema: { Campaign: { createable: false, updateable: false } } }),
    ];
    source.insert('CampaignMember', {
      CampaignId: source.insert('Campaign', { Name: 'Spring' }),
      ContactId: source.insert('Contact', { LastName: 'Ames' }),
    });
    const folder = await exportedFrom(source, {
      objects: ['Contact', 'Campaign', 'CampaignMember', 'CampaignMemberStatus'].map((object) => all(object)),
    });
    const outcome = succeeded(await importInto(target, folder));
    expect(outcome.warnings.join('\n')).to.include('Marketing User').and.include('CampaignMember: 1 row is skipped');
    expect([target.count('Contact'), countsOf(outcome, 'CampaignMember').skipped]).to.deep.equal([1, 1]);
  });
});

describe('a dry run into an empty org', () => {
  for (const fields of ['all', 'Name, StageName, CloseDate']) {
    it(`counts contact roles as the run does, with opportunities of ${fields}`, async () => {
      const [source, target] = [await startOrg(), await startOrg()];
      const ContactId = source.insert('Contact', { LastName: 'Ames' });
      const OpportunityId = source.insert('Opportunity', {
        Name: 'Deal',
        StageName: 'Prospecting',
        CloseDate: '2030-01-01',
        ContactId,
      });
      source.insert('OpportunityContactRole', { OpportunityId, ContactId, Role: 'Other' });
      const folder = await exportedFrom(source, {
        objects: [all('Contact'), entry(`SELECT ${fields} FROM Opportunity`), all('OpportunityContactRole')],
      });
      const predicted = succeeded(await importInto(target, folder, '--dry-run'));
      const ran = succeeded(await importInto(target, folder));
      const inserted = [predicted, ran].map((outcome) => countsOf(outcome, 'OpportunityContactRole').inserted);
      // Given a contact, an opportunity creates its primary role by itself.
      expect(inserted).to.deep.equal(fields === 'all' ? [1, 1] : [2, 2]);
      expect(target.count('OpportunityContactRole')).to.equal(2);
    });
  }
});

describe('fallbackOwner', () => {
  const folder = () =>
    workspace(
      { fallbackOwner: 'kim@example.com', objects: [entry('SELECT Name, OwnerId FROM Account')] },
      { 'Account.csv': lines('Name,Owner.Name', 'Acme,Nobody') },
    );

  it("is found without the sandbox's suffix", async () => {
    const target = await startOrg({ users: [user('kim@example.com.uat'), user('kim@example.community')] });
    succeeded(await importInto(target, folder()));
    expect(target.row(target.rows('Account')[0].OwnerId).Username).to.equal('kim@example.com.uat');
  });

  it('is refused if it fits two users', async () => {
    const target = await startOrg({ users: [user('kim@example.com.uat'), user('kim@example.com.dev')] });
    expect(refused(await importInto(target, folder()), 'FallbackOwnerAmbiguousError')).to.include(
      'kim@example.com.dev',
    );
  });
});
