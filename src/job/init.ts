import { writeFileAtomically } from '../core/atomicFile.ts';
import { bundle } from '../core/messages.ts';
import { chooseChildren, relationshipsOf, routesToNamed, unlinkedObjects } from '../init/children.ts';
import { planJson, planText } from '../init/draft.ts';
import { chooseObjects, type Role } from '../init/objects.ts';
import { proposeEntries, type Layout, type Proposal } from '../init/proposal.ts';
import { planRefresh } from '../init/refresh.ts';
import { countStartingRows, scopeOf, type PlanRequest, type Scope } from '../init/request.ts';
import { objectsMissingForCover, subsetBlock } from '../init/subsetBlock.ts';
import type { Context } from '../org/context.ts';
import { isRequired } from '../schema/fields.ts';

const messages = bundle('subset.init');

export type InitResult = {
  /** The absolute path of the plan. */
  path: string;
  /** The rows that the subset starts from today. Unset if the count timed out, and without --from. */
  startingRows?: number;
  objects: Array<{
    name: string;
    /** `start` is --from, `named` is --with or --add, `whole` is --whole, a `child` is proposed, and a `parent` is needed. */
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
  context: Omit<Context, 'plan'>,
  request: PlanRequest,
  path: string,
): Promise<InitResult> {
  const { org, diagnostics, progress } = context;
  progress.stage(INIT_STAGES[0]);
  const scope = await scopeOf(org, request, diagnostics);
  const start = scope.starts[0]?.name;
  if (!start && scope.whole.length === 0) throw messages.createError('error.noObjects');
  const startingRows = start ? await countStartingRows(org, start, request) : undefined;
  if (startingRows === 0) diagnostics.warn(messages.getMessage('warning.noRows', [start]));
  if (start && startingRows === undefined) diagnostics.info(messages.getMessage('warning.notCounted', [start]));
  const layout = await layOut(context, scope, request.cover);
  const subset = start ? await subsetBlock(context, request, layout) : undefined;

  progress.stage(INIT_STAGES[1]);
  const proposal = await proposeEntries(context, layout, request);
  const refresh = request.refresh ? await planRefresh(org, layout, proposal.referenceData) : undefined;
  for (const { object, referenceData } of refresh?.spared ?? [])
    diagnostics.warn(messages.getMessage('warning.notWiped', [object, referenceData]));
  writeFileAtomically(path, planText(planJson(proposal, { subset, refresh, shiftDates: request.shiftDates })));

  return {
    path,
    startingRows,
    objects: describeObjects(proposal),
    wiped: refresh?.wiped ?? [],
    blockers: refresh?.blockers ?? [],
    usesOrgClassification: proposal.privacy?.usesOrgClassification,
  };
}

async function layOut({ org, diagnostics }: Omit<Context, 'plan'>, scope: Scope, cover: string[]): Promise<Layout> {
  let choices = await chooseObjects(org, scope);
  const forCover = await objectsMissingForCover(org, scope, choices, cover);
  if (forCover.length > 0) choices = await chooseObjects(org, { ...scope, named: [...scope.named, ...forCover] });
  const relationships = relationshipsOf(choices);
  for (const name of unlinkedObjects(choices, relationships))
    diagnostics.warn(messages.getMessage('warning.unlinked', [name, scope.starts[0]?.name]));
  for (const { object } of choices) {
    for (const { name, referenceTo } of object.fields.filter((field) => isRequired(object, field))) {
      if (referenceTo.length === 1 && scope.without.has(referenceTo[0]!))
        diagnostics.warn(messages.getMessage('warning.requiredParentLeftOut', [object.name, name, referenceTo[0]]));
    }
  }
  const children = chooseChildren(choices, relationships, routesToNamed(choices, relationships));
  return { scope, choices, relationships, children };
}

function describeObjects({ objects, referenceData, privacy }: Proposal): InitResult['objects'] {
  return objects.map(({ object: { name }, role, via, entry }) => ({
    name,
    // A table of --whole may have come in as an owned child first.
    ...(entry.master ? { role: 'whole' as const } : { role, via }),
    referenceData: referenceData.has(name),
    operation: entry.operation,
    externalId: entry.externalId,
    masked: entry.mockFields?.map((mask) => mask.name) ?? [],
    dropped: privacy?.byObject.get(name)?.dropped ?? [],
    clear: privacy?.byObject.get(name)?.clear ?? [],
  }));
}
