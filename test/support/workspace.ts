import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { parse } from 'csv-parse/sync';
import { afterwards } from './cleanup.ts';

/** A temporary working directory, with the plan as export.json. An object is written as JSON. */
export function workspace(plan?: object | string, files: Record<string, unknown> = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'subset-test-'));
  afterwards(() => rmSync(dir, { recursive: true, force: true }));
  const path = (name: string) => join(dir, name);
  const read = (name: string) => readFileSync(path(name), 'utf8');
  const write = (name: string, content) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(
      path(name),
      typeof content === 'string' || content instanceof Uint8Array ? content : JSON.stringify(content, null, 2),
    );
  };
  if (plan) write('export.json', plan);
  for (const [name, content] of Object.entries(files)) write(name, content);
  return {
    dir,
    path,
    read,
    write,
    csv: (name: string): Array<Record<string, string>> => parse(read(name), { columns: true, bom: true }),
    exists: (name: string) => existsSync(path(name)),
    /** Every file at any depth, sorted, those in `.subset/` too. */
    list: () =>
      readdirSync(dir, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => relative(dir, join(entry.parentPath, entry.name)))
        .sort(),
  };
}
