import { join, sep } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect } from 'chai';
import { statementsIn } from '../support/statements.ts';

const isOfJournal = ({ place }) => place.startsWith(`journal${sep}`);
// The migration's statements are written for earlier layouts. test/compatibility runs them.
const isOfMigration = ({ place }) => /migration/i.test(place);

describe("the SQL of the loader's stores", () => {
  const all = statementsIn(join(import.meta.dirname, '../../src/load/store')).filter((one) => !isOfMigration(one));
  const databases = { stage: all.filter((one) => !isOfJournal(one)), journal: all.filter(isOfJournal) };

  for (const [name, statements] of Object.entries(databases)) {
    it(`is static, and fits the schema of the ${name}`, () => {
      expect(statements).to.have.length.above(10);
      expect(statements.filter(({ sql }) => sql === undefined).map(({ place }) => place)).to.deep.equal([]);

      const db = new DatabaseSync(':memory:');
      const singles = statements.flatMap(({ place, method, sql }) =>
        (method === 'exec' ? sql.replace(/--.*/g, '').split(';') : [sql]).map((one) => ({ place, sql: one.trim() })),
      );
      const createsTable = ({ sql }) => /^CREATE (TEMP |VIRTUAL )?TABLE/.test(sql);
      const tables = singles.filter(createsTable);
      // A table that is made from a query needs the others to be there.
      const isFromQuery = ({ sql }) => Number(/ AS\s+(SELECT|WITH)/.test(sql));
      for (const { sql } of tables.toSorted((a, b) => isFromQuery(a) - isFromQuery(b))) db.exec(sql);
      for (const { sql } of singles.filter(({ sql }) => /^CREATE (UNIQUE )?INDEX/.test(sql))) db.exec(sql);

      for (const { place, sql } of singles.filter(({ sql }) => sql && !sql.startsWith('CREATE'))) {
        expect(() => db.prepare(sql), place).not.to.throw();
      }
    });
  }
});
