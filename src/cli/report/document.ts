/** The parts that every HTML page shares. */
import { markup, type Markup } from './markup.ts';
import { STYLE } from './style.ts';

export type HtmlTable = {
  title?: Markup | string;
  columns: Array<{ name: string; numeric?: boolean }>;
  rows: Array<Array<Markup | string | number | undefined>>;
  /** Whether the last row holds the totals. */
  totalled?: boolean;
};

export function drawTable({ title, columns, rows, totalled }: HtmlTable): Markup {
  const align = (index: number): Markup | false => Boolean(columns[index]?.numeric) && markup` class="numeric"`;
  return markup`
<div class="panel${totalled && ' totalled'}"><table>${title && markup`<caption>${title}</caption>`}
<thead><tr>${columns.map(({ name }, index) => markup`<th${align(index)}>${name}</th>`)}</tr></thead>
<tbody>${rows.map((row) => markup`<tr>${row.map((cell, index) => markup`<td${align(index)}>${cell}</td>`)}</tr>\n`)}</tbody>
</table></div>`;
}

export const drawFigures = (figures: Array<{ label: string; value: string }>): Markup =>
  markup`<dl>${figures.map(({ label, value }) => markup`<div><dt>${label}</dt><dd>${value}</dd></div>`)}</dl>`;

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
