import { z } from 'zod';
import { AUTOMATION_KINDS, type AutomationBlock } from '../plan.ts';
import { keyed } from './keys.ts';
import { list, name, word } from './values.ts';

const settingValue = z.union([z.boolean(), z.number(), z.string().trim().min(1)], {
  error: 'true, false, a number or text',
});

export const automationSchema = keyed(
  {
    pause: z
      .union([z.boolean(), list(word(AUTOMATION_KINDS))], { error: 'true, false or a list of kinds, such as ["flow"]' })
      .optional()
      .describe('Switch automation off, for the whole org, while the job writes: true, or a list of kinds.'),
    except: list(z.string({ error: 'a name, such as "Account.My_Rule"' }).trim().min(1))
      .optional()
      .describe('The rules, flows, triggers and handlers that stay on.'),
    permissionSets: list(name('The API name of a permission set.'))
      .optional()
      .describe('Permission sets that the running user has while the job writes.'),
    settings: z
      .record(z.string(), z.record(z.string(), settingValue, { error: 'fields and their values in { }' }), {
        error: 'an object such as { "Bypass__c": { "Triggers__c": true } }',
      })
      .optional()
      .describe("The running user's values of hierarchy custom settings while the job writes."),
  },
  { strict: true },
).describe("How import and undo get past the target's automation.");

export function automationOf(json: z.output<typeof automationSchema> = {}): AutomationBlock {
  const settings = Object.entries(json.settings ?? {}).map(([setting, values]) => {
    const texts = Object.entries(values).map(([field, value]) => [field, String(value)] as const);
    return [setting, Object.fromEntries(texts)] as const;
  });
  return {
    pause: json.pause === true ? AUTOMATION_KINDS : json.pause || [],
    except: json.except ?? [],
    permissionSets: json.permissionSets ?? [],
    settings: Object.fromEntries(settings),
  };
}
