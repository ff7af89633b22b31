type Entry = { dispose: () => unknown; inTest: boolean; suite?: object };

let entries: Entry[] = [];
let inTest = false;

/** Disposes of something after the present test or, if it is made in a `before` hook, after the suite. */
export function afterwards(dispose: () => unknown) {
  entries.push({ dispose, inTest });
}

async function dispose(isDue: (entry: Entry) => boolean) {
  const due = entries.filter(isDue);
  entries = entries.filter((entry) => !due.includes(entry));
  for (const entry of due.reverse()) await entry.dispose();
}

export async function enterTest(test) {
  const suites = [];
  for (let suite = test.parent; suite; suite = suite.parent) suites.push(suite);
  // Mocha does not say whose hook made a thing, so it lasts as long as the outermost suite round the next test.
  for (const entry of entries) entry.suite ??= suites.at(-2) ?? suites[0];
  await dispose((entry) => !suites.includes(entry.suite));
  inTest = true;
}

export function cleanUp(extent: 'test' | 'all') {
  inTest = false;
  return dispose((entry) => extent === 'all' || entry.inTest);
}
