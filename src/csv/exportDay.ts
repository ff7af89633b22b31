/** The file in which export notes its UTC day, for a plan with `shiftDates`. It travels with the CSV files. */
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bundle } from '../core/messages.ts';
import { nameOfFile, readText, type FileToRead } from '../core/textFile.ts';
import { readDate } from './dates.ts';
import type { Draft } from './publish.ts';

const messages = bundle('shiftDates');

export const exportDayPath = (folder: string): string => join(folder, 'exported-on.txt');

/** In UTC, such as `2025-01-31`. */
export const today = (): string => new Date().toISOString().slice(0, 10);

export function draftExportDay(draftPath: string, folder: string, day = today()): Draft {
  writeFileSync(draftPath, `${day}\n`);
  return { from: draftPath, to: exportDayPath(folder) };
}

/** Undefined if the folder has no such file. Throws if the file holds anything but a day. */
export function readExportDay(folder: string): string | undefined {
  const path = exportDayPath(folder);
  return existsSync(path) ? readExportDayFile(path) : undefined;
}

export function readExportDayFile(file: FileToRead): string {
  const [text = ''] = readText(file);
  const day = text.trim();
  if (readDate(day, 'day') !== day) throw messages.createError('error.invalidExportDay', [nameOfFile(file)]);
  return day;
}
