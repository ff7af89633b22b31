import type { WriteContext } from '../load/target/context.ts';
import type { UndoPlan } from '../load/store/undoPlan.ts';

export type UndoContext = WriteContext & { readonly undoPlan: UndoPlan };
