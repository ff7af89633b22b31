import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { readRecipes } from './recipe.ts';

describe('the recipes page', () => {
  it('has a test for every recipe that shows code', () => {
    const sources = readdirSync(import.meta.dirname).map((name) =>
      readFileSync(join(import.meta.dirname, name), 'utf8'),
    );
    const withCode = [...readRecipes()].filter(([, blocks]) => blocks.length > 0).map(([heading]) => heading);
    const isTested = (heading: string) => sources.some((source) => source.includes(`recipe('${heading}'`));
    expect(withCode).to.not.deep.equal([]);
    expect(withCode.filter((heading) => !isTested(heading))).to.deep.equal([]);
  });
});
