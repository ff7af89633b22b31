import { COPY_STAGES, copyRecords } from './copy.ts';
import { ESTIMATE_STAGES, estimateSubset } from './estimate.ts';
import { EXPORT_STAGES, exportToFolder } from './export.ts';
import { IMPORT_STAGES, importSubset } from './import.ts';
import { INIT_STAGES, initPlan } from './init.ts';
import { RESTORE_STAGES, restoreAutomation } from './restore.ts';
import { readResults, RESULTS_STAGES } from './results.ts';
import { UNDO_STAGES, undoImport } from './undo.ts';
import { VERIFY_STAGES, verifySubset } from './verify.ts';

/** The job of each command, and the stages that its progress shows. */
export const JOBS = {
  copy: { run: copyRecords, stages: COPY_STAGES },
  estimate: { run: estimateSubset, stages: ESTIMATE_STAGES },
  export: { run: exportToFolder, stages: EXPORT_STAGES },
  import: { run: importSubset, stages: IMPORT_STAGES },
  init: { run: initPlan, stages: INIT_STAGES },
  restore: { run: restoreAutomation, stages: RESTORE_STAGES },
  results: { run: readResults, stages: RESULTS_STAGES },
  undo: { run: undoImport, stages: UNDO_STAGES },
  verify: { run: verifySubset, stages: VERIFY_STAGES },
};
