import pMap from 'p-map';
import { quote } from '../../org/soql.ts';
import type { Run } from '../run.ts';
import type { StagedRow } from '../store/stage.ts';
import type { Table } from '../model/table.ts';
import { Claims } from './claims.ts';
import type { Foresight } from './foresight.ts';
import { fieldsToRead } from './found.ts';
import { isPromised } from './promised.ts';

/** Offers each row the target row whose id it is thought to have, if the org still has it. */
async function offerIds(
  run: Run,
  table: Table,
  guesses: Array<{ n: number; id: string }>,
  claims: Claims,
): Promise<void> {
  const byId = Map.groupBy(guesses, ({ id }) => id);
  await claims.foresight.read(run.org, fieldsToRead(table), [...byId.keys()], (records) =>
    run.stage.db.transaction(() => {
      for (const record of records)
        for (const { n, id } of byId.get(record.Id!) ?? []) claims.offer(n, record, id, [0, 0]);
    }),
  );
}

/** Matches the rows that the id map remembers, each entry checked against the org. */
export async function matchByMap(run: Run, table: Table, claims: Claims): Promise<void> {
  const { stage, journal } = run;
  const object = table.describe.name;
  const isKnown = journal.knows(object);
  if (!isKnown && claims.foresight.writers.length === 0) return;
  const pages = stage.db.pages<{ n: number; identity: string; sourceId: string | null }>(
    'SELECT n, identity, sourceId FROM rows WHERE tableId = ? AND identity IS NOT NULL',
    table.id,
  );
  await pMap(
    pages,
    (page) => {
      const guesses = page.flatMap(({ n, identity, sourceId }) => {
        const entry = isKnown ? journal.mapped(object, identity) : undefined;
        const foreseen = claims.foresight.mapped(identity);
        // An earlier set that loads the row also sets what it still lacks.
        if (entry?.later && !foreseen) stage.db.run('UPDATE rows SET later = ? WHERE n = ?', entry.later, n);
        const id = foreseen ?? entry?.target;
        return id && !claims.foresight.isAnothers(id, { identity, sourceId }) ? [{ n, id }] : [];
      });
      return offerIds(run, table, guesses, claims);
    },
    { concurrency: stage.pagesAtOnce(table) },
  );
  claims.settle({ anyWillDo: true });
  stage.db.run('UPDATE rows SET later = NULL WHERE tableId = ? AND target IS NULL AND later IS NOT NULL', table.id);
}

/** A sandbox has its origin's records under the same ids. */
export async function matchByOwnId(run: Run, table: Table, foresight: Foresight): Promise<void> {
  const { stage } = run;
  const claims = new Claims(stage, table, foresight);
  await pMap(stage.matches.unmatchedSourceIds(table), (page) => offerIds(run, table, page, claims), {
    concurrency: stage.pagesAtOnce(table),
  });
  claims.settle();
}

/** Every org has one Organization record, so the source's stands for the target's, whatever the two are called. */
export async function matchOrganization(run: Run, table: Table, foresight: Foresight): Promise<void> {
  const claims = new Claims(run.stage, table, foresight);
  const { id } = await run.org.identity();
  for (const rows of run.stage.matches.unmatched(table, { onlyAmbiguous: false }))
    await offerIds(
      run,
      table,
      rows.map(({ n }) => ({ n, id })),
      claims,
    );
  claims.settle();
}

/** A row that an earlier entry holds too is the same record there. Returns how many rows were matched. */
export async function matchAsEarlierEntries(
  run: Run,
  table: Table,
  earlier: Table[],
  foresight: Foresight,
  round: number,
): Promise<number> {
  const claims = new Claims(run.stage, table, foresight);
  for (const other of earlier) await offerIds(run, table, run.stage.matches.matchedInEarlier(table, other), claims);
  return claims.settle({ round, anyWillDo: true });
}

/** Offers rows the id that another row gives them: their twin's own, or the one that their maker holds. */
export async function searchThroughLinks(run: Run, table: Table, rows: StagedRow[], claims: Claims): Promise<void> {
  const guesses = rows.flatMap(({ n, links }) =>
    links.sameRecord?.target ? [{ n, id: links.sameRecord.target }] : [],
  );
  const made = rows.filter(({ links }) => links.createdBy?.target && !isPromised(links.createdBy.target));
  const maker = made[0] && run.stage.tableOf(run.stage.row(made[0].links.createdBy!.parent));
  const field = maker?.rule.makes?.field;
  if (field && maker.describe.fields.some(({ name }) => name === field)) {
    const byMaker = Map.groupBy(made, ({ links }) => links.createdBy!.target!);
    await run.org.read.eachIn(
      { object: maker.describe.name, fields: ['Id', field] },
      'Id',
      [...byMaker.keys()].map(quote),
      (records) => {
        for (const { Id, [field]: id } of records)
          if (id) guesses.push(...byMaker.get(Id!)!.map(({ n }) => ({ n, id })));
      },
    );
  }
  await offerIds(run, table, guesses, claims);
}
