import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Config } from '@oclif/core';

const root = join(import.meta.dirname, '../..');
let config: Promise<Config>;

/** A command's class from the sources, and an oclif config that loads no other command. */
export async function loadCommand(name: string) {
  const pjson = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  config ??= Config.load({
    root,
    pjson: { ...pjson, oclif: { bin: 'sf', topicSeparator: ' ' } },
    userPlugins: false,
    devPlugins: false,
  });
  const { default: Command } = await import(`../../src/commands/subset/${name}.ts`);
  Command.id = `subset:${name}`;
  return { Command, config: await config };
}
