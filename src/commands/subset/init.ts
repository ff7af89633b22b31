import { existsSync } from 'node:fs';
import { Flags } from '@salesforce/sf-plugins-core';
import { INIT_STAGES, initPlan, type InitResult } from '../../job/init.ts';
import { bundle } from '../../core/messages.ts';
import { showInit } from '../../cli/initSummary.ts';
import { PlanCommand, planFlags, planPath } from '../../cli/planCommand.ts';

const messages = bundle('subset.init');

export default class Init extends PlanCommand<InitResult> {
  public static override readonly summary = messages.getMessage('summary');
  public static override readonly description = messages.getMessage('description');
  public static override readonly examples = messages.getMessages('examples');

  public static override readonly flags = {
    ...planFlags,
    from: Flags.string({ summary: messages.getMessage('flags.from.summary'), required: true }),
    where: Flags.string({ summary: messages.getMessage('flags.where.summary') }),
    limit: Flags.integer({ summary: messages.getMessage('flags.limit.summary'), min: 1 }),
    with: Flags.string({
      summary: messages.getMessage('flags.with.summary'),
      description: messages.getMessage('flags.with.description'),
      multiple: true,
    }),
    refresh: Flags.boolean({
      summary: messages.getMessage('flags.refresh.summary'),
      description: messages.getMessage('flags.refresh.description'),
      default: false,
    }),
    mask: Flags.boolean({
      summary: messages.getMessage('flags.mask.summary'),
      description: messages.getMessage('flags.mask.description'),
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
    // Not oclif's delimiter, which makes sf warn that commas are out of date.
    const named = flags.with?.flatMap((list) => list.split(/[\s,]+/)).filter(Boolean);
    const request = { ...flags, where: flags.where?.trim() || undefined, with: named };
    const stages = { title: messages.getMessage('title'), stages: INIT_STAGES };
    const [result, username] = await this.runOnOrg(
      flags,
      stages,
      async (context) => [await initPlan(context, request, path), context.org.http.session.username] as const,
    );
    showInit(this, result, { ...flags, username });
    return result;
  }
}
