import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { z } from 'zod';
import { Diagnostics } from '../../src/core/diagnostics.ts';
import { readFieldMappings } from '../../src/csv/table.ts';
import { readPlan } from '../../src/plan/read.ts';
import { planSchema } from '../../src/plan/schema.ts';
import { startOrg, subset, workspace } from '../support/index.ts';

const ACCOUNTS = { query: 'SELECT Name FROM Account', operation: 'Upsert' };
const withEntry = (keys, top = {}) => ({ objects: [{ ...ACCOUNTS, ...keys }], ...top });
const withQuery = (query) => withEntry({ query });
const withSubset = (block) => withEntry({}, { subset: { criteria: [{ object: 'Account' }], ...block } });
const withCriterion = (keys) => withSubset({ criteria: [{ object: 'Account', ...keys }] });

function read(plan, files = {}) {
  const warnings = [];
  const diagnostics = new Diagnostics((text) => warnings.push(text));
  return {
    ...readPlan({ dir: workspace(plan, files).dir }, diagnostics, readFieldMappings),
    warnings,
  };
}
const entryOf = (keys, top = {}) => read(withEntry(keys, top)).sets[0].entries[0];

describe('a plan', () => {
  it('is read with a byte order mark, strings for values, nulls and the keys of other tools', () => {
    const plan = withEntry(
      { operation: 'readONLY', master: 'false', externalId: null, objectName: 'Account', $comment: 'x', _query: 1 },
      {
        excludeIdsFromCSVFiles: 'false',
        allOrNone: 'TRUE',
        apiVersion: 62,
        sfdxHardisLabel: 'x',
        orgs: [],
        proxyUrl: '',
      },
    );
    const { sets, csv, allOrNone, apiVersion, warnings } = read(
      `\uFEFF${JSON.stringify(plan, null, 2).replaceAll('\n', '\r\n')}`,
    );
    expect(sets[0].entries[0]).to.include({ operation: 'Readonly', master: false, externalId: undefined });
    expect([csv.excludeIds, allOrNone, apiVersion, warnings]).to.deep.equal([false, true, '62.0', []]);
  });

  it('numbers its sets from the top-level objects, each with its folder and its excluded objects', () => {
    const excluded = { query: 'SELECT count() FROM Case', excluded: 'true', afterAddons: [{ path: './mine.js' }] };
    const objectSets = [[ACCOUNTS, excluded], { name: 'last', objects: [ACCOUNTS] }];
    const { sets, dir } = read(withEntry({}, { objectSets, useSeparatedCSVFiles: true, excludedObjects: ['Lead'] }));
    expect(
      sets.map((set) => [
        set.number,
        set.folder.replace(dir, ''),
        set.entries.map(({ place }) => place),
        set.excludedObjects,
      ]),
    ).to.deep.equal([
      [1, '', ['objects[0] (Account)'], ['Lead']],
      [2, '/objectset_source/object-set-2', ['objectSets[0][0] (Account)'], ['Lead', 'Case']],
      [3, '/objectset_source/object-set-3', ['objectSets[1].objects[0] (Account)'], ['Lead']],
    ]);
  });

  it("keeps a query's clauses as they were written", () => {
    const where = "Subject != 'it\\'s ) LIMIT 1' AND WhatId IN (SELECT Id FROM Order WHERE Opens__c > 09:00:00.000Z)";
    const text = `select ALL, WhatId$Account,\n Who.Name from Task where ${where} order  by Order.Name DESC, Id limit 5 offset 2`;
    expect(entryOf({ query: text }).query).to.deep.equal({
      fields: [{ name: 'WhatId', only: 'Account' }, { name: 'Who.Name' }],
      keywords: ['all'],
      where,
      orderBy: 'Order.Name DESC, Id',
      limit: 5,
      offset: 2,
    });
  });

  it('reads Delete with a switch as the operation of that name', () => {
    const operations = ['hardDelete', 'deleteByHierarchy', 'deleteFromSource'].map(
      (key) => entryOf({ operation: 'Delete', [key]: true }).operation,
    );
    expect(operations).to.deep.equal(['HardDelete', 'DeleteHierarchy', 'DeleteSource']);
  });

  it("lays an entry's API settings over the plan's", () => {
    const top = {
      alwaysUseRestApi: true,
      concurrencyMode: 'Serial',
      bulkThreshold: '50',
      bulk: { lineEnding: 'crlf', timeoutMinutes: 3 },
    };
    expect(
      entryOf({ alwaysUseBulkApiToUpdateRecords: true, restApiBatchSize: 900, bulk: { chunkSize: 10 } }, top).api,
    ).to.deep.equal({
      ...{ queryApi: 'rest', writeApi: 'bulk', serial: true, bulkWriteThreshold: 50, restBatchSize: 200 },
      ...{ lineEnding: 'CRLF', timeoutMinutes: 3, pkChunking: true, pkChunkSize: 10 },
    });
  });

  it('changes its fingerprint with its meaning, and not with its folder, comments or tuning', () => {
    const { fingerprint } = read(withEntry({}));
    expect(read(withEntry({ $comment: 'x', alwaysUseBulkApi: true }, { simulationMode: true })).fingerprint).to.equal(
      fingerprint,
    );
    expect(read(withEntry({ externalId: 'Name' })).fingerprint).to.not.equal(fingerprint);
  });

  it('warns of a key that does nothing where it stands', () => {
    const mockFields = [{ name: 'Name', pattern: 'name' }];
    const { warnings, sets } = read(
      withEntry({ operation: 'Readonly', deleteOldData: true, mockFields, updateWithMockData: false }),
    );
    expect(warnings.join()).to.include('deleteOldData has no effect').and.include('mockFields has no effect');
    expect(sets[0].entries[0]).to.deep.include({ deleteOldData: false, masks: [] });
    const byKey = read(withEntry({ operation: 'DeleteHierarchy', deleteQuery: ACCOUNTS.query }));
    expect(byKey.warnings.join()).to.include('deleteQuery has no effect without the operation Delete');
  });

  it('has each of its keys in the manual', () => {
    const manual = ['plan', 'bulk', 'sfdmu']
      .map((page) => readFileSync(new URL(`../../docs/${page}.md`, import.meta.url), 'utf8'))
      .join();
    const { properties } = z.toJSONSchema(planSchema, { io: 'input' });
    const keys = Object.keys({ ...properties, ...properties.objects.items.properties, ...properties.bulk.properties });
    expect(keys.filter((key) => !manual.includes(`\`${key}\``))).to.deep.equal([]);
  });
});

describe('a faulty plan', () => {
  const mockFields = [{ name: 'Name', pattern: 'name' }];
  const problems = {
    'a comment': [
      '{\n  // note\n  "objects": []\n}',
      'line 2, column 3: this is not JSON, because JSON has no comments',
    ],
    'a last comma': ['{\r\n"objects": [1,]\r\n}', 'line 2, column 15: this is not JSON, because a comma'],
    'curly quotes': ['{ “objects”: [] }', 'line 1, column 3: this is not JSON, because JSON needs straight'],
    'a repeated key': [
      `{"objects": [${JSON.stringify(ACCOUNTS)}],\n"objects": []}`,
      'line 2, column 1: the key "objects" is given twice',
    ],
    'Windows-1252': [Buffer.from('{\n"é": 1}', 'latin1'), 'line 2: the file is not utf-8 text'],
    'its size': [' '.repeat(3_000_000), 'larger than a plan may be (2 MB)'],
    'its depth': ['['.repeat(100_000) + ']'.repeat(100_000), 'more than 32 levels deep'],
    'no entry': [{ objects: [] }, 'lists no object'],
    'a key in the wrong case': [
      withEntry({ mockfields: mockFields }),
      '"mockfields" is not a key. Did you mean "mockFields"?',
    ],
    'masks under that name': [withEntry({ masks: mockFields }), 'Did you mean "mockFields"?'],
    'a misspelt key': [withEntry({}, { subsets: {} }), 'Did you mean "subset"?'],
    'a key in the wrong place': [
      withEntry({ operation: 'Delete', where: "Name = 'A'" }),
      '"where" does not belong here',
    ],
    'such a key in the wrong case too': [
      withEntry({}, { mockfields: mockFields }),
      '"mockfields" does not belong here',
    ],
    'an unknown key in the subset block': [withSubset({ note: 'x' }), 'subset: "note" is not a key'],
    'a subset block with no objects': [
      { ...withSubset({}), objects: [], objectSets: [[ACCOUNTS]] },
      'no top-level "objects"',
    ],
    'an unknown operation': [withEntry({ operation: 'Merge' }), 'objects[0].operation (Account) must be one of Insert'],
    'a word for a switch': [withEntry({ deleteOldData: 'no' }), 'must be true or false, not "no"'],
    'a key with a comma': [
      withEntry({ externalId: 'Name,Type' }),
      'externalId (Account) must be a field, or fields joined',
    ],
    'masks with no switch': [withEntry({ mockFields }), 'has mockFields but no updateWithMockData'],
    'a switch with no masks': [withEntry({ updateWithMockData: true }), 'but no mockFields'],
    'a custom add-on': [withEntry({ afterAddons: [{ path: './mine.js' }] }), 'the add-on "./mine.js" is not supported'],
    'core:RecordsFilter': [
      withEntry({ filterRecordsAddons: [{ module: 'core:RecordsFilter' }] }),
      '"core:RecordsFilter"',
    ],
    'addons.json': [withEntry({}), 'addons.json lists add-ons', { 'addons.json': { addons: [{ module: 'mine' }] } }],
    'a folder for files outside its own': [
      withEntry({ afterAddons: [{ module: 'core:ExportFiles', args: { baseBinaryFilePath: 'a/../../b' } }] }),
      'must be a folder inside the working directory',
    ],
    'a hidden folder for files': [
      withEntry({ afterAddons: [{ module: 'core:ExportFiles', args: { baseBinaryFilePath: './a/.files' } }] }),
      'not a hidden one',
    ],
    'files deleted from the source': [
      withEntry({ afterAddons: [{ module: 'core:ExportFiles', args: { operation: 'DeleteSource' } }] }),
      'must be an operation on the target',
    ],
    'core:ExportFiles twice': [
      withEntry({ beforeAddons: [{ module: 'core:ExportFiles' }], afterAddons: [{ module: 'core:ExportFiles' }] }),
      'core:ExportFiles more than once',
    ],
    'two fields mapped to one': [
      withEntry({ useFieldMapping: true, fieldMapping: [{ sourceField: 'A__c', targetField: 'Site' }] }),
      'A__c to Site clashes with that of B__c to site',
      { 'FieldMapping.csv': 'ObjectName,FieldName,Target\nAccount,B__c,site\n' },
    ],
    'DeleteSource beside a load': [
      { objects: [ACCOUNTS, { ...ACCOUNTS, operation: 'DeleteSource' }] },
      'objects[1] (Account) deletes from the source',
    ],
    'a deleteQuery of another object': [
      withEntry({ deleteQuery: 'SELECT Id FROM Lead' }),
      'deleteQuery selects from Lead',
    ],
    'deleteOldData in a subset': [{ ...withSubset({}), ...withEntry({ deleteOldData: true }) }, 'needs a deleteQuery'],
    'a misspelt type': [withQuery('SELECT type_strng FROM Account'), 'the nearest is type_string'],
    'a misspelt trait': [withQuery('SELECT creatable_true FROM Account'), 'the nearest is createable_true'],
    'GROUP BY': [withQuery('SELECT Name FROM Account GROUP BY Name'), 'GROUP BY is not supported'],
    'a child subquery': [
      withQuery('SELECT Id, (SELECT Id FROM Contacts) FROM Account'),
      'give the child object an entry',
    ],
    'two missing commas': [withQuery('SELECT Name Phone Fax FROM Account'), '"Name Phone Fax" is not a field'],
    'an empty WHERE': [withQuery('SELECT Id FROM Account WHERE'), 'nothing follows WHERE'],
    'a misspelt WHERE': [withQuery("SELECT Id FROM Account WERE Name = 'A'"), "FROM takes one object's name"],
    'a bare apostrophe': [withQuery("SELECT Id FROM Account WHERE Name = 'O'Day'"), 'a quote is not closed'],
    'double quotes': [withQuery('SELECT Id FROM Account WHERE Name = "A"'), '" was not expected'],
    'a condition that escapes its brackets': [
      withCriterion({ where: "Name = 'A') OR (Name != 'A'" }),
      'criteria[0].where: the brackets',
    ],
    'a second clause in a condition': [withCriterion({ where: "Name = 'A' LIMIT 1" }), 'without the word LIMIT'],
    'a missing AND': [withCriterion({ where: "Name = 'A' Type = 'B'" }), 'AND or OR is missing'],
    'half a condition': [
      withSubset({ exclude: [{ object: 'Account', where: 'Name =' }] }),
      'exclude[0].where: "WHERE Name =" is incomplete',
    ],
    'a faulty order': [withCriterion({ orderBy: 'Name UP' }), 'UP was not expected'],
    'brackets without end': [
      withCriterion({ where: `${'('.repeat(9000)}Id = null${')'.repeat(9000)}` }),
      'more than 50 brackets deep',
    ],
  };

  async function refusal(plan, files = {}) {
    const org = await startOrg();
    const folder = workspace(undefined, { 'export.json': plan, ...files });
    const { status, error } = await subset('export', ['-o', org.username, '-d', folder.dir]);
    expect([status, folder.exists('Account.csv')]).to.deep.equal([1, false]);
    expect(error.actions).to.not.have.length(0);
    return error;
  }

  for (const [problem, [plan, text, files]] of Object.entries(problems))
    it(`is refused for ${problem}`, async () => expect((await refusal(plan, files)).message).to.include(text));

  it('has all its errors reported together, and no secret repeated', async () => {
    const top = { orgs: [{ accessToken: 'SECRET' }], proxyUrl: 'http://user:SECRET@localhost' };
    const error = await refusal(
      withEntry({ query: 'SELECT FROM Account', operation: 'Upsrt', externalID: 'Name' }, top),
    );
    expect(error.message).to.include('Found 5 problems');
    expect(error.actions.join()).to.include('HTTPS_PROXY');
    expect(JSON.stringify([error, await refusal('{"orgs": [{"accessToken": SECRET}]}')])).to.not.include('SECRET');
  });
});
