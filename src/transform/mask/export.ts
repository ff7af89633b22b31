import { sameName } from '../../schema/describe.ts';
import type { ExportTransform, TransformContext } from '../rowTransform.ts';
import { MASKED_COLUMN } from '../columns.ts';
import { maskedCellReader, planCodeOf } from './maskedColumn.ts';
import { usesSecret } from './pattern.ts';
import { planMasks } from './plan.ts';
import { maskRow } from './row.ts';
import { fingerprintOfMask, type FieldMask } from './rules.ts';
import { secretNeeded } from './value.ts';

const NONE_DONE = new Set<string>();

export async function maskOnExport(context: TransformContext): Promise<ExportTransform> {
  const { diagnostics } = context;
  const masks = await planMasks(context, 'export', (entry) => ({
    entry,
    onUnknown: (_name, error) => diagnostics.error(error),
  }));
  const { secret, sequences } = masks;
  const planCode = planCodeOf(context.plan);
  const masksDone = maskedCellReader(context);
  const lackingSecret = [...masks.onKeys].filter((mask) => usesSecret(mask.pattern) && !secret.isGiven);
  // Records that are masked already need no secret, and only each record can tell.
  if (!context.mayBeMasked) for (const mask of lackingSecret) diagnostics.error(secretNeeded(mask));
  return {
    fingerprint: secret.digest('\0fingerprint').toString('hex'),
    dependsOnOrder: !sequences.isEmpty,
    resolve: (cell) => sequences.resolve(cell),
    async bind(set, object, columns, otherColumns = []) {
      const maskers = await masks.forColumns(set, object, [...columns, ...otherColumns]);
      const needed = new Set(maskers.values().flatMap(({ needs }) => needs));
      const extraColumns = [...needed].filter((column) => !columns.includes(column));
      const applied = [...maskers.values()].flatMap((masker) => masker.masks);
      const entries = set.entries.filter((entry) => sameName(entry.object, object.name));
      const fingerprints = [
        ...entries.flatMap((entry) => entry.masks.map((mask) => fingerprintOfMask(entry, mask))),
        ...applied.map(({ fingerprint }) => fingerprint),
        ...(applied.some(({ pattern }) => usesSecret(pattern)) ? [secret.fingerprint] : []),
      ];
      return {
        extraColumns,
        maskers,
        fingerprints: fingerprints.length > 0 ? [planCode, ...fingerprints] : [],
        apply(row) {
          const done = row[MASKED_COLUMN] ? masksDone(row[MASKED_COLUMN]) : NONE_DONE;
          const isDue = ({ fingerprint }: FieldMask): boolean => !done.has(fingerprint);
          const blocked = lackingSecret.find((mask) => isDue(mask) && applied.includes(mask));
          if (blocked) throw secretNeeded(blocked);
          const due = done.size === 0 ? maskers : [...maskers].filter(([, masker]) => masker.masks.some(isDue));
          const masked = maskRow(row, due, done);
          for (const column of extraColumns) if (column !== 'Id') masked[column] = null;
          return masked;
        },
      };
    },
  };
}
