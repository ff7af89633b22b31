import type { EstimateResult } from '../job/estimate.ts';
import { bundle } from '../core/messages.ts';
import type { SetSelection } from '../select/report/result.ts';
import { count, size } from '../core/format.ts';
import type { Printer } from './planCommand.ts';
import {
  estimateTables,
  fitVerdict,
  MAX_JOINS_SHOWN,
  objectTable,
  setHeading,
  setNotes,
  setsShown,
  totalOf,
  whyNot,
  whyTable,
  type SelectionTable,
} from './selectionView.ts';

const messages = bundle('selection');

function print(out: Printer, { title, columns, rows }: SelectionTable): void {
  out.showTable({
    title,
    columns: columns.map(({ name, numeric }) => ({ key: name, name, numeric })),
    data: rows.map((row) => Object.fromEntries(columns.map(({ name }, index) => [name, row[index]]))),
  });
}

function printSets(out: Printer, sets: SetSelection[], tablesOf: (set: SetSelection) => SelectionTable[]): void {
  out.log();
  for (const set of setsShown(sets)) {
    out.log([setHeading(set), ...setNotes(set), ''].join('\n'));
    for (const table of tablesOf(set)) print(out, table);
  }
}

export function showEstimate(out: Printer, estimate: EstimateResult): void {
  const { sets, why, storageBytes, apiCalls } = estimate;
  const figures = [count(totalOf(sets, 'uniqueRows')), size(storageBytes), count(apiCalls)];
  out.log([fitVerdict(estimate), messages.getMessage('summary.estimate', figures)].filter(Boolean).join('\n'));
  if (why?.chain.length) print(out, whyTable(why));
  else if (why) out.log(whyNot(why));
  printSets(out, sets, (set) => estimateTables(set, { brief: true }));
  const hiddenJoins = sets.flatMap(({ joins }) => (joins.length > MAX_JOINS_SHOWN ? joins : []));
  if (hiddenJoins.length > 0) out.log(messages.getMessage('joinsHidden', [hiddenJoins.length]));
}

export function showExport(out: Printer, { sets, apiCalls }: { sets: SetSelection[]; apiCalls: number }): void {
  printSets(out, sets, (set) => [objectTable(set)]);
  out.log(messages.getMessage('summary.export', [count(totalOf(sets, 'uniqueRows')), count(apiCalls)]));
}
