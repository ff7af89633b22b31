import { DatabaseSync } from 'node:sqlite';
import { expect } from 'chai';
import { openRecording } from '../compatibility/recording.ts';
import { importInto, refused, succeeded } from '../import/imports.ts';

/** Release 0.1.0 was killed while the org saved one of its inserts. */
const killedImport = () => openRecording('0.1.0', 'killed-inserting');

describe('a .subset/ of format 1', () => {
  it('gets format 2 from an import, and not from a dry run', async () => {
    const { target, folder } = await killedImport();
    succeeded(await importInto(target, folder, '--dry-run'));
    expect(folder.read('.subset/version')).to.equal('1\n');
    succeeded(await importInto(target, folder, '--no-prompt'));
    expect(folder.read('.subset/version')).to.equal('2\n');
  });

  it('is migrated although a kill came just after its version was raised', async () => {
    const { target, folder } = await killedImport();
    folder.write('.subset/version', '2\n');
    expect(succeeded(await importInto(target, folder, '--no-prompt')).result.resumed).to.equal(true);
    expect([target.count('Account'), target.count('Contact')]).to.deep.equal([2, 2]);
  });

  it('keeps watching a batch that was sent again, and names its duplicates', async () => {
    const { target, folder } = await killedImport();
    const journal = new DatabaseSync(folder.path(`.subset/target-${target.id}.db`));
    const { object, rows } = journal.prepare('UPDATE batches SET resent = 1 RETURNING object, rows').get();
    const late = target.rows(object).map(({ Id }) => Id);
    for (const { identity, record } of JSON.parse(rows)) {
      journal.prepare('INSERT INTO map VALUES (?, ?, ?, NULL)').run(object, identity, target.insert(object, record));
    }
    journal.close();

    const outcome = await importInto(target, folder, '--no-prompt');
    refused(outcome, 'UnknownRowsError');
    expect(outcome.error.data.ids).to.have.members(late).and.have.length(2);
  });
});
