/** The page of `export --html`, for someone who decides whether the files may be shared. It holds no value of any record. */
import { count } from '../../core/format.ts';
import { bundle } from '../../core/messages.ts';
import type { ExportResult } from '../../job/export.ts';
import type { FieldExplanation, PrivacySummary } from '../../privacy/summary.ts';
import { privacyTotals } from '../privacyTotals.ts';
import { drawFigures, drawTable, htmlPage } from './document.ts';
import { markup, type Markup } from './markup.ts';

const messages = bundle('privacyPage');

type Field = PrivacySummary['fields'][number] & FieldExplanation;

const columnsNamed = (...keys: string[]): Array<{ name: string }> =>
  keys.map((key) => ({ name: messages.getMessage(`column.${key}`) }));

const isPlainValue = ({ reason, looksPersonal }: Field): boolean => reason === 'notText' && !looksPersonal;

const needsReview = ({ looksPersonal, scan, reason }: Field): boolean =>
  looksPersonal === true || scan === 'accepted' || reason === 'partialMask' || reason === 'unclassified';

export function privacyPage(files: ExportResult['files'], privacy: PrivacySummary, exportedAt: Date): string {
  const fields = privacy.fields.map((field) => ({
    ...field,
    ...privacy.explanations[`${field.object}.${field.field}`]!,
  }));
  const rows = files.reduce((sum, file) => sum + file.rows, 0);
  const time = exportedAt.toISOString().slice(0, 16).replace('T', ' ');
  const verdict = messages.getMessage(privacy.failsClosed ? 'verdict.failsClosed' : 'verdict.noBlock');
  const objects = [...Map.groupBy(fields, ({ object }) => object)];
  return htmlPage(
    messages.getMessage('title'),
    markup`<div class="privacy">
${drawTotals(privacy)}
<p class="verdict${privacy.failsClosed && ' fits'}">${verdict}</p>
<p>${messages.getMessage('exported', [time, rows, files.length])}</p>
${drawReview(fields.filter(needsReview))}
${drawScan(privacy, fields)}
<h2>${messages.getMessage('heading.fields')}</h2>
${objects.map(([object, ofObject]) => drawObject(object, ofObject))}
</div>`,
  );
}

const drawTotals = (privacy: PrivacySummary): Markup =>
  drawFigures(
    Object.entries(privacyTotals(privacy)).map(([name, total]) => ({
      label: messages.getMessage(`figure.${name}`),
      value: count(total),
    })),
  );

function drawReview(fields: Field[]): Markup | false {
  if (fields.length === 0) return false;
  return drawTable({
    title: messages.getMessage('heading.review'),
    columns: columnsNamed('field', 'treatment', 'why', 'scan'),
    rows: fields.map((field) => rowOf(`${field.object}.${field.field}`, field)),
  });
}

function drawScan({ scan: summary }: PrivacySummary, fields: Field[]): Markup {
  const scanned = fields.filter(({ scan }) => scan === 'scanned').length;
  const covered = summary
    ? [messages.getMessage('scan.covered', [scanned, summary.values]), ...messages.getMessages('scan.searchedFor')]
    : [messages.getMessage('scan.none')];
  const panel = (heading: string, items: string[]): Markup =>
    markup`<div class="panel"><h3>${messages.getMessage(heading)}</h3><ul>${items.map((item) => markup`<li>${item}</li>`)}</ul></div>`;
  return markup`
<h2>${messages.getMessage('heading.scan')}</h2>
<div class="pair">${panel('heading.covered', covered)}${panel('heading.cannotSee', messages.getMessages('scan.cannotSee'))}</div>`;
}

/** The numbers, dates and picklists that stay as they are share one row, so that they do not bury the decisions. */
function drawObject(object: string, fields: Field[]): Markup {
  const order = ['masked', 'dropped', 'clear'];
  const decided = fields
    .filter((field) => !isPlainValue(field))
    .sort((a, b) => order.indexOf(a.treatment) - order.indexOf(b.treatment));
  const rows = decided.map((field) => rowOf(field.field, field));
  const plain = fields.filter(isPlainValue).map(({ field }) => field);
  if (plain.length > 0) {
    const why = messages.getMessage('notText', [plain.join(', ')]);
    rows.push([messages.getMessage('otherFields', [plain.length]), drawTreatment('clear'), why, undefined]);
  }
  return drawTable({ title: object, columns: columnsNamed('field', 'treatment', 'why', 'scan'), rows });
}

const rowOf = (name: string, { treatment, why, scan }: Field): Array<Markup | string | undefined> => [
  name,
  drawTreatment(treatment),
  why,
  scan && messages.getMessage(`scan.${scan}`),
];

const drawTreatment = (treatment: Field['treatment']): Markup =>
  markup`<span class="tag ${treatment}">${messages.getMessage(`treatment.${treatment}`)}</span>`;
