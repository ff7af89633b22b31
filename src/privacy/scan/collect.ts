/** Notes what the scan needs to know of each record while it is masked, which is the only time that its real values are at hand. */
import type { Row } from '../../core/row.ts';
import { NAME_PARTS, sameName } from '../../schema/describe.ts';
import type { ColumnMasker } from '../../transform/mask/columns.ts';
import { qualifiedName } from '../../transform/mask/masksByField.ts';
import type { FieldMask } from '../../transform/mask/rules.ts';
import type { RealValues, TermSource } from './realValues.ts';
import { fullNameTerms, termsOf, valueKindOf, wordsIn } from './terms.ts';

export type Collector = (real: Row, masked: Row) => void;

type MaskedColumn = TermSource & { column: string };

/** A value that a mask's regex spares is not searched for. */
const replacedValue = (column: string, real: Row, masked: Row): string | undefined =>
  real[column] && real[column] !== masked[column] ? real[column] : undefined;

const isNamePart = ({ field }: FieldMask): boolean => NAME_PARTS.includes(field.name);

export function realValueCollectors(realValues: RealValues, maskers: Map<string, ColumnMasker>): Collector[] {
  const columns = [...maskers]
    // Where a person's name has columns for its parts, those give the same terms.
    .filter(([column, { masks }]) => !(column === 'Name' && maskers.has('LastName') && masks.every(isNamePart)))
    .flatMap(([column, masker]) => maskedColumn(column, masker) ?? []);
  const collectors = columns.map(({ column, field, kind }): Collector => {
    const collect = realValues.collector({ field, kind });
    return (real, masked) => {
      const value = replacedValue(column, real, masked);
      if (value) collect(termsOf(kind, value));
    };
  });
  return [...collectors, ...fullNameCollector(realValues, columns)];
}

function maskedColumn(column: string, { masks, empties }: ColumnMasker): MaskedColumn | undefined {
  if (empties) return undefined;
  const name = column.split('.').at(-1);
  const namePart = masks.find(isNamePart);
  const mask = masks.find(({ field }) => field.name === name);
  if (!mask && namePart && name === 'Name') return { column, field: `${namePart.object.name}.Name`, kind: 'fullName' };
  const kind = mask && valueKindOf(mask);
  return mask && kind && { column, field: qualifiedName(mask), kind };
}

/** A first and a last name are searched for together too, since either may be a common word. */
function fullNameCollector(realValues: RealValues, columns: MaskedColumn[]): Collector[] {
  const [first, last] = (['firstName', 'lastName'] as const).map((kind) => {
    const ofKind = columns.filter((one) => one.kind === kind && !one.column.includes('.'));
    return ofKind.find(({ column }) => sameName(column, kind)) ?? ofKind[0];
  });
  if (!last) return [];
  const collect = realValues.collector({ field: last.field, kind: 'fullName' });
  const collector: Collector = (real, masked) => {
    const firstName = real[first?.column ?? 'FirstName'];
    const lastName = replacedValue(last.column, real, masked);
    if (firstName && lastName) collect(fullNameTerms(wordsIn(firstName), wordsIn(lastName)));
  };
  return [collector];
}
