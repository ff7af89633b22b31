import type { EstimateResult } from '../../job/estimate.ts';
import { bundle } from '../../core/messages.ts';
import type { SetSelection } from '../../select/report/result.ts';
import { count, size } from '../../core/format.ts';
import {
  estimateTables,
  fitVerdict,
  setHeading,
  setNotes,
  setsShown,
  totalOf,
  whyNot,
  whyTable,
} from '../selectionView.ts';
import { drawFigures, drawTable, htmlPage } from './document.ts';
import { drawGraph } from './graph.ts';
import { markup, type Markup } from './markup.ts';

const messages = bundle('report');

const drawSet = (set: SetSelection): Markup => markup`
<section>
<h2>${setHeading(set)}</h2>
${setNotes(set).map((note) => markup`<p>${note}</p>`)}
${drawGraph(set)}
<div class="tables">${estimateTables(set).map(drawTable)}</div>
</section>`;

function drawTotals({ sets, storageBytes, apiCalls }: EstimateResult): Markup {
  const figures = {
    rows: count(totalOf(sets, 'uniqueRows')),
    storage: size(storageBytes),
    objects: count(new Set(sets.flatMap(({ objects }) => objects.map(({ name }) => name))).size),
    calls: count(apiCalls),
  };
  return drawFigures(
    Object.entries(figures).map(([name, value]) => ({ label: messages.getMessage(`figure.${name}`), value })),
  );
}

export function reportPage(estimate: EstimateResult): string {
  const { sets, against, why } = estimate;
  return htmlPage(
    messages.getMessage('title'),
    markup`${drawTotals(estimate)}
${against && markup`<p class="verdict${against.fits && ' fits'}">${fitVerdict(estimate)}</p>`}
${why && markup`<div class="tables">${why.chain.length > 0 ? drawTable(whyTable(why)) : markup`<p>${whyNot(why)}</p>`}</div>`}
${setsShown(sets).map(drawSet)}`,
  );
}
