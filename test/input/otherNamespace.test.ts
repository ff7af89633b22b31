import { expect } from 'chai';
import { startOrg } from '../support/index.ts';
import { run } from '../export/exports.ts';
import { entry } from '../import/imports.ts';
import { folderOf, loads, tableOf, upsert } from '../import/sfdmuFiles.ts';

describe('the names of objects in a package under another namespace', () => {
  const orgWith = (prefix: string, kiln = `${prefix}Kiln__c`, namespace = undefined) =>
    startOrg({
      schema: {
        [kiln]: {
          recordTypes: [
            { developerName: 'Gas', namespace },
            { developerName: 'Wood', namespace },
          ],
        },
        Firing__c: { fields: { Place__c: { to: ['Account', kiln] }, Kiln__c: { to: kiln } } },
      },
    });

  for (const [name, kiln, more] of [
    ['a namespace', 'clay__Kiln__c', {}],
    ['a field mapping', 'Oven__c', { useFieldMapping: true, fieldMapping: [{ targetObject: 'Oven__c' }] }],
  ] as const) {
    it(`are followed in a polymorphic lookup's _type cell, through ${name}`, async () => {
      const target = await orgWith('', kiln);
      const folder = folderOf(
        [upsert('SELECT Name FROM Kiln__c', 'Name', more), upsert('SELECT Name, Place__c FROM Firing__c', 'Name')],
        { Kiln__c: ['Name', 'K1'], Firing__c: ['Name,Place__r.Name,Place__r._type', 'F1,K1,Kiln__c'] },
      );
      await run('import', target, folder);
      expect(target.rows('Firing__c')[0].Place__c).to.equal(target.rows(kiln)[0].Id);
    });
  }

  for (const [from, to, namespace] of [
    ['', 'clay__', undefined],
    ['', 'clay__', 'clay'],
    ['clay__', '', undefined],
  ]) {
    it(`keep the record type of ${from}Kiln__c in ${to}Kiln__c, where its namespace is ${namespace ?? 'empty'}`, async () => {
      const source = await orgWith(from, undefined, from ? 'clay' : undefined);
      const target = await orgWith(to, undefined, namespace);
      source.insert(`${from}Kiln__c`, { Name: 'K1', RecordTypeId: source.recordTypeId(`${from}Kiln__c`, 'Wood') });
      const folder = folderOf([upsert(`SELECT Name, RecordTypeId FROM ${from}Kiln__c`, 'Name')]);
      await run('export', source, folder);
      await run('import', target, folder, '--strict');
      expect(tableOf(target, `${to}Kiln__c`, 'RecordType.DeveloperName')).to.deep.equal(['Wood']);
      await run('verify', target, folder);
    });
  }

  it("find an unlisted parent's file", async () => {
    const target = await orgWith('clay__');
    target.insert('clay__Kiln__c', [{ Name: 'K1' }, { Name: 'K2' }]);
    const folder = folderOf([entry('SELECT Name, Kiln__c FROM Firing__c')], {
      Kiln__c: ['Id,Name', '1,K1', '2,K2'],
      Firing__c: ['Name,Kiln__c', 'F1,2'],
    });
    await loads(folder, target, { byKey: false });
    expect(tableOf(target, 'Firing__c', 'Kiln__r.Name')).to.deep.equal(['K2']);
  });
});
