import { ApiError, notFound } from '../errors.ts';
import { type Call, json, type Reply, route, type Route } from '../http/call.ts';
import { fullId } from '../ids.ts';
import { columnMetadata } from '../rest/columns.ts';
import { composite } from '../rest/composite.ts';
import { checkVersion } from '../rest/routes.ts';
import { parse } from '../soql/parse.ts';
import { checkPermission, lacks } from './access.ts';

const PERMISSION_TO_SAVE = {
  ValidationRule: 'CustomizeApplication',
  WorkflowRule: 'CustomizeApplication',
  FlowDefinition: 'ManageInteraction',
};
const PROBE = /Messaging\.reserveSingleEmailCapacity\(\s*\d+\s*\)\s*;/i;

const toolingRoot = (call: Call) => `${call.root}/tooling`;

function objectNamed({ org }: Call, name: string) {
  const object = org.setup.tooling.schema.find(name);
  const isHidden = object?.name === 'DeployRequest' && !org.data.features.deploysListed;
  if (!object || isHidden || lacks(org.data, 'ViewSetup'))
    throw new ApiError('INVALID_TYPE', `sObject type '${name}' is not supported.`);
  return object;
}

function page(call: Call, text: string, entityTypeName: string | null) {
  const { totalSize, done, nextRecordsUrl, records } = JSON.parse(text, (key, value) =>
    key === 'Metadata' ? JSON.parse(value) : value,
  );
  call.log.rowsRead += records.length;
  const queryLocator = nextRecordsUrl?.split('/').at(-1) ?? null;
  return { size: totalSize, totalSize, done, nextRecordsUrl, queryLocator, entityTypeName, records };
}

function query(call: Call, locator?: string) {
  const { setup, data } = call.org;
  if (call.queryError) throw call.queryError;
  if (locator) return json(page(call, setup.tooling.more(locator).json, null));
  const soql = call.parameters.get('q');
  if (!soql) throw new ApiError('MALFORMED_QUERY', 'A query string has to be specified');
  const { from, select } = parse(soql);
  const object = objectNamed(call, from.text);
  if (call.parameters.get('columns') === 'true') return columnMetadata(call, soql, setup.tooling.data);
  const filtersByEntity = /\bWHERE\b.*\bEntityDefinition\./is.test(soql);
  if (object.name === 'ValidationRule' && filtersByEntity && data.features.entityFilterFails)
    throw new ApiError('UNKNOWN_EXCEPTION', 'An unexpected error occurred.', 500);
  const result = page(call, setup.tooling.query(soql, { root: toolingRoot(call) }).json, object.name);
  if (result.totalSize > 1 && select.some(({ path }) => /(^|\.)(Metadata|FullName)$/i.test(path)))
    throw new ApiError(
      'MALFORMED_QUERY',
      `When retrieving results with Metadata or FullName fields, the query qualifications must specify no more than one row for retrieval. Result size: ${result.totalSize}`,
    );
  return json({ ...result, entityTypeName: result.totalSize ? object.name : null });
}

function read(call: Call, name: string, id: string) {
  const object = objectNamed(call, name);
  const row = call.org.setup.tooling.rows(object.name).find(({ Id }) => Id === fullId(id));
  if (!row) throw notFound();
  const names = call.parameters.get('fields')?.split(',') ?? object.fields.map((field) => field.name);
  const record = { attributes: { type: object.name, url: `${toolingRoot(call)}/sobjects/${object.name}/${row.Id}` } };
  for (const fieldName of [...names, 'Id']) {
    const field = object.field(fieldName.trim());
    if (!field) throw new ApiError('INVALID_FIELD', `No such column '${fieldName}' on entity '${object.name}'.`);
    record[field.name] = row[field.name] ?? (field.kind === 'boolean' ? false : null);
  }
  call.log.rowsRead++;
  return json(record);
}

function update(call: Call, name: string, id: string) {
  const { setup, data } = call.org;
  if (/^ApexTrigger$/i.test(name) && setup.isProduction)
    throw new ApiError('INVALID_OPERATION', 'Save or update not supported in active organizations');
  if (/^(ApexTrigger|DuplicateRule)$/i.test(name))
    throw new ApiError('INVALID_TYPE', 'This type of object is not available for this organization');
  const object = objectNamed(call, name);
  // Salesforce replaces a Flow that is patched with a new version. No client should want that, so here it is refused.
  if (!PERMISSION_TO_SAVE[object.name])
    throw new ApiError('INVALID_OPERATION', `The local org does not update ${object.name}.`);
  const component = setup.components.find((other) => other.type === object.name && other.id === fullId(id));
  if (!component) throw notFound();
  checkPermission(data, PERMISSION_TO_SAVE[object.name]);
  const { Metadata, FullName: _fullName, attributes: _attributes, ...others } = call.json ?? {};
  if (Object.keys(others).length)
    throw new ApiError('INVALID_FIELD_FOR_INSERT_UPDATE', `Unable to create/update fields: ${Object.keys(others)}.`);
  if (!Metadata) throw new ApiError('REQUIRED_FIELD_MISSING', 'You must provide a valid Metadata field');
  component.replace(component.checked(Metadata));
  return { status: 204 };
}

function toolingComposite(call: Call) {
  const { compositeRequest, allOrNone } = call.json;
  if (compositeRequest?.filter(({ url }) => /\/query\b/.test(url)).length > 5)
    throw new ApiError('LIMIT_EXCEEDED', 'Composite request cannot have more than 5 query operations.');
  const before = call.org.setup.components.map((component) => [component, component.metadata]);
  const reply = composite(call, toolingReply);
  const hasFailed = JSON.parse(reply.body).compositeResponse.some((part) => part.httpStatusCode >= 400);
  if (allOrNone && hasFailed) for (const [component, metadata] of before) component.replace(metadata);
  return reply;
}

/** The only Apex that the local org can run is the call that tells whether it may send email. */
function executeAnonymous({ org, parameters }: Call) {
  if (!org.data.features.anonymousApex) throw notFound();
  checkPermission(org.data, 'AuthorApex');
  const compiled = parameters.get('anonymousBody')?.replace(PROBE, '').trim() === '';
  const exceptionMessage = (compiled && org.setup.email.reservationFailure()) || null;
  const success = compiled && !exceptionMessage;
  return json({
    line: success ? -1 : 1,
    column: success ? -1 : 1,
    compiled,
    success,
    compileProblem: compiled ? null : 'The local org runs only Messaging.reserveSingleEmailCapacity(n);',
    exceptionStackTrace: exceptionMessage && 'AnonymousBlock: line 1, column 1',
    exceptionMessage,
  });
}

const routes: Route[] = [
  ['GET', /^\/query(?:\/([^/]+))?$/, query],
  ['GET', /^\/sobjects\/(\w+)\/(\w+)$/, read],
  ['PATCH', /^\/sobjects\/(\w+)\/(\w+)$/, update],
  ['POST', /^\/composite$/, toolingComposite],
  ['GET', /^\/executeAnonymous$/, executeAnonymous],
];

export function toolingReply(call: Call): Reply {
  checkVersion(call);
  if (!call.path.startsWith(toolingRoot(call))) throw notFound();
  return route(routes, call, call.path.slice(toolingRoot(call).length));
}
