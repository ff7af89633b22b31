import { expect } from 'chai';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';

describe('init', () => {
  let org;
  const init = (folder, ...flags: string[]) => subset('init', '--target-org', org.username, '--dir', folder.dir, flags);

  before(async () => {
    org = await startOrg({
      schema: { Price_History__c: { fields: { Account__c: { to: 'Account', cascade: true } } }, Island__c: {} },
    });
    const AccountId = org.insert('Account', { Name: 'Harbor' });
    org.insert('Price_History__c', { Name: 'May', Account__c: AccountId });
    org.insert('Note', { Title: 'Call back', ParentId: AccountId });
  });

  it('leaves a plan alone without a terminal, and names the flag that replaces it', async () => {
    const folder = workspace('{"mine":true}');
    const args = ['--target-org', org.username, '--dir', folder.dir, '--from', 'Account'];
    const { status, stderr } = await spawnSubset('init', args, { stdin: 'y\n' }).done;

    expect(status).to.equal(1);
    expect(stderr).to.include('--overwrite');
    expect(folder.read('export.json')).to.equal('{"mine":true}');
    await init(folder, '--from', 'Account', '--overwrite');
    expect(JSON.parse(folder.read('export.json'))).to.have.keys('matching', 'objects', 'subset');
    expect(folder.list()).to.deep.equal(['export.json']);
  });

  it('makes the folder of a new plan', async () => {
    const folder = workspace();
    const { result } = await init(folder, '--from', 'Account', '--plan', 'plans/small.json');

    expect(result.path).to.equal(folder.path('plans/small.json'));
    expect(folder.list()).to.deep.equal(['plans/small.json']);
  });

  it('proposes a custom object named like a history, but no notes', async () => {
    const { result } = await init(workspace(), '--from', 'Account');

    expect(result.objects.map(({ name }) => name)).to.deep.equal(['Account', 'Price_History__c']);
  });

  it('warns of what it leaves out, of what nothing links, and of an empty start', async () => {
    const flags = ['--from', 'Account', '--where', "Name = 'Nobody'", '--with', 'AccountShare,Note,Island__c'];
    const { result, warnings } = await init(workspace(), ...flags);

    expect(result.objects.map(({ name }) => name)).to.deep.equal(['Account', 'Island__c']);
    expect(warnings).to.have.length(4);
    expect(warnings.join('\n')).to.match(/AccountShare is left out.*Note is left out.*no Account.*links Island__c/s);
  });

  for (const [name, flags, expected] of [
    [
      'misspelt objects, all at once',
      ['--from', 'Acount', '--with', 'Contcat'],
      /"Acount".*"Contcat".*are: Account.*are: Contact/s,
    ],
    ['a misspelt field', ['--from', 'Account', '--where', "Industy = 'x'"], /no field "Industy".*are: Industry/s],
    [
      'a condition that is not SOQL',
      ['--from', 'Account', '--where', 'Name = "x"'],
      /--where: " was not expected.*single quotes/s,
    ],
    ['a misspelt relationship', ['--from', 'Account', '--where', "Parnt.Name = 'x'"], /"Parnt".*are: Parent/s],
    ['a value of the wrong type', ['--from', 'Account', '--where', 'Name = 1'], /The org refuses --where/],
    [
      'brackets that no plan may have',
      ['--from', 'Account', '--where', 'Id = null) OR (Id != null'],
      /--where: the brackets/,
    ],
    ['a clause after the condition', ['--from', 'Account', '--where', "Name = 'x' LIMIT 1"], /--where: .*LIMIT/],
    ['a start that cannot be copied', ['--from', 'RecordType'], /cannot start from RecordType/],
  ] as const) {
    it(`refuses ${name}, and keeps the earlier plan`, async () => {
      const folder = workspace('{}');
      const { status, error } = await init(folder, ...flags, '--overwrite');

      expect(status).to.equal(1);
      expect([error.message, ...error.actions].join('\n')).to.match(expected);
      expect(folder.read('export.json')).to.equal('{}');
    });
  }
});
