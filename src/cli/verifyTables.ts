import type { VerifyResult } from '../job/verify.ts';
import { MISSING_PARENT, type Difference } from '../load/model/difference.ts';
import { bundle } from '../core/messages.ts';
import { count, shortened } from '../core/format.ts';
import type { Printer } from './planCommand.ts';

const messages = bundle('subset.verify');

const DIFFERENCES_SHOWN = 50;
const CHARACTERS_SHOWN = 100;

const shorten = (value?: string | null) => value && shortened(value, CHARACTERS_SHOWN);

/** The differences to show: one of each object, kind and field, then a second of each, and so on, so that one common difference does not crowd out the others. */
function sample(differences: Difference[]): Difference[] {
  const turns = new Map<string, number>();
  const ranked = differences.map((difference) => {
    const group = [difference.object, difference.kind, difference.field].join();
    const turn = turns.get(group) ?? 0;
    turns.set(group, turn + 1);
    return { difference, turn };
  });
  const chosen = new Set(ranked.toSorted((a, b) => a.turn - b.turn).slice(0, DIFFERENCES_SHOWN));
  return ranked.filter((entry) => chosen.has(entry)).map(({ difference }) => difference);
}

export function showVerify(
  out: Printer,
  { sets, total, changedByOrg, differences }: VerifyResult,
  comparedWith: 'files' | 'sourceOrg',
): void {
  const expectation = messages.getMessage(`comparedWith.${comparedWith}`);
  const objects = sets.flatMap(({ set, objects }) =>
    objects.map(({ name, ...counts }) => ({ ...(sets.length > 1 && { set }), object: name, ...counts })),
  );
  out.showTable({ data: objects });
  if (total + changedByOrg === 0) {
    const hasRows = objects.some(({ read }) => read > 0);
    out.log(hasRows ? messages.getMessage('same', [expectation]) : messages.getMessage('noRows'));
    return;
  }
  const shown = sample(differences);
  const hasFields = shown.some(({ field }) => field);
  out.showTable({
    data: shown.map(({ object, row, kind, field, expected, actual }) => ({
      object,
      row,
      kind,
      ...(hasFields && {
        field,
        file: kind === 'link' && expected === MISSING_PARENT ? messages.getMessage('missingParent') : shorten(expected),
        org: shorten(actual),
      }),
    })),
  });
  if (changedByOrg > 0) out.log(messages.getMessage('changedByOrg', [count(changedByOrg)]));
  out.log(
    total > 0 ? messages.getMessage('different', [count(total)]) : messages.getMessage('otherwiseSame', [expectation]),
  );
  if (shown.length < total + changedByOrg) out.log(messages.getMessage('shownInPart', [shown.length]));
}
