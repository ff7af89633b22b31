import { enableCompileCache } from 'node:module';
import { join } from 'node:path';
import type { Hook } from '@oclif/core';

/**
 * Runs before sf loads any command, its own too, so it must import nothing more. For this plugin's commands it lets Node
 * keep the compiled code of the libraries in sf's cache folder, which shortens every later start.
 */
const hook: Hook<'init'> = ({ id, config }) => {
  if (id?.split(':').includes('subset')) enableCompileCache(join(config.cacheDir, 'subset-compiled'));
  return Promise.resolve();
};

export default hook;
