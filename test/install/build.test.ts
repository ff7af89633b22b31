import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'chai';
import { spawnProgram } from '../support/index.ts';
import { root } from './packaging.ts';

describe('the build', () => {
  it("keeps the class name of a command, which is the commandName in an error's JSON", async () => {
    const { status, stderr } = await spawnProgram(process.execPath, [join(root, 'scripts/build.js')]).done;
    expect(status, stderr).to.equal(0);
    const { default: Command } = await import(pathToFileURL(join(root, 'lib/commands/subset/import.js')).href);
    expect(Command.name).to.equal('Import');
  });
});
