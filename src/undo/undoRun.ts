import type { Run } from '../load/run.ts';
import type { UndoPlan } from '../load/store/undo/undoPlan.ts';

export type UndoRun = Run & { readonly undoPlan: UndoPlan };
