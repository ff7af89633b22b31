// Users have folders that these releases wrote. If a change breaks these tests, migrate the folders: never record them again.
import { expect } from 'chai';
import { countsOf, importInto, linksOf, succeeded, valuesOf } from '../import/imports.ts';
import { subset } from '../support/index.ts';
import { openRecording } from './recording.ts';

const undo = (org, folder) => subset('undo', '-o', org.username, '-d', folder.dir, '--no-prompt');
const textsOf = (org, object, field) => org.rows(object).map((record) => record[field].toString());

for (const release of ['0.1.0', '0.2.0', '0.3.0'])
  describe(`what release ${release} stored`, () => {
    const open = (name) => openRecording(release, name);

    describe('after a finished import', () => {
      it('loads again without a write, and verifies', async () => {
        const { target, folder } = await open('finished');
        expect(countsOf(succeeded(await importInto(target, folder)), 'Contact')).to.include({ read: 2, unchanged: 2 });
        expect(target.writes).to.equal(0);
        succeeded(await subset('verify', '-o', target.username, '-d', folder.dir));
      });

      it('is undone, with the earlier values and bytes put back', async () => {
        const { target, folder } = await open('finished');
        succeeded(await undo(target, folder));
        expect(valuesOf(target, 'Account', 'Phone')).to.deep.equal(['555-0199']);
        expect(textsOf(target, 'Attachment', 'Body')).to.deep.equal(['old terms']);
        expect([target.count('Contact'), target.count('ContentDocument')]).to.deep.equal([0, 0]);
      });

      it('gives the same masked values in a new export', async () => {
        const { source, folder } = await open('finished');
        const masked = () => folder.csv('Contact.csv').map(({ Id, LastName, Email }) => [Id, LastName, Email]);
        const before = masked();
        succeeded(await subset('export', '-o', source.username, '-d', folder.dir));
        expect(masked()).to.deep.equal(before);
        expect(folder.read('Contact.csv')).not.to.include('Ames');
      });

      it('is left as it is by a dry run', async () => {
        const { target, folder } = await open('finished');
        const contents = () =>
          folder
            .list()
            .filter((file) => !file.startsWith('reports/'))
            .map((file) => [file, folder.read(file)]);
        const before = contents();
        expect(countsOf(succeeded(await importInto(target, folder, '--dry-run')), 'Contact').unchanged).to.equal(2);
        expect(contents()).to.deep.equal(before);
      });
    });

    it('still knows the rows that it knew by their content, with or without --source-org', async () => {
      const { source, target, folder } = await open('known-by-content');
      succeeded(await importInto(target, folder, '--source-org', source.username));
      succeeded(await importInto(target, folder));
      expect(valuesOf(target, 'Account')).to.deep.equal(['Harbor']);
      expect(valuesOf(target, 'Contact', 'LastName')).to.deep.equal(['Ames', 'Ames', 'Boyd']);
    });

    for (const name of ['killed-deleting', 'killed-inserting']) {
      it(`resumes without repeating a delete or an insert: ${name}`, async () => {
        const { target, folder } = await open(name);
        expect(succeeded(await importInto(target, folder, '--no-prompt')).result.resumed).to.equal(true);
        expect(valuesOf(target, 'Lead', 'LastName')).to.deep.equal(['B', 'C']);
        expect(valuesOf(target, 'Account')).to.deep.equal(['Harbor', 'Pier']);
        expect(linksOf(target, 'Contact', 'AccountId')).to.deep.equal(['Ames>Harbor', 'Boyd>Pier']);
      });
    }

    it('resumes an upload that got no response', async () => {
      const { target, folder } = await open('killed-uploading');
      expect(succeeded(await importInto(target, folder)).result.resumed).to.equal(true);
      expect(textsOf(target, 'ContentVersion', 'VersionData')).to.deep.equal(['a map']);
      expect(textsOf(target, 'Attachment', 'Body')).to.deep.equal(['new terms']);
    });

    it('resumes from its own copy of the source', async () => {
      const { source, target, folder } = await open('killed-transferring');
      source.insert('Account', { Name: 'Added since' });
      expect(succeeded(await importInto(target, folder, '--source-org', source.username)).result.resumed).to.equal(
        true,
      );
      expect(valuesOf(target, 'Account')).to.deep.equal(['Harbor', 'Pier']);
      expect(linksOf(target, 'Contact', 'AccountId')).to.deep.equal(['Ames>Harbor', 'Boyd>Pier']);
    });

    for (const name of ['killed-inserting', 'killed-uploading']) {
      it(`undoes an interrupted import, with the records that got no response: ${name}`, async () => {
        const { target, folder } = await open(name);
        succeeded(await undo(target, folder));
        expect(['Account', 'Contact', 'ContentDocument'].map((object) => target.count(object))).to.deep.equal([
          0, 0, 0,
        ]);
      });
    }

    for (const isResumed of [false, true]) {
      it(`has undo say that deleted records stay deleted, ${isResumed ? 'after' : 'without'} a resume`, async () => {
        const { target, folder } = await open('killed-inserting');
        if (isResumed) succeeded(await importInto(target, folder, '--no-prompt'));
        expect(succeeded(await undo(target, folder)).warnings.join()).to.include('[deletesStay]');
      });
    }
  });
