import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { startOrg } from '../support/index.ts';
import { ASYNC, collection, queryPath, send } from '../support/rest.ts';

const folder = join(import.meta.dirname, '../../../shared/salesforce/recordings');
const text = (name: string) => readFileSync(join(folder, name), 'utf8');
const recording = (name: string) => JSON.parse(text(`${name}.json`));
const describes = (names: string) => names.split(' ').map((name) => recording(`describe/${name}`));

/** A value with every leaf replaced by its type, and every list by its first item. */
function shape(value) {
  if (Array.isArray(value)) return value.slice(0, 1).map(shape);
  if (value && typeof value === 'object')
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, shape(inner)]));
  return value === null ? null : typeof value;
}

const tags = (xml: string) => xml.match(/<\w+/g);

describe('the local org beside the recordings', () => {
  it('describes with the recorded keys', async () => {
    const org = await startOrg();
    const real = recording('describe/Account.person');
    const { body } = await send(org, 'GET', '/sobjects/Account/describe');
    expect(body).to.have.all.keys(Object.keys(real));
    for (const list of ['fields', 'childRelationships', 'recordTypeInfos'])
      for (const item of body[list]) expect(item).to.have.all.keys(Object.keys(real[list][0]));
    expect((await send(org, 'GET', '/sobjects')).body.sobjects[0]).to.have.all.keys(
      Object.keys(recording('describe/_global').sobjects[0]),
    );
  });

  for (const real of describes('Account Contact Opportunity OpportunityContactRole Case Lead Task Event Attachment'))
    it(`gives the built-in ${real.name} the recorded flags`, async () => {
      const { body } = await send(await startOrg(), 'GET', `/sobjects/${real.name}/describe`);
      const flags = ({ name, type, createable, updateable, nillable }) => ({
        name,
        type,
        createable,
        updateable,
        nillable,
      });
      const shared = (fields, others) =>
        fields.filter(({ name }) => others.some((other) => other.name === name)).map(flags);
      expect(shared(body.fields, real.fields)).to.have.deep.members(shared(real.fields, body.fields));
      expect(body.keyPrefix).to.equal(real.keyPrefix);
    });

  it('cascades and restricts as the recorded org does', async () => {
    const org = await startOrg();
    const pairs = [];
    for (const file of readdirSync(join(folder, 'describe-reduced'))) {
      const real = JSON.parse(text(`describe-reduced/${file}`));
      const { body } = await send(org, 'GET', `/sobjects/${real.name}/describe`);
      const line = (child) =>
        `${real.name} <- ${child.childSObject}.${child.field} ${child.relationshipName} ${child.cascadeDelete} ${child.restrictedDelete}`;
      for (const child of body.childRelationships ?? []) {
        const recorded = real.childRelationships.find(
          ({ childSObject, field }) => childSObject === child.childSObject && field === child.field,
        );
        if (recorded) pairs.push([line(child), line(recorded)]);
      }
    }
    expect(pairs).to.have.length.above(100);
    expect(pairs.filter(([own, real]) => own !== real)).to.eql([]);
  });

  for (const names of [
    'Account Contact Opportunity OpportunityContactRole Case Lead Task Event Attachment Document',
    'Account.person',
  ])
    it(`serves recorded describes back, and rows under them: ${names}`, async () => {
      const org = await startOrg({ describes: describes(names) });
      const AccountId = org.insert('Account', { Name: 'A' });
      org.insert('Case', { AccountId, ContactId: org.insert('Contact', { LastName: 'C', AccountId }) });
      org.insert('Opportunity', { Name: 'O', AccountId, StageName: 'Prospecting', CloseDate: '2030-01-01' });
      for (const real of describes(names)) {
        const { body } = await send(org, 'GET', `/sobjects/${real.name}/describe`);
        for (const { picklistValues, ...field } of real.fields)
          expect(body.fields.find(({ name }) => name === field.name)).to.deep.include(field);
        expect(org.query(`SELECT ${real.fields.map((field) => field.name)} FROM ${real.name}`)).to.have.length(
          org.count(real.name),
        );
      }
    });

  it('words its errors as recorded', async () => {
    const Rating__c = { type: 'picklist', values: ['Good'], restricted: true };
    const org = await startOrg({
      schema: {
        Movie__c: { fields: { Rating__c, ReleaseDate__c: 'date' } },
        Spaceship__c: { fields: { Website__c: { type: 'url', required: true } } },
      },
    });
    const deleted = org.insert('Account', { Name: 'A' });
    org.delete(deleted);
    for (const { name, request, response } of recording('rest/errors')) {
      const path =
        request.url.replace(/001\w{15}/, deleted) + (request.query ? `?${new URLSearchParams(request.query)}` : '');
      const { status, body } = await send(
        org,
        request.method,
        path,
        request.body ?? undefined,
        response.status === 401 ? { Authorization: 'Bearer old' } : {},
      );
      expect({ status, body }, name).to.eql({ status: response.status, body: response.body });
    }
  });

  it('answers Collections and composite calls as recorded', async () => {
    const org = await startOrg();
    const call = async (method: string, records, allOrNone?) =>
      (await send(org, method, '/composite/sobjects', collection('Contact', records, allOrNone))).body;
    expect(await call('POST', [{}, { LastName: 'C' }], true)).to.eql(recording('collections/create-all-or-none'));
    expect(await call('POST', [])).to.eql(recording('collections/create-empty-list'));
    expect(await call('PATCH', [{}, {}])).to.eql(recording('collections/update-missing-id'));
    expect(shape(await call('POST', [{ LastName: 'C' }]))).to.eql(shape(recording('collections/create-success')));
    const replay = ({ method, url, body }) =>
      send(org, method, url.replace('xx', '60'), body ? JSON.stringify(body).replaceAll('vxx', 'v60') : undefined);
    for (const name of ['collections/upsert-by-id', 'composite/mixed', 'rest/record-count'])
      for (const { request, response } of recording(name))
        expect(shape((await replay(request)).body), name).to.eql(shape(response.body));
    for (const name of ['composite/not-found', 'composite/count-with-error']) {
      const [{ request, response }] = recording(name);
      expect((await replay(request)).body.compositeResponse.at(-1)).to.eql(response.body.compositeResponse.at(-1));
    }
  });

  it('pages and gives blobs as recorded', async () => {
    const org = await startOrg({ schema: { Random__c: { fields: { RANDOM_1__c: 'string', RANDOM_2__c: 'string' } } } });
    org.seed('Random__c', Array(2001).fill({ RANDOM_1__c: 'x' }));
    org.insert('ContentVersion', { PathOnClient: 'a.txt', VersionData: 'YQ==' });
    for (const [{ request, response }] of [recording('rest/query-pages'), recording('rest/query-blob-field')])
      expect(shape((await send(org, 'GET', queryPath(request.query.q))).body)).to.eql(shape(response.body));
  });

  it('runs the recorded Bulk 1.0 upsert', async () => {
    const org = await startOrg();
    for (const { request, response } of recording('bulk1/upsert-csv')) {
      const [job] = org.jobs;
      const path = request.url
        .replace('/services/async/vxx.0', ASYNC)
        .replace(/750\w+/, job?.id)
        .replace(/751\w+/, job?.batches[0]?.id);
      const { status, body } = await send(org, request.method, path, request.body ?? undefined, {
        'Content-Type': request.body?.startsWith('"') ? 'text/csv' : 'application/xml',
      });
      const outline = (answer: string) => tags(answer) ?? answer.replace(/003\w+/g, 'id');
      expect([status, outline(body)]).to.eql([response.status, outline(response.body)]);
      await org.jobsDone();
    }
  });

  it('answers Bulk 2.0 calls as recorded', async () => {
    const org = await startOrg({
      schema: { Opportunity: { fields: { external_id__c: { type: 'string', externalId: true } } } },
    });
    const like = ({ body }, name: string) => expect(shape(body), name).to.eql(shape(recording(`bulk2/${name}`)));
    const upsert = async (csv: string, outcome: string) => {
      const open = await send(org, 'POST', '/jobs/ingest', {
        object: 'Opportunity',
        operation: 'upsert',
        externalIdFieldName: 'external_id__c',
      });
      const path = `/jobs/ingest/${open.body.id}`;
      like(open, 'ingest-1-open');
      await send(org, 'PUT', `/${open.body.contentUrl}`, csv, { 'Content-Type': 'text/csv' });
      like(await send(org, 'PATCH', path, { state: 'UploadComplete' }), 'ingest-2-upload-complete');
      await org.jobsDone();
      like(await send(org, 'GET', path), outcome);
      return path;
    };
    await upsert('Nope\nx\n', 'ingest-failed-job');
    const path = await upsert(
      'Name,StageName,external_id__c,CloseDate\nExample Deal,GENERATED,external-id-3,2003-04-987654321987654321\n',
      'ingest-partial-failure',
    );
    expect((await send(org, 'GET', `${path}/failedResults`)).text.trim()).to.equal(
      text('bulk2/ingest-failed-results.csv').trim(),
    );
    like(
      await send(org, 'POST', '/jobs/query', { operation: 'query', query: 'SELECT Id FROM Account' }),
      'query-created',
    );
  });
});
