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
  type SelectionTable,
} from '../selectionView.ts';
import { drawGraph } from './graph.ts';
import { markup, type Markup } from './markup.ts';
import { STYLE } from './style.ts';

const messages = bundle('report');

function drawTable({ title, columns, rows, totalled }: SelectionTable): Markup {
  const align = (index: number): Markup | false => Boolean(columns[index]?.numeric) && markup` class="numeric"`;
  return markup`
<div class="panel${totalled && ' totalled'}"><table><caption>${title}</caption>
<thead><tr>${columns.map(({ name }, index) => markup`<th${align(index)}>${name}</th>`)}</tr></thead>
<tbody>${rows.map((row) => markup`<tr>${row.map((cell, index) => markup`<td${align(index)}>${cell}</td>`)}</tr>\n`)}</tbody>
</table></div>`;
}

const drawSet = (set: SetSelection): Markup => markup`
<section>
<h2>${setHeading(set)}</h2>
${setNotes(set).map((note) => markup`<p>${note}</p>`)}
${drawGraph(set)}
<div class="tables">${estimateTables(set).map(drawTable)}</div>
</section>`;

function drawFigures({ sets, storageBytes, apiCalls }: EstimateResult): Markup {
  const figures = {
    rows: count(totalOf(sets, 'uniqueRows')),
    storage: size(storageBytes),
    objects: count(new Set(sets.flatMap(({ objects }) => objects.map(({ name }) => name))).size),
    calls: count(apiCalls),
  };
  return markup`<dl>${Object.entries(figures).map(
    ([name, value]) => markup`<div><dt>${messages.getMessage(`figure.${name}`)}</dt><dd>${value}</dd></div>`,
  )}</dl>`;
}

/** A page that loads nothing and runs nothing; its policy tells the browser to hold it to that. */
export function reportPage(estimate: EstimateResult): string {
  const { sets, against, why } = estimate;
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${messages.getMessage('title')}</title>
<style>${STYLE}</style>
</head>
<body>
<h1>${messages.getMessage('title')}</h1>
${drawFigures(estimate)}
${against && markup`<p class="verdict${against.fits && ' fits'}">${fitVerdict(estimate)}</p>`}
${why && markup`<div class="tables">${why.chain.length > 0 ? drawTable(whyTable(why)) : markup`<p>${whyNot(why)}</p>`}</div>`}
${setsShown(sets).map(drawSet)}
</body>
</html>
`.text;
}
