import { inTarget } from '../plan/bind.ts';
import type { Entry, ObjectSet } from '../plan/plan.ts';

export const asInTarget: (entry: Entry, set: ObjectSet) => Entry = inTarget;
