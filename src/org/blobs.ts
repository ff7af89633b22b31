import { randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { OrgClient } from './client.ts';
import { isRefusal } from './faults.ts';
import type { Row } from './values.ts';
import type { WriteResult } from './writer.ts';

/** A field that holds bytes. They travel one record a request. */
export type BlobField = { object: string; field: string };

export function downloadBlob(org: OrgClient, { object, field }: BlobField, id: string, path: string): Promise<void> {
  const request = { method: 'GET', path: `${org.root}/sobjects/${object}/${encodeURIComponent(id)}/${field}` } as const;
  return org.http.send(request, ({ body }) => pipeline(body, createWriteStream(path)));
}

/** Inserts a record with the file at `path` as its bytes. Throws `UnansweredError` when it may or may not have landed. */
export async function uploadBlob(
  org: OrgClient,
  { object, field }: BlobField,
  record: Row,
  path: string,
): Promise<WriteResult> {
  const boundary = randomUUID();
  const part = (disposition: string, type: string): string =>
    `--${boundary}\r\nContent-Disposition: form-data; ${disposition}\r\nContent-Type: ${type}\r\n\r\n`;
  // The file's own name travels in the record, where it cannot break a header.
  const head = Buffer.from(
    `${part('name="entity_content"', 'application/json')}${JSON.stringify(record)}\r\n` +
      part(`name="${field}"; filename="content"`, 'application/octet-stream'),
  );
  const tail = Buffer.from(`\r\n--${boundary}--\r\n`);
  async function* parts(): AsyncGenerator<Buffer> {
    yield head;
    yield* createReadStream(path);
    yield tail;
  }
  try {
    const { id } = await org.http.json<{ id: string }>({
      method: 'POST',
      path: `${org.root}/sobjects/${object}`,
      body: () => Readable.from(parts(), { objectMode: false }),
      headers: {
        'content-type': `multipart/form-data; boundary=${boundary}`,
        'content-length': String(head.length + (await stat(path)).size + tail.length),
      },
      once: true,
      writes: true,
    });
    return { id };
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return { error: { code: error.errorCode, message: error.detail, fields: [] } };
  }
}
