// Writes the files that follow from the source. With --check it only says which are out of date.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { createGenerator } from 'ts-json-schema-generator';
import { z } from 'zod';
import { planSchema } from '../src/plan/schema.ts';
import { loadCommands, type CommandSource } from './commands.ts';
import { commandReference } from './reference.ts';

const root = dirname(import.meta.dirname);
const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

/** What scripts rely on, in the format of @oclif/plugin-command-snapshot, so that a change to it shows in review. */
const snapshotOf = ({ name, command: { flags } }: CommandSource): object => ({
  alias: [],
  command: `subset:${name}`,
  flagAliases: Object.values(flags).flatMap(({ aliases }) => aliases ?? []),
  flagChars: Object.values(flags)
    .flatMap(({ char }) => char ?? [])
    .sort(),
  flags: [...Object.keys(flags), 'flags-dir', 'json'].sort(),
  plugin: 'sf-plugin-subset',
});

const { values } = parseArgs({ options: { check: { type: 'boolean' } } });
const commands = await loadCommands(root);
const results = createGenerator({ tsconfig: join(root, 'tsconfig.json'), skipTypeCheck: true });

const files: Array<[string, string]> = [
  ['schemas/plan.json', json(z.toJSONSchema(planSchema, { io: 'input', reused: 'ref' }))],
  ...commands.map(({ name, resultType }): [string, string] => [
    `schemas/subset-${name}.json`,
    json(results.createSchema(resultType)),
  ]),
  ['command-snapshot.json', json(commands.map(snapshotOf))],
  ['docs/commands.md', commandReference(commands)],
];

for (const [name, text] of files) {
  const path = join(root, name);
  if (existsSync(path) && readFileSync(path, 'utf8') === text) continue;
  if (values.check) {
    console.error(`${name} is out of date. Run "npm run generate".`);
    process.exitCode = 1;
  } else {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    console.log(`Wrote ${name}`);
  }
}
