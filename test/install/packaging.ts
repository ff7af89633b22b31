import { cpSync, existsSync, readdirSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'chai';
import { spawnProgram, workspace } from '../support/index.ts';

export const root = join(import.meta.dirname, '../..');

/** The scratch HOME hides the user's npm settings, such as the registry, so they are named outright. */
const npmSettings = {
  npm_config_userconfig: process.env.npm_config_userconfig ?? join(userInfo().homedir, '.npmrc'),
  npm_config_cache: process.env.npm_config_cache ?? join(userInfo().homedir, '.npm'),
  npm_config_prefer_offline: 'true',
};

async function run(program: string, args: string[], cwd: string, env = {}) {
  const { status, stdout, stderr } = await spawnProgram(program, args, { cwd, env: { ...npmSettings, ...env } }).done;
  expect(status, `${program} ${args.join(' ')}\n${stdout}\n${stderr}`).to.equal(0);
  return { stdout, stderr };
}

/** The URL of a new `npm pack` tarball. */
export async function tarballUrl() {
  const { dir } = workspace();
  await run('npm', ['pack', '--pack-destination', dir], root);
  return pathToFileURL(join(dir, readdirSync(dir)[0])).href;
}

/** The URL of a new repository that holds the work tree as it is now, with nothing built. */
export async function gitUrl() {
  const { dir } = workspace();
  const { stdout } = await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], root);
  for (const file of stdout.split('\0').filter((name) => name && existsSync(join(root, name)))) {
    cpSync(join(root, file), join(dir, file));
  }
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid'];
  for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Snapshot']]) await run('git', args, dir);
  return `git+${pathToFileURL(dir).href}`;
}

/** Installs the plugin into the sf of SF_BIN, with a plugin folder of its own, and gives a way to run that sf. */
export async function installInSf(url: string) {
  const sf = process.env.SF_BIN;
  if (!sf) throw new Error('Set SF_BIN to the path of the sf command.');
  const { dir } = workspace();
  const env = { SF_DATA_DIR: join(dir, 'data'), SF_CACHE_DIR: join(dir, 'cache'), SF_CONFIG_DIR: join(dir, 'config') };
  await run(sf, ['plugins', 'trust', 'allowlist', 'add', '--name', url], dir, env);
  const { stderr } = await run(sf, ['plugins', 'install', url], dir, env);
  expect(stderr).not.to.match(/may not work/i);
  return (args: string[], cwd = dir) => run(sf, args, cwd, env);
}
