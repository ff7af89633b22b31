/** Draws a set's graph as SVG. */
import { bundle } from '../../core/messages.ts';
import type { SetSelection } from '../../select/report/result.ts';
import { count } from '../../core/format.ts';
import { cardsOf, type Card, type Line } from './cards.ts';
import { HEAD_HEIGHT, layOutCards, lineOffset, type PlacedCard } from './layout.ts';
import { linksOf } from './links.ts';
import { markup, type Markup } from './markup.ts';

const messages = bundle('report');

/** The cards' text is monospaced, so its width is known without a browser. */
const CHARACTER_WIDTH = 7.3;
const PADDING = 10;
const BADGE_WIDTH = 38;
const MIN_WIDTH = 190;
const MAX_WIDTH = 250;
const ARROWS = { down: '↓', up: '↑' };

const widthOf = (label: string, rows: number, indent: number): number =>
  2 * PADDING + indent + CHARACTER_WIDTH * (label.length + 2 + count(rows).length);

function cardWidth(cards: Card[]): number {
  const widths = cards.flatMap(({ name, rows, lines }) => [
    widthOf(name, rows, 0),
    ...lines.map((line) => widthOf(labelOf(line), line.rows, BADGE_WIDTH)),
  ]);
  return Math.ceil(Math.min(MAX_WIDTH, Math.max(MIN_WIDTH, ...widths)));
}

function labelOf({ field, relationship: { parents, child } }: Line): string {
  if (parents.length > 1) return `${field} ×${parents.length}`;
  return parents.includes(child) ? `${field} ↺` : field;
}

/** A label on the left and a count on the right. A label that is too long loses its middle. */
function row(label: string, rows: number, indent: number, y: number, width: number): Markup {
  const room = label.length - Math.ceil((widthOf(label, rows, indent) - width) / CHARACTER_WIDTH);
  const shown = room >= label.length ? label : `${label.slice(0, room / 2)}…${label.slice(1 - Math.ceil(room / 2))}`;
  return markup`<text x="${PADDING + indent}" y="${y}">${shown}</text><text class="rows" x="${width - PADDING}" y="${y}">${count(rows)}</text>`;
}

const badge = (text: string, y: number): Markup =>
  markup`<rect class="badge" x="${PADDING - 2}" y="${y - 8}" width="${BADGE_WIDTH - 4}" height="16" rx="8"/><text class="order" x="${PADDING + BADGE_WIDTH / 2 - 4}" y="${y}">${text}</text>`;

function drawLine(card: Card, line: Line, width: number): Markup {
  const { use, joins, rows, relationship } = line;
  const y = lineOffset(card, line);
  const hint = messages.getMessage(`hint.${use}`, [
    relationship.name,
    relationship.parents.join(', '),
    ...(use === 'unused' ? [] : [joins.join(', ')]),
  ]);
  const order = use !== 'unused' && badge(`${joins[0]}${joins.length > 1 ? '+' : ''}${ARROWS[use]}`, y);
  return markup`<g class="line ${use}"><title>${hint}</title>${order}${row(labelOf(line), rows, BADGE_WIDTH, y, width)}</g>`;
}

function drawCard(card: PlacedCard, width: number): Markup {
  const { name, rows, startingRows, lines, x, y, height } = card;
  const kindByRows = rows === 0 ? 'empty' : 'selected';
  const kind = startingRows === undefined ? kindByRows : 'start';
  const start =
    startingRows !== undefined &&
    markup`<g class="line">${row(messages.getMessage('startingRows'), startingRows, 0, lineOffset(card), width)}</g>`;
  return markup`
<g class="card ${kind}" transform="translate(${Math.round(x)} ${Math.round(y)})">
<rect class="body" width="${width}" height="${height}" rx="7"/>
<g class="head"><title>${name}</title><rect x="2" y="2" width="${width - 4}" height="${HEAD_HEIGHT - 4}" rx="5"/>${row(name, rows, 0, HEAD_HEIGHT / 2, width)}</g>
${start}${lines.map((line) => drawLine(card, line, width))}
</g>`;
}

/** The set's objects and relationships as SVG. It may shrink a little to fit the page; beyond that it scrolls. */
export function drawGraph(set: SetSelection): Markup {
  const unplaced = cardsOf(set);
  const eachWidth = cardWidth(unplaced);
  const { links, thinned } = linksOf(unplaced);
  const { width, height, cards, curves } = layOutCards(unplaced, links, eachWidth);
  return markup`<figure class="panel"><div class="canvas">
<svg role="img" aria-label="${messages.getMessage('graph')}" viewBox="0 0 ${width} ${height}" style="max-width:${width}px;min-width:${Math.round(width * 0.7)}px">
${curves.map(({ name, use, path }) => markup`<path class="link ${use}" d="${path}"><title>${name}</title></path>`)}
${cards.map((card) => drawCard(card, eachWidth))}
</svg></div>
<figcaption>
${['down', 'up', 'unused'].map((use) => markup`<span><i class="${use}"></i>${messages.getMessage(`legend.${use}`)}</span>`)}
${messages.getMessages('legend.marks').map((text) => markup`<span>${text}</span>`)}
${thinned && markup`<span>${messages.getMessage('legend.thinned')}</span>`}
</figcaption></figure>`;
}
