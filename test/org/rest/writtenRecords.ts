import { decode, type Decoded } from '../dml/decode.ts';
import type { Call } from '../http/call.ts';
import { parts } from '../http/log.ts';
import { formParts, isMultipart } from '../http/multipart.ts';

function recordsOfPart(call: Call): Decoded[] {
  const { schema } = call.org.data;
  const [, resource, name, id] =
    /^\/(sobjects|composite\/sobjects|composite\/tree)(?:\/([^/]+))?(?:\/([^/]+)$)?/.exec(
      call.path.slice(call.root.length),
    ) ?? [];
  if (!resource || call.method === 'GET') return [];
  if (call.method === 'DELETE')
    return (id ?? call.parameters.get('ids')).split(',').map((Id) => ({ object: schema.ofId(Id), values: { Id } }));
  if (resource !== 'sobjects') return call.json.records.map((sent) => decode(schema.get(sent.attributes.type), sent));
  const sent = isMultipart(call) ? JSON.parse(formParts(call)[0].bytes.toString()) : call.json;
  return [decode(schema.get(name), { ...sent, Id: id })];
}

/** The records that a REST request is about to write, so that it can lock them first. */
export function writtenRecords(call: Call): Decoded[] {
  return parts(call, call.path.slice(call.root.length)).flatMap((part) => {
    try {
      return recordsOfPart(part);
    } catch {
      // A malformed part writes nothing, and its handler says why.
      return [];
    }
  });
}
