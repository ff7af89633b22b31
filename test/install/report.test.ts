import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'chai';
import { chromium } from 'playwright-core';
import { afterwards, subset, workspace } from '../support/index.ts';
import { keyedBy, thirtyObjects, threeObjects } from '../ux/worlds.ts';

function findChromium() {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
    ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)),
  );
  const path = process.env.CHROMIUM_BIN ?? onPath.find(existsSync);
  if (!path) throw new Error('Install Chromium, or set CHROMIUM_BIN to its path.');
  return path;
}

const boxesOf = (locator) =>
  locator.evaluateAll((all) => all.map((element) => element.getBoundingClientRect().toJSON()));
const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top + 1 < b.bottom && b.top + 1 < a.bottom;
const overlapping = (boxes) => boxes.filter((box, index) => boxes.slice(0, index).some((other) => overlap(box, other)));

describe('the HTML report in Chromium', () => {
  let browser;

  before(async () => {
    const args = [
      '--disable-gpu',
      '--disable-quic',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
    ];
    browser = await chromium.launch({ executablePath: findChromium(), args });
    afterwards(() => browser.close());
  });

  async function open({ org, plan }) {
    const folder = workspace(plan);
    const file = folder.path('out/report.html');
    const { result, error } = await subset(
      'estimate',
      '--target-org',
      org.username,
      '--dir',
      folder.dir,
      '--html',
      file,
    );
    expect(error).to.equal(undefined);
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, offline: true });
    const events = [];
    page.on('request', (request) => events.push(request.url())).on('console', (line) => events.push(line.text()));
    await page.goto(pathToFileURL(file).href);
    expect(events, 'requests and console lines').to.deep.equal([pathToFileURL(file).href]);
    return { page, set: result.sets[0] };
  }

  for (const [objects, world] of [
    [3, threeObjects],
    [30, thirtyObjects],
  ] as const) {
    it(`shows ${objects} objects with their rows and joins, and nothing overlaps`, async () => {
      const { page, set } = await open(await world());

      expect(await page.locator('.card').count()).to.equal(objects);
      expect(await page.locator('.head title').allTextContents()).to.deep.equal(set.objects.map(({ name }) => name));
      expect(await page.locator('.head .rows').allTextContents()).to.deep.equal(
        set.objects.map(({ uniqueRows }) => uniqueRows.toLocaleString('en-US')),
      );
      const contacts = set.joins.findIndex(
        (join) => join.relationship === 'Contact.AccountId' && join.direction === 'down',
      );
      expect(
        await page.locator('.line.down', { hasText: 'Contact.AccountId' }).locator('.order').textContent(),
      ).to.equal(`${contacts + 1}↓`);
      expect(await page.locator('table', { hasText: 'Joins' }).locator('tbody tr').count()).to.equal(set.joins.length);
      expect(overlapping(await boxesOf(page.locator('.card')))).to.deep.equal([]);
      expect(overlapping(await boxesOf(page.locator('svg text')))).to.deep.equal([]);
      expect(await page.evaluate('document.documentElement.scrollWidth')).to.equal(1440);
    });
  }

  it("shows a record's markup as text", async () => {
    const text = '</td><script>document.title="x"</script><img src=a.png> &amp; "é"';
    const { page } = await open(await keyedBy(text));

    expect(await page.locator('table', { hasText: 'Hierarchies' }).textContent()).to.include(text);
    expect(await page.locator('script, img').count()).to.equal(0);
  });
});
