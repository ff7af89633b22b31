import { Flags } from '@salesforce/sf-plugins-core';
import { exitCodeHelp, flagHelp } from '../../cli/flags.ts';
import { orgFlags, PlanCommand } from '../../cli/planCommand.ts';
import { bundle } from '../../core/messages.ts';
import type { RestoreResult } from '../../job/restore.ts';

const messages = bundle('subset.restore');
const help = flagHelp(messages);

export default class Restore extends PlanCommand<RestoreResult> {
  public static override readonly summary = messages.getMessage('summary');
  public static override readonly description = messages.getMessage('description');
  public static override readonly examples = messages.getMessages('examples');
  public static override readonly errorCodes = exitCodeHelp(messages, { done: 0, stopped: 1 });

  public static override readonly flags = {
    ...orgFlags,
    'target-org': Flags.requiredOrg(help('target-org')),
    dir: Flags.directory({ char: 'd', ...help('dir'), default: '.' }),
  };

  public async run(): Promise<RestoreResult> {
    const { flags } = await this.parse(Restore);
    const result = await this.runJob('restore', { flags, title: messages.getMessage('title') }, flags.dir);
    const { restored } = result;
    this.showTable({ data: restored });
    this.log(restored.length > 0 ? messages.getMessage('done', [restored.length]) : messages.getMessage('nothing'));
    return result;
  }
}
