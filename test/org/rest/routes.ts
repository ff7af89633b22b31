import { ApiError, notFound } from '../errors.ts';
import { type Call, errorReply, json, jsonText, type Reply, route, type Route } from '../http/call.ts';
import { LATEST_VERSION } from '../options.ts';
import { knowledgeAction } from '../packages/knowledge.ts';
import { asUserSees } from '../permissions.ts';
import { describeObject, summarize } from '../schema/describe.ts';
import * as collections from './collections.ts';
import { columnMetadata } from './columns.ts';
import { batch, composite, graph } from './composite.ts';
import { limits, recordCount } from './limits.ts';
import * as records from './records.ts';
import { tree } from './tree.ts';

const FIRST_VERSION = 31;

export function versions() {
  const numbers = Array.from({ length: LATEST_VERSION - FIRST_VERSION + 1 }, (_, index) => FIRST_VERSION + index);
  const label = (number: number) =>
    `${['Spring', 'Summer', 'Winter'][number % 3]} '${4 + Math.floor((number + 1) / 3)}`;
  return json(
    numbers.map((number) => ({ label: label(number), url: `/services/data/v${number}.0`, version: `${number}.0` })),
  );
}

function query(call: Call, all: string, locator: string) {
  const { queries } = call.org;
  const soql = call.parameters.get('q');
  if (!locator && !soql) throw new ApiError('MALFORMED_QUERY', 'A query string has to be specified');
  if (call.parameters.get('columns') === 'true') return columnMetadata(call, soql);
  if (call.queryError) throw call.queryError;
  const batchSize = Number(/batchSize=(\d+)/i.exec(call.headers['sforce-query-options'])?.[1]) || undefined;
  const page = locator ? queries.more(locator) : queries.run(soql, { root: call.root, all: Boolean(all), batchSize });
  call.log.rowsRead += page.rows;
  return jsonText(page.json);
}

const globalDescribe = ({ org, root }: Call) =>
  json({
    encoding: 'UTF-8',
    maxBatchSize: 200,
    sobjects: org.data.schema.objects
      .map((object) => asUserSees(org.data, summarize(object, root)))
      .sort((a, b) => a.name.localeCompare(b.name)),
  });

const resources = ({ root }: Call) =>
  json(
    Object.fromEntries(
      ['sobjects', 'query', 'queryAll', 'composite', 'limits', 'jobs'].map((name) => [name, `${root}/${name}`]),
    ),
  );

const routes: Route[] = [
  ['GET', /^$/, resources],
  ['GET', /^\/query(All)?(?:\/([^/]+))?$/, query],
  ['GET', /^\/limits$/, limits],
  ['GET', /^\/limits\/recordCount$/, recordCount],
  ['GET', /^\/sobjects$/, globalDescribe],
  [
    'GET',
    /^\/sobjects\/(\w+)$/,
    (call, name) => json({ objectDescribe: summarize(records.objectNamed(call, name), call.root), recentItems: [] }),
  ],
  [
    'GET',
    /^\/sobjects\/(\w+)\/describe$/,
    (call, name) => json(asUserSees(call.org.data, describeObject(records.objectNamed(call, name), call.root))),
  ],
  ['POST', /^\/sobjects\/(\w+)$/, records.create],
  ['GET', /^\/sobjects\/(\w+)\/(\w+)$/, records.read],
  ['PATCH', /^\/sobjects\/(\w+)\/(\w+)$/, records.update],
  ['DELETE', /^\/sobjects\/(\w+)\/(\w+)$/, records.remove],
  ['GET', /^\/sobjects\/(\w+)\/(\w+)\/([^/]+)$/, records.readBlobOrByKey],
  ['PATCH', /^\/sobjects\/(\w+)\/(\w+)\/([^/]+)$/, records.upsert],
  ['POST', /^\/composite\/sobjects$/, collections.create],
  ['PATCH', /^\/composite\/sobjects$/, collections.update],
  ['DELETE', /^\/composite\/sobjects$/, collections.remove],
  ['GET', /^\/composite\/sobjects\/(\w+)$/, collections.retrieve],
  ['POST', /^\/composite\/sobjects\/(\w+)$/, collections.retrieve],
  ['PATCH', /^\/composite\/sobjects\/(\w+)\/(\w+)$/, collections.upsert],
  ['POST', /^\/composite\/tree\/(\w+)$/, tree],
  ['POST', /^\/actions\/standard\/(\w+)$/, knowledgeAction],
  ['POST', /^\/composite$/, (call) => composite(call, restReply)],
  ['POST', /^\/composite\/graph$/, (call) => graph(call, restReply)],
  ['POST', /^\/composite\/batch$/, (call) => batch(call, restReply)],
];

export function checkVersion(call: Call) {
  const version = Number(call.version);
  if (!(version >= FIRST_VERSION && version <= LATEST_VERSION) || !call.path.startsWith(call.root)) throw notFound();
}

export function restReply(call: Call): Reply {
  try {
    checkVersion(call);
    return route(routes, call, call.path.slice(call.root.length));
  } catch (error) {
    if (error instanceof ApiError) return errorReply(error);
    throw error;
  }
}
