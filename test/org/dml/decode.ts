import { ApiError, type RowError } from '../errors.ts';
import type { Field } from '../schema/field.ts';
import type { SObject } from '../schema/schema.ts';
import { parseValue } from '../values.ts';

/** A record with the schema's spelling and plain values. `keys` are parents named by an external id. */
export type Decoded = {
  object: SObject;
  values: Record<string, unknown>;
  /** Set for a CSV row that could not be read. */
  error?: RowError;
  keys?: Array<{ lookup: Field; type?: string; name: string; value: unknown }>;
};

const noSuchColumn = (name: string, object: SObject) =>
  new ApiError('INVALID_FIELD', `No such column '${name}' on sobject of type ${object.name}`);

/** Reads a JSON record. What fails here fails the whole call, as it does in Salesforce. */
export function decode(object: SObject, record, withHidden = false): Decoded {
  const decoded = { object, values: {}, keys: [] };
  for (const name in record) {
    const sent = record[name];
    if (name === 'attributes' || sent === undefined) continue;
    const field = object.field(name, withHidden);
    if (field) {
      const value = parseValue(field, sent);
      if (value === undefined)
        throw new ApiError(
          'JSON_PARSER_ERROR',
          `Cannot deserialize instance of ${field.type} from VALUE_STRING value ${sent} or request may be missing a required field`,
        );
      decoded.values[field.name] = value;
      continue;
    }
    const lookup = object.relationship(name);
    if (!lookup || typeof sent !== 'object') throw noSuchColumn(name, object);
    const { attributes, ...key } = sent ?? {};
    const entries = Object.entries(key);
    if (entries.length !== 1)
      throw new ApiError(
        'INVALID_FIELD',
        `More than 1 field provided in an external foreign key reference in entity: ${name}`,
      );
    decoded.keys.push({ lookup, type: attributes?.type, name: entries[0][0], value: entries[0][1] });
  }
  return decoded;
}
