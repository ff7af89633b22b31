/** What verify prints. */
import type { VerifyResult } from '../../job/verify.ts';
import { bundle } from '../../core/messages.ts';
import { shortened } from '../../core/format.ts';
import { MISSING_PARENT, type Difference } from '../../verify/differences.ts';
import type { Printer } from '../planCommand.ts';

const messages = bundle('subset.verify');

const DIFFERENCES_SHOWN = 50;
const CHARACTERS_SHOWN = 100;

function lineOf({ object, row, name, kind, field, expected, actual }: Difference): Record<string, unknown> {
  const label = name ? `${shortened(name, CHARACTERS_SHOWN)} ${row}`.trim() : row;
  if (!field) return { object, row: label, kind };
  const inFile = kind === 'link' && expected === MISSING_PARENT ? messages.getMessage('missingParent') : expected;
  const [file, org] = [inFile, actual].map((value) => shortened(value ?? '', CHARACTERS_SHOWN));
  return { object, row: label, kind, field, file, org };
}

/** The differences to show: one of each object, kind and field, then a second of each, and so on, so that one common difference does not crowd out the others. */
function sample(differences: Difference[]): Difference[] {
  const groups = Map.groupBy(differences, ({ object, kind, field }) => [object, kind, field].join());
  const ranked = [...groups.values()].flatMap((group) => group.map((difference, turn) => ({ difference, turn })));
  const chosen = ranked.sort((a, b) => a.turn - b.turn).slice(0, DIFFERENCES_SHOWN);
  return differences.filter((one) => chosen.some(({ difference }) => difference === one));
}

export function showVerify(out: Printer, result: VerifyResult, comparedWith: 'files' | 'sourceOrg'): void {
  const { sets, total, changedByOrg, referenceRows, leftRecords, differences } = result;
  const expectation = messages.getMessage(`comparedWith.${comparedWith}`);
  const objects = sets.flatMap(({ set, objects }) =>
    objects.map(({ name, ...counts }) => ({ ...(sets.length > 1 && { set }), object: name, ...counts })),
  );
  out.showTable({ data: objects });
  if (total + changedByOrg + referenceRows + leftRecords === 0) {
    const hasRows = objects.some(({ read }) => read > 0);
    out.log(hasRows ? messages.getMessage('same', [expectation]) : messages.getMessage('noRows'));
    return;
  }
  const shown = sample(differences);
  out.showTable({ data: shown.map(lineOf) });
  if (changedByOrg > 0) out.log(messages.getMessage('changedByOrg', [changedByOrg]));
  if (referenceRows > 0) out.log(messages.getMessage('referenceRows', [referenceRows]));
  if (leftRecords > 0) out.log(messages.getMessage('leftRecords', [leftRecords, expectation]));
  if (total > 0) out.log(messages.getMessage('different', [total]));
  else out.log(messages.getMessage('otherwiseSame', [expectation]));
  if (shown.length < total + changedByOrg) out.log(messages.getMessage('shownInPart', [shown.length]));
}
