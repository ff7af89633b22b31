import { expect } from 'chai';
import { startOrg, workspace } from '../support/index.ts';
import { entry, importInto, lines, succeeded } from './imports.ts';

export const upsert = (query, externalId, more = {}) => entry(query, 'Upsert', { externalId, ...more });

/** A folder with these entries, or this plan, and a file of these lines for each object. */
export const folderOf = (plan, files: Record<string, string[]> = {}) =>
  workspace(
    Array.isArray(plan) ? { objects: plan } : plan,
    Object.fromEntries(Object.entries(files).map(([object, rows]) => [`${object}.csv`, lines(...rows)])),
  );

/** Imports the folder with no warning, and checks that a second run, with or without the id map, writes nothing. */
export async function loads(folder, org = undefined, { byKey = true } = {}) {
  org ??= await startOrg();
  expect(succeeded(await importInto(org, folder)).warnings).to.deep.equal([]);
  await writesNothing(org, folder);
  if (byKey) await writesNothing(org, folder, '--restart');
  return org;
}

export async function writesNothing(org, folder, ...flags) {
  const { writes } = org;
  succeeded(await importInto(org, folder, ...flags));
  expect(org.writes - writes, `rows written ${flags}`).to.equal(0);
}

/** Each row's values for these fields and paths, joined by `|`, sorted. */
export const tableOf = (org, object, ...paths) =>
  org
    .query(`SELECT ${paths} FROM ${object}`)
    .map((record) => paths.map((path) => path.split('.').reduce((value, step) => value?.[step], record)).join('|'))
    .sort();
