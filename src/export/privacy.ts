/** Lays the columns of an export against the plan's masks and its privacy block. */
import type { Row } from '../core/row.ts';
import type { ObjectSet } from '../plan/plan.ts';
import { PrivacyScan, type ScannedRows } from '../privacy/scan/scan.ts';
import { summarizePrivacy, type PrivacySummary } from '../privacy/summary.ts';
import { treated, treatmentsOf, type FieldTreatment, type PrivacyContext } from '../privacy/treatments.ts';
import { noteMaskedAndClear, notePersonalFields, refuseUnclassified } from '../privacy/unclassified.ts';
import { fieldOf, type ObjectDescribe } from '../schema/describe.ts';
import type { BoundSet } from '../select/plan/boundSet.ts';
import { findField, findObject } from '../select/plan/names.ts';
import type { SourceContext } from '../source/recordSource.ts';
import { hasMasks } from '../transform/mask/plan.ts';
import type { ExportTransform } from '../transform/rowTransform.ts';
import { resolved, type CsvPart } from './csvParts.ts';
import { ParentObjects, type ParentObject } from './parentObjects.ts';
import type { SetExport } from './setExport.ts';

type Columns = { set: ObjectSet; describe: ObjectDescribe; columns: string[] };

export class ExportPrivacy {
  /** The transform to read records with. Under a privacy block, it also tells the scan of their real values. */
  readonly transform: ExportTransform;
  readonly #context: SourceContext;
  readonly #privacyContext: PrivacyContext;
  readonly #scan?: PrivacyScan;
  readonly #toScan: ScannedRows[] = [];

  constructor(context: SourceContext, transform: ExportTransform) {
    this.#context = context;
    this.#privacyContext = { plan: context.plan, catalog: context.source.catalog, transform };
    this.#scan = context.plan.privacy && new PrivacyScan(this.#privacyContext);
    this.transform = this.#scan?.watching() ?? transform;
  }

  /** Before any record is read: reports unknown names in the block, and the text fields that the plan has not classified. */
  async checkPlan(boundSets: BoundSet[]): Promise<void> {
    const { plan, diagnostics } = this.#context;
    if (!plan.privacy) return;
    const columnsOfSets = boundSets.map(async (bound) => [
      ...bound.objects.map(({ describe, columns }) => ({ set: bound.set, describe, columns })),
      ...columnsOfParents(bound.set, await new ParentObjects(this.#context, bound).describeLikely()),
    ]);
    const [columns] = await Promise.all([
      Promise.all(columnsOfSets),
      ...plan.privacy.clear.map((name) => this.#checkName('privacy.clear', name)),
      ...plan.privacy.accept.map((name) => this.#checkName('privacy.accept', name)),
    ]);
    const treatments = await this.#treatmentsOf(columns.flat());
    refuseUnclassified(plan, treatments, diagnostics);
    noteMaskedAndClear(plan, treatments, diagnostics);
  }

  /**
   * A lookup such as `Task.WhatId` can point at hundreds of objects, and only the selected records show at which it does.
   * This throws for an unclassified key of such a parent, before any of the parent's records is read.
   */
  async assertParentsClassified(set: ObjectSet, parents: ParentObject[]): Promise<void> {
    const { plan, diagnostics } = this.#context;
    if (!plan.privacy) return;
    refuseUnclassified(plan, await this.#treatmentsOf(columnsOfParents(set, parents)), diagnostics);
    diagnostics.refuseIfAny();
  }

  /** Notes what a set has read, for the scan. A parent's key is scanned once, and not again in each child that repeats it. */
  async noteRecords(exported: SetExport, fileParts: CsvPart[]): Promise<void> {
    if (!this.#scan) return;
    const { reader, parents, columns } = exported;
    const add = (describe: ObjectDescribe, names: string[], rows: () => Iterable<Row>): void => {
      const finalRows = (): Iterable<Row> => Iterator.from(rows()).map((row) => resolved(this.transform, row));
      this.#toScan.push({ set: reader.bound.set, describe, columns: names, rows: finalRows });
    };
    for (const [object, names] of columns) add(object.describe, names, () => reader.cache.records.all(object));
    for (const parent of parents)
      add(parent.describe, parent.columns ?? parent.key, () => exported.recordsOf(parent).outside());
    for (const part of fileParts)
      add((await this.#context.source.catalog.describe(part.object))!, part.columns, () => part.rows());
  }

  /** Throws if the scan finds personal data. Else gives the treatment of every field that is written, or that an entry excludes. */
  async scanAndSummarize(boundSets: BoundSet[], parts: CsvPart[]): Promise<PrivacySummary> {
    const { plan, source, diagnostics } = this.#context;
    const scan = await this.#scan?.scan(this.#toScan.toSorted((a, b) => a.set.number - b.set.number));
    const written = parts.map(async ({ set, object, columns }) => {
      const describe = await source.catalog.describe(object);
      return describe ? [{ set, describe, columns }] : [];
    });
    const treatments = await this.#treatmentsOf((await Promise.all(written)).flat());
    if (!plan.privacy && hasMasks(this.#context)) notePersonalFields(treatments, diagnostics);
    return { ...summarizePrivacy(plan, [...treatments, ...boundSets.flatMap(excludedFieldsOf)]), scan };
  }

  close(): void {
    this.#scan?.close();
  }

  async #treatmentsOf(all: Columns[]): Promise<FieldTreatment[]> {
    const treatments = all.flatMap(({ set, describe, columns }) =>
      columns.map((column) => treatmentsOf(this.#privacyContext, set, describe, column)),
    );
    return (await Promise.all(treatments)).flat();
  }

  async #checkName(place: string, name: string): Promise<void> {
    const [objectName, fieldName] = name.split('.') as [string, string];
    const object = await findObject(this.#context, place, objectName);
    if (object) findField(this.#context, place, object, fieldName);
  }
}

/** A parent that the plan does not list has a file of its own. Any other shows only its key, in its children's files. */
const columnsOfParents = (set: ObjectSet, parents: ParentObject[]): Columns[] =>
  parents.map(({ describe, key, columns = key }) => ({ set, describe, columns }));

function excludedFieldsOf({ objects }: BoundSet): FieldTreatment[] {
  return objects.flatMap(({ describe, entries }) =>
    entries
      .flatMap(({ excludedFields }) => excludedFields)
      .flatMap((name) => fieldOf(describe, name) ?? [])
      .map((field) => treated(describe, field, 'excluded')),
  );
}
