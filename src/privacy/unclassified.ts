/** What export says of the text fields that a plan has not classified, and of mistakes in its privacy block. */
import type { Diagnostics } from '../core/diagnostics.ts';
import { bundle } from '../core/messages.ts';
import { deletesByQuery, type Entry, type Plan } from '../plan/plan.ts';
import { NAME_PARTS, sameName } from '../schema/describe.ts';
import { defaultKey } from '../schema/keys.ts';
import { qualifiedName } from '../transform/mask/masksByField.ts';
import type { PersonalKind } from './kinds.ts';
import { patternFor } from './patterns.ts';
import { CATALOGUE_OBJECTS, personalKindOf } from './personalFields.ts';
import { isListed, type FieldTreatment } from './treatments.ts';

const messages = bundle('privacy');

const quoted = (names: string[]): string => names.map((name) => JSON.stringify(name)).join(', ');

const withoutRepeats = (fields: FieldTreatment[]): FieldTreatment[] => [
  ...new Map(fields.map((field) => [qualifiedName(field), field])).values(),
];

/** For a plan with a privacy block: one error that names every unclassified field, with the lines to paste. */
export function refuseUnclassified(plan: Plan, fields: FieldTreatment[], diagnostics: Diagnostics): void {
  const unclassified = withoutRepeats(fields.filter(({ reason }) => reason === 'unclassified'));
  if (unclassified.length === 0) return;
  const names = unclassified.map(qualifiedName);
  const error = messages.createError('error.unclassifiedFields', [names.length, names.join(', ')]);
  const entries = plan.sets.flatMap((set) => set.entries).filter((entry) => !deletesByQuery(entry));
  const unlisted: string[] = [];
  error.actions = [];
  for (const [object, ofObject] of Map.groupBy(unclassified, (field) => field.object.name)) {
    const entry = entries.find((candidate) => sameName(candidate.object, object));
    if (entry) error.actions.push(...remediesInEntry(entry, ofObject));
    else unlisted.push(object);
  }
  if (unlisted.length > 0) error.actions.push(messages.getMessage('remedy.unlisted', [quoted(unlisted)]));
  error.actions.push(messages.getMessage('remedy.clear', [quoted(names)]));
  diagnostics.error(error);
}

function remediesInEntry(entry: Entry, fields: FieldTreatment[]): string[] {
  const masks = fields
    .filter(({ field }) => field.createable || field.updateable)
    .map(({ object: describe, field }) => {
      const pattern = patternFor(describe, field, personalKindOf(describe, field));
      return `{ "name": "${field.name}", "pattern": "${pattern}" }`;
    });
  const droppable = fields.filter((field) => !isPartOfKey(entry, field)).map(({ field }) => field.name);
  const maskKey = entry.masks.length > 0 ? 'remedy.mask' : 'remedy.firstMask';
  return [
    ...(masks.length > 0 ? [messages.getMessage(maskKey, [entry.place, masks.join(', ')])] : []),
    ...(droppable.length > 0 ? [messages.getMessage('remedy.drop', [entry.place, quoted(droppable)])] : []),
  ];
}

/** An entry's key is exported even if `excludedFields` names it. */
function isPartOfKey(entry: Entry, { object, field }: FieldTreatment): boolean {
  const shownAs = NAME_PARTS.includes(field.name) ? [field.name, 'Name'] : [field.name];
  return (entry.externalId ?? defaultKey(object)).some((part) => shownAs.some((name) => sameName(name, part)));
}

/** What a clear field seems to hold, if that is personal. */
export function personalKindInClear({ object, field, treatment }: FieldTreatment): PersonalKind | undefined {
  const kind = treatment === 'clear' ? personalKindOf(object, field) : undefined;
  return kind === 'freeText' && CATALOGUE_OBJECTS.has(object.name) ? undefined : kind;
}

/** For a plan with masks and no privacy block. Such plans run in pipelines with --strict, so this is only a note. */
export function notePersonalFields(fields: FieldTreatment[], diagnostics: Diagnostics): void {
  const names = withoutRepeats(fields.filter(personalKindInClear)).map(qualifiedName);
  if (names.length > 0) diagnostics.info(messages.getMessage('note.personalFields', [names.length, names.join(', ')]));
}

/** Someone who adds a masked field to `clear` expects to read it in the files. */
export function noteMaskedAndClear(plan: Plan, fields: FieldTreatment[], diagnostics: Diagnostics): void {
  for (const treatment of fields) {
    if (treatment.reason === 'mask' && isListed(plan.privacy?.clear, treatment.object, treatment.field))
      diagnostics.info(messages.getMessage('note.maskedAndClear', [qualifiedName(treatment)]));
  }
}
