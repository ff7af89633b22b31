import { decode } from '../dml/decode.ts';
import { ApiError } from '../errors.ts';
import { type Call, json } from '../http/call.ts';
import type { SObject } from '../schema/schema.ts';
import { objectNamed } from './records.ts';
import { transaction, writeFor } from './writing.ts';

/** The records of a tree, each after its parent. */
function flatten(object: SObject, records, parent?, depth = 1) {
  if (depth > 5) throw new ApiError('LIMIT_EXCEEDED', 'A tree cannot be more than 5 levels deep.');
  return records.flatMap((record) => {
    const referenceId = record.attributes?.referenceId;
    if (!referenceId) throw new ApiError('INVALID_INPUT', 'Include a reference ID for each record in the request.');
    const nested = object.children.filter((child) => record[child.name]?.records);
    const own = Object.entries(record).filter(([name]) => !nested.some((child) => child.name === name));
    const node = { referenceId, parent, record: decode(object, Object.fromEntries(own)) };
    return [
      node,
      ...nested.flatMap((child) =>
        flatten(child.object, record[child.name].records, { node, field: child.field.name }, depth + 1),
      ),
    ];
  });
}

export function tree(call: Call, name: string) {
  const nodes = flatten(objectNamed(call, name), call.json.records ?? []);
  if (nodes.length > 200) throw new ApiError('LIMIT_EXCEEDED', 'Cannot create more than 200 records in one request.');
  const insertAll = () => {
    for (const node of nodes) {
      if (node.parent) node.record.values[node.parent.field] = node.parent.node.id;
      const [{ id, error }] = writeFor(call, 'insert', [node.record]);
      if (error) return { referenceId: node.referenceId, errors: [error] };
      node.id = id;
    }
  };
  const failure = transaction(call, insertAll, (failed) => !failed);
  if (failure) return json({ hasErrors: true, results: [failure] }, 400);
  return json({ hasErrors: false, results: nodes.map(({ referenceId, id }) => ({ referenceId, id })) }, 201);
}
