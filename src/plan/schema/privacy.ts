import { z } from 'zod';
import { keyed } from './keys.ts';
import { list } from './values.ts';

const fields = (description: string) =>
  list(
    z
      .string({ error: 'an object and a field, such as "Product2.Name"' })
      .trim()
      .regex(/^[A-Za-z]\w*\.[A-Za-z]\w*$/),
  )
    .optional()
    .describe(description);

export const privacySchema = keyed(
  {
    clear: fields('The text fields that are exported as they are, each as Object.Field.'),
    accept: fields('The fields that someone has looked at, and that the scan lets pass.'),
  },
  { strict: true },
).describe('Makes export refuse any text field that is neither masked nor listed in clear.');
