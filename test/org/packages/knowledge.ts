// Lightning Knowledge. Start an org with `knowledgeSchema()`, then call `installKnowledge`.
import { notFound, reject } from '../errors.ts';
import { type Call, json } from '../http/call.ts';
import { fullId } from '../ids.ts';
import type { LocalOrg } from '../index.ts';
import {
  cascade,
  createOnly,
  longText,
  lookup,
  picklist,
  readOnly,
  required,
  text,
  typed,
} from '../schema/declaration.ts';

const REFUSAL = 'The action is not valid for the current state of the article.';

/** Behaviour that Salesforce's documents do not confirm. */
const defaultSwitches = {
  draftsCopyCategories: true,
  /** A version that a draft replaces is kept as an archived one. Otherwise it is erased. */
  replacedVersionsKept: true,
  deleteNeedsArchive: true,
  /** The HTTP status of an action that refuses one of its versions. */
  refusalStatus: 400,
};

export const knowledgeSchema = (prefix = 'Knowledge') => ({
  [`${prefix}__ka`]: {
    keyPrefix: 'kA0',
    createable: false,
    updateable: false,
    deletable: false,
    fields: { OwnerId: null, Name: null },
  },
  [`${prefix}__kav`]: {
    keyPrefix: 'ka0',
    deletable: false,
    storage: 4096,
    fields: {
      Name: null,
      Title: text(255, required),
      UrlName: text(255, required, { caseSensitive: true }),
      Language: picklist('en_US|fr', createOnly, required, { default: 'en_US' }),
      PublishStatus: picklist('Draft|Online|Archived', readOnly, required, { default: 'Draft' }),
      KnowledgeArticleId: lookup(`${prefix}__ka`, null, readOnly, { relationshipName: 'KnowledgeArticle' }),
      VersionNumber: typed('int', readOnly, { default: 0 }),
      Body__c: longText(),
    },
  },
  [`${prefix}__DataCategorySelection`]: {
    keyPrefix: '02o',
    updateable: false,
    activities: false,
    fields: {
      Name: null,
      ParentId: lookup(`${prefix}__kav`, 'DataCategorySelections', required, cascade, createOnly),
      DataCategoryGroupName: picklist('Products|Regions', required, createOnly),
      DataCategoryName: picklist('Laptops|Docks|Europe', required, createOnly),
    },
  },
});

const installed = new WeakMap<LocalOrg, Knowledge>();

export function installKnowledge(org: LocalOrg, { prefix = 'Knowledge', ...switches } = {}) {
  const knowledge = new Knowledge(org, prefix, { ...defaultSwitches, ...switches });
  installed.set(org, knowledge);
  return knowledge;
}

/** Each action returns false if it refuses the version. */
class Knowledge {
  article: string;
  category: string;
  switches: typeof defaultSwitches;
  #org: LocalOrg;

  constructor(org: LocalOrg, prefix: string, switches: typeof defaultSwitches) {
    this.#org = org;
    this.switches = switches;
    this.article = `${prefix}__kav`;
    this.category = `${prefix}__DataCategorySelection`;
    const needDraft = (version) => {
      if (version.PublishStatus !== 'Draft') reject('INSUFFICIENT_ACCESS_OR_READONLY', 'Only a draft can be changed');
    };
    org.trigger(this.article, (row, { operation }) => {
      if (operation === 'insert') row.KnowledgeArticleId = org.data.create(`${prefix}__ka`, {});
      needDraft(row);
      const { UrlName, Language, KnowledgeArticleId } = row;
      const isTaken = (other) => other.UrlName === UrlName && other.KnowledgeArticleId !== KnowledgeArticleId;
      if (org.data.find(this.article, { Language }).some(isTaken))
        reject('DUPLICATE_VALUE', 'Another article has this URL name', 'UrlName');
    });
    org.trigger(this.category, ({ ParentId, DataCategoryName }) => {
      needDraft(org.row(ParentId));
      if (org.data.find(this.category, { ParentId, DataCategoryName }).length > 0)
        reject('DUPLICATE_VALUE', 'The article has this category already');
    });
    org.validateDelete(this.category, ({ ParentId }) => void needDraft(org.row(ParentId)));
  }

  publish(id: string) {
    const draft = this.#org.row(id);
    if (draft?.PublishStatus !== 'Draft') return false;
    const replaced = this.#sibling(draft, 'Online');
    if (replaced && this.switches.replacedVersionsKept) this.#change(replaced.Id, { PublishStatus: 'Archived' });
    else if (replaced) this.#erase(replaced);
    return this.#change(id, { PublishStatus: 'Online', VersionNumber: (replaced?.VersionNumber ?? 0) + 1 });
  }

  /** Returns the draft's id. */
  createDraft(id: string, unpublish = false) {
    const { data } = this.#org;
    const online = data.row(id);
    if (online?.PublishStatus !== 'Online' || this.#sibling(online, 'Draft')) return false;
    const { Id, CreatedDate, LastModifiedDate, SystemModstamp, ...values } = online;
    const ParentId = data.create(this.article, { ...values, PublishStatus: 'Draft', VersionNumber: 0 });
    const categories = this.switches.draftsCopyCategories ? data.find(this.category, { ParentId: id }) : [];
    for (const { DataCategoryGroupName, DataCategoryName } of categories)
      data.create(this.category, { ParentId, DataCategoryGroupName, DataCategoryName });
    if (unpublish) this.#change(id, { PublishStatus: 'Archived' });
    return ParentId;
  }

  archive(id: string) {
    const online = this.#org.row(id);
    if (online?.PublishStatus !== 'Online' || this.#sibling(online, 'Draft')) return false;
    return this.#change(id, { PublishStatus: 'Archived' });
  }

  delete(id: string) {
    const version = this.#org.row(id);
    if (!version || (version.PublishStatus === 'Online' && this.switches.deleteNeedsArchive)) return false;
    this.#erase(version);
    return true;
  }

  #sibling({ KnowledgeArticleId, Language }, PublishStatus: string) {
    return this.#org.data.find(this.article, { KnowledgeArticleId, Language, PublishStatus })[0];
  }

  #change(id: string, values: object) {
    const { data } = this.#org;
    data.patch(id, { ...values, LastModifiedDate: data.now(), SystemModstamp: data.now() });
    return true;
  }

  #erase(version) {
    const { data } = this.#org;
    for (const row of [...data.find(this.category, { ParentId: version.Id }), version])
      data.store.remove(data.schema.ofId(row.Id), row, true);
  }
}

/** `POST /actions/standard/<name>`. */
export function knowledgeAction(call: Call, actionName: string) {
  const knowledge = installed.get(call.org);
  const actions = {
    publishKnowledgeArticles: (id, { pubAction }) => pubAction === 'PUBLISH_ARTICLE' && knowledge.publish(id),
    archiveKnowledgeArticles: (id) => knowledge.archive(id),
    deleteKnowledgeArticles: (id) => knowledge.delete(id),
    createDraftFromOnlineKnowledgeArticle: (id, { action, unpublish }) =>
      action === 'EDIT_AS_DRAFT_ARTICLE' && typeof unpublish === 'boolean' && knowledge.createDraft(id, unpublish),
  };
  if (!knowledge || !Object.hasOwn(actions, actionName)) throw notFound();
  const results = call.json.inputs.map((input) => {
    const outputValues = {};
    for (const id of input.articleVersionIdList ?? [input.articleVersionId]) {
      const isDone = actions[actionName](fullId(id), input);
      if (isDone) call.org.writes++;
      outputValues[id.slice(0, 15)] = isDone ? 'Success' : REFUSAL;
    }
    return { actionName, errors: null, isSuccess: !Object.values(outputValues).includes(REFUSAL), outputValues };
  });
  return json(results, results.every(({ isSuccess }) => isSuccess) ? 200 : knowledge.switches.refusalStatus);
}
