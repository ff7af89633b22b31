import { FEED_ITEM, isBookkeeping, POST_TYPES } from '../../../src/schema/byProducts.ts';
import { ruleOf } from '../../../src/schema/rules.ts';
import { CannotTry, errorCodeOf, type Probe, type ProbeOrg } from './probeOrg.ts';

/** A record of each kind that makes Salesforce create others. Returns their ids by object. */
async function insertFamily(org: ProbeOrg) {
  const Subject = org.tag;
  const Account = await org.insert('Account', { Name: org.tag });
  const Contact = await org.insert('Contact', { LastName: org.tag, AccountId: Account });
  const Case = await org.insert('Case', { Subject, AccountId: Account, ContactId: Contact });
  const activity = { Subject, WhatId: Case, WhoId: Contact };
  const hour = { StartDateTime: '2030-01-31T08:00:00Z', EndDateTime: '2030-01-31T09:00:00Z' };
  const Task = await org.insert('Task', activity);
  const Event = await org.insert('Event', { ...activity, ...hour });
  const EmailMessage = await org.insert('EmailMessage', {
    Subject,
    ParentId: Case,
    Status: '0',
    ToAddress: 'a@example.invalid',
  });
  // An org that has no case comments can still answer for the rest.
  await org.tryInsert('CaseComment', [{ ParentId: Case, CommentBody: org.tag }]);
  await org.insertFile({ VersionData: btoa('probe'), FirstPublishLocationId: Account });
  return { Account, Contact, Case, Task, Event, EmailMessage };
}

/** Queries each relationship by which a delete would reach children of the family. */
async function queryChildren(org: ProbeOrg) {
  const family = await insertFamily(org);
  const { sobjects } = await org.get('/sobjects');
  const deletable = new Set(sobjects.filter((object) => object.queryable && object.deletable).map(({ name }) => name));
  const queries = [];
  for (const [parent, id] of Object.entries(family)) {
    const { childRelationships } = await org.get(`/sobjects/${parent}/describe`);
    for (const { childSObject: object, field, cascadeDelete, restrictedDelete } of childRelationships) {
      if (!(cascadeDelete || restrictedDelete) || !deletable.has(object) || isBookkeeping(object)) continue;
      const soql = `SELECT Id${object === FEED_ITEM ? ', Type' : ''} FROM ${object} WHERE ${field} = '${id}'`;
      const response = await org.send('GET', `/query?q=${encodeURIComponent(soql)}`);
      queries.push({ object, relationship: `${object}.${field}`, response });
    }
  }
  if (queries.length === 0) throw new CannotTry('The describes list no relationship to follow.');
  return queries;
}

const isKnownToPlugin = (object: string, record) =>
  object === FEED_ITEM
    ? !POST_TYPES.includes(record.Type)
    : object === 'ContentDocumentLink' || Boolean(ruleOf(object).madeByOrg);

export const byProductProbes: Probe[] = [
  {
    assumption:
      'The plugin knows every child that Salesforce creates for an account, contact, case, activity, email or file.',
    async run(org) {
      const created = (await queryChildren(org)).flatMap(({ object, relationship, response }) =>
        (response.body?.records ?? [])
          .filter(({ Id }) => !org.created(Id))
          .map((record) => ({ relationship, known: isKnownToPlugin(object, record) })),
      );
      const list = (known: boolean) =>
        [...new Set(created.filter((child) => child.known === known).map(({ relationship }) => relationship))].join(
          ', ',
        ) || 'none';
      return { held: created.every(({ known }) => known), observed: `Known: ${list(true)}. Unknown: ${list(false)}.` };
    },
  },
  {
    assumption: 'No query for the children of such a record ends in a server fault.',
    async run(org) {
      const queries = await queryChildren(org);
      const failed = queries.filter(({ response }) => !response.ok);
      const errors = new Set(failed.map(({ relationship, response }) => `${relationship} (${errorCodeOf(response)})`));
      return {
        held: failed.every(({ response }) => response.status < 500),
        observed: `${queries.length} queries. Failed: ${[...errors].join(', ') || 'none'}.`,
      };
    },
  },
];
