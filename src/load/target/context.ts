import type { State } from '../../core/state.ts';
import type { Context } from '../../org/context.ts';
import type { Journal } from '../store/journal.ts';
import type { Stage } from '../store/stage.ts';
import type { TargetWriter } from './writer.ts';

/** What every part of an import, a verify or an undo shares. It gives no way to change the org. */
export type CheckContext = Context & { readonly state: State; readonly stage: Stage; readonly journal: Journal };

/** For the code that changes the org. */
export type WriteContext = CheckContext & { readonly writer: TargetWriter };
