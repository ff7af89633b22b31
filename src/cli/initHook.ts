import { enableCompileCache } from 'node:module';
import { join } from 'node:path';
import type { Hook } from '@oclif/core';
import { jobThread } from './jobThread.ts';

/**
 * Runs before sf loads any command, its own too, so it must import nothing more. For this plugin's commands it lets Node
 * keep the compiled code of the libraries in sf's cache folder, which shortens every later start. It also starts the job
 * thread, which then loads its code while sf loads the command's.
 */
const hook: Hook<'init'> = ({ id, config }) => {
  if (id?.split(':').includes('subset')) {
    // The thread takes the folder from the variable.
    process.env.NODE_COMPILE_CACHE ??= join(config.cacheDir, 'subset-compiled');
    enableCompileCache();
    jobThread();
  }
  return Promise.resolve();
};

export default hook;
