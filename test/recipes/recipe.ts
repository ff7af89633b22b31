// Runs a recipe of docs/recipes.md as it is written: its `sh` blocks in bash, in an empty folder, with an `sf` that is
// this plugin. Words after a block's language, which a reader does not see, say what else a block is:
//
//   ```json file=data/export.json                 is written as that file; any language will do
//   ```json merge=data/export.json                has its keys merged into the plan
//   ```json merge=data/export.json entry=Account  has its keys merged into that object's entry
//   ```text output                                has lines that the last `sh` block printed; … stands for any text
import { chmodSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect } from 'chai';
import { lexer } from 'marked';
import { spawnProgram, workspace } from '../support/index.ts';

const PAGE = join(import.meta.dirname, '../../docs/recipes.md');
const RUN_COMMAND = join(import.meta.dirname, '../support/runCommand.ts');

type Block = { language: string; attributes: Record<string, string>; text: string };

/** The code blocks under each second-level heading. */
export function readRecipes(): Map<string, Block[]> {
  const recipes = new Map<string, Block[]>();
  let blocks: Block[] = [];
  for (const token of lexer(readFileSync(PAGE, 'utf8'))) {
    if (token.type === 'heading' && token.depth === 2) {
      blocks = [];
      recipes.set(token.text, blocks);
    } else if (token.type === 'code') {
      const [language, ...words] = token.lang.split(' ');
      blocks.push({ language, attributes: Object.fromEntries(words.map((word) => word.split('='))), text: token.text });
    }
  }
  return recipes;
}

/**
 * Declares the test of the recipe with that heading. `test` starts the orgs under the recipe's aliases, and calls
 * `run()` once for each `sh` block.
 */
export function recipe(heading: string, test: (steps: RecipeSteps) => Promise<void>) {
  it(`runs the recipe "${heading}"`, async () => {
    const blocks = readRecipes().get(heading);
    expect(blocks, `docs/recipes.md has no heading "${heading}"`).to.not.equal(undefined);
    await test(new RecipeSteps(blocks));
    expect(blocks, 'blocks that the test did not reach').to.deep.equal([]);
  });
}

class RecipeSteps {
  /** The folder that the commands run in. */
  readonly folder = workspace();
  readonly #blocks: Block[];
  readonly #path = `${folderWithSf()}${delimiter}${process.env.PATH}`;
  #script: string;

  constructor(blocks: Block[]) {
    this.#blocks = blocks;
  }

  /** Writes the files that stand before the next `sh` block, runs that block, and checks the output shown after it. */
  run = async (options: { status?: number; env?: object } = {}) => {
    while (this.#blocks.length > 0 && this.#blocks[0].language !== 'sh') this.#writeFile(this.#blocks.shift());
    expect(this.#blocks, 'the recipe has no more commands').to.not.deep.equal([]);
    this.#script = this.#blocks.shift().text;
    const outcome = await this.runAgain(options);
    while (this.#blocks.length > 0 && 'output' in this.#blocks[0].attributes)
      expectPrinted(this.#blocks.shift().text, outcome.stdout + outcome.stderr);
    return outcome;
  };

  /** Runs the last `sh` block once more, as the next night's job would. */
  runAgain = async ({ status = 0, env = {} } = {}) => {
    const options = { cwd: this.folder.dir, env: { ...env, PATH: this.#path } };
    const outcome = await spawnProgram('bash', ['-e', '-c', this.#script], options).done;
    expect(outcome.status, `${this.#script}\n${outcome.stdout}\n${outcome.stderr}`).to.equal(status);
    return outcome;
  };

  #writeFile({ attributes: { file, merge, entry }, text }: Block) {
    if (file) return this.folder.write(file, `${text}\n`);
    expect(merge, `this block has neither file= nor merge=, so nothing tests it:\n${text}`).to.be.a('string');
    const plan = JSON.parse(this.folder.read(merge));
    // A block may show the keys alone, without the braces round them.
    const keys = JSON.parse(text.startsWith('{') ? text : `{${text}}`);
    mergeInto(entry ? entryOf(plan, entry) : plan, keys);
    this.folder.write(merge, plan);
  }
}

function folderWithSf(): string {
  const script = `#!/bin/sh\n[ "$1" = subset ] || exit 127\nshift\nexec "${process.execPath}" "${RUN_COMMAND}" "$@"\n`;
  const folder = workspace(undefined, { sf: script });
  chmodSync(folder.path('sf'), 0o755);
  return folder.dir;
}

/** The object's last entry, which is the one that loads it if an earlier set deletes it. */
function entryOf(plan, object: string) {
  const entries = [plan, ...(plan.objectSets ?? [])].flatMap((set) => set.objects ?? []);
  const entry = entries.findLast(({ query }) => new RegExp(`FROM ${object}\\b`).test(query));
  expect(entry, `the plan has no entry for ${object}`).to.not.equal(undefined);
  return entry;
}

function mergeInto(target, keys) {
  for (const [key, value] of Object.entries(keys)) {
    if (value?.constructor === Object && target[key]) mergeInto(target[key], value);
    else target[key] = value;
  }
}

function expectPrinted(shown: string, printed: string) {
  // A table's borders and padding depend on the terminal.
  const words = (text: string) => text.replace(/[\s│|]+/g, ' ').trim();
  for (const line of shown.split('\n').filter((text) => /\w/.test(text))) {
    const pattern = words(line).split('…').map(RegExp.escape).join('.*');
    expect(words(printed), `the recipe shows the line "${line}"`).to.match(new RegExp(pattern));
  }
}
