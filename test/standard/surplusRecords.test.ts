import { expect } from 'chai';
import { countsOf, entry, importInto, lines, refused, succeeded, valuesOf } from '../import/imports.ts';
import { startOrg, workspace } from '../support/index.ts';
import { exported, planOf } from './journeys.ts';

const inAnHour = () => new Date(Date.now() + 3_600_000).toISOString();

/** Stops the import at its first write after the parent's insert. */
async function stopAfterParent(org, folder, object: string) {
  const fault = org.fault({ kind: 'daily-limit', when: ({ isWrite }) => isWrite && org.count(object) > 0 });
  expect([(await importInto(org, folder)).status, fault.fired]).to.deep.equal([1, 1]);
}

describe('surplus statuses and occurrences', () => {
  it('are counted as deleted, but a status that someone has added stays', async () => {
    const org = await startOrg();
    const folder = workspace(
      { objects: [entry('SELECT Name FROM Campaign'), entry('SELECT CampaignId, Label FROM CampaignMemberStatus')] },
      {
        'Campaign.csv': lines('Id,Name', 'c1,Fair'),
        'CampaignMemberStatus.csv': lines('Id,CampaignId,Label', 's1,c1,Sent'),
      },
    );
    await stopAfterParent(org, folder, 'Campaign');
    const CampaignId = org.rows('Campaign')[0].Id;
    const later = inAnHour();
    org.seed('CampaignMemberStatus', { CampaignId, Label: 'Mine', CreatedDate: later, LastModifiedDate: later });
    const outcome = succeeded(await importInto(org, folder));
    expect(valuesOf(org, 'CampaignMemberStatus', 'Label')).to.deep.equal(['Mine', 'Sent']);
    expect(countsOf(outcome, 'CampaignMemberStatus').deleted).to.equal(1);
    expect(outcome.warnings.join()).to.include('It was deleted again').and.include('[surplusRemains]');
  });

  it('stay if someone has edited them, or given them a child', async () => {
    const [source, org] = [await startOrg(), await startOrg()];
    const days = { RecurrenceStartDateOnly: '2031-01-01', RecurrenceEndDateOnly: '2031-01-04' };
    source.insert('Task', { Subject: 'Check', IsRecurrence: true, RecurrenceType: 'RecursDaily', ...days });
    source.delete(
      source
        .rows('Task')
        .slice(2)
        .map(({ Id }) => Id),
    );
    const folder = await exported(source, planOf('Task'));
    await stopAfterParent(org, folder, 'Task');
    const [, , edited, withFile, untouched] = org.rows('Task');
    org.seed('Task', { Id: edited.Id, Description: 'My notes', LastModifiedDate: inAnHour() });
    org.insert('Attachment', { ParentId: withFile.Id, Name: 'notes.txt', Body: 'SGk=' });
    const outcome = succeeded(await importInto(org, folder));
    expect(valuesOf(org, 'Task', 'Id'))
      .to.include.members([edited.Id, withFile.Id])
      .and.not.include(untouched.Id);
    expect(countsOf(outcome, 'Task').deleted).to.equal(1);
  });
});

describe('rows that add to an amount which Salesforce fills in', () => {
  const codes = {
    OpportunitySplit: 'splitsAddUp',
    OpportunityLineItemSchedule: 'schedulesAddUp',
    CampaignInfluence: 'influenceAddsUp',
  };
  for (const [object, code] of Object.entries(codes)) {
    it(`are warned of, and refused by --strict: ${object}`, async () => {
      const org = await startOrg({ schema: { [object]: { fields: { Description: 'string' } } } });
      const files = { [`${object}.csv`]: lines('Description', 'First') };
      const folder = workspace({ objects: [entry(`SELECT Description FROM ${object}`)] }, files);
      expect(refused(await importInto(org, folder, '--strict'), 'StrictError')).to.include(`[${code}]`);
      expect(org.count(object)).to.equal(0);
    });
  }
});
