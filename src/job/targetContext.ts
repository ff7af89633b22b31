import type { Context } from '../org/context.ts';
import { Journal } from '../load/store/journal.ts';
import { State } from '../core/state.ts';
import { bindToTarget } from '../plan/bind.ts';
import { Stage } from '../load/store/stage.ts';
import type { WriteContext } from '../load/target/context.ts';
import { TargetWriter } from '../load/target/writer.ts';
import { bundle } from '../core/messages.ts';

const messages = bundle('load');

/**
 * Holds the working directory's state and the target's journal for as long as `work` takes. With `throwaway`, `work`
 * gets copies of them, and `.subset/` stays as it is.
 */
export async function withTargetContext<T>(
  context: Context,
  { throwaway }: { throwaway: boolean },
  work: (context: WriteContext) => Promise<T>,
): Promise<T> {
  const state = new State(context.plan.dir, { throwaway });
  const stage = new Stage();
  let journal: Journal | undefined;
  try {
    const { org, diagnostics } = context;
    const [identity, plan] = await Promise.all([
      org.identity(),
      bindToTarget(context.plan, org.catalog, diagnostics),
      org.limits(),
    ]);
    journal = Journal.open(state, identity);
    if (journal.wasStale) diagnostics.info(messages.getMessage('note.orgRecreated'));
    const checkContext = { ...context, plan, state, stage, journal };
    return await work({ ...checkContext, writer: new TargetWriter(checkContext) });
  } finally {
    journal?.close();
    stage.close();
    state.close();
  }
}
