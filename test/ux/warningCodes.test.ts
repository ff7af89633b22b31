import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { allWarningCodes } from '../../src/core/warningCodes.ts';
import { entry, importInto, lines, succeeded } from '../import/imports.ts';
import { startOrg, workspace } from '../support/index.ts';

/** The target lacks Tier__c, and Case.csv is missing. */
const objects = [entry('SELECT Name, Tier__c FROM Account'), entry('SELECT Subject FROM Case')];
const files = { 'Account.csv': lines('Name,Tier__c', 'Acme,Gold') };
const codesOf = ({ warnings }) => warnings.map((text) => /^\[(\w+)\] \S/.exec(text)?.[1]);

describe('warning codes', () => {
  it('are all listed in docs/warnings.md, once each', () => {
    const page = readFileSync(new URL('../../docs/warnings.md', import.meta.url), 'utf8');
    const listed = [...page.matchAll(/^\| `(\w+)` /gm)].map(([, code]) => code);
    const codes = [...allWarningCodes()];
    expect({
      notInTheManual: codes.filter((code) => !listed.includes(code)),
      notInMessages: listed.filter((code) => !codes.includes(code)),
    }).to.deep.equal({ notInTheManual: [], notInMessages: [] });
    expect(listed).to.have.length(codes.length);
  });

  it('let --strict pass the warnings that the plan accepts, with the line that the refusal gives', async () => {
    const org = await startOrg();
    const folder = workspace({ objects, acceptWarnings: ['fileMissing'] }, files);
    const refused = await importInto(org, folder, '--strict');
    expect([refused.error.name, org.count('Account')]).to.deep.equal(['StrictError', 0]);
    expect(refused.error.message).to.include('[fieldsLacking]').and.not.include('[fileMissing]');

    const [line] = /"acceptWarnings".*/.exec(refused.error.actions.join('\n'))!;
    folder.write('export.json', `{ ${line} "objects": ${JSON.stringify(objects)} }`);
    const accepted = succeeded(await importInto(org, folder, '--strict'));
    expect(codesOf(accepted)).to.have.members(['fieldsLacking', 'fileMissing']);
    expect(org.count('Account')).to.equal(1);
  });

  it('are refused if unknown, with the nearest', async () => {
    const folder = workspace({ objects, acceptWarnings: ['ownersReplaced'] }, files);
    const { name, message } = (await importInto(await startOrg(), folder)).error;
    expect(name).to.equal('UnknownWarningCodeError');
    expect(message).to.include('acceptWarnings[0]').and.include('Nearest codes: ownerReplaced,');
  });

  it('can be accepted without keeping an interrupted job from resuming', async () => {
    const org = await startOrg();
    const folder = workspace({ objects }, files);
    const fault = org.fault({ kind: 'daily-limit', when: ({ isWrite }) => isWrite, times: 1 });
    expect([(await importInto(org, folder)).status, fault.fired]).to.deep.equal([1, 1]);
    folder.write('export.json', JSON.stringify({ objects, acceptWarnings: ['fieldsLacking', 'fileMissing'] }));
    expect(succeeded(await importInto(org, folder, '--strict')).result.resumed).to.equal(true);
  });
});
