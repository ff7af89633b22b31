import { MASKED_COLUMN } from '../../csv/cells.ts';
import { namesOf, sameName } from '../../schema/describe.ts';
import type { Column } from '../columns.ts';
import type {
  ExportTransform,
  ImportFile,
  ImportStep,
  ImportTransform,
  RowTransform,
  TransformContext,
} from '../rowTransform.ts';
import { builtInKindOf } from './builtIn.ts';
import { maskRow } from './columns.ts';
import { maskedCellReader, planCodeOf } from './maskedColumn.ts';
import { usesSecret } from './pattern.ts';
import { hasMasks, planMasks, type PlanMasks } from './plan.ts';
import { fingerprintOfMask, type FieldMask } from './rules.ts';
import { secretsIn } from './secret.ts';
import { secretNeeded } from './value.ts';

const NONE_DONE = new Set<string>();

/** `mockFields`. Export masks each row as it arrives, and import masks what a row's `_masked` cell does not name. */
export const masking: RowTransform = {
  prepareExport: async (context) => (hasMasks(context) ? maskOnExport(context) : undefined),
  prepareImport: (context) => (hasMasks(context) ? maskOnImport(context) : undefined),
};

async function maskOnExport(context: TransformContext): Promise<ExportTransform> {
  const { diagnostics } = context;
  const masks = await planMasks(context, 'export');
  for (const { error } of masks.unknownFields) diagnostics.error(error);
  const { secret, sequences } = masks;
  const planCode = planCodeOf(context.plan);
  const masksDone = maskedCellReader(context);
  const doneIn = (cell?: string | null): Set<string> => (cell ? masksDone(cell) : NONE_DONE);
  const lackingSecret = masks.onKeys.filter((mask) => usesSecret(mask.pattern) && !secret.isGiven);
  // Records that are masked already need no secret, and only each record can tell.
  if (!context.earlierMasks) for (const mask of lackingSecret) diagnostics.error(secretNeeded(mask));
  return {
    fingerprint: secret.digest('\0fingerprint').toString('hex'),
    dependsOnOrder: !sequences.isEmpty,
    resolve: (cell) => sequences.resolve(cell),
    async bind(set, object, columns, otherColumns = []) {
      const maskers = await masks.forColumns(set, object, [...columns, ...otherColumns]);
      const earlierCells =
        maskers.size > 0 && context.earlierMasks ? await context.earlierMasks(object.name) : [undefined];
      const isDue = ({ fingerprint }: FieldMask): boolean =>
        earlierCells.some((cell) => !doneIn(cell).has(fingerprint));
      // An earlier export has not kept the columns that its masks needed.
      const needed = new Set(maskers.values().flatMap((masker) => (masker.masks.some(isDue) ? masker.needs : [])));
      const extraColumns = [...needed].filter((column) => !columns.includes(column));
      const applied = [...maskers.values()].flatMap((masker) => masker.masks);
      const entries = set.entries.filter((entry) => sameName(entry.object, object.name));
      const fingerprints = [
        ...entries.flatMap((entry) => entry.masks.map((mask) => fingerprintOfMask(entry, mask))),
        ...applied.map(({ fingerprint }) => fingerprint),
        // A value that is masked already keeps the secret that it was masked under.
        ...secretsIn(earlierCells.flatMap((cell) => cell?.split(' ') ?? [])),
        ...(applied.some((mask) => usesSecret(mask.pattern) && isDue(mask)) ? [secret.fingerprint] : []),
      ];
      return {
        extraColumns,
        maskers,
        fingerprints: fingerprints.length > 0 ? [planCode, ...fingerprints] : [],
        apply(row) {
          const done = doneIn(row[MASKED_COLUMN]);
          const blocked = lackingSecret.find((mask) => !done.has(mask.fingerprint) && applied.includes(mask));
          if (blocked) throw secretNeeded(blocked);
          const masked = maskRow(row, maskers, done);
          for (const column of extraColumns) if (column !== 'Id') masked[column] = null;
          return masked;
        },
      };
    },
  };
}

async function maskOnImport(context: TransformContext): Promise<ImportTransform> {
  const masks = await planMasks(context, 'import');
  return {
    bind: (file) => bindFile(context, file, masks),
    async hiddenColumns({ set, describe, columns }) {
      if (!columns.some(({ name }) => name === MASKED_COLUMN)) return [];
      const maskers = await masks.forColumns(set, describe, namesOf(columns));
      const isDigest = ({ origin, field }: Column): boolean =>
        Boolean(origin && field && builtInKindOf(context.plan, origin.object, field));
      return columns.filter((column) => maskers.has(column.name) || isDigest(column));
    },
  };
}

async function bindFile(context: TransformContext, file: ImportFile, masks: PlanMasks): Promise<ImportStep> {
  const { set, entry, describe, columns, reader } = file;
  const unknownFields = masks.unknownFields.filter((unknown) => unknown.entry === entry);
  const masksDone = maskedCellReader(context, reader);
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
        fileRow.row = maskRow(row, maskers, maskedCell ? masksDone(maskedCell) : NONE_DONE);
        for (const column of maskers.keys()) fileRow.row[column] &&= masks.sequences.resolve(fileRow.row[column]);
      }
    },
  };
}
