import { Flags } from '@salesforce/sf-plugins-core';
import { exitCodeHelp, flagHelp } from '../../cli/flags.ts';
import { orgFlags, PlanCommand } from '../../cli/planCommand.ts';
import { showResults } from '../../cli/terminal/results.ts';
import { bundle } from '../../core/messages.ts';
import type { ResultsResult } from '../../job/results.ts';

const messages = bundle('subset.results');
const help = flagHelp(messages);

const EXIT_CODES = { complete: 0, failed: 1, partial: 68, running: 69 };

export default class Results extends PlanCommand<ResultsResult> {
  public static override readonly summary = messages.getMessage('summary');
  public static override readonly description = messages.getMessage('description');
  public static override readonly examples = messages.getMessages('examples');
  public static override readonly errorCodes = exitCodeHelp(messages, EXIT_CODES);

  public static override readonly flags = {
    ...orgFlags,
    'job-id': Flags.salesforceId({ char: 'i', ...help('job-id'), startsWith: '750', length: 'both', required: true }),
    'subset-size': Flags.integer({ ...help('subset-size'), min: 0, default: 0 }),
    cursor: Flags.string(help('cursor')),
    wait: Flags.integer({ char: 'w', ...help('wait'), min: 0, default: 5 }),
    'output-file': Flags.file(help('output-file')),
    'line-ending': Flags.option({ options: ['LF', 'CRLF'] as const })({ ...help('line-ending'), default: 'LF' }),
  };

  public async run(): Promise<ResultsResult> {
    const { flags } = await this.parse(Results);
    const request = {
      jobId: flags['job-id'],
      subsetSize: flags['subset-size'],
      cursor: flags.cursor || undefined,
      waitMinutes: flags.wait,
      outputFile: flags['output-file'],
      lineEnding: flags['line-ending'],
    };
    const title = messages.getMessage('title', [request.jobId]);
    const result = await this.runJob('results', { flags, title }, request);
    showResults(this, result, request, this.argumentFor(flags['target-org']));
    process.exitCode = EXIT_CODES[result.state];
    return result;
  }
}
