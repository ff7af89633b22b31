/** The parts that every HTML page shares. */
import { count } from '../../core/format.ts';
import { columnsOf, type TableSpec } from '../table.ts';
import { markup, type Content, type Markup } from './markup.ts';
import { STYLE } from './style.ts';

const contentOf = (cell: unknown): Content => (typeof cell === 'number' ? count(cell) : (cell as Content));

/** Nothing for a table with no rows. The title and the cells may be markup. */
export function drawTable({ title, ...table }: Omit<TableSpec, 'title'> & { title?: Content }): Markup | false {
  if (table.data.length === 0) return false;
  const columns = columnsOf(table);
  const align = (index: number): Content => columns[index]!.horizontalAlignment === 'right' && markup` class="numeric"`;
  const rows = table.data.map((row) => columns.map(({ key }) => contentOf(row[key])));
  return markup`
<div class="panel${table.totalled && ' totalled'}"><table>${title && markup`<caption>${title}</caption>`}
<thead><tr>${columns.map(({ name }, index) => markup`<th${align(index)}>${name}</th>`)}</tr></thead>
<tbody>${rows.map((row) => markup`<tr>${row.map((cell, index) => markup`<td${align(index)}>${cell}</td>`)}</tr>\n`)}</tbody>
</table></div>`;
}

/** The large numbers at the top of a page. */
export function drawFigures(figures: Record<string, string | number>, labelOf: (key: string) => string): Markup {
  const items = Object.entries(figures).map(([key, value]) => [labelOf(key), contentOf(value)]);
  return markup`<dl>${items.map(([label, value]) => markup`<div><dt>${label}</dt><dd>${value}</dd></div>`)}</dl>`;
}

export const drawList = (items: string[]): Markup => markup`<ul>${items.map((item) => markup`<li>${item}</li>`)}</ul>`;

export const drawVerdict = (text: string, isGood: boolean): Markup =>
  markup`<p class="verdict${isGood && ' fits'}">${text}</p>`;

/** `2030-01-31 09:05`, in UTC. */
export const timeText = (time: Date): string => time.toISOString().slice(0, 16).replace('T', ' ');

/** A page that loads nothing and runs nothing; its policy tells the browser to hold it to that. */
export const htmlPage = (title: string, body: Markup): string =>
  markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${STYLE}</style>
</head>
<body>
<h1>${title}</h1>
${body}
</body>
</html>
`.text;
