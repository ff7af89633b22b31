/** Chooses the links that a graph draws. */
import type { Card, Line } from './cards.ts';

/** From a parent to the first line of a relationship on the child's card. */
export type Arrow = { parent: string; card: Card; line: Line };

/** More than these make a tangle in which the path cannot be followed. */
const MAX_LINKS = 30;
const USES = ['down', 'up', 'unused'];

/** The links to draw: all if they are few, or else the path and just enough others to keep every card attached. */
export function linksOf(cards: Card[]): { links: Arrow[]; thinned: boolean } {
  const all = cards.flatMap((card) =>
    card.lines
      .filter((line) => card.lines.find(({ relationship }) => relationship === line.relationship) === line)
      .flatMap((line) => line.relationship.parents.map((parent) => ({ parent, card, line })))
      .filter(({ parent }) => parent !== card.name && cards.some(({ name }) => name === parent)),
  );
  if (all.length <= MAX_LINKS) return { links: all, thinned: false };

  const fromStart = ({ parent }: Arrow): boolean =>
    cards.some((card) => card.name === parent && card.startingRows !== undefined);
  const ranked = all.toSorted(
    (a, b) =>
      USES.indexOf(a.line.use) - USES.indexOf(b.line.use) ||
      b.line.rows - a.line.rows ||
      Number(fromStart(b)) - Number(fromStart(a)),
  );
  // A polymorphic lookup keeps one parent, since most of those that it could have give it no row.
  const onePerLookup = ranked.filter((link) => ranked.find(({ line }) => line === link.line) === link);
  // A link off the path is drawn only if it connects two groups of cards that no earlier link has connected.
  const joinedTo = new Map<string, string>();
  const groupOf = (name: string): string => (joinedTo.has(name) ? groupOf(joinedTo.get(name)!) : name);
  const links = onePerLookup.filter((link) => {
    const above = groupOf(link.parent);
    const below = groupOf(link.card.name);
    if (above !== below) joinedTo.set(below, above);
    return above !== below || link.line.use === 'down';
  });
  return { links: all.filter((link) => links.includes(link)), thinned: links.length < all.length };
}
