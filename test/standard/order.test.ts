import { expect } from 'chai';
import { entry, importInto, lines, linksOf, refused, succeeded, valuesOf } from '../import/imports.ts';
import { startOrg, workspace } from '../support/index.ts';
import { copy, expectSame, expectSettled, planOf } from './journeys.ts';

const lookup = (to: string, more = {}) => ({ type: 'reference', to, ...more });
const detailOf = (to: string) => lookup(to, { required: true, cascade: true, updateable: false });
const writesOf = (org) =>
  org.requests.filter(({ isWrite }) => isWrite).map(({ operation, object }) => `${operation} ${object}`);

describe('the order of writes', () => {
  it('inserts a tree root first, each row with its parent, though the file lists the leaf first', async () => {
    const target = await startOrg({ schema: { Area__c: { fields: { Parent__c: lookup('Area__c') } } } });
    target.validate('Area__c', (row, { org }) => !row.Parent__c && org.count('Area__c') > 0 && 'Only one root');
    const folder = workspace(planOf('Area__c'), {
      'Area__c.csv': lines('Name,Parent__r.Name', 'R3,R2', 'R2,R1', 'R1,'),
    });
    succeeded(await importInto(target, folder));
    expect(linksOf(target, 'Area__c', 'Parent__c')).to.deep.equal(['R1>', 'R2>R1', 'R3>R2']);
    expect(writesOf(target)).to.deep.equal(Array(3).fill('insert Area__c'));
  });

  const cycle = (required: boolean) => ({
    schema: {
      Header__c: { fields: { Main__c: lookup('Detail__c', { required }) } },
      Detail__c: { fields: { Header__c: detailOf('Header__c') } },
    },
  });
  const cycleFiles = {
    'Header__c.csv': lines('Name,Main__r.Name', 'H,D'),
    'Detail__c.csv': lines('Name,Header__r.Name', 'D,H'),
  };

  for (const objects of ['Header__c Detail__c', 'Detail__c Header__c'])
    it(`closes a cycle by its optional side, listed as ${objects}`, async () => {
      const [target, folder] = [await startOrg(cycle(false)), workspace(planOf(objects), cycleFiles)];
      succeeded(await importInto(target, folder));
      expect(writesOf(target)).to.deep.equal(['insert Header__c', 'insert Detail__c', 'update Header__c']);
      expect(linksOf(target, 'Header__c', 'Main__c')).to.deep.equal(['H>D']);
      await expectSettled(target, folder);
    });

  it('refuses a cycle of required lookups, and names both', async () => {
    const target = await startOrg(cycle(true));
    const outcome = await importInto(target, workspace(planOf('Header__c Detail__c'), cycleFiles));
    expect(refused(outcome, 'RequiredCycleError')).to.contain('Detail__c.Header__c, Header__c.Main__c');
    expect(target.writes).to.equal(0);
  });

  for (const [setAfterChildren, atFirst] of [
    [{ Mode__c: 'All' }, 'All'],
    [['Mode__c'], null],
  ])
    for (const [way, settings] of Object.entries({
      'over REST': {},
      'over Bulk': { bulkThreshold: 1 },
      'in a later set': {},
    }))
      it(`holds a value back until the children exist ${way}, with ${JSON.stringify(setAfterChildren)}`, async () => {
        const schema = {
          Rule__c: { fields: { Mode__c: { type: 'picklist', values: ['All', 'Custom'] } } },
          Term__c: { fields: { Rule__c: detailOf('Rule__c') } },
        };
        const [source, target] = [await startOrg({ schema }), await startOrg({ schema })];
        source.insert('Term__c', { Name: 'T', Rule__c: source.insert('Rule__c', { Name: 'R', Mode__c: 'Custom' }) });
        const saved = [];
        target.validate('Rule__c', (row, { org }) => {
          saved.push(row.Mode__c ?? null);
          return row.Mode__c === 'Custom' && org.count('Term__c') === 0 && 'Needs a term';
        });
        const objects = [
          entry('SELECT all FROM Rule__c', 'Upsert', { setAfterChildren }),
          entry('SELECT all FROM Term__c'),
        ];
        const objectSets = (way === 'in a later set' ? objects.map((one) => [one]) : [objects]).map((set) => ({
          objects: set,
        }));
        await copy(source, target, { objectSets, ...settings });
        expect(saved).to.deep.equal([atFirst, 'Custom']);
        expectSame(source, target, 'Rule__c Term__c');
      });

  it('sets a field that only an update may', async () => {
    const schema = { Lead: { fields: { EmailBouncedReason: { type: 'string', createable: false } } } };
    const [source, target] = [await startOrg({ schema }), await startOrg({ schema })];
    source.seed('Lead', { LastName: 'Ames', Company: 'Dock', EmailBouncedReason: 'Full' });
    await copy(source, target, planOf('Lead', 'Upsert'));
    expect(valuesOf(target, 'Lead', 'EmailBouncedReason')).to.deep.equal(['Full']);
  });
});
