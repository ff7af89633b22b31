import type { Row } from '../core/row.ts';
import { fieldOf } from '../schema/describe.ts';
import type { BoundSet, SourceObject } from '../select/plan/boundSet.ts';
import type { SetSelection } from '../select/report/result.ts';
import type { SetReader } from '../select/run/setReader.ts';
import { planSets, selectSets, type Narrowing } from '../select/selectSets.ts';
import type { SourceContext } from '../source/recordSource.ts';
import type { ExportStep, ExportTransform } from '../transform/rowTransform.ts';
import type { CsvPart } from './csvParts.ts';
import type { FileExport } from './files.ts';
import type { ExportPrivacy } from './privacy.ts';
import { SetExport } from './setExport.ts';
import type { ExportWorkspace } from './store/workspace.ts';
import type { CsvDrafts } from './write.ts';

/** What all sets of an export share. */
export type ExportRun = {
  workspace: ExportWorkspace;
  transform: ExportTransform;
  fileExport: FileExport;
  privacy: ExportPrivacy;
  drafts: CsvDrafts;
};

/** Reads every set's records, their parents' keys and their files' details. Each record is masked before it is stored. */
export async function readSets(
  context: SourceContext,
  run: ExportRun,
  boundSets: BoundSet[],
  narrowing: Narrowing,
): Promise<{ parts: CsvPart[]; summaries: SetSelection[] }> {
  // Taken before `bindTransform` adds the columns that only the masks need.
  const columns = boundSets.map(({ objects }) => new Map(objects.map((object) => [object, object.columns])));
  const steps = await bindTransform(run.transform, boundSets);
  const transform = (object: SourceObject, record: Row): Row => steps.get(object)!.apply(record);
  const readers = planSets(context, run.workspace.selection, boundSets, narrowing, transform);
  const sets = new Map(readers.map((reader, index) => [reader, new SetExport(run, reader, columns[index]!)]));
  const [summaries] = await Promise.all([
    selectSets(context, readers, narrowing, (reader, complete) => sets.get(reader)!.beginFiles(complete)),
    ...sets.values().map(({ parentObjects }) => parentObjects.describeLikely()),
  ]);
  if (run.transform.dependsOnOrder) resolveSequences(run.transform, readers, summaries);
  const parts = await Promise.all(sets.values().map((set) => set.finish()));
  return { parts: parts.flat(), summaries };
}

/** Binds the transforms to each object, and adds the columns that they need to those that are read. */
async function bindTransform(
  transform: ExportTransform,
  boundSets: BoundSet[],
): Promise<Map<SourceObject, ExportStep>> {
  const steps = new Map<SourceObject, ExportStep>();
  for (const { set, objects, block } of boundSets) {
    for (const object of objects) {
      // The result lists a hierarchy's keys, whether or not they are exported.
      const criteria = block?.criteria.filter((criterion) => criterion.object === object) ?? [];
      const hierarchyKeys = criteria.flatMap(({ hierarchy }) => hierarchy?.key.name ?? []);
      const step = await transform.bind(set, object.describe, object.columns, hierarchyKeys);
      steps.set(object, step);
      object.columns = [...object.columns, ...step.extraColumns];
    }
  }
  return steps;
}

/** A sequence mask numbers an object's own records in Id order, and not in the order of the children that repeat them. */
function resolveSequences(transform: ExportTransform, readers: SetReader[], summaries: SetSelection[]): void {
  for (const reader of readers) {
    for (const object of reader.bound.objects) {
      const ownFields = object.columns.filter((column) => fieldOf(object.describe, column)?.createable);
      for (const record of reader.cache.records.all(object)) {
        for (const field of ownFields) transform.resolve(record[field] ?? '');
      }
    }
  }
  for (const keys of summaries.flatMap(({ hierarchies = [] }) => hierarchies)) {
    keys.initial = keys.initial.map(transform.resolve).sort();
    keys.final = keys.final.map(transform.resolve).sort();
  }
}
