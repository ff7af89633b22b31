import type { FieldDescribe } from '../../../schema/describe.ts';
import { isRequired } from '../../../schema/fields.ts';
import type { Value } from '../../model/storedValues.ts';
import { isShifted, type Table } from '../../model/table.ts';
import { hasOtherIdentifier, identifierFields } from '../identifiers.ts';
import { isKnownByNameAlone, sharesOnlyName, sharesOnlySubject } from '../namesakes.ts';
import {
  defaultValueOf,
  isChoice,
  isSetupLookup,
  type Profile,
  type Profiler,
  type RecordProfile,
  type RowProfile,
} from './profile.ts';
import type { Pair, Relatives } from './relatives.ts';

/** Rows, and the free records that have the same key, or the same name and closest parent. */
export type Contest = { rows: RowProfile[]; records: RecordProfile[]; sharing: 'key' | 'name' | 'nothing' };
type ClosestRecords = { equalRows: RowProfile[]; closest: RecordProfile[]; isContested: boolean };
/** `lead` is the values that agree less those that differ. `parents` counts the shared parents, unless any differs. */
type Evidence = { lead: number; parents: number; isUnchanged: boolean };

/**
 * By how many values agreement must outweigh difference before a row may overwrite a record. The index is the number of
 * things that identify the row: its name, and each parent. docs/matching.md has examples.
 */
const LEAD_NEEDED = [2, 0, -2] as const;
/** The same for a row that the id map does not know. The row may be new, or another pipeline may have loaded it. */
const LEAD_NEEDED_IF_PROBABLY_NEW = [2, 2, 1] as const;
/** A record that is equally close to more rows than this is close to none. */
const MAX_TIES = 10;

/** Decides which of a contest's rows goes with which record. */
export class Pairing {
  readonly #profiler: Profiler;
  readonly #relatives: Relatives;
  readonly #identifiers: Set<FieldDescribe>;
  /** The positions of the fields that say something about a row beyond its name. */
  readonly #telling: number[];
  /** The positions of the fields in which a row and its own record cannot differ. */
  readonly #defining: number[];

  constructor(profiler: Profiler, relatives: Relatives) {
    const { describe, rule } = profiler.table;
    this.#profiler = profiler;
    this.#relatives = relatives;
    this.#identifiers = new Set(identifierFields(describe));
    this.#telling = this.#positions((field) => !isSetupLookup(field) && !profiler.isNamePart(field));
    const isFixedLookup = (field: FieldDescribe): boolean =>
      field.type === 'reference' && field.name !== 'OwnerId' && isRequired(describe, field);
    this.#defining = this.#positions((field) => isFixedLookup(field) || (rule.unique?.includes(field.name) ?? false));
  }

  /** Pairs rows with records that they would not change. With `exactlyOne`, a row that equals several gets none. */
  identical({ rows, records }: Contest, { exactlyOne }: { exactlyOne: boolean }): Pair[] {
    const all = this.#positions(() => true);
    const butSetup = this.#positions(
      (field) => !isSetupLookup(field) || isRequired(this.#profiler.table.describe, field),
    );
    const pairs: Pair[] = [];
    const taken = new Set<Profile>();
    const isFree = (profile: Profile): boolean => !taken.has(profile);
    for (const positions of [all, butSetup]) {
      const writtenBy = (row: RowProfile): number[] => positions.filter((at) => row.values[at] !== undefined);
      const byWrittenFields = [...Map.groupBy(rows.filter(isFree), (row) => writtenBy(row).join())];
      // Rows that say the most choose first.
      for (const [, similarRows] of byWrittenFields.sort(([a], [b]) => b.length - a.length)) {
        const written = writtenBy(similarRows[0]!);
        const valuesOf = ({ values }: Profile): string => JSON.stringify(written.map((at) => values[at]));
        const recordsByValues = Map.groupBy(records.filter(isFree), valuesOf);
        for (const [values, equalRows] of Map.groupBy(similarRows, valuesOf)) {
          const equalRecords = recordsByValues.get(values);
          if (!equalRecords || (exactlyOne && equalRecords.length > equalRows.length)) continue;
          for (const pair of this.#relatives.pair(this.#profiler.table, equalRows, equalRecords)) {
            pairs.push(pair);
            taken.add(pair[0]).add(pair[1]);
          }
        }
      }
    }
    return pairs;
  }

  /**
   * Pairs rows with records that differ from them, where there is good reason to think that the record is the row's own.
   * `isProbablyNew` rows are missing from an id map that knows their object, and need the most evidence.
   */
  similar(contest: Contest, { isProbablyNew }: { isProbablyNew: boolean }): Pair[] {
    const { table } = this.#profiler;
    const { rows, records, sharing } = contest;
    if (sharing === 'key' && rows.length === 1) {
      const possible = records.filter((record) => !this.#isNamesake([rows[0]!, record], sharing));
      // Reference data is never overwritten, so any of several identical records will do.
      const isOneChoice =
        possible.length === 1 || (table.entry?.skipExistingRecords && new Set(possible.map(textOf)).size === 1);
      if (isOneChoice) return this.#relatives.pair(table, rows, possible);
    }
    const isOneEach = rows.length === records.length;
    const leadNeeded = isProbablyNew ? LEAD_NEEDED_IF_PROBABLY_NEW : LEAD_NEEDED;
    const pairs: Pair[] = [];
    const taken = new Set<RecordProfile>();
    for (const { equalRows, closest, isContested } of this.#closestRecords(contest)) {
      const free = closest.filter((record) => !taken.has(record));
      if (free.length === 0) continue;
      const isClearChoice = !isContested && free.length <= equalRows.length;
      for (const pair of this.#relatives.pair(table, equalRows, free)) {
        const children = this.#relatives.sharedChildren(table, pair);
        const { lead, parents, isUnchanged } = this.#weigh(pair);
        const identifiers = parents + { key: 2, name: 1, nothing: 0 }[sharing];
        const needed = leadNeeded[isOneEach ? Math.min(identifiers, 2) : 0]!;
        if (!isUnchanged && (lead + children < needed || !(isClearChoice || children > 0))) continue;
        if (!isUnchanged && this.#isNamesake(pair, sharing)) continue;
        pairs.push(pair);
        taken.add(pair[1]);
      }
    }
    return pairs;
  }

  /** Whether the row and the record have a name in common, and their values and children show that this is all. */
  #isNamesake(pair: Pair, sharing: Contest['sharing']): boolean {
    const { table } = this.#profiler;
    const [row, record] = this.#profiler.inFull(...pair);
    const isBySubject = sharing === 'name' && this.#profiler.nameFields(row.data)[0]?.name === 'Subject';
    const valuesDisagree = isBySubject
      ? sharesOnlySubject(table, row, record)
      : sharing === 'key' && isKnownByNameAlone(table) && sharesOnlyName(table, row, record);
    return valuesDisagree && this.#relatives.sharedChildren(table, pair) === 0;
  }

  /** For each set of equal rows, the closest of the records that are no closer to any other row. */
  #closestRecords({ rows, records }: Contest): ClosestRecords[] {
    const sets = [...Map.groupBy(rows, textOf).values()].map((equalRows) => ({
      equalRows,
      closest: [] as RecordProfile[],
      distance: Infinity,
      isContested: false,
    }));
    for (const record of records) {
      let nearest: typeof sets = [];
      let least = Infinity;
      for (const set of sets) {
        const row = set.equalRows[0]!;
        const distance = this.#distance(row, record, least);
        if (distance > least || this.#isOtherRecord(row, record)) continue;
        if (distance < least) nearest = [];
        nearest.push(set);
        least = distance;
      }
      if (nearest.length > MAX_TIES) continue;
      // A record that has a row's text with words added is closer to that row than to one with other text.
      const addedTo = nearest.filter(({ equalRows }) => this.#differsOnlyByAddedText([equalRows[0]!, record]));
      if (addedTo.length > 0) {
        nearest = addedTo;
        least -= 0.5;
      }
      for (const set of nearest) {
        if (least > set.distance) continue;
        if (least < set.distance) Object.assign(set, { closest: [], distance: least, isContested: false });
        set.closest.push(record);
        set.isContested ||= nearest.length > 1;
      }
    }
    return sets;
  }

  /** The number of fields that differ. Counting stops once it is beyond `limit`. */
  #distance(row: RowProfile, record: RecordProfile, limit: number): number {
    let distance = 0;
    for (const at of this.#telling) {
      if (row.values[at] !== undefined && row.values[at] !== record.values[at]) distance++;
      if (distance > limit) break;
    }
    return distance;
  }

  /** Whether the row and the record differ, but only as a trigger that adds to some text would make them. */
  #differsOnlyByAddedText([row, record]: Pair): boolean {
    const differing = this.#telling.filter((at) => row.values[at] && row.values[at] !== record.values[at]);
    return differing.length > 0 && this.#profiler.onlyAddsText(row, record, differing);
  }

  /** Whether the record cannot be a copy of the row, whatever else they share. */
  #isOtherRecord(row: RowProfile, record: RecordProfile): boolean {
    if (row.createdOn && record.createdOn && record.createdOn < row.createdOn) return true;
    if (this.#defining.some((at) => row.values[at] && row.values[at] !== record.values[at])) return true;
    return this.#profiler.fields.some(
      (field, at) =>
        this.#identifiers.has(field) && hasOtherIdentifier(field, row.values[at], record.values[at], record.id),
    );
  }

  #weigh([row, record]: Pair): Evidence {
    const { table, fields } = this.#profiler;
    const written = this.#telling.filter((at) => row.values[at] !== undefined);
    const { same = [], other = [] } = Object.groupBy(written, (at) =>
      row.values[at] === record.values[at] ? 'same' : 'other',
    );
    const isParent = (at: number): boolean => row.parentFields.includes(fields[at]!.name);
    const parents = other.some(isParent) ? 0 : same.filter(isParent).length;
    const weights = same.filter((at) => !isParent(at)).map((at) => weightOf(table, fields[at]!, row.values[at]));
    // By itself, a longer text proves nothing: a colleague's "New York" contains the row's "York".
    const isTriggersText = weights.includes(1) && this.#differsOnlyByAddedText([row, record]);
    for (const at of other) {
      if (row.values[at] !== null) weights.push(isTriggersText ? 1 : -1);
      // Under the row's own parent, a value that only the record has was most likely filled in by automation.
      else if (parents === 0) weights.push(-1);
    }
    return { lead: weights.reduce((sum, weight) => sum + weight, 0), parents, isUnchanged: other.length === 0 };
  }

  #positions(test: (field: FieldDescribe) => boolean): number[] {
    return this.#profiler.fields.flatMap((field, at) => (test(field) ? [at] : []));
  }
}

const textOf = ({ values }: Profile): string => JSON.stringify(values);

/** What it is worth that a row and a record share this value. Strangers share defaults, and often a picklist's value. */
function weightOf(table: Table, field: FieldDescribe, value: Value): number {
  if (value === null || value === defaultValueOf(field)) return 0;
  // Of a shifted date, only the time of day is compared, or merely that there is a date.
  if (isShifted(table, field)) return 0.5;
  return isChoice(field) ? 0.5 : 1;
}
