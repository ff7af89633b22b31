import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Makes `reports/` in the working directory, and returns its path. Reports hold real values, so git is to ignore them. */
export function makeReportsFolder(dir: string): string {
  const folder = join(dir, 'reports');
  const gitignore = join(folder, '.gitignore');
  mkdirSync(folder, { recursive: true });
  if (!existsSync(gitignore)) writeFileSync(gitignore, '*\n');
  return folder;
}
