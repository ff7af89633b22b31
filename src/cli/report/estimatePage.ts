/** The page of `estimate --html`: the object graph of each set, and all its tables. */
import { size } from '../../core/format.ts';
import { bundle } from '../../core/messages.ts';
import type { EstimateResult } from '../../job/estimate.ts';
import type { SetSelection } from '../../select/report/result.ts';
import * as view from '../selectionView.ts';
import { drawFigures, drawTable, drawVerdict, htmlPage } from './document.ts';
import { drawGraph } from './graph.ts';
import { markup, type Markup } from './markup.ts';

const messages = bundle('report');

export function estimatePage({ sets, against, why, storageBytes, apiCalls }: EstimateResult): string {
  const figures = {
    rows: view.totalOf(sets, 'uniqueRows'),
    storage: size(storageBytes),
    objects: new Set(sets.flatMap(({ objects }) => objects.map(({ name }) => name))).size,
    calls: apiCalls,
  };
  return htmlPage(
    messages.getMessage('title'),
    markup`${drawFigures(figures, (key) => messages.getMessage(`figure.${key}`))}
${against && drawVerdict(view.fitVerdict(against, storageBytes), against.fits)}
${why && markup`<div class="tables">${drawTable(view.whyTable(why)) || markup`<p>${view.whyNot(why)}</p>`}</div>`}
${view.setsShown(sets).map(drawSet)}`,
  );
}

function drawSet(set: SetSelection): Markup {
  const tables = [view.objectTable(set), view.largestTable(set), view.hierarchyTable(set), ...view.joinTables(set)];
  return markup`
<section>
<h2>${view.setHeading(set)}</h2>
${view.setNotes(set).map((note) => markup`<p>${note}</p>`)}
${drawGraph(set)}
<div class="tables">${tables.map(drawTable)}</div>
</section>`;
}
