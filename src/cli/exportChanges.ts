import { bundle } from '../core/messages.ts';
import type { ExportChanges } from '../export/changedRows.ts';
import type { Printer } from './planCommand.ts';

const messages = bundle('exportChanges');

export function showExportChanges(out: Printer, { added, changed, removed, files }: ExportChanges): void {
  if (files.length === 0) return out.log(messages.getMessage('none'));
  out.log(messages.getMessage('totals', [added, changed, removed]));
  out.showTable({ data: files.map(({ path, ...counts }) => ({ file: path, ...counts })) });
}
