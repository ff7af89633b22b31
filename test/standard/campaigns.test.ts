import { expect } from 'chai';
import { importInto, succeeded, valuesOf } from '../import/imports.ts';
import { startOrg } from '../support/index.ts';
import { copy, expectSame, expectSettled, exported, planOf, travels, undo } from './journeys.ts';

/** Each campaign's statuses in order, the default first. */
const STATUSES = {
  Plain: ['Sent', 'Responded'],
  Swapped: ['Responded', 'Sent', 'Attended'],
  Renamed: ['Invited', 'Attended', 'Absent'],
  Single: ['Listed'],
};

function fill(org) {
  const ContactId = org.insert('Contact', { LastName: 'Ames' });
  const LeadId = org.insert('Lead', { LastName: 'Bell', Company: 'Dock' });
  for (const [Name, labels] of Object.entries(STATUSES)) {
    const CampaignId = org.seed('Campaign', { Name });
    const status = (Label, index) => ({
      CampaignId,
      Label,
      SortOrder: index + 1,
      IsDefault: index === 0,
      HasResponded: /Responded|Attended/.test(Label),
    });
    org.seed('CampaignMemberStatus', labels.map(status));
    org.insert('CampaignMember', [
      { CampaignId, ContactId, Status: labels.at(-1) },
      { CampaignId, LeadId, Status: labels[1] },
    ]);
  }
}

describe('campaigns', () => {
  const unlisted = 'CampaignMember Campaign Contact Lead';
  for (const defaultCampaignStatuses of [true, false])
    travels(`with statuses of their own, in an org that ${defaultCampaignStatuses ? 'adds two' : 'adds none'}`, {
      org: { features: { defaultCampaignStatuses } },
      fill,
      objects: `CampaignMemberStatus ${unlisted}`,
    });

  it('gives members their status although the statuses are not listed', async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    fill(source);
    const folder = await exported(source, planOf(unlisted));
    succeeded(await importInto(target, folder));
    expectSame(source, target, 'CampaignMember');
    succeeded(await undo(target, folder));
    expect(['Campaign', 'CampaignMemberStatus'].map((object) => target.count(object))).to.deep.equal([0, 0]);
    succeeded(await importInto(target, folder));
    await expectSettled(target, folder);
  });

  it('renames and deletes no status of a campaign that was there before', async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    source.insert('CampaignMemberStatus', {
      CampaignId: source.seed('Campaign', { Name: 'Fair' }),
      Label: 'Listed',
      SortOrder: 3,
    });
    target.insert('Campaign', { Name: 'Fair' });
    await copy(source, target, planOf('Campaign CampaignMemberStatus', 'Upsert'));
    expect(valuesOf(target, 'CampaignMemberStatus', 'Label')).to.deep.equal(['Listed', 'Responded', 'Sent']);
  });

  it('matches the member of a converted lead by its contact, even with no id map', async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    const AccountId = source.insert('Account', { Name: 'Dock' });
    const ContactId = source.insert('Contact', { LastName: 'Bell', AccountId });
    const LeadId = source.seed('Lead', {
      LastName: 'Bell',
      Company: 'Dock',
      IsConverted: true,
      ConvertedAccountId: AccountId,
    });
    source.insert('CampaignMember', { CampaignId: source.insert('Campaign', { Name: 'Fair' }), ContactId, LeadId });
    const { folder } = await copy(source, target, planOf(`${unlisted} Account`, 'Upsert'));
    const { writes } = target;
    succeeded(await importInto(target, folder, '--restart'));
    expect([target.writes, target.count('CampaignMember')]).to.deep.equal([writes, 1]);
  });
});
