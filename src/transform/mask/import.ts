import type { SfError } from '@salesforce/core';
import { sameName, type ObjectDescribe } from '../../schema/describe.ts';
import { referenceKeys } from '../../schema/keys.ts';
import type { Context } from '../../org/context.ts';
import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import type { Entry, ObjectSet } from '../../plan/plan.ts';
import type { State } from '../../core/state.ts';
import { asInTarget, targetObject } from '../mapping.ts';
import { FEW_PARENTS, type Treatment } from './columns.ts';
import { hasMasks, planMasks, type PlanMasks } from './plan.ts';
import { MASKED_COLUMN, redeemIn, treated, treatmentsOf } from './row.ts';
import { originOf, withoutSettings } from './rules.ts';

const messages = bundle('masks');

type TargetMasks = PlanMasks & { unknown: Array<{ entry: Entry; name: string; error: SfError }> };

/** The masks of one file, whose columns have the target's names. */
export type FileMask = { apply: (row: Row) => Row; covers: (column: string) => boolean };

/** One for each run, so that a sequence numbers a value alike in all its sets. */
const ofRun = new WeakMap<Context['diagnostics'], Promise<TargetMasks>>();

async function targetMasks(context: Context, state: State): Promise<TargetMasks> {
  const unknown: TargetMasks['unknown'] = [];
  const masks = await planMasks(context, state, (entry, set) => ({
    entry: asInTarget(entry, set),
    onUnknown: (name, error) => unknown.push({ entry, name, error }),
  }));
  return { ...masks, unknown };
}

/**
 * Gives the masks for the name of a set's file. A row's `_masked` cell says what an export has done already.
 */
export async function importMasker(
  context: Context,
  state: State,
  set: ObjectSet,
): Promise<(file: string) => FileMask | undefined> {
  if (!hasMasks(context)) return () => undefined;
  const shared = ofRun.get(context.diagnostics) ?? targetMasks(context, state);
  ofRun.set(context.diagnostics, shared);
  const masks = await shared;
  const { describes } = masks;
  const objectOf = (file: string): ObjectDescribe | undefined => {
    const entry = set.entries.find(({ object }) => sameName(object, file));
    return describes.get(entry ? targetObject(entry) : file);
  };
  // The files' columns are not known yet, so this describes all that they can lead to.
  await describes.complete(() => {
    const listed = set.entries.flatMap(({ object }) => objectOf(object) ?? []);
    const lookups = listed
      .flatMap(({ fields }) => fields)
      .filter(({ referenceTo }) => referenceTo.length <= FEW_PARENTS);
    const parents = lookups.flatMap(({ referenceTo }) => referenceTo.flatMap((name) => describes.get(name) ?? []));
    for (const object of listed)
      treatmentsOf(
        masks,
        set,
        object,
        object.fields.map(({ name }) => name),
      );
    for (const object of new Set(parents)) treatmentsOf(masks, set, object, referenceKeys(object).flat());
  });

  const planned = context.plan.sets.flatMap(({ entries }) =>
    entries.flatMap((entry) => entry.masks.map((mask) => originOf(entry, mask))),
  );
  const doneByCell = new Map<string, Set<string>>();
  /** The masks that a `_masked` cell names with their present settings. Release 0.1.0 wrote no settings. */
  const masksDone = (cell: string): Set<string> => {
    const known = doneByCell.get(cell);
    if (known) return known;
    const listed = cell.split(' ');
    const done = new Set(
      planned.filter((origin) => listed.includes(origin) || listed.includes(withoutSettings(origin))),
    );
    const changed = listed.filter((origin) => origin.includes(':') && !planned.includes(origin)).map(withoutSettings);
    for (const name of changed.filter((one) => planned.some((origin) => withoutSettings(origin) === one)))
      context.diagnostics.info(messages.getMessage('note.maskChanged', [name]));
    doneByCell.set(cell, done);
    return done;
  };

  return (file) => {
    const object = objectOf(file);
    if (!object) return undefined;
    const unknown = masks.unknown.filter(({ entry }) => set.entries.includes(entry) && sameName(entry.object, file));
    const byColumn = new Map<string, Array<[string, Treatment]>>();
    const apply = ({ [MASKED_COLUMN]: listed, ...row }: Row): Row => {
      const done = masksDone(listed ?? '');
      const columns = Object.keys(row);
      for (const { name, error } of listed ? [] : unknown) {
        // The file has a field that the target lacks, or else the plan misspells one.
        const column = columns.find((candidate) => sameName(candidate, name));
        if (!column) throw error;
        row[column] &&= '-';
      }
      for (const column of columns)
        if (!byColumn.has(column)) byColumn.set(column, treatmentsOf(masks, set, object, [column]));
      const due = [...byColumn.values()]
        .flat()
        .filter(([, treatment]) => treatment.masks.some(({ origin }) => !done.has(origin)));
      const masked = treated(row, due, done);
      redeemIn(masked, masks);
      return masked;
    };
    return { apply, covers: (column) => treatmentsOf(masks, set, object, [column]).length > 0 };
  };
}
