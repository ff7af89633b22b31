import type { Command, HelpSection } from '@oclif/core';
import type { CommandSource } from './commands.ts';

const cell = (text: string): string => text.replaceAll('|', '\\|').replace(/\s*\n\s*/g, ' ');

/** Help is plain text, in which `<Object>` is no tag. */
const prose = (text: string): string => text.replace(/[<*]/g, '\\$&');

const table = (headers: string[], rows: string[][]): string =>
  [headers, headers.map(() => '---'), ...rows].map((row) => `| ${row.map(cell).join(' | ')} |`).join('\n');

function flagRow([name, flag]: [string, Command.Flag.Any]): string[] {
  const value = flag.type === 'option' ? ` ${flag.options?.join('|') ?? flag.helpValue?.toString() ?? '<value>'}` : '';
  const hasDefault = flag.type === 'option' && flag.default !== undefined && typeof flag.default !== 'function';
  const notes = [flag.required && !flag.default && 'Required.', flag.summary, flag.description]
    .filter(Boolean)
    .join(' ');
  return [
    `\`--${name}${value}\`${flag.char ? `, \`-${flag.char}\`` : ''}`,
    `${prose(notes)}${hasDefault ? ` Default: \`${String(flag.default)}\`.` : ''}`,
  ];
}

function example(text: string, name: string): string {
  const filled = text.replaceAll('<%= config.bin %>', 'sf').replaceAll('<%= command.id %>', `subset ${name}`);
  const [purpose, ...lines] = filled.split('\n').filter((line) => line.trim());
  return [`# ${purpose}`, ...lines.map((line) => line.trim())].join('\n');
}

const helpSection = (heading: string, section?: HelpSection): string | undefined =>
  Array.isArray(section?.body)
    ? table(
        [heading, 'Meaning'],
        (section.body as Array<{ name: string; description: string }>).map((row) => [row.name, prose(row.description)]),
      )
    : undefined;

const section = ({ name, command }: CommandSource): Array<string | undefined> => [
  `## sf subset ${name}`,
  prose(command.summary ?? ''),
  prose(command.description ?? ''),
  table(['Flag', 'Meaning'], Object.entries(command.flags).map(flagRow)),
  `\`\`\`sh\n${(command.examples as string[]).map((text) => example(text, name)).join('\n\n')}\n\`\`\``,
  helpSection('Variable', command.envVariablesSection),
  helpSection('Exit code', command.errorCodes),
  `With \`--json\`, the result follows [schemas/subset-${name}.json](../schemas/subset-${name}.json).`,
];

/** The text of docs/commands.md. */
export function commandReference(commands: CommandSource[]): string {
  const blocks = [
    '# Commands',
    '<!-- Generated from the help in messages/ by "npm run generate". -->',
    table(
      ['Command', 'Job'],
      commands.map(({ name, command }) => [
        `[\`sf subset ${name}\`](#sf-subset-${name})`,
        prose(command.summary ?? ''),
      ]),
    ),
    'Every command also takes `--json`, `--flags-dir` and `--help`.',
    ...commands.flatMap(section),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}
