// A test whose fault never fires proves nothing, so such a test fails. A fault that may rightly miss says `mayNotFire`.
import type { ArmedFault } from '../org/http/faults.ts';

const armed: ArmedFault[] = [];

export function watchFaults(org) {
  const arm = org.fault.bind(org);
  org.fault = (options) => {
    const fault = arm(options);
    if (!options.mayNotFire) armed.push(fault);
    return fault;
  };
}

/** The kinds of the faults that were armed since the last call, and have not fired. */
export const takeUnfiredFaults = () =>
  armed
    .splice(0)
    .filter(({ fired }) => fired === 0)
    .map(({ options }) => options.kind);
