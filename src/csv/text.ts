// Finds a folder's CSV files, and reads their text.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { bundle } from '../core/messages.ts';
import { nameOfFile, readText, UndecodableText, type FileToRead } from '../core/textFile.ts';

const messages = bundle('csv');

/** The path of `<name>.csv` in any letter case, since a folder made on Windows must run on Linux too. */
export function findCsv(folder: string, name: string): string | undefined {
  const wanted = `${name}.csv`;
  const files = existsSync(folder)
    ? readdirSync(folder).filter((file) => file.toLowerCase() === wanted.toLowerCase())
    : [];
  if (files.includes(wanted)) return join(folder, wanted);
  if (files.length > 1) throw messages.createError('error.twoFiles', [folder, files.join(', ')], [wanted]);
  return files[0] && join(folder, files[0]);
}

/** The names of a folder's CSV files, without `.csv`. */
export const csvNamesIn = (folder: string): string[] =>
  existsSync(folder) ? readdirSync(folder).flatMap((file) => /^(.+)\.csv$/i.exec(file)?.[1] ?? []) : [];

/** A CSV file's text, piece by piece. */
export function* readCsvText(file: FileToRead, encoding: string): Generator<string> {
  try {
    yield* readText(file, encoding);
  } catch (error) {
    if (!(error instanceof UndecodableText)) throw error;
    throw messages.createError('error.wrongEncoding', [nameOfFile(file), error.line, error.encoding]);
  }
}
