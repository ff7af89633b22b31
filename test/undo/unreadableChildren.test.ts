import { expect } from 'chai';
import { entry, importInto, lines, refused, succeeded, valuesOf } from '../import/imports.ts';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';

describe('undo, for a user who cannot query assets', () => {
  async function imported() {
    const org = await startOrg({ schema: { Asset: { queryable: false } } });
    const plan = { objects: [entry('SELECT Name FROM Account')] };
    const folder = workspace(plan, { 'Account.csv': lines('Name', 'Harbor', 'Birch') });
    succeeded(await importInto(org, folder));
    const flags = ['-o', org.username, '-d', folder.dir];
    return { org, flags, undo: (...more) => subset('undo', ...flags, ...more) };
  }

  it('says why it keeps the accounts, and how to go on, even with --force', async () => {
    const { org, flags, undo } = await imported();
    const { result, warnings } = succeeded(await undo('--no-prompt', '--force'));
    expect(result.leftAlone.map(({ cause }) => cause)).to.deep.equal(['unreadable', 'unreadable']);
    expect(warnings.join()).to.include('--ignore-children Asset');
    const { stdout } = await spawnSubset('undo', flags).done;
    expect(stdout).to.include(`(${org.rows('Account')[0].Id}): it may have children that this user cannot query`);
  });

  it('deletes them with --ignore-children, after asking, but keeps one with a child that it can see', async () => {
    const { org, undo } = await imported();
    org.insert('Task', { WhatId: org.rows('Account').find(({ Name }) => Name === 'Birch').Id });
    const question = refused(await undo('--ignore-children', 'asset'), 'ConfirmationNeededError');
    expect(question).to.include('deletes 1 record').and.to.include('Asset');
    const { result } = succeeded(await undo('--ignore-children', 'asset', '--no-prompt'));
    expect(result.leftAlone.map(({ cause }) => cause)).to.deep.equal(['needed']);
    expect(valuesOf(org, 'Account')).to.deep.equal(['Birch']);
  });

  it('goes on keeping them if the flag names another object', async () => {
    const { org, undo } = await imported();
    succeeded(await undo('--ignore-children', 'Case', '--no-prompt'));
    expect(org.count('Account')).to.equal(2);
  });
});
