/** Puts the values of `--var name=value` in place of `${name}` in the values of the entries' `set`. */
import { hash } from 'node:crypto';
import type { Diagnostics } from '../core/diagnostics.ts';
import { bundle } from '../core/messages.ts';
import type { Entry, Plan } from './plan.ts';

const messages = bundle('overrides');

const VARIABLE = /\$\{([^{}]+)\}/g;

/** `assignments` are the flags' texts. Throws with all the variables that are unset or badly given. */
export function withVariables(plan: Plan, assignments: string[], diagnostics: Diagnostics): Plan {
  const values = parseAssignments(assignments, diagnostics);
  const used = new Map<string, string>();

  function fillIn(entry: Entry): Entry {
    const overrides = entry.overrides?.map((override) => {
      // With a function, `replace` reads no `$&` in the variable's value, and looks for no further variable there.
      const value = override.value.replace(VARIABLE, (written, name: string) => {
        const given = values.get(name);
        if (given === undefined) {
          diagnostics.error(messages.createError('error.unsetVariable', [entry.place, override.field, name], [name]));
          return written;
        }
        used.set(name, given);
        return given;
      });
      return { ...override, value };
    });
    return { ...entry, overrides };
  }

  const sets = plan.sets.map((set) => ({ ...set, entries: set.entries.map(fillIn) }));
  for (const name of values.keys()) {
    if (!used.has(name)) diagnostics.info(messages.getMessage('note.unusedVariable', [name, name]));
  }
  diagnostics.refuseIfAny();
  if (used.size === 0) return plan;
  // With other values it is another job, which must not pass over the sets that an interrupted one has finished.
  return { ...plan, sets, fingerprint: hash('sha256', JSON.stringify([plan.fingerprint, ...used])) };
}

function parseAssignments(assignments: string[], diagnostics: Diagnostics): Map<string, string> {
  const values = new Map<string, string>();
  for (const [index, assignment] of assignments.entries()) {
    const equalsSign = assignment.indexOf('=');
    if (equalsSign < 1) {
      // The text is not quoted, since it may be part of a secret.
      diagnostics.error(messages.createError('error.invalidVariable', [index + 1]));
      continue;
    }
    const name = assignment.slice(0, equalsSign);
    const value = assignment.slice(equalsSign + 1);
    if (values.has(name) && values.get(name) !== value) {
      diagnostics.error(messages.createError('error.variableGivenTwice', [name]));
    }
    values.set(name, value);
  }
  return values;
}
