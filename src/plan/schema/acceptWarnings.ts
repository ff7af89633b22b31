import { z } from 'zod';
import { allWarningCodes } from '../../core/warningCodes.ts';
import { nearestNames } from '../../schema/nearest.ts';
import { list, refuse } from './values.ts';

export const acceptWarningsSchema = list(z.string({ error: 'a warning code, such as "ownerReplaced"' }).trim())
  .superRefine((codes, context) => {
    const known = allWarningCodes();
    for (const [index, code] of codes.entries()) {
      if (!known.has(code)) refuse(context, [index], 'unknownWarningCode', code, nearestNames(code, known).join(', '));
    }
  })
  .describe('The codes of the warnings that --strict lets pass, such as "ownerReplaced".');
