import { keyed } from './keys.ts';
import { qualifiedFields } from './values.ts';

export const privacySchema = keyed(
  {
    clear: qualifiedFields('Product2.Name', 'The text fields that are exported as they are, each as Object.Field.'),
    accept: qualifiedFields('Product2.Name', 'The fields that someone has looked at, and that the scan lets pass.'),
  },
  { strict: true },
).describe('Makes export refuse any text field that is neither masked nor listed in clear.');
