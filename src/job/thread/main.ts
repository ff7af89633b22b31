/** The thread in which jobs run. `cli/jobThread.ts` starts it, and sends it a port for each job. */
import { parentPort, type MessagePort } from 'node:worker_threads';
import { Diagnostics } from '../../core/diagnostics.ts';
import { bundle } from '../../core/messages.ts';
import { readFieldMappings } from '../../csv/table.ts';
import { OrgClient } from '../../org/client.ts';
import type { Context } from '../../org/context.ts';
import type { Login } from '../../org/login.ts';
import type { Plan } from '../../plan/plan.ts';
import { planInMemory, readPlan } from '../../plan/read.ts';
import { withVariables } from '../../plan/variables.ts';
import { JOBS } from '../jobs.ts';
import { connect, replaceValues } from './protocol.ts';
import type { Callback, CommandSide, JobRequest, JobSide, PlanSource } from './protocol.ts';

const messages = bundle('command');

/** Most runs have nothing to clean up, and end before this. */
const CLEAN_UP_NOTICE_MS = 200;
const SQLITE_FULL = 13;

// Ending by itself, the thread runs its `exit` listeners, which remove drafts and throwaway copies.
parentPort!.on('message', (message: MessagePort | 'exit') => (message === 'exit' ? process.exit() : serve(message)));

function serve(port: MessagePort): void {
  const cleanUps: Array<() => Promise<void>> = [];
  const command = connect<CommandSide, JobSide>(port, { run, cleanUp });

  async function run(request: JobRequest): Promise<unknown> {
    const diagnostics = new Diagnostics((text) => void command.warn(text));
    const plan = request.plan && planFrom(request.plan, diagnostics);
    const clients: OrgClient[] = [];
    const { org, args } = replaceValues(request, (value) => {
      if (isCallback(value)) return (...args: unknown[]) => command.callBack(value, args);
      if (!isLogin(value)) return value;
      clients.push(new OrgClient(value, plan?.apiVersion));
      return clients.at(-1);
    }) as { org: OrgClient; args: unknown[] };
    try {
      const job = JOBS[request.name];
      await command.begin(job.stages);
      const context: Partial<Context> = {
        plan,
        org,
        diagnostics,
        progress: command,
        onInterrupt: (work) => cleanUps.push(work),
      };
      return await Reflect.apply(job.run, undefined, [context, ...args]);
    } catch (error) {
      throw isDiskFull(error) ? messages.createError('error.diskFull', [(error as Error).message]) : error;
    } finally {
      await Promise.all(clients.map((client) => client.close()));
    }
  }

  async function cleanUp(): Promise<void> {
    if (cleanUps.length > 0) setTimeout(() => void command.cleaningUp(), CLEAN_UP_NOTICE_MS);
    await Promise.all(cleanUps.splice(0).map((work) => work()));
  }
}

function planFrom({ dir, file, variables }: PlanSource, diagnostics: Diagnostics): Plan {
  const plan = file ? readPlan({ dir, file }, diagnostics, readFieldMappings) : planInMemory({}, dir, diagnostics);
  return variables ? withVariables(plan, variables, diagnostics) : plan;
}

const isCallback = (value: unknown): value is Callback => value instanceof Object && 'callback' in value;
const isLogin = (value: unknown): value is Login => value instanceof Object && 'accessToken' in value;

function isDiskFull(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  const { code, errcode, cause } = error as NodeJS.ErrnoException & { errcode?: number };
  return code === 'ENOSPC' || code === 'EDQUOT' || errcode === SQLITE_FULL || isDiskFull(cause);
}
