/** Turns `export.json` into a `Plan`, and checks what the schema cannot: how its entries go together. */
import { hash } from 'node:crypto';
import { statSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import type { Diagnostics } from '../core/diagnostics.ts';
import { sameName } from '../schema/describe.ts';
import { ruleOf } from '../schema/rules.ts';
import { bundle } from '../core/messages.ts';
import { readEntry, type EntryContext } from './entry.ts';
import { errorsOf } from './issues.ts';
import { readJson, readPlanText } from './json.ts';
import { deletesByQuery, type CsvSettings, type FieldMappingRow, type ObjectSet, type Plan } from './plan.ts';
import { planSchema, type PlanJson } from './schema.ts';
import type { EntryJson } from './schema/entry.ts';
import type { SubsetJson } from './schema/subset.ts';
import { namesIn } from './schema/values.ts';
import { apiSettings, csvSettings } from './settings.ts';
import { objectOf } from './soql.ts';

const messages = bundle('plan');

const MAX_REPORTED = 50;

/** Gives the rows of the working directory's `FieldMapping.csv`, which is part of the plan. */
type ReadFieldMappings = (dir: string, csv: CsvSettings) => FieldMappingRow[];

/** Reads and checks a plan, and throws with all that is wrong with it. */
export function readPlan(
  where: { dir: string; file?: string },
  diagnostics: Diagnostics,
  readFieldMappings: ReadFieldMappings,
): Plan {
  const dir = resolve(where.dir);
  const path = locate(dir, where.file);
  const json = readJson(path, diagnostics);
  // Compiling the schema would take longer than this one use of it.
  const { data, error } = planSchema.safeParse(json, { jitless: true });
  for (const problem of errorsOf(error?.issues.slice(0, MAX_REPORTED) ?? [], json, basename(path)))
    diagnostics.error(problem);
  const manifest = join(dir, 'addons.json');
  if (isFile(manifest) && /"(module|path)"/.test(readPlanText(manifest)))
    diagnostics.error(messages.createError('error.addOnManifest', [manifest]));
  if (data) checkHasObjects(data, path, diagnostics);
  const plan = data && planOf(data, path, dir, diagnostics, readFieldMappings);
  diagnostics.refuseIfAny();
  return plan as Plan;
}

/** A plan that has no file: the one that `copy` makes, or an empty one. */
export const planInMemory = (json: object, dir: string, diagnostics: Diagnostics): Plan =>
  planOf(planSchema.parse(json), resolve(dir), resolve(dir), diagnostics, () => []);

function checkHasObjects(json: PlanJson, path: string, diagnostics: Diagnostics): void {
  if (!setsIn(json).some(({ objects }) => objects.some(({ query }) => query)))
    diagnostics.error(messages.createError('error.emptyPlan', [path]));
  else if (json.subset && !json.objects?.length)
    diagnostics.error(messages.createError('error.subsetWithoutObjects', [basename(path)]));
}

const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;

/** A relative `--plan` is looked for in the working directory, then from where the command was typed. */
function locate(dir: string, file?: string): string {
  const inDir = resolve(dir, file ?? 'export.json');
  const path = [inDir, ...(file ? [resolve(file)] : [])].find(isFile);
  if (!path) throw messages.createError('error.planNotFound', [inDir]);
  return path;
}

function planOf(
  json: PlanJson,
  path: string,
  dir: string,
  diagnostics: Diagnostics,
  readFieldMappings: ReadFieldMappings,
): Plan {
  const csv = csvSettings(json);
  const api = apiSettings(json);
  const excludedObjects = namesIn(json.excludedObjects);
  let fieldMappings: FieldMappingRow[] | undefined;
  const context: EntryContext = {
    api,
    diagnostics,
    fieldMappings() {
      fieldMappings ??= readFieldMappings(dir, csv);
      return fieldMappings;
    },
  };
  const sets = setsIn(json).map((set, index): ObjectSet => {
    const hasOwnFolder = json.useSeparatedCSVFiles && index > 0;
    const folder = hasOwnFolder ? join(dir, 'objectset_source', `object-set-${index + 1}`) : dir;
    return { number: index + 1, folder, ...contentsOf(set, excludedObjects, context) };
  });
  for (const set of sets) checkSet(set, diagnostics);
  // The fingerprint is a hash of this object, and interrupted jobs are stored under it: keep its keys and their order.
  const meaning = {
    sets,
    excludedObjects,
    csv,
    allOrNone: json.allOrNone ?? false,
    allowFieldTruncation: json.allowFieldTruncation ?? false,
    passDuplicateAlerts: json.passDuplicateAlerts ?? true,
    fallbackOwner: json.fallbackOwner,
    // The default is left out, so that the fingerprints in stored journals stay valid.
    matching: json.matching === 'full' ? json.matching : undefined,
    privacy: json.privacy,
    shiftDates: json.shiftDates,
  };
  return {
    ...meaning,
    matching: json.matching ?? 'key',
    // Not in the fingerprint, so that an interrupted job can be resumed with automation paused.
    automation: json.automation,
    acceptWarnings: json.acceptWarnings ?? [],
    path,
    dir,
    fingerprint: fingerprintOf(meaning, dir),
    apiVersion: json.apiVersion || undefined,
    api,
    keepObjectOrder: json.keepObjectOrderWhileExecute ?? false,
    simulationMode: json.simulationMode ?? false,
    validateFilesOnly: json.validateCSVFilesOnly ?? false,
  };
}

type WrittenSet = { objects: EntryJson[]; subset?: SubsetJson; prefix: string; listName: string };

const setsIn = ({ objects = [], subset, objectSets = [] }: PlanJson): WrittenSet[] => [
  ...(objects.length > 0 ? [{ objects, subset, prefix: '', listName: 'objects' }] : []),
  ...objectSets.map((set, index) =>
    Array.isArray(set)
      ? { objects: set, prefix: `objectSets[${index}]`, listName: '' }
      : { objects: set.objects, subset: set.subset, prefix: `objectSets[${index}].`, listName: 'objects' },
  ),
];

function contentsOf(
  { objects, subset, prefix, listName }: WrittenSet,
  excludedByPlan: string[],
  context: EntryContext,
): Pick<ObjectSet, 'entries' | 'excludedObjects' | 'subset'> {
  const entries = objects.flatMap((json, index) => {
    const position = `${prefix}${listName}[${index}]`;
    if (json.excluded) return [];
    const object = json.query && objectOf(json.query);
    if (object && ruleOf(object).neverCopied) {
      context.diagnostics.warn(messages.getMessage('warning.neverCopied', [position, object]));
      return [];
    }
    if (json.query) return [readEntry(json, position, context)];
    if (Object.keys(json).some((key) => /^[a-z]/i.test(key)))
      context.diagnostics.warn(messages.getMessage('warning.noQuery', [position]));
    return [];
  });
  const excluded = objects
    .flatMap(({ query = '' }) => objectOf(query) ?? [])
    .filter((object) => !entries.some((entry) => sameName(entry.object, object)));
  return {
    entries,
    excludedObjects: [...new Set([...excludedByPlan, ...excluded])],
    subset: subset && { place: `${prefix}subset`, ...subset },
  };
}

function checkSet({ entries, subset }: ObjectSet, diagnostics: Diagnostics): void {
  const deletesSource = entries.find(({ operation }) => operation === 'DeleteSource');
  const other = entries.find(({ operation }) => operation !== 'DeleteSource' && operation !== 'Readonly');
  if (deletesSource && other)
    diagnostics.error(messages.createError('error.deleteSourceNotAlone', [deletesSource.place, other.place]));
  for (const { place, operation, master, deleteOldData, deleteMissing, deleteQuery } of entries) {
    if (deleteMissing && operation !== 'Upsert') {
      diagnostics.error(messages.createError('error.deleteMissingNeedsUpsert', [place, operation]));
    } else if (deleteMissing && deleteOldData) {
      diagnostics.error(messages.createError('error.deleteMissingAndOldData', [place]));
    } else if (subset && (deleteOldData || deleteMissing) && !deleteQuery) {
      const key = deleteOldData ? 'deleteOldData' : 'deleteMissing';
      diagnostics.error(messages.createError('error.deleteQueryNeeded', [place, key]));
    } else if (deleteMissing && master === false && !deleteQuery) {
      diagnostics.error(messages.createError('error.deleteMissingOfPart', [place]));
    }
  }
  const named = [...(subset?.criteria ?? []), ...(subset?.exclude ?? [])];
  const selects = (name: string): boolean =>
    entries.some((entry) => sameName(entry.object, name) && !deletesByQuery(entry));
  const withoutEffect = named.find(({ object }) => !selects(object));
  for (const entry of entries.filter(deletesByQuery)) {
    if (withoutEffect)
      diagnostics.error(
        messages.createError('error.subsetOnDelete', [entry.place, subset?.place, withoutEffect.object]),
      );
    for (const key of (['sourceRecordsFilter', 'targetRecordsFilter'] as const).filter((filter) => entry[filter])) {
      // SFDMU's Delete passes over its filters too, but its DeleteHierarchy would take fewer rows than a wipe does.
      if (entry.operation === 'DeleteHierarchy')
        diagnostics.error(messages.createError('error.filterOnWipe', [entry.place, key]));
      else diagnostics.warn(messages.getMessage('warning.filterOnDelete', [entry.place, key]));
    }
  }
}

/** Leaves out how rows travel and where the folder is, so that a tuned or moved job still resumes. */
function fingerprintOf(meaning: Pick<Plan, 'sets'>, dir: string): string {
  const sets = meaning.sets.map((set) => ({
    ...set,
    folder: relative(dir, set.folder),
    entries: set.entries.map(({ api, ...entry }) => entry),
  }));
  return hash('sha256', JSON.stringify({ ...meaning, sets }));
}
