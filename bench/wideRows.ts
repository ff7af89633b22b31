// The jobs that measure memory on rows that are large in bytes or in fields.
import { join } from 'node:path';
import { LocalOrg } from '../test/org/index.ts';
import { logIn } from '../test/org/login.ts';
import { benchmarkCosts } from '../test/org/options.ts';
import { countWideRows, fillWide, wideSchema, type WideShape } from '../test/org/wideData.ts';
import { plugin } from './contenders.ts';
import { measure } from './measure.ts';

export const WIDE_JOBS: Record<string, WideShape & { heapMB?: number }> = {
  '300x100kb': { rows: 300, fields: 1, length: 100_000 },
  '3000x100kb': { rows: 3000, fields: 1, length: 100_000 },
  '200x800fields': { rows: 200, fields: 800, length: 20 },
  '2000x800fields': { rows: 2000, fields: 800, length: 20 },
  '20x15mb': { rows: 20, fields: 1, length: 15_000_000, heapMB: 256 },
};

/** Exports the rows, imports them, imports them again unchanged, verifies and undoes. Yields each step's figures. */
export async function* runWideJob(name: string, { home, dir }) {
  const shape = WIDE_JOBS[name];
  const options = { schema: wideSchema(shape), costs: benchmarkCosts, logBodies: false };
  const [source, target] = [await LocalOrg.start(options), await LocalOrg.start(options)];
  logIn(home, source);
  logIn(home, target);
  fillWide(source, shape);
  const steps = [
    { step: 'export', org: source, args: ['export'], rowsAfter: shape.rows },
    { step: 'import', org: target, args: ['import', '--no-prompt'], rowsAfter: shape.rows },
    { step: 'import again', org: target, args: ['import', '--no-prompt'], rowsAfter: shape.rows },
    { step: 'verify', org: target, args: ['verify'], rowsAfter: shape.rows },
    { step: 'undo', org: target, args: ['undo', '--no-prompt'], rowsAfter: 0 },
  ];
  for (const { step, org, args, rowsAfter } of steps) {
    const log = join(dir, `${step}.log`);
    const callsBefore = org.apiCalls;
    const command = [...plugin, ...args, '--target-org', org.username];
    const { status, ...measured } = await measure(command, { home, dir, log, heapMB: shape.heapMB });
    const isRight = status === 0 && org.count('Wide__c') === rowsAfter && countWideRows(org, shape) === rowsAfter;
    yield {
      job: `${name} ${step}`,
      contender: 'subset',
      ...measured,
      calls: org.apiCalls - callsBefore,
      rows: shape.rows,
      ...(!isRight && { wrong: `exit ${status}, with ${org.count('Wide__c')} rows in the org; see ${log}` }),
    };
  }
  await Promise.all([source.stop(), target.stop()]);
}
