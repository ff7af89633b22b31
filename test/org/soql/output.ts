// Records are written out by SQLite, as one string a row: several times faster than building objects to serialise.
import type { Field } from '../schema/field.ts';
import { quote, type Scope } from './scope.ts';

export function concat(parts: string[]): string {
  if (parts.length <= 100) return `concat(${parts.join()})`;
  return `concat(${concat(parts.slice(0, 100))}, ${concat(parts.slice(100))})`;
}

const numberText = (field: Field, sql: string) =>
  field.isDecimal
    ? `CASE WHEN ${sql} IS NULL THEN NULL WHEN abs(${sql}) >= 1e7 THEN wire(CAST(${sql} AS TEXT)) WHEN instr(${sql}, '.') THEN ${sql} ELSE ${sql} || '.0' END`
    : sql;

export function jsonValue(field: Field, sql: string, epochDates = false) {
  if (field.kind === 'boolean') return `iif(${sql}, 'true', 'false')`;
  if (field.kind === 'number') return `coalesce(${numberText(field, sql)}, 'null')`;
  if (field.kind === 'datetime' && epochDates) return `coalesce(unixepoch(substr(${sql}, 1, 19)) * 1000, 'null')`;
  return `json_quote(${sql})`;
}

function csvValue(field: Field, sql: string) {
  if (field.kind === 'boolean') return `CASE ${sql} WHEN 1 THEN 'true' WHEN 0 THEN 'false' END`;
  if (field.kind === 'number') return numberText(field, sql);
  if (field.kind === 'datetime') return `substr(${sql}, 1, 23) || 'Z'`;
  return field.kind === 'text' ? `replace(${sql}, '"', '""')` : sql;
}

export const csvRow = (scope: Scope, paths, delimiter: string) =>
  concat([
    ...paths.flatMap((path, index) => [quote(index ? `"${delimiter}"` : '"'), csvValue(path.field, scope.value(path))]),
    `'"'`,
  ]);

function compoundJson(scope: Scope, compound: Field) {
  const parts = scope.object.fields.filter((field) => field.compound === compound.name);
  const prefix = compound.name.replace(/Address$|c$/, '');
  const key = ({ name }) =>
    name
      .slice(prefix.length)
      .replace('__s', '')
      .replace(/^./, (first) => first.toLowerCase());
  const members = parts.flatMap((part, index) => [
    quote(`${index ? ',' : '{'}"${key(part)}":`),
    jsonValue(part, scope.column(part)),
  ]);
  return `iif(coalesce(${parts.map((part) => scope.column(part)).join()}, NULL) IS NULL, 'null', ${concat([...members, "'}'"])})`;
}

function fieldJson(scope: Scope, field: Field, epochDates: boolean) {
  if (field.kind === 'compound') return compoundJson(scope, field);
  if (field.kind !== 'blob') return jsonValue(field, scope.column(field), epochDates);
  return `iif(${scope.column(field)} IS NULL, 'null', '"${scope.statement.root}/sobjects/${field.object}/' || ${scope.alias}.Id || '/${field.name}"')`;
}

const opening = (scope: Scope, type: string, object: string, id: string) => [
  `'{"attributes":{"type":"${type}","url":"${scope.statement.root}/sobjects/${object}/'`,
  id,
  `'"}'`,
];

function nameJson(scope: Scope, lookup: Field, paths) {
  const members = paths.flatMap(({ field }) => [
    `',"${field.name}":'`,
    jsonValue(field, scope.value({ hops: [lookup], field })),
  ]);
  const type = scope.byType(lookup, (object) => quote(object.name));
  const start = [
    `'{"attributes":{"type":"Name","url":"${scope.statement.root}/sobjects/'`,
    type,
    "'/'",
    scope.column(lookup),
    `'"}'`,
  ];
  return `iif(${scope.column(lookup)} IS NULL, NULL, ${concat([...start, ...members, "'}'"])})`;
}

function parentJson(scope: Scope, lookup: Field, paths, epochDates: boolean) {
  const record = (object, inner) =>
    scope.onParent(lookup, object, (parent) => concat([...openRecord(parent, inner(parent), epochDates), "'}'"]));
  const [{ typeOf }] = paths;
  if (typeOf) return scope.byType(lookup, (object) => record(object, (parent) => typeOf(parent)));
  if (lookup.to.length > 1) return nameJson(scope, lookup, paths);
  return record(scope.statement.data.schema.get(lookup.to[0]), () =>
    paths.map((path) => ({ ...path, hops: path.hops.slice(1) })),
  );
}

/** The pieces of a record's JSON, short of its closing brace so that child rows can follow. */
export function openRecord(scope: Scope, paths, epochDates = false): string[] {
  const { name } = scope.object;
  const members = [...Map.groupBy(paths, (path) => path.hops[0]?.relationshipName ?? path.field.name)].flatMap(
    ([key, group]) => {
      const [{ hops, field }] = group;
      return [
        `',"${key}":'`,
        hops.length
          ? `coalesce(${parentJson(scope, hops[0], group, epochDates)}, 'null')`
          : fieldJson(scope, field, epochDates),
      ];
    },
  );
  return [...opening(scope, name, name, `${scope.alias}.Id`), ...members];
}
