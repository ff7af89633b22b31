import { ApiError } from '../errors.ts';
import type { Call } from './call.ts';

export const isMultipart = (call: Call) => /^multipart\/form-data/i.test(call.headers['content-type']);

export function formParts({ headers, bytes }: Call) {
  const boundary = /boundary="?([^";]+)/.exec(headers['content-type'])?.[1];
  const body = Buffer.concat([Buffer.from('\r\n'), bytes]);
  const marker = `\r\n--${boundary}`;
  const parts = [];
  let start = body.indexOf(marker);
  for (let end; start >= 0 && (end = body.indexOf(marker, start + marker.length)) >= 0; start = end) {
    const content = body.indexOf('\r\n\r\n', start + marker.length);
    const head = body.toString('utf8', start, content);
    parts.push({
      name: /\bname="([^"]*)"/.exec(head)?.[1],
      isFile: /\bfilename=/.test(head),
      isJson: /content-type:\s*application\/json/i.test(head),
      bytes: body.subarray(content + 4, end),
    });
  }
  if (!parts.length || body.toString('latin1', start + marker.length, start + marker.length + 2) !== '--')
    throw new ApiError('INVALID_MULTIPART_REQUEST', 'Multipart message is not complete');
  return parts;
}
