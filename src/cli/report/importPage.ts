/** The page of `import --html`, for a team that wants to know how the run went without reading its log. */
import { count } from '../../core/format.ts';
import { bundle } from '../../core/messages.ts';
import type { ImportResult } from '../../job/import.ts';
import type { Change } from '../../load/changes/predictChanges.ts';
import type { SetResult } from '../../load/results/counts.ts';
import type { Failure } from '../../load/results/failures.ts';
import { fieldsText } from '../../load/results/rowDetails.ts';
import { automationLines } from '../automationTable.ts';
import { ACTIONS_IN_ORDER } from '../changesTable.ts';
import { clearedLookupsSummary } from '../clearedLookups.ts';
import { isEmptyDelete } from '../importTables.ts';
import { drawFigures, drawTable, htmlPage, type HtmlTable } from './document.ts';
import { markup, type Markup } from './markup.ts';

const messages = bundle('importPage');

export type ImportRun = {
  org: string;
  startedAt: Date;
  warnings: string[];
  /** `refused`: it ended before the first row was sent. `unfinished`: it still runs, or was interrupted or killed. */
  state: 'finished' | 'refused' | 'stopped' | 'unfinished';
  /** A run that stopped has only a part of its result. */
  result?: Partial<ImportResult>;
  error?: Error & { actions?: string[] };
};

const OUTCOMES = ['inserted', 'updated', 'unchanged', 'deleted', 'skipped', 'failed'] as const;

type Section = Markup | false;

const columnsNamed = (keys: readonly string[], numeric = false): HtmlTable['columns'] =>
  keys.map((key) => ({ name: messages.getMessage(`column.${key}`), numeric }));

const heading = (key: string): Markup => markup`<h2>${messages.getMessage(`heading.${key}`)}</h2>`;

export function importPage(run: ImportRun): string {
  const { org, startedAt, warnings, error, result = {} } = run;
  const { sets = [], dryRun } = result;
  const time = startedAt.toISOString().slice(0, 16).replace('T', ' ');
  return htmlPage(
    messages.getMessage(dryRun ? 'title.dryRun' : 'title', [org]),
    markup`<div class="import">
${drawVerdict(run)}
<p>${messages.getMessage('started', [time])} ${result.resumed && messages.getMessage('resumed')}</p>
${error && drawError(error)}
${drawTotals(sets)}
${drawFailures(result)}
${drawWarnings(warnings)}
${sets.length > 0 && heading(dryRun ? 'predictedCounts' : 'counts')}
${sets.map(drawCounts)}
${drawChanges(run)}
${drawAutomation(result)}
</div>`,
  );
}

function drawVerdict({ state, result = {} }: ImportRun): Markup {
  let verdict: string = state;
  if (state === 'finished' && result.dryRun) verdict = 'dryRun';
  else if (state === 'finished' && result.failures?.length) verdict = 'someFailed';
  const isGood = verdict === 'finished' || verdict === 'dryRun';
  return markup`<p class="verdict${isGood && ' fits'}">${messages.getMessage(`verdict.${verdict}`)}</p>`;
}

const drawList = (items: string[]): Markup => markup`<ul>${items.map((item) => markup`<li>${item}</li>`)}</ul>`;

const drawError = ({ message, actions = [] }: NonNullable<ImportRun['error']>): Markup =>
  markup`<div class="panel error"><p>${message}</p>${actions.length > 0 && drawList(actions)}</div>`;

function drawTotals(sets: SetResult[]): Section {
  if (sets.length === 0) return false;
  const objects = sets.flatMap((set) => set.objects);
  return drawFigures(
    OUTCOMES.map((outcome) => ({
      label: messages.getMessage(`column.${outcome}`),
      value: count(objects.reduce((sum, object) => sum + object[outcome], 0)),
    })),
  );
}

function drawCounts({ set, objects, cascades = [], clearedLookups = [] }: SetResult): Markup {
  const figures = ['read', ...OUTCOMES] as const;
  const rows = objects
    .filter((object) => !isEmptyDelete(object))
    .map((object) => [object.name, object.operation, ...figures.map((figure) => count(object[figure]))]);
  const columns = [...columnsNamed(['object', 'operation']), ...columnsNamed(figures, true)];
  const sideEffects = [
    ...cascades.map((cascade) => messages.getMessage('cascade', [cascade.rows, cascade.object])),
    ...clearedLookupsSummary(clearedLookups),
  ];
  return markup`${rows.length > 0 && drawTable({ title: messages.getMessage('set', [set]), columns, rows })}
${sideEffects.map((sentence) => markup`<p>${sentence}</p>`)}`;
}

function drawFailures({ failures = [], failedRowsFile }: Partial<ImportResult>): Section {
  if (failures.length === 0) return false;
  return markup`${heading('failures')}
${failedRowsFile && markup`<p>${messages.getMessage('allFailures', [failedRowsFile])}</p>`}
<div class="failures">${failures.map(drawFailure)}</div>`;
}

function drawFailure({ object, outcome, error, rows, examples = [] }: Failure): Markup {
  const summary = messages.getMessage(`cause.${outcome}`, [rows, object]);
  const lines = examples.map((row) => [row.name, row.line || undefined, row.failedParent ?? fieldsText(row)]);
  if (rows > examples.length) lines.push([messages.getMessage('moreRows', [rows - examples.length]), '', '']);
  return drawTable({
    title: markup`<span class="${outcome}">${summary}</span> ${error}`,
    columns: columnsNamed(['name', 'line', outcome === 'failed' ? 'fieldsAtFault' : 'failedParent']),
    rows: lines,
  });
}

const drawWarnings = (warnings: string[]): Section =>
  warnings.length > 0 && markup`${heading('warnings')}<div class="panel">${drawList(warnings)}</div>`;

function drawChanges({ state, result = {} }: ImportRun): Section {
  const { changes, totalChanges = 0, changesFile, dryRun, failures = [] } = result;
  if (!changes) return false;
  const title = heading(dryRun ? 'predictedChanges' : 'changes');
  if (changes.length === 0) return markup`${title}<p>${messages.getMessage('noChanges')}</p>`;
  const wereAllMade = state === 'finished' && failures.length === 0;
  const tables = ACTIONS_IN_ORDER.flatMap((action) => {
    const byObject = Map.groupBy(
      changes.filter((change) => change.action === action),
      ({ object }) => object,
    );
    return [...byObject].map(([object, ofObject]) => drawChangesOf(object, action, ofObject));
  });
  return markup`${title}
${!wereAllMade && markup`<p>${messages.getMessage('changesWerePlanned')}</p>`}
<p>${messages.getMessage(changes.length < totalChanges ? 'someChanges' : 'allChanges', [totalChanges, changesFile])}</p>
${tables}`;
}

/** An update has a line for each field. Inserts are folded away, since a refresh has nothing else. */
function drawChangesOf(object: string, action: Change['action'], changes: Change[]): Markup {
  const shown = (value: string | null): string => value ?? messages.getMessage('empty');
  const linesOf = ({ key, fields }: Change): string[][] => {
    if (action === 'delete' || fields.length === 0) return [[key]];
    if (action === 'insert') return [[key, fields.map(({ field, to }) => `${field} = ${shown(to)}`).join('; ')]];
    return fields.map(({ field, from, to }) => [key, field, shown(from), shown(to)]);
  };
  const columns = { delete: ['key'], update: ['key', 'field', 'from', 'to'], insert: ['key', 'values'] }[action];
  return markup`<details${action !== 'insert' && markup` open`}>
<summary>${messages.getMessage(`change.${action}`, [changes.length, object])}</summary>
${drawTable({ columns: columnsNamed(columns), rows: changes.flatMap(linesOf) })}</details>`;
}

function drawAutomation({ automation = [], dryRun }: Partial<ImportResult>): Section {
  if (automation.length === 0) return false;
  const rows = automationLines(automation, { dryRun }).map(({ object, kind, state, names }) => [
    object,
    kind,
    state,
    names,
  ]);
  return markup`${heading('automation')}${drawTable({ columns: columnsNamed(['object', 'kind', 'state', 'names']), rows })}`;
}
