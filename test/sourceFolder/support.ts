import { expect } from 'chai';
import { stringify } from 'csv-stringify/sync';
import JSZip from 'jszip';
import { ownRequests, run } from '../select/world.ts';
import { workspace } from '../support/index.ts';

function dataExportCell(name: string, value) {
  if (typeof value === 'boolean') return value ? '1' : '0';
  if (value === null || value === undefined) return name === 'ParentId' ? '000000000000000AAA' : '';
  if (name === 'Id') return value.slice(0, 15);
  return /^\d{4}-\d\d-\d\dT/.test(value) ? value.slice(0, 19).replace('T', ' ') : String(value);
}

/** The org's records as Salesforce's Data Export spells them, by file name. */
export function dataExportOf(org, objects: string[]): Record<string, string> {
  const fileOf = (object: string) => {
    const records = org.rows(object);
    const names = [...new Set<string>(records.flatMap(Object.keys))];
    const lines = records.map((record) => names.map((name) => dataExportCell(name, record[name])));
    return stringify([names.map((name) => name.toUpperCase()), ...lines], { quoted: true });
  };
  return Object.fromEntries(objects.map((object) => [`${object}.csv`, fileOf(object)]));
}

export const folderOf = (files: Record<string, unknown>): string => workspace(undefined, files).dir;

export async function zipOf(files: Record<string, string | Buffer>): Promise<string> {
  const zip = new JSZip();
  for (const [name, content] of Object.entries(files)) zip.file(name, content, { createFolders: false });
  const bytes = await zip.generateAsync({ type: 'nodebuffer', compression: 'DEFLATE' });
  return workspace(undefined, { 'backup.zip': bytes }).path('backup.zip');
}

/** Exports a plan from folders or zips, and checks that the org was asked for no record. */
export async function exportFrom(org, sources: string | string[], plan, ...flags: string[]) {
  const before = ownRequests(org).length;
  const sourceFlags = [sources].flat().flatMap((path) => ['--source-folder', path]);
  const outcome = await run('export', org, plan, ...sourceFlags, ...flags);
  expect(outcome.error, outcome.error?.stack).to.equal(undefined);
  const requests = ownRequests(org).slice(before);
  expect(requests.flatMap(({ soql }) => soql)).to.deep.equal([]);
  return outcome;
}

/** Checks that a Data Export of the org gives what `select` has got from the org itself. */
export async function expectSameFromFolder(org, world, plan, fromOrg) {
  const objects = Object.keys(world.objects);
  const { set, folder } = await exportFrom(org, folderOf(dataExportOf(org, [...objects, 'User', 'Group'])), plan);
  for (const part of ['integrity', 'fallback', 'joins', 'objects', 'hierarchies', 'fit', 'excluded'])
    expect(set[part], part).to.deep.equal(fromOrg.set[part]);
  for (const object of Object.keys(fromOrg.keys))
    expect(folder.csv(`${object}.csv`)).to.deep.equal(fromOrg.folder.csv(`${object}.csv`));
}
