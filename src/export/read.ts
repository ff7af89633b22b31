import type { Row } from '../core/row.ts';
import { fieldOf } from '../schema/describe.ts';
import type { BoundSet, SourceObject } from '../select/plan/boundSet.ts';
import type { SetSelection } from '../select/report/result.ts';
import { selectSets, type Narrowing, type SelectedSet } from '../select/selectSets.ts';
import type { SourceContext } from '../source/recordSource.ts';
import type { ExportMasker, RowMasker } from '../transform/mask/export.ts';
import { checkParentKeys, dropMaskedColumns } from './checks.ts';
import { csvPartsOf, type CsvPart } from './csvParts.ts';
import type { FileExport } from './files.ts';
import { ParentObjects } from './parentObjects.ts';
import { ParentRecords } from './parentRecords.ts';
import type { ExportWorkspace } from './store/workspace.ts';

type ExportRun = { context: SourceContext; workspace: ExportWorkspace; masker: ExportMasker; fileExport: FileExport };

/** Reads every set's records, their parents' keys and their files' details. Each record is masked before it is stored. */
export async function readSets(
  { context, workspace, masker, fileExport }: ExportRun,
  boundSets: BoundSet[],
  narrowing: Narrowing,
): Promise<{ parts: CsvPart[]; summaries: SetSelection[] }> {
  const sets = boundSets.map((bound) => ({
    parentObjects: new ParentObjects(context, bound),
    // Taken before `bindMaskers` adds the columns that only the masks need.
    columns: new Map(bound.objects.map((object) => [object, object.columns])),
  }));
  const maskers = await bindMaskers(masker, boundSets);
  const transform = (object: SourceObject, record: Row): Row => maskers.get(object)!.mask(record);
  const [selected] = await Promise.all([
    selectSets(context, workspace.selection, boundSets, narrowing, { transform }),
    ...sets.map(({ parentObjects }) => parentObjects.describeLikely()),
  ]);
  resolveSequences(masker, selected);

  const partsOfSets = selected.map(async ({ reader }, index) => {
    const { parentObjects, columns } = sets[index]!;
    const { set } = reader.bound;
    const lookups = await parentObjects.lookupsOf(reader.cache.records);
    const parents = new ParentRecords(reader, workspace.parentsOf(set.number), lookups);
    const exported = { reader, parents, columns, masker: masker.of(set) };
    const [fileParts] = await Promise.all([
      fileExport.readRecords(reader, workspace),
      parents.readOutside(exported.masker),
      dropMaskedColumns(exported),
    ]);
    if (context.plan.csv.excludeIds) checkParentKeys(exported);
    const parts = await csvPartsOf(exported);
    return [...parts.filter(({ object }) => !fileParts.some((part) => part.object === object)), ...fileParts];
  });
  return { parts: (await Promise.all(partsOfSets)).flat(), summaries: selected.map(({ summary }) => summary) };
}

/** Finds each object's masker, and adds the columns that it needs to those that are read. */
async function bindMaskers(masker: ExportMasker, boundSets: BoundSet[]): Promise<Map<SourceObject, RowMasker>> {
  const maskers = new Map<SourceObject, RowMasker>();
  for (const { set, objects, block } of boundSets) {
    for (const object of objects) {
      // The result lists a hierarchy's keys, whether or not they are exported.
      const criteria = block?.criteria.filter((criterion) => criterion.object === object) ?? [];
      const hierarchyKeys = criteria.flatMap(({ hierarchy }) => hierarchy?.key.name ?? []);
      const rowMasker = await masker.of(set).bind(object.describe, object.columns, hierarchyKeys);
      maskers.set(object, rowMasker);
      object.columns = [...object.columns, ...rowMasker.extras];
    }
  }
  return maskers;
}

/** A sequence mask numbers an object's own records in Id order, and not in the order of the children that repeat them. */
function resolveSequences(masker: ExportMasker, selected: SelectedSet[]): void {
  if (!masker.counts) return;
  for (const { reader } of selected) {
    for (const object of reader.bound.objects) {
      const ownFields = object.columns.filter((column) => fieldOf(object.describe, column)?.createable);
      for (const record of reader.cache.records.all(object)) {
        for (const field of ownFields) masker.redeem(record[field] ?? '');
      }
    }
  }
  for (const keys of selected.flatMap(({ summary }) => summary.hierarchies ?? [])) {
    keys.initial = keys.initial.map(masker.redeem).sort();
    keys.final = keys.final.map(masker.redeem).sort();
  }
}
