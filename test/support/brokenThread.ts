// Preloaded into a command's process and its job thread. Ends the thread once the job has noted its first new record.
import { Journal } from '../../src/load/store/journal.ts';

const ENDINGS = {
  outOfMemory() {
    const held = [];
    for (;;) held.push(Array.from({ length: 10_000 }, () => ({})));
  },
  crash() {
    throw new RangeError('A bug outside any promise');
  },
};

const { closeInsert } = Journal.prototype;
Journal.prototype.closeInsert = function (...args) {
  process.nextTick(ENDINGS[process.env.SUBSET_TEST_THREAD_ENDS]);
  return closeInsert.apply(this, args);
};
