import { Logger } from '@salesforce/core';

/**
 * The plugin's own copy of sf's library would start a second thread to write sf's log file, and wait up to a second
 * for that thread at exit. The first logger that is created becomes the root, so a logger in memory prevents that, unless
 * the user has asked for a log.
 */
export function skipUnwantedLogFile(): void {
  const isAskedFor = ['DEBUG', 'SF_LOG_LEVEL', 'SFDX_LOG_LEVEL'].some((name) => process.env[name]);
  if (!isAskedFor) new Logger({ name: 'subset', useMemoryLogger: true });
}
