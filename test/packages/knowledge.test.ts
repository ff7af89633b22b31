import { rmSync } from 'node:fs';
import { expect } from 'chai';
import { countsOf, entry, importInto, lines, succeeded, wipe } from '../import/imports.ts';
import { installKnowledge, knowledgeSchema } from '../org/packages/knowledge.ts';
import { copy, expectSettled, exported, exportFrom, planOf, undo } from '../standard/journeys.ts';
import { startOrg, subset, workspace } from '../support/index.ts';

async function knowledgeOrg(options = {}) {
  const org = await startOrg({ schema: knowledgeSchema(options.prefix) });
  return Object.assign(org, { knowledge: installKnowledge(org, options) });
}

const addCategory = (org, ParentId, DataCategoryName) =>
  org.insert(org.knowledge.category, { ParentId, DataCategoryGroupName: 'Products', DataCategoryName });

function addArticle(org, UrlName, { publish = true, Language = 'en_US', Title = UrlName } = {}) {
  const id = org.insert(org.knowledge.article, { Title, UrlName, Language });
  addCategory(org, id, 'Laptops');
  if (publish) org.knowledge.publish(id);
  return id;
}

/** Edits a published article through a draft, and returns the draft's id. */
function revise(org, id, values, { publish = true, category = undefined } = {}) {
  const Id = org.knowledge.createDraft(id);
  org.update(org.knowledge.article, { Id, ...values });
  if (category) addCategory(org, Id, category);
  if (publish) org.knowledge.publish(Id);
  return Id;
}

/** The versions that are not archived, as `Title Language Status Categories`. */
const articlesIn = (org) =>
  org
    .rows(org.knowledge.article)
    .filter(({ PublishStatus }) => PublishStatus !== 'Archived')
    .map(({ Id, Title, Language, PublishStatus }) => {
      const categories = org.data.find(org.knowledge.category, { ParentId: Id }).map((one) => one.DataCategoryName);
      return `${Title} ${Language} ${PublishStatus} ${categories.sort().join('+')}`;
    })
    .sort();

const OBJECTS = 'Knowledge__kav Knowledge__DataCategorySelection';
const PLAN = planOf(OBJECTS, 'Upsert');
const isAction = (name: string) => (request) => request.path.includes(`/actions/standard/${name}`);

describe('Knowledge', () => {
  const CURRENT = ['new en_US Draft Laptops', 'reset fr Online Laptops', 'second en_US Online Docks+Laptops'];
  function fill(org) {
    const second = revise(org, addArticle(org, 'reset'), { Title: 'second' }, { category: 'Docks' });
    revise(org, second, { Title: 'unfinished' }, { publish: false });
    addArticle(org, 'reset', { Language: 'fr' });
    addArticle(org, 'new', { publish: false });
    org.knowledge.archive(addArticle(org, 'old'));
  }

  for (const [prefix, operation, settings] of [
    ['Knowledge', 'Upsert', {}],
    ['Help', 'Insert', { bulkThreshold: 1 }],
    ['Knowledge', 'Upsert', { excludeIdsFromCSVFiles: true }],
  ] as const)
    it(`copies one version of each ${prefix} article by ${operation} ${JSON.stringify(settings)}, and undoes that`, async () => {
      const [source, target] = [await knowledgeOrg({ prefix }), await knowledgeOrg({ prefix })];
      fill(source);
      const plan = planOf(OBJECTS.replaceAll('Knowledge', prefix), operation, settings);
      const { folder, warnings } = await copy(source, target, plan);
      expect(folder.csv(`${prefix}__kav.csv`)).to.have.length(3);
      expect(articlesIn(target)).to.deep.equal(CURRENT);
      expect(warnings).to.deep.equal([]);
      expect(succeeded(await undo(target, folder)).result.leftAlone).to.deep.equal([]);
      expect(target.count(target.knowledge.article)).to.equal(0);
    });

  it('publishes an article although its query does not select the status', async () => {
    const [source, target] = [await knowledgeOrg(), await knowledgeOrg()];
    addArticle(source, 'reset');
    await copy(source, target, { objects: [entry('SELECT Title FROM Knowledge__kav', 'Upsert')] });
    expect(articlesIn(target)).to.deep.equal(['reset en_US Online ']);
  });

  it('exports the drafts of published articles where the query asks for drafts', async () => {
    const source = await knowledgeOrg();
    fill(source);
    const folder = await exported(source, {
      objects: [entry("SELECT all FROM Knowledge__kav WHERE PublishStatus = 'Draft'")],
    });
    expect(folder.csv('Knowledge__kav.csv').map(({ Title }) => Title)).to.have.members(['unfinished', 'new']);
  });

  it('is planned by init, and found again with no id map', async () => {
    const [source, target] = [await knowledgeOrg(), await knowledgeOrg()];
    fill(source);
    const folder = workspace();
    succeeded(await subset('init', '-o', source.username, '-d', folder.dir, '--from', 'Knowledge__kav'));
    expect(JSON.parse(folder.read('export.json')).objects[0].externalId).to.equal('UrlName;Language');
    await exportFrom(source, folder);
    succeeded(await importInto(target, folder));
    expect(articlesIn(target)).to.deep.equal(CURRENT);
    rmSync(folder.path('.subset'), { recursive: true });
    await expectSettled(target, folder);
  });

  it('loads one version from a file that has several', async () => {
    const target = await knowledgeOrg();
    const folder = workspace(PLAN, {
      'Knowledge__kav.csv': lines(
        'Id,Title,UrlName,Language,PublishStatus',
        '1,first,reset,en_US,Archived',
        '2,third,reset,en_US,Draft',
        '3,second,reset,en_US,Online',
      ),
      'Knowledge__DataCategorySelection.csv': lines(
        'ParentId,DataCategoryGroupName,DataCategoryName',
        '1,Products,Laptops',
        '3,Products,Docks',
      ),
    });
    expect(countsOf(succeeded(await importInto(target, folder)), 'Knowledge__kav')).to.include({
      inserted: 1,
      skipped: 2,
    });
    expect(articlesIn(target)).to.deep.equal(['second en_US Online Docks']);
    await expectSettled(target, folder);
  });

  describe('a changed article that is published in the target', () => {
    const REVISED = ['revised en_US Online Docks+Laptops'];
    async function revisedInSource(switches = {}, values: object = { Title: 'revised' }) {
      const [source, target] = [await knowledgeOrg(), await knowledgeOrg(switches)];
      const id = addArticle(source, 'reset');
      const folder = await exported(source, PLAN);
      succeeded(await importInto(target, folder));
      revise(source, id, values, { category: 'Docks' });
      await exportFrom(source, folder);
      return { target, folder };
    }

    for (const switches of [{}, { replacedVersionsKept: false, refusalStatus: 200 }])
      it(`goes through a draft, and so does its undo, with ${JSON.stringify(switches)}`, async () => {
        const { target, folder } = await revisedInSource(switches);
        const dryRun = succeeded(await importInto(target, folder, '--dry-run'));
        expect(articlesIn(target)).to.deep.equal(['reset en_US Online Laptops']);
        expect(succeeded(await importInto(target, folder)).result.sets).to.deep.equal(dryRun.result.sets);
        expect(articlesIn(target)).to.deep.equal(REVISED);
        await expectSettled(target, folder);
        succeeded(await undo(target, folder));
        expect(articlesIn(target)).to.deep.equal(['reset en_US Online Laptops']);
      });

    it('keeps its categories although a draft copies none', async () => {
      const { target, folder } = await revisedInSource({ draftsCopyCategories: false });
      succeeded(await importInto(target, folder));
      expect(articlesIn(target)).to.deep.equal(REVISED);
    });

    it('gains a category, and loses it by undo', async () => {
      const { target, folder } = await revisedInSource({}, { Title: 'reset' });
      succeeded(await importInto(target, folder));
      expect(articlesIn(target)).to.deep.equal(['reset en_US Online Docks+Laptops']);
      succeeded(await undo(target, folder));
      expect(articlesIn(target)).to.deep.equal(['reset en_US Online Laptops']);
    });

    it("fails, and leaves the draft alone, if someone is working on the article's next version", async () => {
      const { target, folder } = await revisedInSource();
      const draft = revise(target, target.rows('Knowledge__kav')[0].Id, { Title: 'mine' }, { publish: false });
      const before = articlesIn(target);
      const { result } = succeeded(await importInto(target, folder), 68);
      expect(JSON.stringify(result.failures)).to.contain(draft);
      expect(articlesIn(target)).to.deep.equal(before);
    });

    for (const action of ['createDraft', 'publish']) {
      it(`is finished although the response to ${action} is lost`, async () => {
        const { target, folder } = await revisedInSource();
        const fault = target.fault({ kind: 'drop-after-commit', when: isAction(action), times: 1 });
        succeeded(await importInto(target, folder));
        expect(fault.fired).to.equal(1);
        expect(articlesIn(target)).to.deep.equal(REVISED);
      });

      it(`is finished by the next run if the first stops right after ${action}`, async () => {
        const { target, folder } = await revisedInSource();
        const removeHook = target.onRequest((request) => {
          if (isAction(action)(request)) target.limits.dailyApiRequests = 0;
        }, 'after');
        await importInto(target, folder);
        expect(target.limits.dailyApiRequests).to.equal(0);
        removeHook();
        target.limits.dailyApiRequests = 100_000;
        succeeded(await importInto(target, folder));
        expect(articlesIn(target)).to.deep.equal(REVISED);
      });
    }
  });

  it('unpublishes a draft that the import had published, on undo', async () => {
    const [source, target] = [await knowledgeOrg(), await knowledgeOrg()];
    addArticle(source, 'reset');
    addArticle(target, 'reset', { publish: false, Title: 'early' });
    const { folder } = await copy(source, target, PLAN);
    expect(articlesIn(target)).to.deep.equal(['reset en_US Online Laptops']);
    succeeded(await undo(target, folder));
    expect(articlesIn(target)).to.deep.equal(['early en_US Draft Laptops']);
  });

  it('wipes every version, and then loads', async () => {
    const [source, target] = [await knowledgeOrg(), await knowledgeOrg()];
    fill(target);
    addArticle(source, 'old');
    const wipes = OBJECTS.split(' ').map((object) => wipe(object));
    const folder = await exported(source, { objectSets: [{ objects: wipes }, PLAN] });
    succeeded(await importInto(target, folder, '--no-prompt'));
    expect(articlesIn(target)).to.deep.equal(['old en_US Online Laptops']);
    expect(target.count('Knowledge__kav')).to.equal(1);
  });
});
