import { expect } from 'chai';
import { seededRandom } from '../org/random.ts';
import { startOrg, subset, workspace } from '../support/index.ts';
import { entry, importInto, succeeded } from './imports.ts';

const SEEDS = Number(process.env.SUBSET_TEST_JOURNEYS ?? 3);
const lookup = (to) => ({ type: 'reference', to });
const schema = {
  Team__c: { fields: { Size__c: 'double', Parent__c: lookup('Team__c'), Lead__c: lookup('Person__c') } },
  Person__c: { fields: { Size__c: 'double', Team__c: lookup('Team__c') } },
  Tag__c: { fields: { Size__c: 'double' } },
  Link__c: {
    fields: {
      Name: { type: 'string', autoNumber: true },
      Size__c: 'double',
      Person__c: lookup('Person__c'),
      Tag__c: lookup('Tag__c'),
    },
  },
};
const objects = Object.keys(schema);

/** Records with very few different values, so that most can be told apart only by their relatives. */
function randomGraph(random) {
  const below = (limit) => Math.floor(random() * limit);
  return objects.flatMap((object) =>
    Array.from({ length: 8 }, (_, index) => ({
      object,
      label: `${object} ${index}`,
      values: { ...(object !== 'Link__c' && { Name: `N${below(2)}` }), Size__c: below(5) === 0 ? 1 : null },
      parents: Object.entries(schema[object].fields).flatMap(([field, { to }]) =>
        to && random() < 0.7 ? [[field, `${to} ${below(8)}`]] : [],
      ),
    })),
  );
}

function fill(org, graph) {
  const ids = new Map(graph.map(({ object, label, values }) => [label, org.seed(object, values)]));
  for (const { object, label, parents } of graph) {
    const lookups = Object.fromEntries(parents.map(([field, parent]) => [field, ids.get(parent)]));
    org.seed(object, { Id: ids.get(label), ...lookups });
  }
}

describe('full matching of a random graph of nearly identical records', () => {
  for (let seed = 1; seed <= SEEDS; seed++) {
    it(`finds each one in a target that has them in another order (seed ${seed})`, async () => {
      const graph = randomGraph(seededRandom(seed));
      const [source, target] = [await startOrg({ schema }), await startOrg({ schema })];
      fill(source, graph);
      fill(target, graph.toReversed());
      const entries = objects.map((object) => entry(`SELECT all FROM ${object}`, 'Upsert', { externalId: 'Id' }));
      const folder = workspace({ matching: 'full', objects: entries });
      succeeded(await subset('export', '-o', source.username, '-d', folder.dir));
      const { result } = succeeded(await importInto(target, folder));
      expect(result.sets[0].objects.map(({ unchanged }) => unchanged)).to.deep.equal([8, 8, 8, 8]);
    });
  }
});
