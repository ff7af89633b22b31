import { existsSync } from 'node:fs';
import { Flags } from '@salesforce/sf-plugins-core';
import { flagHelp, splitNames } from '../../cli/flags.ts';
import { PlanCommand, planPath, readingFlags } from '../../cli/planCommand.ts';
import { showInit } from '../../cli/terminal/init.ts';
import { bundle } from '../../core/messages.ts';
import type { InitResult } from '../../job/init.ts';

const messages = bundle('subset.init');
const help = flagHelp(messages);

export default class Init extends PlanCommand<InitResult> {
  public static override readonly summary = messages.getMessage('summary');
  public static override readonly description = messages.getMessage('description');
  public static override readonly examples = messages.getMessages('examples');

  public static override readonly flags = {
    ...readingFlags,
    from: Flags.string({ ...help('from'), atLeastOne: ['from', 'whole'] }),
    where: Flags.string({ ...help('where'), dependsOn: ['from'] }),
    limit: Flags.integer({ ...help('limit'), min: 1, dependsOn: ['from'] }),
    cover: Flags.string({ ...help('cover'), multiple: true, dependsOn: ['limit'] }),
    with: Flags.string({ ...help('with'), multiple: true, dependsOn: ['from'] }),
    add: Flags.string({ ...help('add'), multiple: true, dependsOn: ['from'] }),
    without: Flags.string({ ...help('without'), multiple: true }),
    whole: Flags.string({ ...help('whole'), multiple: true }),
    refresh: Flags.boolean({ ...help('refresh'), dependsOn: ['from'] }),
    mask: Flags.boolean({ ...help('mask'), default: false }),
    'shift-dates': Flags.boolean({ ...help('shift-dates'), default: false }),
    overwrite: Flags.boolean(help('overwrite')),
  };

  protected override readonly orgRole = 'source';

  public async run(): Promise<InitResult> {
    const { flags } = await this.parse(Init);
    const path = planPath(flags);
    if (existsSync(path) && !flags.overwrite) {
      const agreed = this.canAsk && (await this.ask(messages.getMessage('prompt.overwrite', [path])));
      if (!agreed) throw messages.createError('error.planExists', [path]);
    }
    const request = {
      from: flags.from,
      limit: flags.limit,
      refresh: flags.refresh,
      mask: flags.mask,
      where: flags.where?.trim() || undefined,
      cover: splitNames(flags.cover),
      shiftDates: flags['shift-dates'],
      with: flags.with && splitNames(flags.with),
      add: splitNames(flags.add),
      without: splitNames(flags.without),
      whole: splitNames(flags.whole),
    };
    const result = await this.runJob('init', { flags, title: messages.getMessage('title') }, request, path);
    showInit(this, result, { ...flags, org: this.argumentFor(flags['target-org']) });
    return result;
  }
}
