import type { OrgData } from '../data.ts';
import { LATEST_VERSION } from '../options.ts';
import { shownValue } from '../permissions.ts';
import { buildField, type Field } from '../schema/field.ts';
import type { SObject } from '../schema/schema.ts';
import { errorAt } from './tokens.ts';

export const quote = (text: string) => `'${text.replaceAll("'", "''")}'`;

const HINT = 'Please reference your WSDL or the describe call for the appropriate names.';

/** All that a polymorphic lookup shows of its parent. */
const NAME_FIELDS = Object.entries({
  Id: 'id',
  Name: 'string',
  Type: 'string',
  FirstName: 'string',
  LastName: 'string',
  Alias: 'string',
  Email: 'email',
  Phone: 'phone',
  Title: 'string',
  Username: 'string',
  IsActive: 'boolean',
  ProfileId: 'id',
  RecordTypeId: 'id',
}).map(([name, type]) => buildField('Name', name, { type }));

/** What one statement shares between its parts. */
export class Statement {
  data: OrgData;
  soql: string;
  root: string;
  /** Deleted and archived rows are included. */
  all: boolean;
  /** A test is asking, so every file shows. */
  direct: boolean;
  relationships = new Set<string>();
  #aliases = 0;

  constructor(
    data: OrgData,
    soql: string,
    { root = `/services/data/v${LATEST_VERSION}.0`, all = false, direct = false },
  ) {
    Object.assign(this, { data, soql, root, all, direct });
  }

  alias() {
    return `t${this.#aliases++}`;
  }

  fail(code: string, message: string, at = 0): never {
    throw errorAt(this.soql, at, code, message);
  }

  object({ text, at }) {
    const object = this.data.schema.find(text);
    if (!object)
      this.fail(
        'INVALID_TYPE',
        `sObject type '${text}' is not supported. If you are attempting to use a custom object, be sure to append the '__c' after the entity name. ${HINT}`,
        at,
      );
    if (!object.queryable)
      this.fail('INVALID_TYPE_FOR_OPERATION', `entity type ${object.name} does not support query`, at);
    return object;
  }
}

/** One object in a statement, under its SQL alias: turns field paths into SQL. */
export class Scope {
  statement: Statement;
  object: SObject;
  alias: string;
  #ownName?: string;

  constructor(statement: Statement, object: SObject, ownName?: string) {
    Object.assign(this, { statement, object, alias: statement.alias() });
    this.#ownName = ownName;
  }

  get table() {
    return `${this.object.table} ${this.alias}`;
  }

  /** The condition for rows that the statement may see. */
  get visible() {
    if (this.statement.all) return '1';
    return `${this.alias}.IsDeleted = 0${this.object.byName.IsArchived ? ` AND ${this.alias}.IsArchived = 0` : ''}`;
  }

  column(field: Field) {
    const column = `${this.alias}.${field.column}`;
    return this.statement.direct ? column : shownValue(this.statement.data, field, column);
  }

  /** The lookups that a path climbs, and the field that it ends on. */
  path({ path, at }): { hops: Field[]; field: Field } {
    const { statement } = this;
    const names = path.split('.');
    const first = names[0].toLowerCase();
    if (
      names.length > 1 &&
      (first === this.#ownName?.toLowerCase() ||
        (first === this.object.name.toLowerCase() && !this.object.relationship(first)))
    )
      names.shift();
    const last = names.pop();
    if (names.length > 5)
      statement.fail(
        'MALFORMED_QUERY',
        'cannot query foreign key relationships more than 5 levels away from the root sobject',
        at,
      );
    let object = this.object;
    const hops = names.map((name, depth) => {
      const lookup = object?.relationship(name);
      if (!lookup || !statement.data.schema.targets(lookup).length)
        statement.fail(
          'INVALID_FIELD',
          `Didn't understand relationship '${name}' in field path. If you are attempting to use a custom relationship, be sure to append the '__r' after the custom relationship name. ${HINT}`,
          at,
        );
      object = lookup.to.length === 1 ? statement.data.schema.get(lookup.to[0]) : undefined;
      statement.relationships.add([this.object.name, ...names.slice(0, depth + 1)].join('.').toLowerCase());
      return lookup;
    });
    if (statement.relationships.size > 55)
      statement.fail('MALFORMED_QUERY', 'query has more than 55 child-to-parent relationships', at);
    const field = object
      ? object.field(last)
      : NAME_FIELDS.find(({ name }) => name.toLowerCase() === last.toLowerCase());
    if (!field)
      statement.fail(
        'INVALID_FIELD',
        `No such column '${last}' on entity '${object?.name ?? 'Name'}'. If you are attempting to use a custom field, be sure to append the '__c' after the custom field name. ${HINT}`,
        at,
      );
    return { hops, field };
  }

  /** SQL that evaluates `inner` on the parent of a lookup, if the parent is of this object. */
  onParent(lookup: Field, object: SObject, inner: (parent: Scope) => string) {
    const parent = new Scope(this.statement, object);
    return `(SELECT ${inner(parent)} FROM ${parent.table} WHERE ${parent.alias}.Id = ${this.column(lookup)})`;
  }

  /** SQL that picks a branch by the type of a lookup's parent. */
  byType(lookup: Field, branch: (object: SObject) => string) {
    const cases = this.statement.data.schema
      .targets(lookup)
      .map((object) => `WHEN '${object.keyPrefix}' THEN ${branch(object)}`);
    return `CASE substr(${this.column(lookup)}, 1, 3) ${cases.join(' ')} END`;
  }

  /** SQL for the value at the end of a path. */
  value({ hops: [lookup, ...rest], field }: { hops: Field[]; field: Field }): string {
    if (!lookup) return this.column(field);
    if (lookup.to.length === 1)
      return this.onParent(lookup, this.statement.data.schema.get(lookup.to[0]), (parent) =>
        parent.value({ hops: rest, field }),
      );
    if (field.name === 'Id') return this.column(lookup);
    return this.byType(lookup, (object) => {
      if (field.name === 'Type') return object.name === 'Group' ? "'Queue'" : quote(object.name);
      const own =
        object.byName[field.name] ?? (field.name === 'Name' ? object.byName[`${object.name}Number`] : undefined);
      return own ? this.onParent(lookup, object, (parent) => parent.column(own)) : 'NULL';
    });
  }
}
