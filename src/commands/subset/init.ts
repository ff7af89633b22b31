import { existsSync } from 'node:fs';
import { Flags } from '@salesforce/sf-plugins-core';
import { INIT_STAGES, initPlan, type InitResult } from '../../job/init.ts';
import { bundle } from '../../core/messages.ts';
import { showInit } from '../../cli/initSummary.ts';
import { splitNames } from '../../cli/nameLists.ts';
import { PlanCommand, planFlags, planPath } from '../../cli/planCommand.ts';

const messages = bundle('subset.init');

const listFlag = (name: string, dependsOn?: string[]) =>
  Flags.string({
    summary: messages.getMessage(`flags.${name}.summary`),
    description: messages.getMessage(`flags.${name}.description`),
    multiple: true,
    dependsOn,
  });

export default class Init extends PlanCommand<InitResult> {
  public static override readonly summary = messages.getMessage('summary');
  public static override readonly description = messages.getMessage('description');
  public static override readonly examples = messages.getMessages('examples');

  public static override readonly flags = {
    ...planFlags,
    from: Flags.string({ summary: messages.getMessage('flags.from.summary'), atLeastOne: ['from', 'whole'] }),
    where: Flags.string({ summary: messages.getMessage('flags.where.summary'), dependsOn: ['from'] }),
    limit: Flags.integer({ summary: messages.getMessage('flags.limit.summary'), min: 1, dependsOn: ['from'] }),
    cover: listFlag('cover', ['limit']),
    with: listFlag('with', ['from']),
    add: listFlag('add', ['from']),
    without: listFlag('without'),
    whole: listFlag('whole'),
    refresh: Flags.boolean({
      summary: messages.getMessage('flags.refresh.summary'),
      description: messages.getMessage('flags.refresh.description'),
      dependsOn: ['from'],
    }),
    mask: Flags.boolean({
      summary: messages.getMessage('flags.mask.summary'),
      description: messages.getMessage('flags.mask.description'),
      default: false,
    }),
    'shift-dates': Flags.boolean({
      summary: messages.getMessage('flags.shift-dates.summary'),
      description: messages.getMessage('flags.shift-dates.description'),
      default: false,
    }),
    overwrite: Flags.boolean({ summary: messages.getMessage('flags.overwrite.summary') }),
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
      ...flags,
      where: flags.where?.trim() || undefined,
      cover: splitNames(flags.cover),
      shiftDates: flags['shift-dates'],
      with: flags.with && splitNames(flags.with),
      add: splitNames(flags.add),
      without: splitNames(flags.without),
      whole: splitNames(flags.whole),
    };
    const stages = { title: messages.getMessage('title'), stages: INIT_STAGES };
    const [result, username] = await this.runOnOrg(
      flags,
      stages,
      async (context) =>
        [await initPlan(context, request, path), context.org.alias ?? context.org.http.session.username] as const,
    );
    showInit(this, result, { ...flags, username });
    return result;
  }
}
