import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { marked } from 'marked';
import { planSchema } from '../../src/plan/schema.ts';

const root = join(import.meta.dirname, '../..');
const pages = ['README.md', ...readdirSync(join(root, 'docs')).map((name) => `docs/${name}`)].filter((name) =>
  name.endsWith('.md'),
);

function tokensOf(page: string, ...types: string[]) {
  const found = [];
  marked.walkTokens(marked.lexer(readFileSync(join(root, page), 'utf8')), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}

/** As GitHub makes them from the headings. */
const anchorsOf = (page: string) =>
  tokensOf(page, 'heading').map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

describe('the manual', () => {
  it('has every page in the table of the README', () => {
    const linked = tokensOf('README.md', 'link').map(({ href }) => href);
    expect(linked).to.include.members(pages.slice(1));
  });

  it('links only to pages and headings that exist', () => {
    const anchors = new Map(pages.map((page) => [page, anchorsOf(page)]));
    const isBroken = (page: string, href: string) => {
      const [file, anchor] = href.split('#');
      const target = file ? join(dirname(page), file) : page;
      return !existsSync(join(root, target)) || (anchor !== undefined && !anchors.get(target)?.includes(anchor));
    };
    const broken = pages.flatMap((page) =>
      tokensOf(page, 'link', 'image')
        .filter(({ href }) => !/^(https?|mailto):/.test(href) && isBroken(page, href))
        .map(({ href }) => `${page}: ${href}`),
    );
    expect(broken).to.deep.equal([]);
  });

  it('shows only whole plans that the plugin accepts', () => {
    const plans = pages.flatMap((page) =>
      tokensOf(page, 'code')
        .filter(({ lang, text }) => lang === 'json' && /^\{\s*"/.test(text) && /"(objects|objectSets)":/.test(text))
        .map(({ text }) => ({ page, issues: planSchema.safeParse(JSON.parse(text)).error?.issues })),
    );
    expect(plans.length).to.be.above(8);
    expect(plans.filter(({ issues }) => issues)).to.deep.equal([]);
  });

  it('gives commands only the flags that they have', () => {
    const commands = JSON.parse(readFileSync(join(root, 'command-snapshot.json'), 'utf8'));
    const flagsOf = new Map(commands.map(({ command, flags, flagAliases }) => [command, [...flags, ...flagAliases]]));
    const used = pages.flatMap((page) =>
      tokensOf(page, 'code', 'codespan')
        .flatMap(({ text }) => [...text.replaceAll('\\\n', ' ').matchAll(/sf subset (\w+)([^#\n]*)/g)])
        .flatMap(([, command, rest]) =>
          [...rest.matchAll(/ --([\w-]+)/g)].map(([, flag]) => ({ page, command, flag })),
        ),
    );
    expect(used.length).to.be.above(100);
    expect(used.filter(({ command, flag }) => !flagsOf.get(`subset:${command}`)?.includes(flag))).to.deep.equal([]);
  });
});
