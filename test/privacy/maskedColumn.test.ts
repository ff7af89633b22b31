import { rmSync } from 'node:fs';
import { expect } from 'chai';
import { attempt, insert, run } from '../export/exports.ts';
import { startOrg, workspace } from '../support/index.ts';
import { masks } from './support.ts';

const PATTERNS = { FirstName: 'first_name', LastName: 'last_name', Email: 'email', Phone: 'phone' };
const planWith = (more = {}) => ({
  objects: [insert('SELECT FirstName, LastName, Email, Phone, Title FROM Contact', masks({ ...PATTERNS, ...more }))],
});
const valuesOf = (rows, field: string) => rows.map((row) => row[field]);

/** An exported folder as it is in a fresh clone, with its rows changed by `edit`. */
async function exported(edit = (rows: string[]) => rows) {
  const org = await startOrg();
  const contact = (_, n) => ({ LastName: `Ames${n}`, Email: `${n}@harbor.com`, Title: 'Chief' });
  org.insert('Contact', Array.from({ length: 20 }, contact));
  const folder = workspace(planWith());
  await run('export', org, folder);
  rmSync(folder.path('.subset'), { recursive: true });
  const [header, ...rows] = folder.read('Contact.csv').trimEnd().split('\n');
  folder.write('Contact.csv', `${[header, ...edit(rows)].join('\n')}\n`);
  return folder;
}

describe('the _masked column', () => {
  it('takes a small part of even a short and narrow file', async () => {
    const folder = await exported();
    const size = valuesOf(folder.csv('Contact.csv'), '_masked').join('').length;
    expect(size).to.be.within(1, folder.read('Contact.csv').length / 8);
  });

  it('keeps every mask from being applied twice, without the first row too', async () => {
    const [folder, target] = [await exported((rows) => rows.slice(1)), await startOrg()];
    await run('import', target, folder);
    expect(valuesOf(target.rows('Contact'), 'Email')).to.have.members(valuesOf(folder.csv('Contact.csv'), 'Email'));
  });

  it('lets import apply only a new mask, after the rows were sorted', async () => {
    const [folder, target] = [await exported((rows) => rows.toReversed()), await startOrg()];
    folder.write('export.json', planWith({ Title: "c_set_value('Staff')" }));
    await run('import', target, folder);
    expect(valuesOf(target.rows('Contact'), 'Email')).to.have.members(valuesOf(folder.csv('Contact.csv'), 'Email'));
    expect(new Set(valuesOf(target.rows('Contact'), 'Title'))).to.deep.equal(new Set(['Staff']));
  });

  it('refuses a changed plan once the list of masks is gone', async () => {
    const [folder, target] = [await exported((rows) => rows.slice(1)), await startOrg()];
    folder.write('export.json', planWith({ Title: 'word' }));
    expect((await attempt('import', target, folder)).error.name).to.equal('MaskListMissingError');
    expect(target.writes).to.equal(0);
  });

  it('is still read where every row names its masks', async () => {
    const plan = {
      objects: [insert('SELECT LastName, Title FROM Contact', masks({ LastName: 'last_name', Title: 'word' }))],
    };
    const folder = workspace(plan, {
      'Contact.csv': 'LastName,Title,_masked\nMasked,Chief,contact.lastname:a9e279 secret:9b1e\n',
    });
    const target = await startOrg();
    expect((await run('import', target, folder)).warnings).to.deep.equal([]);
    expect(target.rows('Contact')[0]).to.include({ LastName: 'Masked' }).and.not.include({ Title: 'Chief' });
  });
});
