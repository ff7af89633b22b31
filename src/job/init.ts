import { writeFileAtomically } from '../core/atomicFile.ts';
import { childName, chooseChildren, relationshipsOf, unlinkedObjects } from '../init/children.ts';
import { planText } from '../init/draft.ts';
import { loadEntry } from '../init/entry.ts';
import { chooseObjects, type Role } from '../init/objects.ts';
import { proposePrivacy } from '../init/privacy.ts';
import { findReferenceData } from '../init/referenceData.ts';
import { planRefresh, type Refresh } from '../init/refresh.ts';
import { countStartingRows, namedObjects, type PlanRequest } from '../init/request.ts';
import { bundle } from '../core/messages.ts';
import type { Context } from '../org/context.ts';
import { CATALOGUE_OBJECTS } from '../privacy/personalFields.ts';
import { atOrAbove, atOrBelow, owningRelationships } from '../schema/relationships.ts';

const messages = bundle('subset.init');

export type InitResult = {
  /** The absolute path of the plan. */
  path: string;
  /** The rows that the subset starts from today. Unset if the count timed out. */
  startingRows?: number;
  objects: Array<{
    name: string;
    /** `start` is --from, `named` is --with, a `child` is proposed, and a `parent` is needed by another object. */
    role: Role;
    /** The relationship, or the object, that brought it in. */
    via?: string;
    /** Reference data is added where the target lacks it, and is never updated or wiped. */
    referenceData: boolean;
    operation: 'Upsert';
    /** `Id` if the object has no key. */
    externalId: string;
    /** The decisions of --mask. */
    masked: string[];
    dropped: string[];
    clear: string[];
  }>;
  /** The objects that --refresh empties. */
  wiped: string[];
  /** The objects that --refresh deletes from only because their rows would be in the way. */
  blockers: string[];
  /** With --mask: whether the user may read the org's own classification of its fields. */
  usesOrgClassification?: boolean;
};

export const INIT_STAGES = [messages.getMessage('stage.objects'), messages.getMessage('stage.keys')] as const;

/** Writes a plan from the org's schema. */
export async function initPlan(
  { org, diagnostics, progress }: Omit<Context, 'plan'>,
  request: PlanRequest,
  path: string,
): Promise<InitResult> {
  progress.stage(INIT_STAGES[0]);
  const { start, named } = await namedObjects(org, request, diagnostics);
  const startingRows = await countStartingRows(org, start.name, request);
  if (startingRows === 0) diagnostics.warn(messages.getMessage('warning.noRows', [start.name]));
  if (startingRows === undefined) diagnostics.info(messages.getMessage('warning.notCounted', [start.name]));
  const choices = await chooseObjects(org, start, named);
  const objects = choices.map(({ object }) => object);
  const relationships = relationshipsOf(choices);
  const children = chooseChildren(choices, relationships, start.name);
  for (const name of unlinkedObjects(choices, relationships, start.name))
    diagnostics.warn(messages.getMessage('warning.unlinked', [name, start.name]));

  progress.stage(INIT_STAGES[1]);
  const startAndChildren = atOrBelow(children, [start.name]);
  const referenceData = await findReferenceData(org, objects, relationships, startAndChildren);
  // The children of a product, such as its options, belong to no customer either.
  const readable =
    request.mask && CATALOGUE_OBJECTS.has(start.name)
      ? await findReferenceData(org, objects, relationships, new Set())
      : referenceData;
  const privacy = request.mask ? await proposePrivacy(org, objects, readable) : undefined;
  const planned = await Promise.all(
    choices.map(async (choice) => {
      const { name } = choice.object;
      const options = { privacy: privacy?.byObject.get(name), isReferenceData: referenceData.has(name), relationships };
      return { ...choice, entry: await loadEntry(org, choice.object, options) };
    }),
  );

  let refresh: Refresh | undefined;
  if (request.refresh) {
    // A parent that only a lookup reaches, such as a campaign member's lead, is nothing that the user asked to replace.
    const cascadingParents = atOrAbove(owningRelationships(relationships), [start.name]);
    const candidates = choices
      .filter(
        ({ role, object }) =>
          role === 'named' || startAndChildren.has(object.name) || cascadingParents.has(object.name),
      )
      .map(({ object }) => object)
      .filter(({ name }) => !referenceData.has(name));
    refresh = await planRefresh(org, candidates, referenceData);
    for (const { object, referenceData: kept } of refresh.spared)
      diagnostics.warn(messages.getMessage('warning.notWiped', [object, kept]));
  }

  const entries = planned.map(({ entry }) => entry);
  const draft = { start: start.name, entries, children: children.map(childName), refresh, privacy };
  writeFileAtomically(path, planText(request, draft));

  return {
    path,
    startingRows,
    objects: planned.map(({ object, role, via, entry: { operation, externalId, mockFields = [] } }) => ({
      name: object.name,
      role,
      via,
      referenceData: referenceData.has(object.name),
      operation,
      externalId,
      masked: mockFields.map(({ name }) => name),
      dropped: privacy?.byObject.get(object.name)?.dropped ?? [],
      clear: privacy?.byObject.get(object.name)?.clear ?? [],
    })),
    wiped: refresh?.wiped ?? [],
    blockers: refresh?.blockers ?? [],
    usesOrgClassification: privacy?.usesOrgClassification,
  };
}
