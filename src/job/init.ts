import { writeFileAtomically } from '../core/atomicFile.ts';
import { blockersOf } from '../init/blockers.ts';
import { planText } from '../init/draft.ts';
import { loadEntry } from '../init/entry.ts';
import { chooseObjects, unlinked, type Role } from '../init/objects.ts';
import { countStartingRows, namedObjects, type PlanRequest } from '../init/request.ts';
import { bundle } from '../core/messages.ts';
import type { Context } from '../org/context.ts';

const messages = bundle('subset.init');

export type InitResult = {
  /** The absolute path of the plan. */
  path: string;
  /** The rows that the subset starts from today. */
  startingRows: number;
  objects: Array<{
    name: string;
    /** `start` is --from, `named` is --with, a `child` is proposed, and a `parent` is needed by another object. */
    role: Role;
    /** The relationship, or the object, that brought it in. */
    via?: string;
    operation: 'Upsert' | 'Insert';
    externalId?: string;
    masked: string[];
  }>;
  /** The objects that --refresh deletes from only because their rows would be in the way. */
  blockers: string[];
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
  const choices = await chooseObjects(org, start, named);
  const objects = choices.map(({ object }) => object);
  for (const { name } of unlinked(objects))
    diagnostics.warn(messages.getMessage('warning.unlinked', [name, start.name]));

  progress.stage(INIT_STAGES[1]);
  const [planned, blockers] = await Promise.all([
    Promise.all(
      choices.map(async (choice) => ({ ...choice, entry: await loadEntry(org, choice.object, request.mask) })),
    ),
    request.refresh ? blockersOf(org, objects) : [],
  ]);
  const entries = planned.map(({ entry }) => entry);
  writeFileAtomically(path, planText(request, { start: start.name, objects, entries, blockers }));

  return {
    path,
    startingRows,
    objects: planned.map(({ object, role, via, entry: { operation, externalId, mockFields = [] } }) => ({
      name: object.name,
      role,
      via,
      operation,
      externalId,
      masked: mockFields.map(({ name }) => name),
    })),
    blockers,
  };
}
