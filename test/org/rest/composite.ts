import { ApiError, notFound } from '../errors.ts';
import { type Call, errorReply, jsonText, type Reply } from '../http/call.ts';
import { transaction } from './writing.ts';

type Serve = (call: Call) => Reply;

const IS_LIMITED = /^\/services\/data\/v[\d.]+\/(query|composite\/sobjects)/;
const hasFailed = (reply: Reply) => reply.status >= 400 || Boolean(reply.failed);
const halted = (message: string) => errorReply(new ApiError('PROCESSING_HALTED', message));

function checkParts(parts, most: number) {
  if (!Array.isArray(parts) || !parts.length)
    throw new ApiError('JSON_PARSER_ERROR', 'The request must hold at least one subrequest');
  if (parts.length > most)
    throw new ApiError('LIMIT_EXCEEDED', `Composite request cannot have more than ${most} subrequests.`);
}

function checkReferenceIds(parts) {
  const seen = new Set();
  for (const { referenceId } of parts) {
    if (!/^[A-Za-z0-9]\w*$/.test(referenceId ?? ''))
      throw new ApiError(
        'JSON_PARSER_ERROR',
        `Provided referenceId ('${referenceId}') must start with a letter or a number, and can contain only letters, numbers, and underscores ('_').`,
      );
    if (seen.has(referenceId)) throw new ApiError('INVALID_INPUT', `Duplicate referenceId found: ${referenceId}`);
    seen.add(referenceId);
  }
}

/** Fills in `@{reference.path}` wherever it stands, in record text too, as Salesforce does. */
function resolve(value, replies: Map<string, Reply>) {
  if (Array.isArray(value)) return value.map((item) => resolve(item, replies));
  if (value && typeof value === 'object') {
    const resolved = {};
    for (const key in value) resolved[key] = resolve(value[key], replies);
    return resolved;
  }
  if (typeof value !== 'string' || !value.includes('@{')) return value;
  return value.replace(/@\{([^}]+)\}/g, (_match, reference) => {
    const [id, ...steps] = reference.split(/[.[\]]+/).filter(Boolean);
    const reply = replies.get(id);
    const found =
      reply?.status < 300 && reply.body
        ? steps.reduce((inner, step) => inner?.[step], JSON.parse(reply.body as string))
        : undefined;
    if (found === undefined || found === null)
      throw new ApiError('PROCESSING_HALTED', `Invalid reference specified. No value for ${reference} found in ${id}.`);
    return found;
  });
}

function servePart(
  serve: Serve,
  part: () => Call,
  unsupported = /\/composite(\/batch|\/graph|\/tree\/\w+)?$|\/limits/,
) {
  try {
    const call = part();
    if (unsupported.test(call.path)) throw notFound();
    const reply = serve(call);
    if (typeof reply.body === 'object')
      throw new ApiError('INVALID_OPERATION', 'Binary data cannot be read in a composite request');
    return reply;
  } catch (error) {
    if (error instanceof ApiError) return errorReply(error);
    throw error;
  }
}

function runParts(call: Call, parts, allOrNone: boolean, serve: Serve) {
  checkReferenceIds(parts);
  if (allOrNone) Object.assign(call.writing, { allOrNone, touched: new Set() });
  const replies = new Map<string, Reply>();
  const work = () => {
    for (const { referenceId, method, url, body, httpHeaders } of parts) {
      const reply = servePart(serve, () =>
        call.part(method, resolve(url, replies), resolve(body, replies), httpHeaders),
      );
      replies.set(referenceId, reply);
      if (allOrNone && hasFailed(reply)) return referenceId;
    }
  };
  const culprit = transaction(call, work, (failed) => failed === undefined);
  const texts = parts.map(({ referenceId }) => {
    const stands = culprit === undefined || culprit === referenceId;
    const { body, status, headers } = stands
      ? replies.get(referenceId)
      : halted('The transaction was rolled back since another operation in the same transaction failed.');
    return `{"body":${body ?? 'null'},"httpHeaders":${JSON.stringify({ Location: headers?.Location })},"httpStatusCode":${status},"referenceId":"${referenceId}"}`;
  });
  return { text: `{"compositeResponse":[${texts.join()}]}`, succeeded: culprit === undefined };
}

/** Apex limits that span the parts see all the rows written so far. */
function shareApexLimits(call: Call) {
  const { sabotage } = call.writing;
  let earlier = 0;
  if (!sabotage || !call.org.data.features.compositeSharesApexLimits) return;
  call.writing.sabotage = (index, count, record) => {
    if (index === 0) earlier += count;
    return sabotage(index, earlier, record);
  };
}

export function composite(call: Call, serve: Serve) {
  const parts = call.json.compositeRequest;
  checkParts(parts, 25);
  if (parts.filter(({ url }) => IS_LIMITED.test(url)).length > 5)
    throw new ApiError(
      'LIMIT_EXCEEDED',
      'Composite request cannot have more than 5 query or sObject Collections operations.',
    );
  shareApexLimits(call);
  return jsonText(runParts(call, parts, call.json.allOrNone === true, serve).text);
}

export function graph(call: Call, serve: Serve) {
  const { graphs } = call.json;
  checkParts(graphs, 75);
  const nodes = graphs.flatMap((entry) => entry.compositeRequest);
  checkParts(nodes, 500);
  if (nodes.some(({ url }) => IS_LIMITED.test(url)))
    throw new ApiError('OPERATION_NOT_ALLOWED', 'A graph takes single-record operations only.');
  const texts = graphs.map(({ graphId, compositeRequest }) => {
    const { text, succeeded } = runParts(call, compositeRequest, true, serve);
    return `{"graphId":${JSON.stringify(graphId)},"graphResponse":${text},"isSuccessful":${succeeded}}`;
  });
  return jsonText(`{"graphs":[${texts.join()}]}`);
}

export const batchUrl = (url: string) => `/services/data/${url.replace(/^\/?(services\/data\/)?/, '')}`;

/** Each part commits alone and counts as an API call. */
export function batch(call: Call, serve: Serve) {
  const parts = call.json.batchRequests;
  checkParts(parts, 25);
  call.org.apiCalls += parts.length - 1;
  let hasErrors = false;
  const texts = parts.map(({ method, url, richInput }) => {
    const { status, body } =
      hasErrors && call.json.haltOnError
        ? errorReply(new ApiError('BATCH_PROCESSING_HALTED', 'Batch processing halted per request', 412))
        : servePart(serve, () => call.part(method, batchUrl(url), richInput), /\/composite/);
    hasErrors ||= status >= 400;
    return `{"statusCode":${status},"result":${body ?? 'null'}}`;
  });
  return jsonText(`{"hasErrors":${hasErrors},"results":[${texts.join()}]}`);
}
