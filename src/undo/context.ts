import type { WriteContext } from '../load/target/context.ts';
import type { UndoPlan } from '../load/store/undoPlan.ts';

/** What every part of an undo shares. */
export type UndoContext = WriteContext & { readonly undoPlan: UndoPlan };
