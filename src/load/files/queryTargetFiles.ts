import pMap from 'p-map';
import type { Row } from '../../core/row.ts';
import { readBlob } from '../../org/blobs.ts';
import { allOf } from '../../org/soql.ts';
import { ATTACHMENT, LINK, NOTE, OVER_REST, VERSION, type FileKind } from '../../plan/files.ts';
import type { Entry } from '../../plan/plan.ts';
import { customFieldsOf, fieldOf } from '../../schema/describe.ts';
import type { CheckContext } from '../target/context.ts';
import type { TargetFile } from '../store/targetFiles.ts';
import { checksumOf, checksumOfCells } from './contents.ts';
import { DOCUMENT_ID, type FileTable } from './fileTables.ts';

const DOWNLOADS_AT_ONCE = 5;

const LATEST = 'IsLatest = true';

type Scope = {
  /** The entries whose add-ons name keys and conditions. */
  entries: Entry[];
  /** Gives the ids of the records whose files are wanted. It is called once for each kind of file. */
  parentIds: () => IteratorObject<string>;
  /** Documents that are wanted wherever they are linked. */
  documentIds?: IteratorObject<string>;
};

/** Reads the target's files into `stage.targetFiles`, in place of what an earlier query found. */
export async function queryTargetFiles(
  { org, stage }: CheckContext,
  { entries, parentIds, documentIds }: Scope,
): Promise<void> {
  const { targetFiles } = stage;
  const read = async (kind: FileKind, ids: IteratorObject<string>, condition?: string): Promise<void> => {
    const describe = await org.catalog.describe(kind.object);
    if (!describe) return;
    const keys = kind === VERSION ? entries.flatMap(({ files }) => files?.externalId ?? []) : [];
    const names = ['Id', 'Checksum', ...kind.columns, ...keys, ...(kind.bytes ? [kind.bytes.size] : [])];
    const wanted = new Set([...names.flatMap((name) => fieldOf(describe, name) ?? []), ...customFieldsOf(describe)]);
    const fields = [...wanted].filter(({ type }) => type !== 'base64').map(({ name }) => name);
    const where = allOf(kind === VERSION ? LATEST : undefined, condition);
    await org.read.byValues({ object: kind.object, fields, where, api: OVER_REST }, kind.parent, ids, (records) => {
      for (const record of records) {
        if (condition) targetFiles.markMeets(record[DOCUMENT_ID]!, condition);
        else add(kind, record);
      }
    });
  };
  const add = (kind: FileKind, record: Row): void => {
    const id = kind === VERSION ? record[DOCUMENT_ID]! : record.Id!;
    const hasBytes = kind.bytes && !record.ContentUrl;
    const checksum = hasBytes ? (record.Checksum ?? null) : checksumOfCells(kind, record);
    targetFiles.add({ object: kind.object, id, checksum, record });
    if (kind !== VERSION) targetFiles.addParent(id, record[kind.parent]!);
    if (kind === LINK) targetFiles.addParent(record[DOCUMENT_ID]!, record[kind.parent]!);
  };

  targetFiles.forget();
  await Promise.all([LINK, ATTACHMENT, NOTE].map((kind) => read(kind, parentIds())));
  const linked = new Set(targetFiles.all(LINK.object).map(({ record }) => record[DOCUMENT_ID]!));
  const conditions = new Set(entries.flatMap(({ files }) => files?.targetWhere ?? []));
  await Promise.all([
    read(VERSION, new Set([...linked, ...(documentIds ?? [])]).values()),
    ...conditions.values().map((condition) => read(VERSION, linked.values(), condition)),
  ]);
}

/** The org gives no checksum for an attachment. Its bytes are downloaded only if a row of the table has the same size. */
export async function downloadChecksums({ org, stage }: CheckContext, table: FileTable): Promise<void> {
  const { object, bytes } = table.fileKind;
  if (!bytes) return;
  const mayMatch = ({ checksum, record }: TargetFile): boolean =>
    checksum === null && stage.files.hasContentOfSize(table, Number(record[bytes.size]));
  const download = async ({ id, record }: TargetFile): Promise<void> => {
    const checksum = await readBlob(org, { object, field: bytes.field }, record.Id!, checksumOf);
    stage.targetFiles.setDownloadedChecksum(id, checksum);
  };
  await pMap(stage.targetFiles.all(object).filter(mayMatch), download, { concurrency: DOWNLOADS_AT_ONCE });
}

/** Whether the entry's `targetWhere`, a condition on ContentVersion, lets the add-on touch the file. */
export const isInScope = ({ stage }: CheckContext, { files }: Entry, { object, id }: TargetFile): boolean =>
  object !== VERSION.object || !files?.targetWhere || stage.targetFiles.meets(id, files.targetWhere);
