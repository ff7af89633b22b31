import { cached } from '../core/cached.ts';
import type { SourceObject } from '../select/plan/boundSet.ts';
import type { SetReader } from '../select/run/setReader.ts';
import type { ExportTransform } from '../transform/rowTransform.ts';
import { checkParentKeys, dropMaskedColumns } from './checks.ts';
import { listedPart, outsideParts, type CsvPart, type ExportedSet } from './csvParts.ts';
import type { FileExport } from './files.ts';
import { ParentRecords } from './parentRecords.ts';
import type { ExportPrivacy } from './privacy.ts';
import type { ExportWorkspace } from './store/workspace.ts';
import type { CsvDrafts } from './write.ts';

export type ExportRun = {
  workspace: ExportWorkspace;
  transform: ExportTransform;
  fileExport: FileExport;
  privacy: ExportPrivacy;
  drafts: CsvDrafts;
};

/** Turns one set's selected records into the parts of its files, and begins to write those that are ready early. */
export class SetExport implements ExportedSet {
  readonly reader: SetReader;
  readonly parents: ParentRecords;
  readonly transform: ExportTransform;
  readonly columns: Map<SourceObject, string[]>;
  readonly #run: ExportRun;
  readonly #parts = new Map<SourceObject, Promise<CsvPart>>();
  readonly #readAhead = new Set<SourceObject>();

  constructor(run: ExportRun, reader: SetReader, columns: Map<SourceObject, string[]>) {
    this.#run = run;
    this.reader = reader;
    this.parents = new ParentRecords(reader, run.workspace.parentsOf(reader.bound.set.number), run.transform);
    this.transform = run.transform;
    this.columns = columns;
  }

  /** Writes the files of objects that get no more records, while selection waits for the responses about others. */
  beginFiles(complete: SourceObject[]): void {
    if (this.#filesDependOnAllRecords) return;
    const { bound, cache } = this.reader;
    // `finish` meets any failure of this work again, and reports it.
    for (const object of bound.objects.filter((candidate) => !this.#parts.has(candidate))) {
      if (complete.includes(object)) {
        if (this.parents.areSelectedFor(object, complete)) this.#beginFile(object).catch(() => {});
      } else if (!this.#readAhead.has(object) && cache.records.totals(object).records > 0) {
        this.#readAhead.add(object);
        this.parents.readAhead(object).catch(() => {});
      }
    }
  }

  /** Once all sets are selected: reads the remaining parents' keys and the files' details, and gives all parts. */
  async finish(): Promise<CsvPart[]> {
    const { workspace, fileExport, privacy } = this.#run;
    const { reader, parents } = this;
    const { set, objects } = reader.bound;
    await Promise.all(objects.map((object) => parents.findLookups(object)));
    await privacy.assertParentsClassified(set, parents.objects);
    const [fileParts, ...listed] = await Promise.all([
      fileExport.readRecords(reader, workspace, this.transform),
      ...objects.map((object) => cached(this.#parts, object, () => this.#partOf(object))),
    ]);
    if (reader.context.plan.csv.excludeIds) checkParentKeys(this);
    await privacy.noteRecords(this, fileParts);
    const parts = [...listed, ...(await outsideParts(this))];
    return [...parts.filter(({ object }) => !fileParts.some((part) => part.object === object)), ...fileParts];
  }

  /**
   * The scan must pass all records before any is written, and a sequence mask numbers them all. Without ids, a file's
   * columns depend on its children's lookups. Sets with one folder may share a file.
   */
  get #filesDependOnAllRecords(): boolean {
    const { privacy, csv, sets } = this.reader.context.plan;
    const { set } = this.reader.bound;
    const sharesFolder = sets.some((other) => other !== set && other.folder === set.folder);
    return privacy !== undefined || this.transform.dependsOnOrder || csv.excludeIds || sharesFolder;
  }

  async #beginFile(object: SourceObject): Promise<void> {
    const part = this.parents.findLookups(object).then(() => this.#partOf(object));
    this.#parts.set(object, part);
    this.#run.drafts.begin(await part);
  }

  async #partOf(object: SourceObject): Promise<CsvPart> {
    await Promise.all([this.parents.readOutside(object), dropMaskedColumns(this, object)]);
    return listedPart(this, object);
  }
}
