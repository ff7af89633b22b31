import type { Row } from '../core/row.ts';
import { fieldOf } from '../schema/describe.ts';
import type { BoundSet, SourceObject } from '../select/plan/boundSet.ts';
import type { SetSelection } from '../select/report/result.ts';
import { selectSets, type Narrowing, type SelectedSet } from '../select/selectSets.ts';
import type { SourceContext } from '../source/recordSource.ts';
import type { ExportStep, ExportTransform } from '../transform/rowTransform.ts';
import { checkParentKeys, dropMaskedColumns } from './checks.ts';
import { csvPartsOf, type CsvPart } from './csvParts.ts';
import type { FileExport } from './files.ts';
import { ParentObjects } from './parentObjects.ts';
import { ParentRecords } from './parentRecords.ts';
import type { ExportPrivacy } from './privacy.ts';
import type { ExportWorkspace } from './store/workspace.ts';

type ExportRun = {
  context: SourceContext;
  workspace: ExportWorkspace;
  transform: ExportTransform;
  fileExport: FileExport;
  privacy: ExportPrivacy;
};

/** Reads every set's records, their parents' keys and their files' details. Each record is masked before it is stored. */
export async function readSets(
  { context, workspace, transform, fileExport, privacy }: ExportRun,
  boundSets: BoundSet[],
  narrowing: Narrowing,
): Promise<{ parts: CsvPart[]; summaries: SetSelection[] }> {
  const sets = boundSets.map((bound) => ({
    parentObjects: new ParentObjects(context, bound),
    // Taken before `bindTransform` adds the columns that only the masks need.
    columns: new Map(bound.objects.map((object) => [object, object.columns])),
  }));
  const steps = await bindTransform(transform, boundSets);
  const apply = (object: SourceObject, record: Row): Row => steps.get(object)!.apply(record);
  const [selected] = await Promise.all([
    selectSets(context, workspace.selection, boundSets, narrowing, { transform: apply }),
    ...sets.map(({ parentObjects }) => parentObjects.describeLikely()),
  ]);
  resolveSequences(transform, selected);

  const partsOfSets = selected.map(async ({ reader }, index) => {
    const { parentObjects, columns } = sets[index]!;
    const { set } = reader.bound;
    const lookups = await parentObjects.lookupsOf(reader.cache.records);
    const parents = new ParentRecords(reader, workspace.parentsOf(set.number), lookups);
    await privacy.assertParentsClassified(set, parents.objects);
    const exported = { reader, parents, columns, transform };
    const [fileParts] = await Promise.all([
      fileExport.readRecords(reader, workspace, transform),
      parents.readOutside(transform),
      dropMaskedColumns(exported),
    ]);
    if (context.plan.csv.excludeIds) checkParentKeys(exported);
    await privacy.noteRecords(exported, fileParts);
    const parts = await csvPartsOf(exported);
    return [...parts.filter(({ object }) => !fileParts.some((part) => part.object === object)), ...fileParts];
  });
  return { parts: (await Promise.all(partsOfSets)).flat(), summaries: selected.map(({ summary }) => summary) };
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
function resolveSequences(transform: ExportTransform, selected: SelectedSet[]): void {
  if (!transform.dependsOnOrder) return;
  for (const { reader } of selected) {
    for (const object of reader.bound.objects) {
      const ownFields = object.columns.filter((column) => fieldOf(object.describe, column)?.createable);
      for (const record of reader.cache.records.all(object)) {
        for (const field of ownFields) transform.resolve(record[field] ?? '');
      }
    }
  }
  for (const keys of selected.flatMap(({ summary }) => summary.hierarchies ?? [])) {
    keys.initial = keys.initial.map(transform.resolve).sort();
    keys.final = keys.final.map(transform.resolve).sort();
  }
}
