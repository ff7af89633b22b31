import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { scratchEnvironment } from '../org/login.ts';
import { takeUnfiredFaults } from './armedFaults.ts';
import { cleanUp, enterTest } from './cleanup.ts';

// Set before any sf library loads, since they read the home folder once.
const home = mkdtempSync(join(tmpdir(), 'subset-home-'));
Object.assign(process.env, scratchEnvironment(home), {
  SUBSET_TEST_HOME: home,
  SF_DISABLE_LOG_FILE: 'true',
  SF_SUBSET_RETRY_DELAY_MS: '5',
  SF_SUBSET_QUIET_MS: '150',
  // Child processes share their compiled code, and so start sooner.
  NODE_COMPILE_CACHE: join(home, 'compile-cache'),
});
// In a pipeline sf draws a terminal's tables without borders too, and the tests must see the same output everywhere.
const MACHINES_OWN = /^(https?_proxy|SF_TARGET_ORG|SF_ORG_API_VERSION|CI|CI_.*|CONTINUOUS_INTEGRATION)$/i;
for (const name of Object.keys(process.env)) if (MACHINES_OWN.test(name)) delete process.env[name];
process.on('exit', () => rmSync(home, { recursive: true, force: true }));

export const mochaHooks = {
  beforeEach() {
    return enterTest(this.currentTest);
  },
  async afterEach() {
    await cleanUp('test');
    const unfired = takeUnfiredFaults();
    // Throwing from this hook would end the whole run.
    if (unfired.length > 0 && this.currentTest.state === 'passed') {
      this.test.error(new Error(`"${this.currentTest.title}" armed a fault that never fired: ${unfired.join(', ')}`));
    }
  },
  afterAll: () => cleanUp('all'),
};
