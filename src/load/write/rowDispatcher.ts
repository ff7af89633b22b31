import { batchesAtOnce } from '../target/batchSizes.ts';
import type { WriteContext } from '../target/context.ts';
import { Dispatcher, type Lane } from '../target/dispatcher.ts';

/** Under `allOrNone` a batch is what fails together, so its size must not depend on how fast the org is. */
export const rowDispatcher = <L extends Lane>({ plan, writer }: WriteContext): Dispatcher<L> =>
  new Dispatcher<L>(batchesAtOnce(plan.api), () => writer.pace.isSlow && !plan.allOrNone);
