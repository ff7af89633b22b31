/** The plan's top-level blocks that SFDMU does not have: `automation`, `privacy`, `shiftDates` and `acceptWarnings`. */
import { z } from 'zod';
import { allWarningCodes } from '../../core/warningCodes.ts';
import { nearestNames } from '../../schema/nearest.ts';
import { AUTOMATION_KINDS, type AutomationKind } from '../plan.ts';
import { planPart } from './keys.ts';
import { flag, list, name, qualifiedFields, refuse, word } from './values.ts';

const settingValue = z
  .union([z.boolean(), z.number(), z.string().trim().min(1)], {
    error: 'true, false, a number or text',
  })
  .transform(String);

export const automationSchema = planPart(
  {
    pause: z
      .union([z.boolean(), list(word(AUTOMATION_KINDS))], { error: 'true, false or a list of kinds, such as ["flow"]' })
      .default(false)
      .transform((pause): readonly AutomationKind[] => (pause === true ? AUTOMATION_KINDS : pause || []))
      .describe('Switch automation off, for the whole org, while the job writes: true, or a list of kinds.'),
    except: list(z.string({ error: 'a name, such as "Account.My_Rule"' }).trim().min(1))
      .default([])
      .describe('The rules, flows, triggers and handlers that stay on.'),
    permissionSets: list(name('The API name of a permission set.'))
      .default([])
      .describe('Permission sets that the running user has while the job writes.'),
    settings: z
      .record(z.string(), z.record(z.string(), settingValue, { error: 'fields and their values in { }' }), {
        error: 'an object such as { "Bypass__c": { "Triggers__c": true } }',
      })
      .default({})
      .describe("The running user's values of hierarchy custom settings while the job writes."),
  },
  { strict: true },
).describe("How import and undo get past the target's automation.");

export const privacySchema = planPart(
  {
    clear: qualifiedFields('Product2.Name', 'The text fields that are exported as they are, each as Object.Field.'),
    accept: qualifiedFields('Product2.Name', 'The fields that someone has looked at, and that the scan lets pass.'),
  },
  { strict: true },
).describe('Makes export refuse any text field that is neither masked nor listed in clear.');

const shiftDatesFrom = planPart(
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
  .union([flag('Shift from the day of the export.').unwrap(), shiftDatesFrom], {
    error: 'true, false or an object such as { "from": "2025-01-31" }',
  })
  .transform((value): ShiftDatesBlock | undefined => (value === true ? { except: [] } : value || undefined))
  .describe('Move dates and times, at import, by the days since the export.');

export const acceptWarningsSchema = list(z.string({ error: 'a warning code, such as "ownerReplaced"' }).trim())
  .superRefine((codes, context) => {
    const known = allWarningCodes();
    for (const [index, code] of codes.entries()) {
      if (!known.has(code)) refuse(context, [index], 'unknownWarningCode', code, nearestNames(code, known).join(', '));
    }
  })
  .describe('The codes of the warnings that --strict lets pass, such as "ownerReplaced".');

export type AutomationBlock = z.output<typeof automationSchema>;
export type PrivacyBlock = z.output<typeof privacySchema>;
export type ShiftDatesBlock = z.output<typeof shiftDatesFrom>;
