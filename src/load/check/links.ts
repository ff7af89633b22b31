import { fieldOf } from '../../schema/describe.ts';
import { isRequired } from '../../schema/fields.ts';
import { bundle } from '../../core/messages.ts';
import { writesRows } from '../../plan/plan.ts';
import { isRestamped } from '../../schema/rules.ts';
import { sameValue } from '../compare.ts';
import { wanted } from '../records.ts';
import { labelOf } from '../match/missingParents.ts';
import { keyIn } from '../read/keys.ts';
import type { Run } from '../run.ts';
import type { Stage } from '../store/stage.ts';
import { inserts, isWritten, mayBeInserted, placeOf, type Table } from '../model/table.ts';

const messages = bundle('load.match');

/** Refuses rows whose key fits two target rows, or which share a key that fits one. */
export function checkKeys({ stage, diagnostics }: Run, table: Table): void {
  if (table.operation === 'Readonly') return;
  const { count, key, line } = stage.db.get<{ count: number; key: string; line: number }>(
    'SELECT count(*) AS count, ambiguous AS key, min(line) AS line FROM rows WHERE tableId = ? AND ambiguous IS NOT NULL AND NOT filtered',
    table.id,
  )!;
  if (count > 0)
    diagnostics.error(
      messages.createError('error.ambiguousKey', [
        placeOf(table),
        count,
        table.keys.at(-1)?.join(';'),
        key,
        table.path,
        line,
      ]),
    );
}

/** Of the `count` rows, `fresh` are new, and `ambiguous` have a parent in doubt, such as `doubted`. */
type Unlinked = {
  field: string;
  count: number;
  fresh: number;
  parent: number;
  ambiguous: number;
  doubted: number | null;
};

/** Reports the lookups that cannot be set: a refusal if the row needs them or the parent is in doubt, else a count. */
export function checkLinks(run: Run, table: Table): void {
  const { stage, diagnostics, plan, org } = run;
  reportForbiddenWrites(run, table);
  if (!isWritten(table)) return;
  const notMade = inserts(table)
    ? stage.count(table, "r.made AND r.action = 'none' AND NOT r.filtered AND r.n NOT IN leftOutRows")
    : 0;
  if (notMade > 0) diagnostics.warn(messages.getMessage('warning.makerMissing', [placeOf(table), notMade]));
  const sent = (flag: 'createable' | 'updateable'): string =>
    `(${table.fields.flatMap((field) => (field[flag] ? `'${field.name}'` : [])).join()})`;
  const isNew = mayBeInserted(table);
  const groups = stage.db.all<Unlinked>(
    `SELECT l.field, count(*) AS count, sum(${isNew}) AS fresh, min(p.n) AS parent,
       count(p.ambiguous) AS ambiguous, min(iif(p.ambiguous IS NULL, NULL, p.n)) AS doubted
     FROM rows r JOIN links l ON l.child = r.n JOIN rows p ON p.n = l.parent
     WHERE r.tableId = ? AND NOT r.filtered AND r.action <> 'none' AND (p.action = 'none' OR l.state = 'unusable')
       AND iif(${isNew}, l.field IN ${sent('createable')}, ${table.operation !== 'Insert'} AND l.field IN ${sent('updateable')})
     GROUP BY 1`,
    table.id,
  );
  for (const { field: name, count, fresh, parent, ambiguous, doubted } of groups) {
    const lookup = `${table.describe.name}.${name}`;
    const { label, keys, isUser } = describeParent(stage, doubted ?? parent);
    // Users have several keys, and sharing one of them, such as an email, only shows that it is no key.
    if (ambiguous > 0 && !(isUser && keys > 1)) {
      diagnostics.error(messages.createError('error.ambiguousParent', [lookup, ambiguous, label]));
    } else if (name === 'OwnerId') {
      table.ownersReplaced = fresh || undefined;
      const tokens = [table.describe.name, fresh, label, plan.fallbackOwner ?? org.username];
      if (fresh > 0) diagnostics.warn(messages.getMessage('warning.ownerReplaced', tokens));
    } else if (fresh > 0 && isRequired(table.describe, fieldOf(table.describe, name)!)) {
      diagnostics.error(messages.createError('error.requiredParentMissing', [lookup, fresh, label]));
    } else {
      const warning = name === 'RecordTypeId' ? 'warning.recordTypeLacking' : 'warning.parentMissing';
      diagnostics.warn(messages.getMessage(warning, [lookup, count, label]));
    }
  }
}

/** Says what is lost, or how to get the permission, where the target does not allow an entry's operation. */
function reportForbiddenWrites({ stage, diagnostics }: Run, table: Table): void {
  const { entry, rule, describe } = table;
  if (rule.createdOnlyWith && !describe.createable && writesRows(entry?.operation))
    diagnostics.info(messages.getMessage('note.permissionNeeded', [describe.name, rule.createdOnlyWith]));
  if (!table.matchesFully || table.operation !== 'Insert' || entry?.skipExistingRecords) return;
  const lines: number[] = [];
  stage.each(table, 'r.target IS NOT NULL AND NOT r.filtered', (row) => {
    const differs = table.fields.some((field) => {
      const value = wanted(table, row, field);
      return value !== undefined && !isRestamped(field.name) && !sameValue(field, value, row.current?.[field.name]);
    });
    if (differs) lines.push(row.line);
  });
  if (lines.length > 0)
    diagnostics.warn(
      messages.getMessage('warning.notUpdateable', [placeOf(table), lines.length, table.path, lines[0]]),
    );
}

function describeParent(stage: Stage, n: number): { label: string; keys: number; isUser: boolean } {
  const row = stage.row(n);
  const table = stage.tableOf(row);
  const keys = table.keys.flatMap((paths) => keyIn(row.data, paths) ?? []);
  return {
    label: labelOf(stage, row),
    keys: keys.length,
    isUser: Boolean(table.rule.renamedInSandboxes),
  };
}
