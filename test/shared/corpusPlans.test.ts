import { globSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { CsvReader } from '../../src/csv/reader.ts';
import { Diagnostics } from '../../src/core/diagnostics.ts';
import { readFieldMappings } from '../../src/csv/table.ts';
import { readPlan } from '../../src/plan/read.ts';
import { corpus, FAULTY_PLANS, folders } from './corpus.ts';

describe('the public SFDMU folders', () => {
  it('have plans that are read with no warning, or refused for a true fault', () => {
    expect(folders).to.have.length(76);
    for (const folder of folders) {
      const warnings = [];
      const diagnostics = new Diagnostics((text) => warnings.push(text));
      const read = () => readPlan({ dir: join(corpus, folder) }, diagnostics, readFieldMappings);
      if (folder in FAULTY_PLANS) expect(read, folder).to.throw(FAULTY_PLANS[folder]);
      else expect([read().sets.length > 0, warnings], folder).to.deep.equal([true, []]);
    }
  });

  it('have files that are read whole, but for one with ragged rows', () => {
    const faulty = globSync('**/*.csv', { cwd: corpus }).filter((file) => {
      try {
        const reader = new CsvReader(join(corpus, file), { encoding: 'utf-8' }, (name) => /^[\w.$]+$/.test(name));
        Array.from(reader.pages({ badRow: (fault) => expect.fail(fault) }));
        return (reader.header?.line ?? 1) !== 1;
      } catch {
        return true;
      }
    });
    expect(faulty).to.deep.equal(['anika02__library/data/Book__c.csv']);
  });
});
