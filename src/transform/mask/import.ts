import type { SfError } from '@salesforce/core';
import type { Entry } from '../../plan/plan.ts';
import { namesOf, sameName } from '../../schema/describe.ts';
import { MASKED_COLUMN, type Column } from '../columns.ts';
import { inTarget } from '../../plan/bind.ts';
import type { ImportFile, ImportStep, ImportTransform, TransformContext } from '../rowTransform.ts';
import { builtInKindOf } from './builtIn.ts';
import { maskedCellReader } from './maskedColumn.ts';
import { planMasks, type PlanMasks } from './plan.ts';
import { maskRow } from './row.ts';

/** A masked field that the target does not have. */
type UnknownField = { entry: Entry; name: string; error: SfError };

export async function maskOnImport(context: TransformContext): Promise<ImportTransform> {
  const unknownFields: UnknownField[] = [];
  const masks = await planMasks(context, 'import', (entry) => ({
    entry: inTarget(entry),
    onUnknown: (name, error) => unknownFields.push({ entry, name, error }),
  }));
  return {
    bind(file) {
      const ofEntry = unknownFields.filter(({ entry }) => entry === file.entry);
      return bindFile(file, masks, ofEntry, maskedCellReader(context, file.reader));
    },
    async hiddenColumns({ set, describe, columns }) {
      if (!columns.some(({ name }) => name === MASKED_COLUMN)) return [];
      const maskers = await masks.forColumns(set, describe, namesOf(columns));
      const isDigest = ({ origin, field }: Column): boolean =>
        Boolean(origin && field && builtInKindOf(context.plan, origin.object, field));
      return columns.filter((column) => maskers.has(column.name) || isDigest(column));
    },
  };
}

async function bindFile(
  { set, describe, columns }: ImportFile,
  masks: PlanMasks,
  unknownFields: UnknownField[],
  masksDone: (cell: string) => Set<string>,
): Promise<ImportStep> {
  const maskers = await masks.forColumns(set, describe, namesOf(columns));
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
