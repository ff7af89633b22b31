import type { SfError } from '@salesforce/core';
import { bundle } from '../../core/messages.ts';
import type { Entry } from '../../plan/plan.ts';
import { sameName } from '../../schema/describe.ts';
import { MASKED_COLUMN } from '../columns.ts';
import { inTarget } from '../../plan/bind.ts';
import type { ImportFile, ImportStep, ImportTransform, TransformContext } from '../rowTransform.ts';
import { planMasks, type PlanMasks } from './plan.ts';
import { maskRow } from './row.ts';
import { fingerprintOfMask, withoutSettings } from './rules.ts';

const messages = bundle('masks');

/** A masked field that the target does not have. */
type UnknownField = { entry: Entry; name: string; error: SfError };

export async function maskOnImport(context: TransformContext): Promise<ImportTransform> {
  const unknownFields: UnknownField[] = [];
  const masks = await planMasks(context, 'import', (entry) => ({
    entry: inTarget(entry),
    onUnknown: (name, error) => unknownFields.push({ entry, name, error }),
  }));
  const masksDone = maskedCellReader(context);
  return {
    bind: (file) =>
      bindFile(
        file,
        masks,
        unknownFields.filter(({ entry }) => entry === file.entry),
        masksDone,
      ),
    async hiddenColumns({ set, describe, columns }) {
      if (!columns.some(({ name }) => name === MASKED_COLUMN)) return [];
      const maskers = await masks.forColumns(
        set,
        describe,
        columns.map(({ name }) => name),
      );
      return columns.filter(({ name }) => maskers.has(name));
    },
  };
}

async function bindFile(
  { set, describe, columns }: ImportFile,
  masks: PlanMasks,
  unknownFields: UnknownField[],
  masksDone: (cell: string) => Set<string>,
): Promise<ImportStep> {
  const maskers = await masks.forColumns(
    set,
    describe,
    columns.map(({ name }) => name),
  );
  return {
    apply(rows) {
      for (const fileRow of rows) {
        const { [MASKED_COLUMN]: maskedCell, ...row } = fileRow.row;
        for (const { name, error } of maskedCell ? [] : unknownFields) {
          // Either the file has a field that the target lacks, or the plan misspells one.
          const column = columns.find((candidate) => sameName(candidate.name, name));
          if (!column) throw error;
          if (row[column.name]) row[column.name] = '-';
        }
        const done = maskedCell ? masksDone(maskedCell) : new Set<string>();
        const due = [...maskers].filter(([, masker]) => masker.masks.some(({ fingerprint }) => !done.has(fingerprint)));
        fileRow.row = maskRow(row, due, done);
        for (const [column] of due) fileRow.row[column] &&= masks.sequences.resolve(fileRow.row[column]);
      }
    },
  };
}

/** Gives the plan's masks that a `_masked` cell names with their present settings. Release 0.1.0 wrote no settings. */
function maskedCellReader({ plan, diagnostics }: TransformContext): (cell: string) => Set<string> {
  const entries = plan.sets.flatMap((set) => set.entries);
  const planned = entries.flatMap((entry) => entry.masks.map((mask) => fingerprintOfMask(entry, mask)));
  const doneByCell = new Map<string, Set<string>>();
  return (cell) => {
    const known = doneByCell.get(cell);
    if (known) return known;
    const listed = cell.split(' ');
    const done = new Set(planned.filter((mask) => listed.includes(mask) || listed.includes(withoutSettings(mask))));
    const outdated = listed.filter((mask) => mask.includes(':') && !planned.includes(mask)).map(withoutSettings);
    for (const name of planned.map(withoutSettings).filter((mask) => outdated.includes(mask)))
      diagnostics.info(messages.getMessage('note.maskChanged', [name]));
    doneByCell.set(cell, done);
    return done;
  };
}
