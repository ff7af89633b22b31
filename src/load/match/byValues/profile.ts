import { hash } from 'node:crypto';
import type { FieldDescribe } from '../../../schema/describe.ts';
import { isRequired } from '../../../schema/fields.ts';
import { byRank } from '../../../schema/rank.ts';
import { isRestamped, ruleOf } from '../../../schema/rules.ts';
import { withoutDay } from '../../../transform/shiftDates/days.ts';
import { asStored, containsValue, type Value } from '../../model/storedValues.ts';
import { placeholderFor, type RecordId, type TargetRecord } from '../../model/recordId.ts';
import type { StagedRow } from '../../model/stagedRow.ts';
import { inserts, isShifted, type Table } from '../../model/table.ts';
import { valueToWrite } from '../../model/rowChanges.ts';
import type { LinkedRow } from '../../store/rows/rowMatches.ts';
import type { Stage } from '../../store/stage.ts';
import { hasRealId } from '../matching.ts';

/** What is compared of a row or a record. `values` follows `Profiler.fields`; undefined there means "not written". */
export type Profile = { values: Array<string | null | undefined>; createdOn?: string };
/** `parentFields` are the lookups that tie the row to other data, unlike its owner or a product that it mentions. */
export type RowProfile = Profile & { n: number; hasRealId: boolean; parentFields: string[] };
export type RecordProfile = Profile & { id: RecordId };

/** Whether an unmatched parent may yet find a match. */
export type IsOpen = (parent: LinkedRow) => boolean;

/** Fields that people name a record by, where the object has no name field that can be written. */
const TITLES = ['Subject', 'Title', 'Label'];
const LONGEST_KEPT_TEXT = 40;

/** Owners, record types and other lookups to the org's setup. The target often replaces their values. */
export const isSetupLookup = ({ type, referenceTo }: FieldDescribe): boolean =>
  type === 'reference' && referenceTo.every((parent) => ruleOf(parent).readonly);

/** A field with few possible values, which unrelated records often share. */
export const isChoice = ({ type }: FieldDescribe): boolean => ['picklist', 'boolean', 'reference'].includes(type);

/** The value that the org gives the field if it is left out, as the org stores it. */
export const defaultValueOf = (field: FieldDescribe): string | null =>
  asStored(field, field.picklistValues.find((entry) => entry.defaultValue)?.value ?? field.defaultValue?.toString());

/** Describes one table's rows, and its candidates in the target, in terms that can be compared. */
export class Profiler {
  readonly table: Table;
  readonly fields: FieldDescribe[];
  readonly #stage: Stage;
  readonly #title?: FieldDescribe;
  readonly #personName: FieldDescribe[];

  constructor(stage: Stage, table: Table) {
    this.#stage = stage;
    this.table = table;
    this.fields = table.fields.filter(({ name, type }) => !isRestamped(name) && type !== 'encryptedstring');
    const named = (names: string[]): FieldDescribe[] =>
      names.flatMap((name) => this.fields.filter((field) => field.name === name));
    this.#title = this.fields.find(({ nameField }) => nameField) ?? named(TITLES)[0];
    this.#personName = named(['LastName', 'FirstName']);
  }

  /** The fields that name a row or record, the one to search by first. Only a person account has a last name. */
  nameFields(cells: TargetRecord): FieldDescribe[] {
    const [lastName] = this.#personName;
    if (lastName && cells[lastName.name]) return this.#personName;
    const title = this.#title && cells[this.#title.name];
    // Salesforce names a custom record by its id if it is given no name.
    const isUnnamed =
      !title || (title === cells.Id?.toString().slice(0, 15) && !this.#stage.matches.isSourceId(cells.Id));
    return isUnnamed ? [] : [this.#title];
  }

  /** The name in lower case. It is empty for a row or record that has none. */
  nameOf(cells: TargetRecord): string {
    const parts = this.nameFields(cells).map(({ name }) => cells[name]);
    return parts.join(' ').replace(/\s+/g, ' ').trim().toLowerCase();
  }

  isNamePart(field: FieldDescribe): boolean {
    return field === this.#title || this.#personName.includes(field);
  }

  /** The row's parents that exist or will be inserted, the closest relationship first. */
  parentsOf(row: StagedRow): LinkedRow[] {
    const child = this.table.describe;
    const isNamed = this.nameFields(row.data).length > 0;
    const parents = this.#stage.matches.parentsOf(row.n).flatMap((link) => {
      const field = this.fields.find(({ name }) => name === link.field);
      const table = this.#stage.tableOf(link);
      if (!field || table.rule.readonly || !(link.id || this.#willBeInserted(link))) return [];
      // Two accounts in one region have little in common, but a junction is nothing but its lookups.
      const isMerelyMentioned = table.entry?.skipExistingRecords && isNamed && !isRequired(child, field);
      return isMerelyMentioned ? [] : [{ link, child, field, parent: table.describe }];
    });
    return parents.sort(byRank).map(({ link }) => link);
  }

  /** A lookup to a parent that `isOpen` is not compared. */
  ofRow(row: StagedRow, isOpen: IsOpen): RowProfile {
    const links = this.#stage.matches.parentsOf(row.n, { inText: true });
    const values = this.fields.map((field) => {
      const parent = links.find((link) => link.field === field.name && !link.id);
      if (!parent) {
        const value = valueToWrite(this.table, row, field);
        return value === undefined ? undefined : this.#compared(field, value);
      }
      // A new parent has only its placeholder, which no record points at.
      return this.#willBeInserted(parent) && !isOpen(parent) ? String(placeholderFor(parent.n)) : undefined;
    });
    const parentFields = this.parentsOf(row).map(({ field }) => field);
    return { n: row.n, hasRealId: hasRealId(row), values, parentFields, createdOn: dayCreated(row.data) };
  }

  ofRecord(record: TargetRecord): RecordProfile {
    const values = this.fields.map((field) => this.#compared(field, record[field.name]));
    return { id: record.Id!, values, createdOn: dayCreated(record) };
  }

  /** Reads the row and the record again, since a profile has only a hash of long text. */
  inFull(row: RowProfile, record: RecordProfile): [StagedRow, TargetRecord] {
    return [this.#stage.staged.get(row.n), this.#stage.found.get(this.table, record.id)!];
  }

  /** Whether, at each of these positions, the record has the row's text with words added, as in `Renewal (checked)`. */
  onlyAddsText(row: RowProfile, record: RecordProfile, positions: number[]): boolean {
    const [staged, cells] = this.inFull(row, record);
    return positions.every((at) => {
      const field = this.fields[at]!;
      return containsValue(field, valueToWrite(this.table, staged, field), cells[field.name]);
    });
  }

  /** The same text for a row and a record that agree in every field that is no lookup. */
  contentOf(cells: TargetRecord): string {
    const plain = this.fields.filter(({ type }) => type !== 'reference');
    return digest(JSON.stringify(plain.map((field) => this.#compared(field, cells[field.name]))));
  }

  /** Puts rows, or records, in the order of their shifted dates. Unlike the dates, that order is the same under any shift. */
  inOrderOfDates<Item>(items: Item[], cellsOf: (item: Item) => TargetRecord): Item[] {
    const shifted = this.fields.filter((field) => isShifted(this.table, field));
    if (shifted.length === 0) return items;
    const dated = items.map((item) => {
      const cells = cellsOf(item);
      return { item, dates: shifted.map((field) => asStored(field, cells[field.name])).join() };
    });
    return dated.sort((a, b) => a.dates.localeCompare(b.dates)).map(({ item }) => item);
  }

  /** An earlier import shifted the record's dates by an unknown number of days, so their days are not compared. */
  #compared(field: FieldDescribe, value: Value): string | null {
    const text = compact(field, value);
    return text && isShifted(this.table, field) ? withoutDay(text) : text;
  }

  #willBeInserted(parent: LinkedRow): boolean {
    return !parent.filtered && (inserts(this.#stage.tableOf(parent)) || Boolean(parent.autoCreated));
  }
}

export const digest = (text: string): string => hash('sha1', text, 'base64url');

/** The value as the org stores it. Long text is hashed, so that many wide rows fit in memory. */
function compact(field: FieldDescribe, value: Value): string | null {
  const stored = asStored(field, value);
  return stored && stored.length > LONGEST_KEPT_TEXT ? digest(stored.replaceAll('\r\n', '\n')) : stored;
}

const dayCreated = ({ CreatedDate }: TargetRecord): string | undefined =>
  /^\d{4}-\d\d-\d\d/.exec(String(CreatedDate))?.[0];
