// Preloaded into a command's process and its job thread. `subsetWithRenames` in commands.ts explains the settings.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';

const { inUse, times = Infinity, copyOf, notes } = JSON.parse(process.env.SUBSET_TEST_RENAMES);
const { renameSync } = fs;
let count = 0;

fs.renameSync = (from, to) => {
  if (copyOf && fs.existsSync(join(copyOf, 'export-unfinished.txt')))
    fs.cpSync(copyOf, join(notes, String(count++)), { recursive: true });
  if (![from, to].includes(inUse) || count === times) return renameSync(from, to);
  fs.mkdirSync(join(notes, String(count++)));
  throw Object.assign(new Error('EBUSY: resource busy or locked, rename'), { code: 'EBUSY' });
};
syncBuiltinESMExports();
