// The temporary change that pauses automation. One change is one run's whole list, with the File that holds it.
import { pauseAll, type Pause } from '../../automation/pause.ts';
import { describeFailures, forgetIfRestoredElsewhere, restorePause } from '../../automation/restore.ts';
import { bundle } from '../../core/messages.ts';
import { SetupApi } from '../../org/setup/setupApi.ts';
import type { AutomationChange } from '../store/journal/temporaryChangeLog.ts';
import type { ChangeHandler, SaveChange } from './temporaryChanges.ts';
import type { TargetWriter } from './writer.ts';

const messages = bundle('load.temporary');

/** Each change has a key of its own, so a batch is always one change. */
export const automationChanges: ChangeHandler<AutomationChange> = {
  batchKey: ({ pause }) => pause.list.runId,

  async apply(writer, [change], save) {
    await pauseAll(pauseOf(writer, change!, save));
    return [isInDoubt(change!) ? 'unknown' : 'accepted'];
  },

  async restore(writer, [change], { save, isLeftOver }) {
    const pause = pauseOf(writer, change!, save);
    if (isLeftOver) await forgetIfRestoredElsewhere(pause);
    const { failures } = await restorePause(pause);
    if (failures.length > 0)
      return [{ error: [messages.getMessage('stillPaused'), ...describeFailures(failures)].join('\n  ') }];
    return [isInDoubt(change!) ? 'unchanged' : 'done'];
  },

  describe: () => messages.getMessage('automation'),
};

const pauseOf = ({ org }: TargetWriter, change: AutomationChange, save: SaveChange): Pause => ({
  api: new SetupApi(org),
  record: change.pause,
  save: () => save(change),
});

const isInDoubt = ({ pause }: AutomationChange): boolean => pause.isUploadInDoubt || pause.inDoubt.length > 0;
