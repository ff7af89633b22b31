import { Logger } from '@salesforce/core';

/**
 * The plugin's own copy of sf's library would start a second thread to write sf's log file, and wait up to a second
 * for that thread at exit. It gets one only when the user has asked for a log. The first logger made is the root.
 */
export function spareIdleLogFile(): void {
  const isAskedFor = ['DEBUG', 'SF_LOG_LEVEL', 'SFDX_LOG_LEVEL'].some((name) => process.env[name]);
  if (!isAskedFor) new Logger({ name: 'subset', useMemoryLogger: true });
}
