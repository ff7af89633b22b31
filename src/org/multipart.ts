import { randomUUID } from 'node:crypto';

/** What goes before and after a file's bytes in a request of two parts: some JSON, and the file. */
export function multipartAround(
  jsonPartName: string,
  json: unknown,
  filePartName: string,
  { fileName = 'content', fileType = 'application/octet-stream' } = {},
): { head: Buffer; tail: Buffer; contentType: string } {
  const boundary = randomUUID();
  const header = (disposition: string, type: string): string =>
    `--${boundary}\r\nContent-Disposition: form-data; ${disposition}\r\nContent-Type: ${type}\r\n\r\n`;
  const jsonPart = `${header(`name="${jsonPartName}"`, 'application/json')}${JSON.stringify(json)}\r\n`;
  return {
    // A user's own file name must travel in the JSON, where it cannot break a header.
    head: Buffer.from(jsonPart + header(`name="${filePartName}"; filename="${fileName}"`, fileType)),
    tail: Buffer.from(`\r\n--${boundary}--\r\n`),
    contentType: `multipart/form-data; boundary=${boundary}`,
  };
}
