import type { RowTransform } from '../rowTransform.ts';
import { maskOnExport } from './export.ts';
import { maskOnImport } from './import.ts';
import { hasMasks } from './plan.ts';

/** `mockFields`. Export masks each row as it arrives, and import masks what a row's `_masked` cell does not name. */
export const masking: RowTransform = {
  id: 'mockFields',
  prepareExport: async (context) => (hasMasks(context) ? maskOnExport(context) : undefined),
  prepareImport: (context) => (hasMasks(context) ? maskOnImport(context) : undefined),
};
