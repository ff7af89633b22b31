/** The page of `import --html`, for a team that wants to know how the run went without reading its log. */
import { bundle } from '../../core/messages.ts';
import type { ImportOptions, ImportResult } from '../../job/import.ts';
import type { Change } from '../../load/changes/predictChanges.ts';
import type { SetResult } from '../../load/results/counts.ts';
import type { Failure } from '../../load/results/failures.ts';
import { fieldsText } from '../../load/results/rowDetails.ts';
import { ACTIONS_IN_ORDER, automationTable, clearedLookupsSummary, countsTable, OUTCOMES } from '../jobView.ts';
import { headingOf } from '../table.ts';
import { drawFigures, drawList, drawTable, drawVerdict, htmlPage, timeText } from './document.ts';
import { writeReport } from './file.ts';
import { markup, type Markup } from './markup.ts';

const messages = bundle('importPage');

/** What an import must note for its page. */
export type PageOptions = Pick<ImportOptions, 'listChanges' | 'listExamples' | 'onStop'>;

type ImportRun = {
  org: string;
  startedAt: Date;
  warnings: string[];
  /** `refused`: it ended before the first row was sent. `unfinished`: it still runs, or was interrupted or killed. */
  state: 'finished' | 'refused' | 'stopped' | 'unfinished';
  /** A run that stopped has only a part of its result. */
  result?: Partial<ImportResult>;
  error?: Error & { actions?: string[] };
};

type Section = Markup | false;

const heading = (key: string): Markup => markup`<h2>${messages.getMessage(`heading.${key}`)}</h2>`;

/** Runs an import through `start`, and writes its page to `file` however the import ends. */
export async function withImportPage(
  file: string,
  { org, warnings }: { org: string; warnings: () => string[] },
  start: (options: PageOptions) => Promise<ImportResult>,
): Promise<ImportResult> {
  const startedAt = new Date();
  const write = (run: Pick<ImportRun, 'state' | 'result' | 'error'>): Promise<void> =>
    writeReport(file, importPage({ org, startedAt, warnings: warnings(), ...run }));

  // After Ctrl-C or a kill, the page of an earlier run must not pass for this one's. A bad path also shows before any change.
  await write({ state: 'unfinished' });
  let soFar: Partial<ImportResult> | undefined;
  const options = { listChanges: true, listExamples: true, onStop: (known: typeof soFar) => (soFar = known) };
  const result = await start(options).catch(async (error: Error) => {
    // The error that stopped the import matters more than one in writing the page, such as a full disk.
    await write({ state: soFar ? 'stopped' : 'refused', result: soFar, error }).catch(() => {});
    throw error;
  });
  await write({ state: 'finished', result });
  return result;
}

function importPage(run: ImportRun): string {
  const { org, startedAt, warnings, error, result = {} } = run;
  const { sets = [], automation = [], dryRun } = result;
  const verdict = verdictOf(run);
  return htmlPage(
    messages.getMessage(dryRun ? 'title.dryRun' : 'title', [org]),
    markup`<div class="import">
${drawVerdict(messages.getMessage(`verdict.${verdict}`), verdict === 'finished' || verdict === 'dryRun')}
<p>${messages.getMessage('started', [timeText(startedAt)])} ${result.resumed && messages.getMessage('resumed')}</p>
${error && drawError(error)}
${drawTotals(sets)}
${drawFailures(result)}
${warnings.length > 0 && markup`${heading('warnings')}<div class="panel">${drawList(warnings)}</div>`}
${sets.length > 0 && heading(dryRun ? 'predictedCounts' : 'counts')}
${sets.map(drawCounts)}
${drawChanges(run)}
${automation.length > 0 && heading('automation')}
${drawTable({ data: automationTable(automation, { dryRun }).data })}
</div>`,
  );
}

function verdictOf({ state, result = {} }: ImportRun): string {
  if (state !== 'finished') return state;
  if (result.dryRun) return 'dryRun';
  return result.failures?.length ? 'someFailed' : 'finished';
}

const drawError = ({ message, actions = [] }: NonNullable<ImportRun['error']>): Markup =>
  markup`<div class="panel error"><p>${message}</p>${actions.length > 0 && drawList(actions)}</div>`;

function drawTotals(sets: SetResult[]): Section {
  if (sets.length === 0) return false;
  const objects = sets.flatMap((set) => set.objects);
  const totals = OUTCOMES.map((key) => [key, objects.reduce((sum, object) => sum + object[key], 0)] as const);
  return drawFigures(Object.fromEntries(totals), headingOf);
}

function drawCounts({ set, objects, cascades = [], clearedLookups = [] }: SetResult): Markup {
  const sideEffects = [
    ...cascades.map((cascade) => messages.getMessage('cascade', [cascade.rows, cascade.object])),
    ...clearedLookupsSummary(clearedLookups),
  ];
  return markup`${drawTable({ ...countsTable(objects), title: messages.getMessage('set', [set]) })}
${sideEffects.map((sentence) => markup`<p>${sentence}</p>`)}`;
}

function drawFailures({ failures = [], failedRowsFile }: Partial<ImportResult>): Section {
  if (failures.length === 0) return false;
  return markup`${heading('failures')}
${failedRowsFile && markup`<p>${messages.getMessage('allFailures', [failedRowsFile])}</p>`}
<div class="failures">${failures.map(drawFailure)}</div>`;
}

function drawFailure({ object, outcome, error, rows, examples = [] }: Failure): Section {
  const summary = messages.getMessage(`cause.${outcome}`, [rows, object]);
  const data: Array<Record<string, string>> = examples.map((row) => ({
    name: row.name ?? '',
    line: String(row.line || ''),
    [outcome === 'failed' ? 'fieldsAtFault' : 'failedParent']: row.failedParent ?? fieldsText(row),
  }));
  if (rows > examples.length) data.push({ name: messages.getMessage('moreRows', [rows - examples.length]) });
  return drawTable({ title: markup`<span class="${outcome}">${summary}</span> ${error}`, data });
}

function drawChanges({ state, result = {} }: ImportRun): Section {
  const { changes, totalChanges = 0, changesFile, dryRun, failures = [] } = result;
  if (!changes) return false;
  const title = heading(dryRun ? 'predictedChanges' : 'changes');
  if (changes.length === 0) return markup`${title}<p>${messages.getMessage('noChanges')}</p>`;
  const wereAllMade = state === 'finished' && failures.length === 0;
  const inOrder = ACTIONS_IN_ORDER.flatMap((action) => changes.filter((change) => change.action === action));
  const groups = Map.groupBy(inOrder, ({ action, object }) => `${action} ${object}`);
  return markup`${title}
${!wereAllMade && markup`<p>${messages.getMessage('changesWerePlanned')}</p>`}
<p>${messages.getMessage(changes.length < totalChanges ? 'someChanges' : 'allChanges', [totalChanges, changesFile])}</p>
${[...groups.values()].map(drawChangeGroup)}`;
}

/** The changes have one action and one object. Inserts are folded away, since a refresh has nothing else. */
function drawChangeGroup(changes: Change[]): Markup {
  const { action, object } = changes[0]!;
  return markup`<details${action !== 'insert' && markup` open`}>
<summary>${messages.getMessage(`change.${action}`, [changes.length, object])}</summary>
${drawTable({ data: changes.flatMap(linesOf) })}</details>`;
}

/** An update has a line for each field. */
function linesOf({ key, action, fields }: Change): Array<Record<string, string>> {
  const shown = (value: string | null): string => value ?? messages.getMessage('empty');
  if (action === 'delete' || fields.length === 0) return [{ key }];
  if (action === 'insert')
    return [{ key, values: fields.map(({ field, to }) => `${field} = ${shown(to)}`).join('; ') }];
  return fields.map(({ field, from, to }) => ({ key, field, from: shown(from), to: shown(to) }));
}
