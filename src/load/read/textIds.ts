/** Finds the ids in the rows' text, and links each to the staged row that it names. docs/ids-in-text.md has the rules. */
import { fullId } from '../../core/ids.ts';
import type { Row } from '../../core/row.ts';
import { FILE_KINDS } from '../../plan/files.ts';
import type { FieldDescribe } from '../../schema/describe.ts';
import { countImages, mayHoldIds, idFieldsOf, idsInText, keepsIds } from '../../schema/textIds.ts';
import { inserts, isWritten, type Table } from '../model/table.ts';
import type { Stage } from '../store/stage.ts';
import type { NamedRow, TextId } from '../store/textIds.ts';
import type { CheckContext } from '../target/context.ts';
import { referencedParent, referenceOnlyTable } from './referenceOnly.ts';

const SHORT_ID_LENGTH = 15;
/** The instance in the ids that are the same in every org, such as that of the master record type. */
const NO_INSTANCE = '000';

/** Makes the function that notes the ids and images in a row's text, while the row is in memory anyway. */
export function textScanner({ textIds }: Stage, table: Table): (n: number, row: Row) => void {
  const declared = idFieldsOf(table.describe, table.entry).map(({ field }) => field);
  const fields = table.fields.filter(mayHoldIds).map((field) => ({
    name: field.name,
    isDeclared: declared.includes(field),
    isTranslated: declared.includes(field) || !keepsItsText(table, field),
    mayBeRichText: field.type === 'textarea',
  }));
  return (n, row) => {
    for (const { name, isDeclared, isTranslated, mayBeRichText } of fields) {
      const text = row[name];
      if (!text || text.length < SHORT_ID_LENGTH) continue;
      const images = mayBeRichText ? countImages(text) : 0;
      if (images > 0) textIds.addImages(n, name, images);
      for (const word of isTranslated ? idsInText(text) : []) {
        const id = fullId(word)!;
        // A row's own id tells where the record came from. In an id field it is a link: a bundle's root names itself.
        if (isDeclared || id !== row.Id) textIds.add(n, name, id, { isShort: word !== id });
      }
    }
  };
}

/** A value that identifies a record must be the same in both orgs. */
const keepsItsText = ({ keys, entry }: Table, field: FieldDescribe): boolean =>
  field.unique || field.externalId || keys.flat().includes(field.name) || keepsIds(entry ?? {}, field);

/** Call once every set is staged, since text may name a row of any of them. */
export async function linkTextIds(context: CheckContext): Promise<void> {
  const { stage } = context;
  let instances: Set<string> | undefined;
  let mappedObjects: string[] | undefined;
  for (const textId of stage.textIds.all()) {
    const table = stage.tableOf(textId);
    let parent = bestRow(stage, table, stage.textIds.rowsWithId(textId.id));
    if (!parent) {
      mappedObjects ??= objectsInIdMap(context);
      parent = await rowFromIdMap(context, table, textId.id, mappedObjects);
    }
    if (parent) {
      stage.links.addText(textId, parent.n);
      table.textLinks ??= { fields: new Set(), lastSet: table.set.number };
      table.textLinks.fields.add(textId.field);
      table.textLinks.lastSet = Math.max(table.textLinks.lastSet, stage.tableOf(parent).set.number);
    } else {
      instances ??= stage.textIds.instances();
      if (!isSourceId(textId, instances)) stage.textIds.remove(textId);
    }
  }
}

type Parent = Pick<NamedRow, 'n' | 'tableId'>;

/** Several entries and sets may hold one record. The best row is the one that inserts it, in the nearest set. */
function bestRow(stage: Stage, { set }: Table, rows: NamedRow[]): Parent | undefined {
  const isLater = (row: NamedRow): boolean => stage.tableOf(row).set.number > set.number;
  const demerits = (row: NamedRow): number[] => {
    const table = stage.tableOf(row);
    const distance = Math.abs(table.set.number - set.number);
    return [row.filtered, !inserts(table), isLater(row), distance, !table.entry, row.line === 0].map(Number);
  };
  const byDemerits = (a: NamedRow, b: NamedRow): number => {
    const ofB = demerits(b);
    return demerits(a).reduce((order, demerit, index) => order || demerit - ofB[index]!, 0);
  };
  return rows.filter((row) => !isLater(row) || isWritten(stage.tableOf(row))).sort(byDemerits)[0];
}

/** Files are left out: they are loaded after the rows, so only a second import would find them. */
const objectsInIdMap = ({ journal }: CheckContext): string[] =>
  journal.idMap.objects().filter((object) => !FILE_KINDS.some(({ fileObject }) => fileObject === object));

/** A row for a record that an earlier import loaded. Matching then checks that the target still has it. */
async function rowFromIdMap(
  context: CheckContext,
  { set }: Table,
  id: string,
  objects: string[],
): Promise<Parent | undefined> {
  const object = objects.find((name) => context.journal.idMap.get(name, id));
  const describe = object && (await context.org.catalog.describe(object));
  if (!describe) return undefined;
  const table = referenceOnlyTable(context, set, describe);
  return { n: referencedParent(context, table, id), tableId: table.id };
}

/**
 * Whether a word that names no known record is an id all the same. Many words and numbers have 15 characters, so these
 * count only if they come from the same Salesforce instance as the files' ids. With 18 characters, the checksum is
 * evidence enough, unless it is `AAA`, which fits any word in lower case.
 */
function isSourceId({ id, isShort }: TextId, instances: Set<string>): boolean {
  const instance = id.slice(3, 6);
  if (instance === NO_INSTANCE && id.endsWith('AAA')) return false;
  return instances.has(instance) || (!isShort && !id.endsWith('AAA'));
}

/** A resumed job does not match the sets that it has finished, but later text may name their rows. */
export function matchNamedRowsByIdMap({ stage, journal }: CheckContext, finished: Table[]): void {
  if (!stage.tables.some(({ textLinks }) => textLinks)) return;
  for (const page of stage.textIds.namedRowsOf(finished)) {
    for (const row of page) {
      const saved = journal.idMap.get(stage.tableOf(row).describe.name, row.identity);
      stage.matches.setMatch(row.n, saved?.target ?? null);
      stage.actions.planNoWrite(row.n);
    }
  }
}
