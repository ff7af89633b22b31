// Judges a contender's result against the orgs' own rows. Each check throws at the first difference.
import assert from 'node:assert';
import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse';
import { benchmarkIndustry, benchmarkPlan } from '../test/org/benchmarkData.ts';

const OBJECTS = benchmarkPlan().objects.map(({ query }) => query.split(' ').at(-1));
/** What names a row in any org. */
const KEYS = {
  ...Object.fromEntries(OBJECTS.map((object) => [object, 'External_Id__c'])),
  User: 'Email',
  Group: 'DeveloperName',
  RecordType: 'DeveloperName',
};
/** The lookup by which a row belongs to an account of the subset. */
const BELONGS_BY = {
  Contact: 'AccountId',
  Opportunity: 'AccountId',
  Case: 'AccountId',
  OpportunityLineItem: 'OpportunityId',
  OpportunityContactRole: 'OpportunityId',
  Task: 'WhatId',
};

const readCsv = (dir: string, object: string) =>
  createReadStream(join(dir, `${object}.csv`)).pipe(parse({ columns: true, bom: true }));
const writableFields = async (org, object: string) => (await org.fields(object)).filter(({ createable }) => createable);

/** Whole rows of two large orgs would not fit in memory. */
const rowsOf = (org, object: string, fields) => org.rows(object, ['Id', ...fields.map(({ name }) => name)]);

async function namesOfRows(org) {
  const names = new Map<string, { object: string; key: string }>();
  for (const [object, key] of Object.entries(KEYS)) {
    for (const row of await org.rows(object, ['Id', key])) names.set(row.Id, { object, key: row[key] });
  }
  return names;
}

async function idsInFiles(dir: string) {
  const ids = new Set<string>();
  for (const object of OBJECTS) {
    for await (const { Id } of readCsv(dir, object)) {
      assert(!ids.has(Id), `${object} ${Id} is in the file twice`);
      ids.add(Id);
    }
  }
  return ids;
}

function holds(cell: string | undefined, value: unknown) {
  if (value === null) return !cell || cell === '#N/A';
  return typeof value === 'number' ? cell !== '' && Number(cell) === value : cell === String(value);
}

/** The files hold every row that the job asks for and not many more, with its values and with its parents. */
async function checkExport({ source, dir, subset, contender }) {
  const names = await namesOfRows(source);
  const exported = await idsInFiles(dir);
  const wanted = new Set<string>();
  let cutLinks = 0;
  for (const object of OBJECTS) {
    const fields = await writableFields(source, object);
    const rows = new Map((await rowsOf(source, object, fields)).map((row) => [row.Id, row]));
    for (const row of rows.values()) {
      const parent = row[BELONGS_BY[object]];
      // Tasks come by way of their account.
      const belongs = wanted.has(parent) && (object !== 'Task' || names.get(parent).object === 'Account');
      if (subset && !belongs && row.Industry !== benchmarkIndustry) continue;
      wanted.add(row.Id);
      assert(exported.has(row.Id), `${object} ${row.External_Id__c} is missing`);
    }
    for await (const line of readCsv(dir, object)) {
      const row = rows.get(line.Id);
      assert(row, `${object} ${line.Id} is not in the org`);
      for (const { name, type } of fields) {
        const parent = type === 'reference' ? names.get(row[name])?.object : undefined;
        if (contender.isExcused(name, parent)) continue;
        const place = `${object} ${row.External_Id__c}, ${name}`;
        assert(holds(line[name], row[name]), `${place}: ${line[name]} in place of ${row[name]}`);
        if (OBJECTS.includes(parent) && !exported.has(row[name])) cutLinks++;
      }
    }
  }
  assert(!subset || exported.size < names.size / 2, `${exported.size} rows are no subset of ${names.size}`);
  // No plan makes SFDMU bring a parent that its own query filters out, so its cut links are only counted.
  assert(contender.isPeer || cutLinks === 0, `${cutLinks} lookups point at rows that are missing`);
  return { rows: exported.size, cutLinks };
}

/** The target holds the files' rows once each, with the source's values and links. */
async function checkImport({ source, target, dir, contender }) {
  const [sourceNames, targetNames] = await Promise.all([namesOfRows(source), namesOfRows(target)]);
  const exported = await idsInFiles(dir);
  for (const object of OBJECTS) {
    const fields = await writableFields(source, object);
    const originals = (await rowsOf(source, object, fields)).filter(({ Id }) => exported.has(Id));
    const loaded = await rowsOf(target, object, fields);
    assert(loaded.length === originals.length, `${object}: ${loaded.length} rows in place of ${originals.length}`);
    const copies = new Map(loaded.map((row) => [row.External_Id__c, row]));
    for (const row of originals) {
      const copy = copies.get(row.External_Id__c);
      assert(copy, `${object} ${row.External_Id__c} is missing`);
      for (const { name, type } of fields) {
        const parent = type === 'reference' ? sourceNames.get(row[name]) : undefined;
        const isCut = OBJECTS.includes(parent?.object) && !exported.has(row[name]);
        if (isCut || contender.isExcused(name, parent?.object)) continue;
        const [found, expected] = parent ? [targetNames.get(copy[name])?.key, parent.key] : [copy[name], row[name]];
        assert(found === expected, `${object} ${row.External_Id__c}, ${name}: ${found} in place of ${expected}`);
      }
    }
  }
  return { rows: exported.size };
}

/** Verify's exit code says that it found no difference. */
const checkVerify = async ({ dir }) => ({ rows: (await idsInFiles(dir)).size });

/** The target holds nothing but the standard price book, which it had before. */
async function checkUndo({ target, dir }) {
  for (const object of OBJECTS) {
    const left = await target.count(object);
    assert(left === Number(object === 'Pricebook2'), `${object}: ${left} rows are left`);
  }
  return { rows: (await idsInFiles(dir)).size };
}

/** By the name of the command. */
export const CHECKS = { export: checkExport, import: checkImport, verify: checkVerify, undo: checkUndo };
