import type { Operation } from '../dml/write.ts';
import { batchUrl } from '../rest/composite.ts';
import type { Call } from './call.ts';

export type Write = { operation: Operation; object?: string; rows: number };

export type LoggedRequest = {
  /** Its place in `org.requests`. */
  index: number;
  method: string;
  /** Without the query string, which `url` has. */
  path: string;
  url: string;
  /** Names in lower case. */
  headers: Record<string, string>;
  body: string;
  api: 'rest' | 'bulk1' | 'bulk2' | 'tooling' | 'deploy' | 'soap' | 'oauth';
  /** Every query in the request, those in composite parts and Bulk jobs too. */
  soql: string[];
  /** Whether this request makes the org write rows. `operation` and `object` are those of its first write. */
  isWrite: boolean;
  operation?: Operation;
  object?: string;
  writes: Write[];
  /** Whether it asks to change a rule, flow or trigger: a Tooling PATCH, a deploy or `updateMetadata`. */
  isSwitch: boolean;
  rowsRead: number;
  rowsWritten: number;
  /** Unset while the request runs, and if it got no response. */
  status?: number;
  /** The kind of fault that it met. */
  fault?: string;
};

function restWrites(call: Call, path: string): Write[] {
  const { schema } = call.org.data;
  const [, resource, name, key, value] =
    /^\/(sobjects|composite\/sobjects|composite\/tree)(?:\/([^/]+))?(?:\/([^/]+))?(\/.+)?$/.exec(path) ?? [];
  if (!resource || call.method === 'GET' || call.method === 'HEAD') return [];
  const group = (operation: Operation, objects: string[]) =>
    [...Map.groupBy(objects, (object) => schema.find(object)?.name)].map(([object, rows]) => ({
      operation,
      object,
      rows: rows.length,
    }));
  if (resource === 'sobjects')
    return group(call.method === 'DELETE' ? 'delete' : value ? 'upsert' : key ? 'update' : 'insert', [name]);
  if (call.method === 'DELETE')
    return group(
      'delete',
      call.parameters
        .get('ids')
        .split(',')
        .map((id) => schema.ofId(id)?.name),
    );
  if (resource === 'composite/sobjects' && name && !key) return [];
  return group(
    key ? 'upsert' : call.method === 'POST' ? 'insert' : 'update',
    call.json.records.map((record) => record.attributes?.type),
  );
}

export function parts(call: Call, path: string): Call[] {
  if (path === '/composite/batch')
    return call.json.batchRequests.map((part) => call.part(part.method, batchUrl(part.url), part.richInput));
  if (!['/composite', '/composite/graph', '/tooling/composite'].includes(path)) return [call];
  return (call.json.graphs ?? [call.json])
    .flatMap((graph) => graph.compositeRequest)
    .map((part) => call.part(part.method, part.url, part.body));
}

function isSwitch({ method, path, bytes }: Call) {
  if (path.includes('/tooling/')) return method === 'PATCH';
  if (path.endsWith('/metadata/deployRequest')) return method === 'POST';
  return path.startsWith('/services/Soap/') && /<(\w+:)?updateMetadata\b/.test(bytes.toString());
}

const API_PATHS = [
  ['bulk1', /^\/services\/async/],
  ['bulk2', /\/jobs\//],
  ['soap', /^\/services\/Soap\/m\//],
  ['tooling', /^\/services\/data\/v[\d.]+\/tooling\b/],
  ['deploy', /^\/services\/data\/v[\d.]+\/metadata\b/],
  ['rest', /^\/services\/data/],
] as const;

/** What a request is about to do, for faults and hooks to choose by. */
function intent(call: Call): { soql: string[]; writes: Write[]; isSwitch?: boolean } {
  const resource = (part: Call) => part.path.slice(part.root.length);
  try {
    const bulk = call.org.bulk.intent(call);
    if (bulk) return bulk;
    const all = parts(call, resource(call));
    return {
      soql: all.flatMap((part) => part.parameters.getAll('q')),
      writes: all.flatMap((part) => restWrites(part, resource(part))),
      isSwitch: all.some(isSwitch),
    };
  } catch {
    // A malformed request does nothing, and its handler says why.
    return { soql: [], writes: [] };
  }
}

export function logEntry(call: Call, url: string, index: number): LoggedRequest {
  const { method, path, headers } = call;
  const { soql, writes, isSwitch = false } = intent(call);
  const api = API_PATHS.find(([, pattern]) => pattern.test(path))?.[0] ?? 'oauth';
  const body = /multipart/.test(headers['content-type']) ? '' : call.bytes.toString();
  return {
    index,
    method,
    path,
    url,
    headers,
    body,
    api,
    soql,
    writes,
    isWrite: writes.length > 0,
    isSwitch,
    operation: writes[0]?.operation,
    object: writes[0]?.object,
    rowsRead: 0,
    rowsWritten: 0,
  };
}
