import { isText } from '../csv/values.ts';
import type { ImportFile, ImportStep, RowTransform } from './rowTransform.ts';

/** `allowFieldTruncation`: cuts text to the length of the target's field. */
export const truncation: RowTransform = {
  prepareImport: ({ plan }) => (plan.allowFieldTruncation ? { bind } : undefined),
};

function bind({ columns, addedFields }: ImportFile): ImportStep {
  const added = addedFields.map((field) => ({ name: field.name, field }));
  const limits = [...columns, ...added].flatMap(({ name, field }) =>
    field?.length && isText(field.type) ? [{ name, length: field.length }] : [],
  );
  return {
    apply(rows) {
      for (const { row } of rows) {
        for (const { name, length } of limits) {
          const text = row[name];
          if (text && text.length > length) row[name] = withoutHalfEmoji(text.slice(0, length)).trimEnd();
        }
      }
    },
  };
}

const withoutHalfEmoji = (text: string): string => text.replace(/[\uD800-\uDBFF]$/, '');
