/** A seeded source of whole numbers below a bound. */
export function seededRandom(seed: number) {
  let state = seed | 0;
  return (bound: number) => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) % bound;
  };
}

export function shuffle<T>(items: T[], random: (bound: number) => number) {
  for (let last = items.length - 1; last > 0; last--) {
    const other = random(last + 1);
    const item = items[last];
    items[last] = items[other];
    items[other] = item;
  }
  return items;
}
