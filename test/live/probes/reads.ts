import { CannotTry, errorCodeOf, type Probe, type ProbeOrg } from './probeOrg.ts';

/** Fewer make the probe quicker, down to 1,000. */
const PAGED_ROWS = Number(process.env.LIVE_PAGED_ROWS ?? 10_000);

const range = (length: number, item) => Array.from({ length }, (_, index) => item(index));

/** Asks for accounts by a list of names, in a composite request, as the plugin does with a long list. */
async function queryByNames(org: ProbeOrg, names: string[]) {
  await org.insert('Account', { Name: names.at(-1) });
  const soql = `SELECT Id FROM Account WHERE Name IN (${names.map((name) => `'${name}'`).join()})`;
  const url = `${org.root}/query?q=${encodeURIComponent(soql)}`;
  const response = await org.send('POST', '/composite', {
    compositeRequest: [{ method: 'GET', url, referenceId: 'names' }],
  });
  const [part] = response.body?.compositeResponse ?? [];
  if (part?.httpStatusCode === 200)
    return { held: part.body.totalSize === 1, observed: `${part.body.totalSize} of 1 record found.` };
  const failure = part ? { status: part.httpStatusCode, body: part.body } : response;
  // The plugin tells a statement that is too long by this text. The query holds only made-up names.
  const text = failure.body?.[0]?.message?.split('\n').at(-1).slice(0, 200) ?? '';
  return { held: false, observed: `${errorCodeOf(failure)} ${text}` };
}

const longQuery = (characters: number): Probe => ({
  assumption: `A query of ${characters.toLocaleString('en')} characters works within a composite request.`,
  run: (org) =>
    queryByNames(
      org,
      range(characters / 50, (index) => `${org.tag} ${index}`.padEnd(47, 'x')),
    ),
});

/** Reads the query's pages in turn, and then again all at once by their offsets. */
async function comparePages(org: ProbeOrg, soql: string, headers = {}) {
  const start = () => org.get(`/query?q=${encodeURIComponent(soql)}`, headers);
  const inTurn = [await start()];
  while (!inTurn.at(-1).done) inTurn.push(await org.get(inTurn.at(-1).nextRecordsUrl, headers));
  if (inTurn.length < 3) throw new CannotTry('The org gave all records in fewer than three pages.');

  const first = await start();
  const pageRows = first.records.length;
  const urls = range(Math.ceil(first.totalSize / pageRows) - 1, (index) =>
    first.nextRecordsUrl.replace(/\d+$/, (index + 1) * pageRows),
  );
  // The last page goes first, so that no earlier response has already named its offset.
  const responses = await Promise.all(urls.toReversed().map((url) => org.send('GET', url, undefined, headers)));
  const failed = responses.find(({ ok }) => !ok);
  if (failed) return { held: false, observed: errorCodeOf(failed) };
  const idsOf = (pages) => pages.flatMap(({ records }) => records.map(({ Id }) => Id)).sort();
  const expected = idsOf(inTurn);
  const atOnce = idsOf([first, ...responses.map(({ body }) => body)]);
  return {
    held: atOnce.join() === expected.join(),
    observed: `${expected.length} records in turn and ${atOnce.length} at once, in pages of ${pageRows}.`,
  };
}

export const readProbes: Probe[] = [
  ...[20_000, 45_000, 80_000].map(longQuery),
  {
    assumption:
      'A query for 2,000 Japanese names, several times longer once encoded, works within a composite request.',
    run: (org) => queryByNames(org, [...range(1999, (index) => `株式会社山田商事${index}`), `株式会社 ${org.tag}`]),
  },
  {
    assumption: 'The pages of a query can be fetched at once, by their offsets.',
    async run(org) {
      await org.insert('Account', ...range(PAGED_ROWS, (index) => ({ Name: `${org.tag} ${index}` })));
      const headers = { 'sforce-query-options': `batchSize=${Math.min(2000, Math.ceil(PAGED_ROWS / 5))}` };
      return comparePages(org, `SELECT Id FROM Account WHERE Name LIKE '${org.tag}%'`, headers);
    },
  },
  {
    assumption: 'The pages of a query with two long text fields can be fetched at once, by their offsets.',
    async run(org) {
      const ParentId = await org.insert('Case', { Subject: org.tag });
      const email = { ParentId, Subject: org.tag, Status: '0', TextBody: 'Text', HtmlBody: '<p>Text</p>' };
      await org.insert('EmailMessage', ...range(600, () => email));
      return comparePages(org, `SELECT Id, TextBody, HtmlBody FROM EmailMessage WHERE ParentId = '${ParentId}'`);
    },
  },
  {
    assumption: 'An empty file can be downloaded with gzip allowed.',
    async run(org) {
      const id = await org.insertFile({ VersionData: '' });
      const path = `/sobjects/ContentVersion/${id}/VersionData`;
      const { ok, status } = await org.send('GET', path, undefined, { 'accept-encoding': 'gzip' });
      return { held: ok, observed: `HTTP ${status}` };
    },
  },
  {
    assumption: 'One composite request can hold 25 describes.',
    async run(org) {
      const { sobjects } = await org.get('/sobjects');
      const widestFirst = ['Account', 'Contact', 'Lead', 'Case', 'Opportunity', 'User'];
      const names = new Set([
        ...widestFirst,
        ...sobjects.filter(({ createable }) => createable).map(({ name }) => name),
      ]);
      const compositeRequest = [...names].slice(0, 25).map((name, index) => ({
        method: 'GET',
        url: `${org.root}/sobjects/${name}/describe`,
        referenceId: `d${index}`,
      }));
      const response = await org.send('POST', '/composite', { compositeRequest });
      if (!response.ok) return { held: false, observed: errorCodeOf(response) };
      const widths = response.body.compositeResponse.flatMap(({ body }) => body.fields?.length ?? []);
      return {
        held: widths.length === compositeRequest.length,
        observed: `${widths.length} describes, of up to ${Math.max(...widths)} fields.`,
      };
    },
  },
  {
    assumption: 'The org, and any proxy on the way, serves a request that has no User-Agent.',
    async run(org) {
      const { ok, status } = await org.send('GET', '/limits');
      return { held: ok, observed: `HTTP ${status}` };
    },
  },
  {
    assumption: 'Bulk API 1.0 accepts a JWT-based access token.',
    async run(org) {
      if (!org.accessToken.startsWith('eyJ')) throw new CannotTry('The access token of this login is not JWT-based.');
      const headers = { authorization: undefined, 'x-sfdc-session': org.accessToken };
      const jobs = `/services/async/${org.version}/job`;
      const job = await org.send(
        'POST',
        jobs,
        { operation: 'insert', object: 'Account', contentType: 'JSON' },
        headers,
      );
      if (job.ok) await org.send('POST', `${jobs}/${job.body.id}`, { state: 'Aborted' }, headers);
      return { held: job.ok, observed: job.ok ? 'A job was opened.' : errorCodeOf(job) };
    },
  },
];
