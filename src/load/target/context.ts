import type { Context } from '../../org/context.ts';
import type { Journal } from '../store/journal.ts';
import type { Stage } from '../store/stage.ts';

/** The target org, and what the run has stored about it. */
export type TargetContext = Context & { readonly stage: Stage; readonly journal: Journal };
