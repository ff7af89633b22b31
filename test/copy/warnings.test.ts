import { expect } from 'chai';
import { succeeded } from '../import/imports.ts';
import { startOrg, subset, workspace } from '../support/index.ts';

const withCode = (length) => ({ schema: { Account: { fields: { Code__c: { type: 'string', length } } } } });
const copy = async (source, target, id, ...flags) =>
  succeeded(
    await subset('copy', '-s', source.username, '-o', target.username, '-d', workspace().dir, '--record', id, ...flags),
  );

describe("copy's warnings", () => {
  it('name the record whose name the target has, and no file or plan', async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    const id = source.insert('Account', { Name: 'Harbor', Phone: '1' });
    target.insert('Account', { Name: 'Harbor', Phone: '2' });
    const note = (await copy(source, target, id)).warnings.find((text) => text.startsWith('[sameNameLeftAlone]'));
    expect(note).to.include('"Harbor"').and.include(id).and.include('sf subset undo');
    expect(note).not.to.match(/\.csv|externalId|objects\[/);
  });

  it('name the source record of a value that the target would reject', async () => {
    const [source, target] = [await startOrg(withCode(20)), await startOrg(withCode(2))];
    const id = source.insert('Account', { Name: 'Harbor', Code__c: 'Too long' });
    const { warnings } = await copy(source, target, id, '--dry-run');
    expect(warnings.find((text) => text.startsWith('[tooLong]')))
      .to.include(id)
      .and.not.include('.csv');
  });
});
