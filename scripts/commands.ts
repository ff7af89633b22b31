import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { SfCommand } from '@salesforce/sf-plugins-core';

export type CommandSource = { name: string; resultType: string; command: typeof SfCommand };

/** The order in which a user meets the commands. Any other comes after these. */
const ORDER = ['init', 'estimate', 'export', 'import', 'verify', 'undo', 'results'];

export function loadCommands(root: string): Promise<CommandSource[]> {
  const folder = join(root, 'src/commands/subset');
  const present = readdirSync(folder).map((file) => basename(file, '.ts'));
  const names = new Set([...ORDER.filter((name) => present.includes(name)), ...present]);
  return Promise.all(
    [...names].map(async (name) => {
      const path = join(folder, `${name}.ts`);
      const resultType = /extends \w+Command<(\w+)>/.exec(readFileSync(path, 'utf8'))?.[1];
      if (!resultType) throw new Error(`${path} must name its result type, as in "extends PlanCommand<InitResult>".`);
      return { name, resultType, command: (await import(pathToFileURL(path).href)).default };
    }),
  );
}
