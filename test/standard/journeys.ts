import { rmSync } from 'node:fs';
import { expect } from 'chai';
import { entry, importInto, succeeded } from '../import/imports.ts';
import { startOrg, subset, workspace } from '../support/index.ts';

const SET_BY_ORG = /^(Id|SystemModstamp|(Created|LastModified|Activated)(Date|ById)|ClosedDate|IsArchived)$/;

function labelOf(org, id: string) {
  const row = org.row(id);
  return row?.Name ?? row?.Subject ?? row?.Description ?? row?.Label ?? `(${org.data.schema.ofId(id).name})`;
}

/** An object's rows with all their values, read-only ones too, and with names in place of ids. */
export function snapshot(org, object: string, ignored: string[] = []) {
  const fields = org.data.schema
    .get(object)
    .stored.filter(({ name, autoNumber }) => !SET_BY_ORG.test(name) && !autoNumber && !ignored.includes(name));
  const valuesOf = (row) =>
    fields.flatMap(({ name, type }) =>
      (row[name] ?? null) === null ? [] : `${name}=${type === 'reference' ? labelOf(org, row[name]) : row[name]}`,
    );
  return org
    .rows(object)
    .map((row) => valuesOf(row).join(' | '))
    .sort();
}

export const namesIn = (objects: string) => objects.split(' ');

export const planOf = (objects: string, operation = 'Insert', settings = {}) => ({
  objects: namesIn(objects).map((object) => entry(`SELECT all FROM ${object}`, operation)),
  ...settings,
});

const verify = (org, folder) => subset('verify', '-o', org.username, '-d', folder.dir);
export const undo = (org, folder) => subset('undo', '-o', org.username, '-d', folder.dir, '--no-prompt');
export const exportFrom = async (org, folder) =>
  succeeded(await subset('export', '-o', org.username, '-d', folder.dir));

export async function exported(source, plan) {
  const folder = workspace(plan);
  await exportFrom(source, folder);
  return folder;
}

/** Asserts that the import is complete: another writes nothing, and verify finds no difference. */
export async function expectSettled(target, folder) {
  const { writes } = target;
  succeeded(await importInto(target, folder));
  expect(target.writes - writes, 'rows written by a second import').to.equal(0);
  expect((await verify(target, folder)).result?.differences).to.deep.equal([]);
}

/** Exports, imports and checks that the import is complete. Gives the first import's outcome, and the folder. */
export async function copy(source, target, plan) {
  const folder = await exported(source, plan);
  const outcome = succeeded(await importInto(target, folder));
  await expectSettled(target, folder);
  return { ...outcome, folder };
}

export function expectSame(source, target, objects: string, ignored: string[] = []) {
  for (const object of namesIn(objects))
    expect(snapshot(target, object, ignored), object).to.deep.equal(snapshot(source, object, ignored));
}

const WAYS = {
  'by Insert': ['Insert', {}],
  'by Upsert': ['Upsert', {}],
  'over Bulk': ['Insert', { bulkThreshold: 1 }],
  'without ids': ['Upsert', { excludeIdsFromCSVFiles: true }],
} as const;

/**
 * Tests every way in which a data shape travels. The plan lists `objects`; `alsoSame` are made by the org.
 * A shape that is `permanent` holds rows that nobody can delete.
 */
export function travels(shape: string, { org = {}, fill, objects, alsoSame = '', ignored = [], permanent = false }) {
  const compared = `${objects} ${alsoSame}`.trim();
  const orgs = async () => {
    const [source, target] = [await startOrg(org), await startOrg(org)];
    fill(source);
    return [source, target];
  };
  describe(shape, () => {
    for (const [way, [operation, settings]] of Object.entries(WAYS)) {
      it(`loads ${way}${permanent ? '' : ', and is undone'}`, async () => {
        const [source, target] = await orgs();
        const before = namesIn(compared).map((object) => snapshot(target, object));
        const folder = await exported(source, planOf(objects, operation, settings));
        const { warnings } = succeeded(await importInto(target, folder));
        expect(warnings.filter((text) => !text.startsWith('[surplusDeleted]'))).to.deep.equal([]);
        expectSame(source, target, compared, ignored);
        if (!permanent) {
          expect(succeeded(await undo(target, folder)).result.leftAlone).to.deep.equal([]);
          expect(namesIn(compared).map((object) => snapshot(target, object))).to.deep.equal(before);
          succeeded(await importInto(target, folder));
        }
        await expectSettled(target, folder);
        expectSame(source, target, compared, ignored);
      });
    }
    it('is found again by full matching, with no key and no id map', async () => {
      const [source, target] = await orgs();
      const entries = planOf(objects, 'Upsert').objects.map((one) => ({ ...one, externalId: 'Id' }));
      const folder = await exported(source, { matching: 'full', objects: entries });
      succeeded(await importInto(target, folder));
      rmSync(folder.path('.subset'), { recursive: true });
      await expectSettled(target, folder);
      expectSame(source, target, compared, ignored);
    });
    for (const [outcome, kind, status] of [
      ['is finished by a second run, whichever write the first one stopped at', 'daily-limit', 1],
      ['duplicates nothing, whichever write loses its response', 'server-error-after-commit', 0],
    ] as const)
      it(outcome, async () => {
        const source = await startOrg(org);
        fill(source);
        const folder = await exported(source, planOf(objects));
        for (let write = 0, struck = true; struck; write++) {
          const target = await startOrg(org);
          let seen = 0;
          // The loop ends with the first round in which the job has no such write.
          target.fault({ kind, when: ({ isWrite }) => isWrite && seen++ === write, mayNotFire: write > 0 });
          const first = await importInto(target, folder);
          struck = seen > write;
          if (succeeded(first, struck ? status : 0).status !== 0) succeeded(await importInto(target, folder));
          expectSame(source, target, compared, ignored);
          await target.stop();
        }
      });
    if (permanent) return;
    it('is refreshed', async () => {
      const [source, target] = await orgs();
      const wipes = namesIn(objects).map((object) => entry(`SELECT Id FROM ${object}`, 'DeleteHierarchy'));
      const folder = await exported(source, { objectSets: [{ objects: wipes }, planOf(objects)] });
      for (let run = 0; run < 2; run++) {
        succeeded(await importInto(target, folder, '--no-prompt'));
        expectSame(source, target, compared, ignored);
      }
      expect((await verify(target, folder)).result?.differences).to.deep.equal([]);
    });
  });
}
