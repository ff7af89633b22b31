/** The page of `export --html`, for someone who decides whether the files may be shared. It holds no value of any record. */
import { bundle } from '../../core/messages.ts';
import type { ExportResult } from '../../job/export.ts';
import type { FieldExplanation, PrivacySummary } from '../../privacy/summary.ts';
import { drawFigures, drawList, drawTable, drawVerdict, htmlPage, timeText } from './document.ts';
import { markup, type Markup } from './markup.ts';

const messages = bundle('privacyPage');

type Field = PrivacySummary['fields'][number] & FieldExplanation;

const isPlainValue = ({ reason, looksPersonal }: Field): boolean => reason === 'notText' && !looksPersonal;

const needsReview = ({ looksPersonal, scan, reason }: Field): boolean =>
  looksPersonal === true || scan === 'accepted' || reason === 'partialMask' || reason === 'unclassified';

export function privacyPage(files: ExportResult['files'], privacy: PrivacySummary, exportedAt: Date): string {
  const fields = privacy.fields.map((field) => ({
    ...field,
    ...privacy.explanations[`${field.object}.${field.field}`]!,
  }));
  const rows = files.reduce((sum, file) => sum + file.rows, 0);
  const verdict = messages.getMessage(privacy.failsClosed ? 'verdict.failsClosed' : 'verdict.noBlock');
  const toReview = fields.filter(needsReview).map((field) => rowOf(`${field.object}.${field.field}`, field));
  const objects = [...Map.groupBy(fields, ({ object }) => object)];
  return htmlPage(
    messages.getMessage('title'),
    markup`<div class="privacy">
${drawFigures(privacyTotals(privacy), (key) => messages.getMessage(`figure.${key}`))}
${drawVerdict(verdict, privacy.failsClosed)}
<p>${messages.getMessage('exported', [timeText(exportedAt), rows, files.length])}</p>
${drawTable({ title: messages.getMessage('heading.review'), data: toReview })}
${drawScan(privacy, fields)}
<h2>${messages.getMessage('heading.fields')}</h2>
${objects.map(([object, ofObject]) => drawObject(object, ofObject))}
</div>`,
  );
}

/** How many fields have each treatment. The clear ones are counted in two groups, since only text is classified. */
export function privacyTotals({ fields, explanations }: PrivacySummary) {
  const { masked = [], dropped = [], clear = [] } = Object.groupBy(fields, ({ treatment }) => treatment);
  const notText = Object.values(explanations).filter(({ reason }) => reason === 'notText').length;
  return { masked: masked.length, dropped: dropped.length, clearText: clear.length - notText, notText };
}

function drawScan({ scan: summary }: PrivacySummary, fields: Field[]): Markup {
  const scanned = fields.filter(({ scan }) => scan === 'scanned').length;
  const covered = summary
    ? [messages.getMessage('scan.covered', [scanned, summary.values]), ...messages.getMessages('scan.searchedFor')]
    : [messages.getMessage('scan.none')];
  const panel = (heading: string, items: string[]): Markup =>
    markup`<div class="panel"><h3>${messages.getMessage(heading)}</h3>${drawList(items)}</div>`;
  return markup`
<h2>${messages.getMessage('heading.scan')}</h2>
<div class="pair">${panel('heading.covered', covered)}${panel('heading.cannotSee', messages.getMessages('scan.cannotSee'))}</div>`;
}

/** The numbers, dates and picklists that stay as they are share one row, so that they do not bury the decisions. */
function drawObject(object: string, fields: Field[]): Markup | false {
  const order = ['masked', 'dropped', 'clear'];
  const decided = fields
    .filter((field) => !isPlainValue(field))
    .sort((a, b) => order.indexOf(a.treatment) - order.indexOf(b.treatment));
  const rows = decided.map((field) => rowOf(field.field, field));
  const plain = fields.filter(isPlainValue).map(({ field }) => field);
  if (plain.length > 0) {
    const why = messages.getMessage('notText', [plain.join(', ')]);
    rows.push(rowOf(messages.getMessage('otherFields', [plain.length]), { treatment: 'clear', why }));
  }
  return drawTable({ title: object, data: rows });
}

const rowOf = (field: string, { treatment, why, scan }: Pick<Field, 'treatment' | 'why' | 'scan'>) => ({
  field,
  treatment: markup`<span class="tag ${treatment}">${messages.getMessage(`treatment.${treatment}`)}</span>`,
  why,
  scan: scan ? messages.getMessage(`scan.${scan}`) : '',
});
