import { expect } from 'chai';
import { LATEST_VERSION } from '../org/options.ts';
import { subset, workspace } from '../support/index.ts';
import { expectAllItems, itemPlan, orgWithItems } from './samples.ts';

const files = { 'Item__c.csv': 'Name\nTwin\nTwin\n' };

describe('an API version', () => {
  const tooNew = `${LATEST_VERSION + 1}.0`;

  for (const [command, ...flags] of [
    ['estimate'],
    ['export'],
    ['import'],
    ['verify'],
    ['init', '--from', 'Item__c', '--overwrite'],
    ['results', '--job-id', '750000000000001'],
  ]) {
    it(`that the org does not have is refused by ${command}, with the newest that it has`, async () => {
      const org = await orgWithItems(1);
      const { dir } = workspace(itemPlan(), files);
      const { status, error } = await subset(command, '-o', org.username, command === 'results' ? [] : ['-d', dir], [
        ...flags,
        '--api-version',
        tooNew,
      ]);
      expect([status, error.name, org.writes]).to.deep.equal([1, 'ApiVersionTooNewError', 0]);
      expect(error.message).to.contain(tooNew);
      expect(error.actions[0]).to.contain(`--api-version ${LATEST_VERSION}.0`);
    });
  }

  it("that only the plan names gives way to the org's newest", async () => {
    await expectAllItems(await orgWithItems(3), { apiVersion: tooNew });
  });

  it('that is long retired still exports through Bulk, and passes duplicate alerts', async () => {
    const org = await orgWithItems(3);
    await expectAllItems(org, { apiVersion: '29.0', alwaysUseBulkApi: true });
    expect(org.jobs.map(({ version }) => version)).to.deep.equal(['47.0']);

    org.duplicateRule('Item__c', { fields: ['Name'] });
    const { dir } = workspace(itemPlan({ apiVersion: '29.0' }), files);
    expect((await subset('import', '-o', org.username, '-d', dir)).status).to.equal(0);
    expect(org.count('Item__c')).to.equal(5);
  });
});
