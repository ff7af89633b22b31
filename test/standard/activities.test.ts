import { expect } from 'chai';
import { importInto, succeeded, valuesOf } from '../import/imports.ts';
import { startOrg } from '../support/index.ts';
import { copy, expectSame, exported, exportFrom, planOf, travels, undo } from './journeys.ts';

const daily = {
  IsRecurrence: true,
  RecurrenceType: 'RecursDaily',
  RecurrenceInterval: 1,
  RecurrenceEndDateOnly: '2031-01-05',
};

function fillSeries(org) {
  const WhatId = org.insert('Account', { Name: 'Harbor Supply' });
  org.insert('Task', { ...daily, Subject: 'Check', WhatId, RecurrenceStartDateOnly: '2031-01-01' });
  org.insert('Event', {
    ...daily,
    Subject: 'Meet',
    WhatId,
    RecurrenceStartDateTime: '2031-01-01T09:00:00Z',
    DurationInMinutes: 30,
  });
  const [, done, moved, dropped] = org.rows('Task');
  org.update('Task', [
    { Id: done.Id, Status: 'Completed' },
    { Id: moved.Id, ActivityDate: '2031-02-01' },
  ]);
  const [, , later, cancelled] = org.rows('Event');
  org.update('Event', { Id: later.Id, StartDateTime: '2031-01-02T15:00:00Z' });
  org.delete([dropped.Id, cancelled.Id]);
}

function fillEmails(org) {
  const RelatedToId = org.insert('Account', { Name: 'Harbor Supply' });
  const email = org.insert('EmailMessage', { Subject: 'Offer', RelatedToId, MessageDate: '2031-01-01T09:00:00Z' });
  org.update('Task', { Id: org.row(email).ActivityId, Priority: 'High' });
  const ParentId = org.insert('Case', { Subject: 'Late' });
  const ActivityId = org.insert('Task', { Subject: 'Answer', WhatId: ParentId, ActivityDate: '2031-01-01' });
  org.insert('EmailMessage', { Subject: 'Where is it?', ParentId, ActivityId, Status: '0', Incoming: true });
}

describe('activities', () => {
  travels('in series, with occurrences done, moved and deleted', { fill: fillSeries, objects: 'Task Event Account' });
  travels("with an email's task, on a case and not", { fill: fillEmails, objects: 'Task EmailMessage Case Account' });
  travels('that are archived', {
    fill(org) {
      org.insert('Task', { Subject: 'Old call', Status: 'Completed', ActivityDate: '2019-01-01' });
      org.insert('Event', { Subject: 'Old visit', StartDateTime: '2019-01-01T09:00:00Z', DurationInMinutes: 60 });
      org.delete(org.insert('Task', { Subject: 'In the bin' }));
      org.archiveActivities();
    },
    objects: 'Task Event',
  });

  it('finds its own rows again after the target has archived them', async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    source.insert('Task', { Subject: 'Old call', Status: 'Completed', ActivityDate: '2019-01-01' });
    const { folder } = await copy(source, target, planOf('Task'));
    target.archiveActivities();
    succeeded(await importInto(target, folder));
    expect(valuesOf(target, 'Task', 'IsArchived')).to.deep.equal([true]);
  });

  it("leaves an email's task to the org when Task is not listed, and undo removes it", async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    fillEmails(source);
    const folder = await exported(source, planOf('EmailMessage Case Account'));
    succeeded(await importInto(target, folder));
    expectSame(source, target, 'EmailMessage', ['ActivityId']);
    expect(valuesOf(target, 'Task', 'Subject')).to.deep.equal(['Email: Offer']);
    succeeded(await undo(target, folder));
    expect([target.count('Task'), target.count('Account')]).to.deep.equal([0, 0]);
  });

  it('loads tasks as they are when their email is not listed', async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    fillEmails(source);
    await copy(source, target, planOf('Task Case Account'));
    expectSame(source, target, 'Task');
  });

  it('updates only what a sent email allows', async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    fillEmails(source);
    const { folder } = await copy(source, target, planOf('EmailMessage Task Case Account', 'Upsert'));
    source.seed('EmailMessage', { Id: source.rows('EmailMessage')[0].Id, TextBody: 'New', IsExternallyVisible: true });
    await exportFrom(source, folder);
    expect(succeeded(await importInto(target, folder)).warnings.join()).to.contain('TextBody');
    expectSame(source, target, 'EmailMessage', ['TextBody']);
  });

  it('takes back the occurrences of a series whose file has none', async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    source.insert('Task', { ...daily, Subject: 'Check', RecurrenceStartDateOnly: '2031-01-01' });
    const plan = planOf('Task');
    plan.objects[0].query += ' WHERE IsRecurrence = true';
    const folder = await exported(source, plan);
    succeeded(await importInto(target, folder));
    expect(target.count('Task')).to.equal(6);
    succeeded(await undo(target, folder));
    expect(target.count('Task')).to.equal(0);
  });
});
