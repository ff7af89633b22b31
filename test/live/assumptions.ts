// Asks the target org about behaviour that Salesforce's documents leave open, and writes a report. See docs/live-test.md.
import { writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect } from 'chai';
import { connect } from './connect.ts';
import { automationProbes } from './probes/automation.ts';
import { byProductProbes } from './probes/byProducts.ts';
import { ProbeOrg } from './probes/probeOrg.ts';
import { readProbes } from './probes/reads.ts';
import { reportOf, runProbe } from './probes/report.ts';
import { writeProbes } from './probes/writes.ts';

const REPORT = resolve(process.env.LIVE_REPORT ?? 'live-report.md');

describe('the assumptions about Salesforce', () => {
  it('are probed and reported, and the probes leave no record behind', async () => {
    const org = new ProbeOrg(await connect('TARGET_ORG'));
    const results = [];
    for (const probe of [...readProbes, ...byProductProbes, ...writeProbes, ...automationProbes]) {
      const result = await runProbe(org, probe);
      results.push(result);
      console.log(`      ${result.verdict}: ${result.assumption}`);
      // The report is saved after each probe, so that a lost connection does not lose the findings so far.
      writeFileSync(REPORT, reportOf(results, org, await org.cleanUp()));
    }
    const leftOver = await org.cleanUp();
    writeFileSync(REPORT, reportOf(results, org, leftOver));
    console.log(`      The report is in ${REPORT}`);
    await org.close();
    expect(leftOver, 'the objects of the records that could not be deleted').to.deep.equal([]);
  }).timeout(3_600_000);
});
