import { closeSync, openSync, writeSync } from 'node:fs';
import { expect } from 'chai';
import { stringify } from 'csv-stringify/sync';
import JSZip from 'jszip';
import { ownRequests, run } from '../select/world.ts';
import { workspace } from '../support/index.ts';

function dataExportCell(name: string, value) {
  if (typeof value === 'boolean') return value ? '1' : '0';
  if (value === null || value === undefined) return name === 'ParentId' ? '000000000000000AAA' : '';
  if (name === 'Id') return value.slice(0, 15);
  if (/^\d{4}-\d\d-\d\d$/.test(value)) return `${value} 00:00:00`;
  return /^\d{4}-\d\d-\d\dT/.test(value) ? value.slice(0, 19).replace('T', ' ') : String(value);
}

/** The org's records as Salesforce's Data Export spells them, by file name. */
export function dataExportOf(org, objects: string[], leftOut: Record<string, string[]> = {}): Record<string, string> {
  const fileOf = (object: string) => {
    const records = org.rows(object);
    const names = [...new Set<string>(records.flatMap(Object.keys))].filter((name) => !leftOut[object]?.includes(name));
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

/** A zip that has only a directory, which claims entries of these sizes. `padding` is a hole before it, and takes no space. */
export function zipClaiming(sizes: number[], { entryCount = sizes.length, padding = 0 } = {}): string {
  const start = Math.ceil(padding);
  const record = (signature: string, length: number, numbers: Record<number, number>) => {
    const bytes = Buffer.alloc(length);
    bytes.write(signature, 'latin1');
    for (const [offset, value] of Object.entries(numbers)) bytes.writeUInt32LE(Math.floor(value), Number(offset));
    return bytes;
  };
  const DEFLATED = 8;
  const entries = sizes.flatMap((size, index) => {
    const name = Buffer.from(`Part${index}.csv`);
    return [record('PK\x01\x02', 46, { 10: DEFLATED, 24: size, 28: name.length }), name];
  });
  const directory = Buffer.concat(entries);
  // Only the ZIP64 form of the directory's end can count more than 65,535 entries.
  const end = [
    record('PK\x06\x06', 56, { 4: 44, 24: entryCount, 32: entryCount, 40: directory.length, 48: start }),
    record('PK\x06\x07', 20, { 8: start + directory.length, 16: 1 }),
    record('PK\x05\x06', 22, { 8: 0xffffffff, 12: 0xffffffff, 16: 0xffffffff }),
  ];
  const path = workspace().path('backup.zip');
  const file = openSync(path, 'w');
  writeSync(file, Buffer.concat([directory, ...end]), { position: start });
  closeSync(file);
  return path;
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
