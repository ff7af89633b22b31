import { startOrg } from '../support/index.ts';
import { copy, expectSame, planOf } from './journeys.ts';

describe('rows that the org makes, over several batches', () => {
  for (const [api, settings] of Object.entries({ REST: {}, Bulk: { bulkThreshold: 1 } }))
    it(`each reach their own parent over ${api}`, async () => {
      const org = { features: { personAccounts: true } };
      const [source, target] = [await startOrg(org), await startOrg(org)];
      const daily = { IsRecurrence: true, RecurrenceType: 'RecursDaily', RecurrenceEndDateOnly: '2031-01-03' };
      for (let n = 0; n < 250; n++) {
        const ContactId = source.row(source.insert('Account', { LastName: `Person ${n}` })).PersonContactId;
        const CampaignId = source.insert('Campaign', { Name: `Fair ${n}` });
        source.insert('CampaignMemberStatus', { CampaignId, Label: 'Attended' });
        source.insert('CampaignMember', { CampaignId, ContactId, Status: 'Attended' });
        source.insert('Task', {
          ...daily,
          Subject: `Call ${n}`,
          WhoId: ContactId,
          RecurrenceStartDateOnly: '2031-01-01',
        });
      }
      const objects = 'Account Contact Campaign CampaignMemberStatus CampaignMember Task';
      await copy(source, target, planOf(objects, 'Insert', settings));
      expectSame(source, target, objects);
    });
});
