/**
 * Searches the text that an export leaves clear, before any of it is written to a file:
 *   1. `watching` notes the real names and identifiers of the masked fields, while the records are read.
 *   2. `scan` looks for those, and for the shapes of `../shapes.ts`, in each cell that is to be written.
 */
import { setImmediate } from 'node:timers/promises';
import { pagesOf, sizeOfRow } from '../../core/chunks.ts';
import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import type { ObjectSet } from '../../plan/plan.ts';
import { fieldAt, type ObjectDescribe } from '../../schema/describe.ts';
import { DEAD_DOMAIN } from '../../transform/mask/generators.ts';
import { qualifiedName } from '../../transform/mask/masksByField.ts';
import type { ExportTransform } from '../../transform/rowTransform.ts';
import { CATALOGUE_OBJECTS } from '../personalFields.ts';
import { shapesIn } from '../shapes.ts';
import { isListed, treatmentsOf, type FieldTreatment, type PrivacyContext } from '../treatments.ts';
import { realValueCollectors, type Collector } from './collect.ts';
import { Findings } from './findings.ts';
import { RealValues } from './realValues.ts';
import { TermStore } from './termStore.ts';

const messages = bundle('privacyScan');

/** What a scan covered. `values` counts the cells that are not empty. */
export type ScanSummary = { values: number };

/** Some records of one object, each with its `Id`, and the columns of them that are to be written. */
export type ScannedRows = { set: ObjectSet; describe: ObjectDescribe; columns: string[]; rows: () => Iterable<Row> };

type ScannedColumn = {
  column: string;
  field: FieldTreatment;
  /** Has the id of the record that the value belongs to: `Product2Id` for `Product2.Name`. */
  idColumn: string;
  /** Short values that were found harmless. Many fields have only a few values. */
  passed: Set<string>;
};

const MOST_PASSED = 1000;
const LONGEST_PASSED = 100;

export class PrivacyScan {
  readonly #context: PrivacyContext;
  readonly #store = new TermStore();
  readonly #realValues = new RealValues(this.#store);
  readonly #findings = new Findings();
  #values = 0;

  constructor(context: PrivacyContext) {
    this.#context = context;
  }

  /** The export's transform, such that the scan hears of every record that it masks. */
  watching(): ExportTransform {
    const { transform } = this.#context;
    const bind: ExportTransform['bind'] = async (set, object, ...columns) => {
      const step = await transform.bind(set, object, ...columns);
      const mixed = await this.#scannedColumns(set, object, [...step.maskers.keys()]);
      const collectors = [
        ...realValueCollectors(this.#realValues, step.maskers),
        ...mixed.map(({ column }) => this.#madeUpCollector(column)),
      ];
      const apply = (real: Row): Row => {
        const masked = step.apply(real);
        for (const collect of collectors) collect(real, masked);
        return masked;
      };
      return { ...step, apply };
    };
    return { ...transform, bind };
  }

  /** Call once all records are read. Throws if it finds anything. */
  async scan(tables: ScannedRows[]): Promise<ScanSummary> {
    const { transform } = this.#context;
    if (transform.dependsOnOrder) this.#store.resolveMadeUp(transform.resolve);
    for (const { set, describe, columns, rows } of tables) {
      const scanned = await this.#scannedColumns(set, describe, columns);
      if (scanned.length === 0) continue;
      for (const page of pagesOf(rows(), sizeOfRow)) {
        for (const row of page) {
          for (const column of scanned) this.#scanCell(column, row);
        }
        // Reading is synchronous: let Ctrl-C have its turn.
        await setImmediate();
      }
    }
    const error = this.#findings.asError();
    if (error) throw error;
    return { values: this.#values };
  }

  close(): void {
    this.#store.close();
  }

  /** A masked value may look like an email or be another person's real name, and must not stop the export. */
  #madeUpCollector(column: string): Collector {
    return ({ [column]: real }, { [column]: masked }) => {
      if (masked && !(real && masked.includes(real))) this.#store.addMadeUp(masked);
    };
  }

  async #scannedColumns(set: ObjectSet, object: ObjectDescribe, columns: string[]): Promise<ScannedColumn[]> {
    const accepted = this.#context.plan.privacy?.accept;
    const scanned = columns.map(async (column): Promise<ScannedColumn[]> => {
      const treatments = await treatmentsOf(this.#context, set, object, column);
      const field = treatments.find((one) => one.isScanned && !isListed(accepted, one.object, one.field));
      const lookup = column.split('.').length === 2 ? fieldAt(object, column) : undefined;
      return field ? [{ column, field, idColumn: lookup?.name ?? 'Id', passed: new Set() }] : [];
    });
    return (await Promise.all(scanned)).flat();
  }

  #scanCell({ column, field, idColumn, passed }: ScannedColumn, row: Row): void {
    const text = row[column];
    if (!text) return;
    this.#values++;
    if (passed.has(text)) return;
    const cause = this.#causeIn(text, field);
    if (cause && !this.#store.isMadeUp(text)) {
      this.#findings.add(qualifiedName(field), row[idColumn] ?? row.Id!, cause);
    } else if (text.length <= LONGEST_PASSED) {
      if (passed.size === MOST_PASSED) passed.clear();
      passed.add(text);
    }
  }

  /** What kind of personal data the text holds, in words. */
  #causeIn(text: string, { object, field }: FieldTreatment): string | undefined {
    // The source may be a sandbox that was seeded with masked emails.
    const shape = shapesIn(text).find((match) => !match.text.endsWith(`@${DEAD_DOMAIN}`))?.shape;
    if (shape) return messages.getMessage(`cause.${shape}`);
    // An admin names a record type, and a test record called `Person Account` does not make that name personal.
    if (object.name === 'RecordType') return undefined;
    // A customer's record often repeats a product's code, which does not make the code personal.
    const namesProduct = CATALOGUE_OBJECTS.has(object.name) && field.type !== 'textarea';
    const source = this.#realValues.sourcesIn(text).find(({ kind }) => kind !== 'code' || !namesProduct);
    return source && messages.getMessage('cause.realValue', [source.field]);
  }
}
