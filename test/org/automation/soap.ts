// The SOAP Metadata API: readMetadata, updateMetadata, and the status of a deploy.
import { XMLParser, XMLValidator } from 'fast-xml-parser';
import { ApiError } from '../errors.ts';
import type { Call, Reply } from '../http/call.ts';
import { checkMetadataAccess } from './access.ts';
import { deployResult } from './deploys.ts';
import { checkSortOrder } from './duplicateRule.ts';

const TYPES = ['DuplicateRule', 'ValidationRule', 'WorkflowRule', 'FlowDefinition'];
const MOST_COMPONENTS = 10;
const LISTS =
  /^(fullNames|metadata|actions|criteriaItems|workflowTimeTriggers|duplicateRuleMatchRules|operationsOn\w+)$/;
const NILLABLE = /^(duplicateRuleFilter|objectMapping)$/;
const SCHEMA_INSTANCE = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"';

const parser = new XMLParser({
  ignoreAttributes: (name) => !/^(type|nil)$/.test(name),
  removeNSPrefix: true,
  parseTagValue: false,
  htmlEntities: true,
  isArray: (name) => LISTS.test(name),
});

const escape = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

function elements(values: object, withNils = false): string {
  const element = (name: string, value) => {
    if (value === null || value === undefined)
      return withNils && NILLABLE.test(name) ? `<${name} xsi:nil="true"/>` : '';
    return `<${name}>${typeof value === 'object' ? elements(value, withNils) : escape(String(value))}</${name}>`;
  };
  return Object.entries(values)
    .flatMap(([name, value]) => [value].flat().map((item) => element(name, item)))
    .join('');
}

const envelope = (body: string, status = 200): Reply => ({
  status,
  headers: { 'Content-Type': 'text/xml; charset=utf-8' },
  body: `<?xml version="1.0" encoding="UTF-8"?><soapenv:Envelope xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/" xmlns="http://soap.sforce.com/2006/04/metadata" xmlns:sf="http://soap.sforce.com/2006/04/metadata" ${SCHEMA_INSTANCE}><soapenv:Body>${body}</soapenv:Body></soapenv:Envelope>`,
});

/** SOAP responds with 500 to whatever went wrong, an expired session too. */
export function soapRefusal({ errorCode, message, status }: ApiError) {
  const fault =
    errorCode === 'Client'
      ? { faultcode: 'soapenv:Client', faultstring: message }
      : { faultcode: `sf:${errorCode}`, faultstring: `${errorCode}: ${message}` };
  return envelope(`<soapenv:Fault>${elements(fault)}</soapenv:Fault>`, status === 503 ? 503 : 500);
}

export const soapSessionId = ({ bytes }: Call) => /<(?:\w+:)?sessionId>([^<]*)</.exec(bytes.toString())?.[1];

/** A parsed element as the org holds it: nil is null, and booleans and numbers are not text. */
function typedValue(value, name = '') {
  if (Array.isArray(value)) return value.map((item) => typedValue(item, name));
  if (value['@_nil'] === 'true') return null;
  if (typeof value === 'object') {
    const children = Object.entries(value).filter(([key]) => !key.startsWith('@_'));
    return Object.fromEntries(children.map(([key, inner]) => [key, typedValue(inner, key)]));
  }
  if (value === '') return null;
  if (/^(active|isActive)$/.test(name)) return value === 'true';
  return /^(sortOrder|activeVersionNumber)$/.test(name) ? Number(value) : value;
}

function checkBatch(type: string, count: number) {
  if (!TYPES.includes(type))
    throw new ApiError('INVALID_TYPE', 'This type of metadata is not available for this organization');
  if (count > MOST_COMPONENTS)
    throw new ApiError(
      'EXCEEDED_ID_LIMIT',
      `record limit reached. cannot submit more than ${MOST_COMPONENTS} records in this operation`,
    );
}

function readMetadata({ org }: Call, { type, fullNames = [] }) {
  checkBatch(type, fullNames.length);
  const records = fullNames.map((name) => {
    const component = org.setup.named(type, name);
    if (!component) return '<records xsi:nil="true"/>';
    const values = { fullName: component.fullName, ...component.metadata };
    return `<records xsi:type="${type}">${elements(values, org.data.features.duplicateRulesHaveNils)}</records>`;
  });
  return `<result>${records.join('')}</result>`;
}

function updateMetadata({ org }: Call, { metadata = [] }) {
  const types = new Set<string>(metadata.map((sent) => sent['@_type']?.replace(/^\w+:/, '')));
  const [type] = types;
  if (types.size !== 1 || !type) throw new ApiError('Client', 'Must specify one xsi:type for the metadata elements');
  checkBatch(type, metadata.length);
  const changes = new Map();
  const attempt = (item, work: () => void) => {
    try {
      if (!item.errors) work();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      item.errors = { message: error.message, statusCode: error.errorCode };
    }
  };
  const items = typedValue(metadata).map(({ fullName, ...sent }) => {
    const item = { fullName, component: org.setup.named(type, fullName), errors: undefined };
    attempt(item, () => {
      if (!item.component)
        throw new ApiError('INVALID_CROSS_REFERENCE_KEY', `In field: fullName - no ${type} named ${fullName} found`);
      changes.set(item.component, item.component.checked(sent));
    });
    return item;
  });
  if (type === 'DuplicateRule') for (const item of items) attempt(item, () => checkSortOrder(item.component, changes));
  for (const { component, errors } of items) if (!errors) component.replace(changes.get(component));
  return elements({ result: items.map(({ errors, fullName }) => ({ errors, fullName, success: !errors })) });
}

function checkDeployStatus({ org }: Call, { asyncProcessId, includeDetails }) {
  return elements({ result: deployResult(org.setup.deploys.find(asyncProcessId), includeDetails === 'true') });
}

function checkStatus({ org }: Call, { asyncProcessId }) {
  const { id, done } = deployResult(org.setup.deploys.find(asyncProcessId), false);
  return elements({ result: { done, id, state: done ? 'Completed' : 'InProgress' } });
}

const operations = { readMetadata, updateMetadata, checkDeployStatus, checkStatus };

export function soapReply(call: Call): Reply {
  const text = call.bytes.toString();
  if (call.method !== 'POST' || !/text\/xml/.test(call.headers['content-type']))
    throw new ApiError('Client', 'content-type of the request should be text/xml');
  if (call.headers.soapaction === undefined) throw new ApiError('Client', 'SOAPAction HTTP header missing');
  if (XMLValidator.validate(text) !== true)
    throw new ApiError('Client', 'The content of elements must consist of well-formed character data or markup.');
  checkMetadataAccess(call.org.data);
  const [name, parameters] = Object.entries(parser.parse(text).Envelope?.Body ?? {})[0] ?? [];
  if (!Object.hasOwn(operations, name)) throw new ApiError('Client', `No operation available for request ${name}`);
  return envelope(`<${name}Response>${operations[name](call, parameters)}</${name}Response>`);
}
