/** What `--mask` adds to a plan: a decision for every field, and for the keys of the parents that the plan does not list. */
import { isLoadableField, keysOfUnlisted } from '../export/parentObjects.ts';
import type { OrgClient } from '../org/client.ts';
import { classifyFields, needsSample, type MockField } from '../privacy/classify.ts';
import { CATALOGUE_OBJECTS, holdsTypedText, PEOPLE, personalKindOf } from '../privacy/personalFields.ts';
import { judgeSample, loadFirstNames } from '../privacy/sampledValues.ts';
import { namesPersonalTable } from '../privacy/tableNames.ts';
import { fieldsAt, isSetupName } from '../privacy/treatments.ts';
import { namesOf, type ObjectDescribe } from '../schema/describe.ts';
import { isRequired } from '../schema/fields.ts';
import { FEW_PARENTS } from '../transform/mask/columns.ts';
import { qualifiedName } from '../transform/mask/masksByField.ts';
import { exclusionOf } from './eligibleObjects.ts';
import { readOrgClassification, type ClassifiedFields } from './orgClassification.ts';
import { findReadableTables, type PlannedObjects } from './personalParents.ts';
import { sampleValues } from './survey.ts';

export type ObjectPrivacy = { mockFields: MockField[]; dropped: string[]; clear: string[] };

export type PrivacyProposal = {
  byObject: Map<string, ObjectPrivacy>;
  /** The plan's `privacy.clear`. */
  clear: string[];
  /** The parents outside the plan whose keys could be personal. Lookups to them are dropped. */
  excludedObjects: string[];
  /** False if the user may not read FieldDefinition. */
  usesOrgClassification: boolean;
};

/** The text of reference data stays readable, unless it is personal. */
export async function proposePrivacy(org: OrgClient, planned: PlannedObjects): Promise<PrivacyProposal> {
  const { objects } = planned;
  const [orgClassifications, firstNames, allObjects, unlisted] = await Promise.all([
    readOrgClassification(org, namesOf(objects)),
    loadFirstNames(),
    org.catalog.objects(),
    classifyUnlistedParents(org, objects),
  ]);
  const vocabulary = { firstNames, idPrefixes: new Set(allObjects.flatMap(({ keyPrefix }) => keyPrefix ?? [])) };
  const readable = await findReadableTables(org, planned, vocabulary);

  async function classifyObject(object: ObjectDescribe): Promise<[string, ObjectPrivacy]> {
    const isReferenceData = readable.has(object.name);
    const alsoMasked = readable.get(object.name) ?? [];
    const classifications = orgClassifications.get(object.name) ?? (new Map() as ClassifiedFields);
    const sampled = object.fields.filter((field) => needsSample(object, field, isReferenceData));
    const samples = await sampleValues(org, object.name, sampled, (values) => judgeSample(values, vocabulary));
    const result: ObjectPrivacy = { mockFields: [], dropped: [], clear: [] };
    for (const [field, decision] of classifyFields({ object, isReferenceData, alsoMasked, samples, classifications })) {
      if (typeof decision === 'object') result.mockFields.push(decision);
      else if (decision !== 'unchanged') result[decision].push(field.name);
    }
    return [object.name, result];
  }

  const byObject = new Map(await Promise.all(objects.map(classifyObject)));
  const clear = [...byObject].flatMap(([object, fields]) => fields.clear.map((field) => `${object}.${field}`));
  return {
    byObject,
    clear: [...clear, ...unlisted.clear],
    excludedObjects: unlisted.excluded,
    usesOrgClassification: orgClassifications.size > 0,
  };
}

/**
 * Export writes the keys of a parent that the plan does not list, and no mask reaches them. They are clear for a setup
 * object such as BusinessHours, for products and the like, and where a required lookup needs them.
 */
async function classifyUnlistedParents(
  org: OrgClient,
  objects: ObjectDescribe[],
): Promise<{ clear: string[]; excluded: string[] }> {
  const listed = new Set(namesOf(objects));
  const fields = objects.flatMap((object) => object.fields.map((field) => ({ object, field })));
  const required = new Set(fields.flatMap(({ object, field }) => (isRequired(object, field) ? field.referenceTo : [])));
  // Of the hundreds of objects that `Task.WhatId` allows, those that records point at are in the plan already.
  const parentNames = fields.flatMap(({ object, field }) => {
    const isFollowed = field.referenceTo.length <= FEW_PARENTS && isLoadableField(object, field);
    return field.referenceTo.filter((name) => isFollowed || PEOPLE.includes(name));
  });
  const unlisted = [...new Set(parentNames).difference(listed)].filter((name) => name !== 'User').sort();

  const verdicts = unlisted.map(async (name) => {
    const parent = await org.catalog.describe(name);
    if (!parent?.queryable) return [];
    const paths = await keysOfUnlisted(org.catalog, parent);
    const ends = await Promise.all(paths.map((path) => fieldsAt(org.catalog, parent, path)));
    const keys = ends
      .flat()
      .filter(({ object, field }) => !listed.has(object.name) && holdsTypedText(field) && !isSetupName(object, field));
    const isHarmless = exclusionOf(parent) === 'readonly' || CATALOGUE_OBJECTS.has(name) || required.has(name);
    const looksPersonal =
      PEOPLE.includes(name) ||
      namesPersonalTable(name) ||
      keys.some(({ object, field }) => personalKindOf(object, field));
    const isExcluded = keys.length > 0 && (looksPersonal || !isHarmless);
    return [{ name, isExcluded, keys: keys.map(qualifiedName) }];
  });
  const parents = (await Promise.all(verdicts)).flat();
  return {
    clear: [...new Set(parents.flatMap(({ isExcluded, keys }) => (isExcluded ? [] : keys)))],
    excluded: namesOf(parents.filter(({ isExcluded }) => isExcluded)),
  };
}
