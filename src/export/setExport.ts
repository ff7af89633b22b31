import { cached } from '../core/cached.ts';
import { idPrefixIn, type SourceObject } from '../select/plan/boundSet.ts';
import type { SetReader } from '../select/run/setReader.ts';
import { checkParentKeys, dropMaskedColumns } from './checks.ts';
import { listedPart, outsideParts, type CsvPart } from './csvParts.ts';
import {
  hasKeyColumns,
  loadableLookups,
  ParentObjects,
  type ParentLookup,
  type ParentObject,
} from './parentObjects.ts';
import { ParentRecords } from './parentRecords.ts';
import type { ExportRun } from './read.ts';

/** Turns one set's selected records into the parts of its files, and begins to write those that are ready early. */
export class SetExport {
  readonly run: ExportRun;
  readonly reader: SetReader;
  /** The columns of each object that belong in its file. */
  readonly columns: Map<SourceObject, string[]>;
  readonly parentObjects: ParentObjects;
  readonly #lookups = new Map<SourceObject, ParentLookup[]>();
  readonly #parentRecords = new Map<ParentObject, ParentRecords>();
  readonly #parts = new Map<SourceObject, Promise<CsvPart>>();
  readonly #readAhead = new Set<SourceObject>();

  constructor(run: ExportRun, reader: SetReader, columns: Map<SourceObject, string[]>) {
    this.run = run;
    this.reader = reader;
    this.columns = columns;
    this.parentObjects = new ParentObjects(reader.context, reader.bound);
  }

  /** Those of the objects whose records are all selected. */
  get lookups(): ParentLookup[] {
    return this.reader.bound.objects.flatMap((child) => this.#lookups.get(child) ?? []);
  }

  get parents(): ParentObject[] {
    return [...new Set(this.lookups.flatMap(({ parentObjects }) => parentObjects))];
  }

  recordsOf(parent: ParentObject): ParentRecords {
    return cached(this.#parentRecords, parent, () => new ParentRecords(this, parent));
  }

  /** Writes the files of the `complete` objects, which get no more records, while selection waits for other responses. */
  beginFiles(complete: SourceObject[]): void {
    if (this.#filesDependOnAllRecords) return;
    const { bound, cache } = this.reader;
    // `finish` meets any failure of this work again, and reports it.
    for (const object of bound.objects.filter((candidate) => !this.#parts.has(candidate))) {
      if (complete.includes(object)) {
        if (!this.#waitsForParents(object, complete)) this.#beginFile(object).catch(() => {});
      } else if (!this.#readAhead.has(object) && cache.records.totals(object).records > 0) {
        this.#readFirstParents(object).catch(() => {});
      }
    }
  }

  /** Once all sets are selected: reads the remaining parents' keys and the files' details, and gives all parts. */
  async finish(): Promise<CsvPart[]> {
    const { fileExport, privacy } = this.run;
    const { bound, context } = this.reader;
    await Promise.all(bound.objects.map((object) => this.#findLookups(object)));
    await privacy.assertParentsClassified(bound.set, this.parents);
    const [fileParts, ...listed] = await Promise.all([
      fileExport.readRecords(this),
      ...bound.objects.map((object) => cached(this.#parts, object, () => this.#partOf(object))),
    ]);
    if (context.plan.csv.excludeIds) checkParentKeys(this);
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
    return privacy !== undefined || this.run.transform.dependsOnOrder || csv.excludeIds || sharesFolder;
  }

  /** Whether a parent whose key the child's file repeats may yet be selected. */
  #waitsForParents(child: SourceObject, complete: SourceObject[]): boolean {
    const { bound, cache, context } = this.reader;
    return loadableLookups(child).some((lookup) => {
      const { field, parents } = lookup;
      if (!hasKeyColumns(lookup, context.plan.csv.excludeIds)) return false;
      return bound.objects
        .filter((parent) => parents.includes(parent.name) && !complete.includes(parent))
        .some(({ describe }) => cache.records.hasOutsideParents(child, field.name, idPrefixIn(field, describe)));
    });
  }

  /** Reads parents such as users for the child's first records. Those of its later records are often the same ones. */
  async #readFirstParents(child: SourceObject): Promise<void> {
    this.#readAhead.add(child);
    await this.#readOutside(await this.parentObjects.lookupsOf(child, this.reader.cache.records), () => false);
  }

  async #beginFile(object: SourceObject): Promise<void> {
    const part = this.#findLookups(object).then(() => this.#partOf(object));
    this.#parts.set(object, part);
    this.run.drafts.begin(await part);
  }

  async #findLookups(child: SourceObject): Promise<void> {
    if (this.#lookups.has(child)) return;
    this.#lookups.set(child, await this.parentObjects.lookupsOf(child, this.reader.cache.records));
  }

  async #partOf(object: SourceObject): Promise<CsvPart> {
    const { bound, cache, context } = this.reader;
    // A subset has every parent of its own objects that the source returned.
    const mayLackParents = !bound.block || cache.rejections.hasAbsent;
    const needsListed = (lookup: ParentLookup): boolean =>
      mayLackParents && hasKeyColumns(lookup, context.plan.csv.excludeIds);
    await Promise.all([this.#readOutside(this.#lookups.get(object)!, needsListed), dropMaskedColumns(this, object)]);
    return listedPart(this, object);
  }

  /** Reads the lookups' parents that are not selected: those of an object that the set lists only if `needsListed`. */
  async #readOutside(lookups: ParentLookup[], needsListed: (lookup: ParentLookup) => boolean): Promise<void> {
    const reads = lookups.flatMap((lookup) =>
      lookup.parentObjects
        .filter(({ listed }) => !listed || needsListed(lookup))
        .map((parent) => this.recordsOf(parent).readOutside(lookup)),
    );
    await Promise.all(reads);
  }
}
