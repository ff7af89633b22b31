// Downloads and uploads the bytes of files and attachments.
import { createReadStream, createWriteStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { OrgClient } from './client.ts';
import { isRefusal } from './faults.ts';
import { multipartAround } from './multipart.ts';
import { moveFile } from '../core/atomicFile.ts';
import type { Row } from '../core/row.ts';
import type { ObjectDescribe } from '../schema/describe.ts';
import { jsonValuesOf, rowErrorOf, type WriteResult } from './writer.ts';

/** A field that holds bytes. They travel one record a request. */
export type BlobField = { object: string; field: string };

const pathOf = (org: OrgClient, ...steps: string[]): string =>
  `${org.root}/sobjects/${steps.map(encodeURIComponent).join('/')}`;

/** Hands a record's bytes to `consume`, again from the start if the download is cut short. */
export function readBlob<T>(
  org: OrgClient,
  { object, field }: BlobField,
  id: string,
  consume: (bytes: Readable) => Promise<T>,
): Promise<T> {
  return org.http.send({ method: 'GET', path: pathOf(org, object, id, field) }, ({ body }) => consume(body.stream()));
}

/** The file appears only once it is whole. */
export async function downloadBlob(org: OrgClient, blob: BlobField, id: string, path: string): Promise<void> {
  await readBlob(org, blob, id, (bytes) => pipeline(bytes, createWriteStream(`${path}.part`)));
  moveFile(`${path}.part`, path);
}

/**
 * Saves a record with the file at `path` as its bytes: an update if it has an `Id`, else an insert, which throws
 * `UnansweredError` when it may or may not have been saved.
 */
export async function uploadBlob(
  org: OrgClient,
  describe: ObjectDescribe,
  { Id, ...record }: Row,
  path: string,
  onLostResponse?: () => void,
): Promise<WriteResult> {
  const object = describe.name;
  const field = describe.fields.find(({ type }) => type === 'base64')?.name;
  const { head, tail, contentType } = multipartAround('entity_content', jsonValuesOf(describe)(record), field!);
  async function* parts(): AsyncGenerator<Buffer> {
    yield head;
    yield* createReadStream(path);
    yield tail;
  }
  try {
    const saved = await org.http.json<{ id: string } | null>({
      method: Id ? 'PATCH' : 'POST',
      path: Id ? pathOf(org, object, Id) : pathOf(org, object),
      body: () => Readable.from(parts(), { objectMode: false }),
      headers: {
        'content-type': contentType,
        'content-length': String(head.length + (await stat(path)).size + tail.length),
      },
      once: !Id,
      onLostResponse,
      writes: true,
    });
    return { id: Id ?? saved?.id ?? '' };
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return { error: rowErrorOf(error) };
  }
}
