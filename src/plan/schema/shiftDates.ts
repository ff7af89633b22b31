import { z } from 'zod';
import type { ShiftDatesBlock } from '../plan.ts';
import { keyed } from './keys.ts';
import { flag, qualifiedFields } from './values.ts';

const longForm = keyed(
  {
    from: z.iso
      .date({ error: 'a day, such as "2025-01-31"' })
      .optional()
      .describe('The day on which the dates in the files were current. Default: the day of the export.'),
    except: qualifiedFields('Contract.StartDate', 'The fields that stay as they are, each as Object.Field.'),
  },
  { strict: true },
);

export const shiftDatesSchema = z
  .union([flag('Shift from the day of the export.').unwrap(), longForm], {
    error: 'true, false or an object such as { "from": "2025-01-31" }',
  })
  .describe('Move dates and times, at import, by the days since the export.');

export function shiftDatesOf(json?: z.output<typeof shiftDatesSchema>): ShiftDatesBlock | undefined {
  if (!json) return undefined;
  return json === true ? { except: [] } : { from: json.from, except: json.except ?? [] };
}
