import type { ObjectSet } from '../plan/plan.ts';
import { masking } from './mask/masking.ts';
import { objectNames, recordTypeNamespaces } from './objectNames.ts';
import { overrides } from './overrides/overrides.ts';
import { sourceRecordsFilter, targetRecordsFilter } from './recordFilters.ts';
import type {
  ExportTransform,
  ImportContext,
  ImportTransform,
  RowTransform,
  TransformContext,
} from './rowTransform.ts';
import { shiftDates } from './shiftDates/shiftDates.ts';
import { truncation } from './truncation.ts';
import { valueMapping } from './valueMapping.ts';

/** Every row transform, in the order in which they run. To add one, write its file and list it here. */
const TRANSFORMS: RowTransform[] = [
  sourceRecordsFilter,
  targetRecordsFilter,
  masking,
  valueMapping,
  objectNames,
  recordTypeNamespaces,
  shiftDates,
  overrides,
  truncation,
];

export async function prepareImportTransforms(context: ImportContext): Promise<ImportTransform[]> {
  const prepared = await Promise.all(TRANSFORMS.map(async (transform) => transform.prepareImport(context)));
  return prepared.filter((transform) => transform !== undefined);
}

/** All the transforms that run on export, as one. Call `diagnostics.refuseIfAny` before using it. */
export async function prepareExportTransform(context: TransformContext): Promise<ExportTransform> {
  const prepared = await Promise.all(TRANSFORMS.map(async (transform) => transform.prepareExport?.(context)));
  const transforms = prepared.filter((transform) => transform !== undefined);
  return {
    fingerprint: transforms.length > 0 ? transforms.map(({ fingerprint }) => fingerprint).join() : undefined,
    dependsOnOrder: transforms.some(({ dependsOnOrder }) => dependsOnOrder),
    resolve: (cell) => transforms.reduce((text, { resolve }) => resolve(text), cell),
    async bind(...subject) {
      const steps = await Promise.all(transforms.map((transform) => transform.bind(...subject)));
      return {
        extraColumns: steps.flatMap(({ extraColumns }) => extraColumns),
        fingerprints: steps.flatMap(({ fingerprints }) => fingerprints),
        maskers: new Map(steps.flatMap(({ maskers }) => [...maskers])),
        apply: (row) => steps.reduce((changed, { apply }) => apply(changed), row),
      };
    },
  };
}

/** What export notes of the file that holds a set's rows of an object. */
export const exportFingerprints = (set: ObjectSet, object: string): string[] =>
  TRANSFORMS.flatMap((transform) => transform.exportFingerprint?.(set, object) ?? []);
