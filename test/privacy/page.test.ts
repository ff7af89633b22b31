import { expect } from 'chai';
import { attempt, insert, run } from '../export/exports.ts';
import { startOrg, workspace } from '../support/index.ts';

/** The text of each table row, its cells joined by ` | `. */
const rowsOf = (page: string) =>
  [...page.matchAll(/<tr>(.*?)<\/tr>/g)].map(([, row]) => row.replaceAll('</td>', ' | ').replace(/<.*?>/g, ''));

describe('export --html', () => {
  const entry = insert('SELECT Name, Phone, Site, AccountNumber, Description, Industry FROM Account', {
    excludedFields: ['Description'],
    updateWithMockData: true,
    mockFields: [{ name: 'Name', pattern: 'company_name', why: 'Customers <b>are</b> confidential.' }],
  });
  let org;
  before(async () => {
    org = await startOrg({ schema: { Account: { fields: { Site: 'string', AccountNumber: 'string' } } } });
    org.insert('Account', { Name: 'Quixote Holdings', Phone: '0170 9876543', Site: 'Lighthouse', Industry: 'Energy' });
  });
  async function pageOf(plan) {
    const folder = workspace(plan);
    await run('export', org, folder, '--html', folder.path('review/privacy.html'));
    return folder.read('review/privacy.html');
  }

  it("shows each field's treatment and why, what the scan covered, and no value", async () => {
    const clear = ['Account.Site', 'Account.Phone', 'Account.AccountNumber'];

    const page = await pageOf({ privacy: { clear, accept: ['Account.Phone'] }, objects: [entry] });

    const rows = rowsOf(page).join('\n');
    expect(rows).to.match(/^Name \| masked \| Customers &#60;b&#62;are.* Masked with company_name\./m);
    expect(rows).to.match(/^Description \| dropped \| .*excludedFields/m);
    expect(rows).to.match(/^Site \| clear \| Listed in privacy\.clear\. \| passed/m);
    expect(rows).to.match(/^Account\.Phone \| clear \| .*suggests a phone number\. \| accepted/m);
    expect(rows).to.match(/other fields \| clear \| .*Industry/);
    expect(page).to.include('The 2 fields marked').and.include('What it cannot see');
    expect(page).not.to.match(/Quixote|Lighthouse|9876543|Energy|<script|https?:/);
  });

  it('says that a plan with no privacy block is not scanned, and lists its text for review', async () => {
    const page = await pageOf({ objects: [insert('SELECT Name, Site FROM Account')] });

    expect(page).to.include('The plan has no privacy block').and.not.include('passed');
    expect(rowsOf(page).join('\n')).to.match(/^Account\.Site \| clear \| The plan does not classify it/m);
  });

  it('writes no page for a refused export, and none in place of the plan', async () => {
    const folder = workspace({ privacy: {}, objects: [entry] });

    const refused = await attempt('export', org, folder, '--html', folder.path('privacy.html'));
    const misnamed = await attempt('export', org, folder, '--html', folder.path('export.json'));

    expect(refused.error.name).to.equal('UnclassifiedFieldsError');
    expect(folder.exists('privacy.html')).to.equal(false);
    expect(misnamed.error.name).to.equal('NotAReportError');
  });
});
