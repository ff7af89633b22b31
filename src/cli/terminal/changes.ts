/** What a dry run prints of the changes that it predicts. */
import { bundle } from '../../core/messages.ts';
import type { Change } from '../../load/changes/predictChanges.ts';
import type { ChangeReport } from '../../load/changes/reportChanges.ts';
import { ACTIONS_IN_ORDER } from '../jobView.ts';
import type { Printer } from '../planCommand.ts';

const messages = bundle('changes');

const MOST_LINES = 40;
const LONGEST_CELL = 40;
/** Of two long values, so much is shown before the first character in which they differ. */
const LEAD_IN = 10;

export function showChanges(out: Printer, { changes, totalChanges, changesFile }: Partial<ChangeReport>): void {
  if (!changes) return;
  if (changes.length === 0) return out.log(`${messages.getMessage('noChanges')}\n`);
  const lines = ACTIONS_IN_ORDER.flatMap((action) => changes.filter((one) => one.action === action)).flatMap(linesOf);
  out.showTable({ title: messages.getMessage('title'), data: lines.slice(0, MOST_LINES) });
  const isComplete = lines.length <= MOST_LINES && changes.length === totalChanges;
  const summary = [messages.getMessage(isComplete ? 'allShown' : 'someShown', [totalChanges])];
  if (changesFile) summary.push(messages.getMessage('inFile', [changesFile]));
  out.log(`${summary.join(' ')}\n`);
}

/** An update has a line for each field. An insert or a delete has one line. */
function linesOf({ object, key, action, fields }: Change): Array<Record<string, string>> {
  const record = { action, object, key: excerpt(key) };
  if (action !== 'update' || fields.length === 0) return [record];
  return fields.map(({ field, from, to }) => {
    const start = from && to ? Math.max(0, firstDifference(from, to) - LEAD_IN) : 0;
    const shown = (value: string | null): string => (value ? excerpt(value, start) : messages.getMessage('empty'));
    return { ...record, field, from: shown(from), to: shown(to) };
  });
}

function firstDifference(a: string, b: string): number {
  let index = 0;
  while (index < a.length && a[index] === b[index]) index++;
  return index;
}

function excerpt(text: string, start = 0): string {
  if (text.length <= LONGEST_CELL) return text;
  const end = start + LONGEST_CELL;
  return `${start > 0 ? '…' : ''}${text.slice(start, end).toWellFormed()}${end < text.length ? '…' : ''}`;
}
