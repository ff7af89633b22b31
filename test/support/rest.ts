import { LATEST_VERSION } from '../org/options.ts';

export const REST = `/services/data/v${LATEST_VERSION}.0`;
export const ASYNC = `/services/async/${LATEST_VERSION}.0`;

/** Calls a local org over HTTP. A path that does not start with /services is under the REST root; an object is sent as JSON. */
export async function send(org, method: string, path: string, body?: unknown, headers = {}) {
  const isRaw = typeof body === 'string' || body instanceof FormData;
  const response = await fetch(org.url + (path.startsWith('/services') ? path : REST + path), {
    method,
    redirect: 'manual',
    body: isRaw ? body : JSON.stringify(body),
    headers: {
      Authorization: `Bearer ${org.accessToken}`,
      'X-SFDC-Session': org.accessToken,
      ...(body instanceof FormData ? {} : { 'Content-Type': 'application/json' }),
      ...headers,
    },
  });
  const bytes = Buffer.from(await response.arrayBuffer());
  const text = bytes.toString();
  return {
    status: response.status,
    headers: response.headers,
    bytes,
    text,
    body: /json/.test(response.headers.get('content-type')) ? JSON.parse(text) : text,
  };
}

export const queryPath = (soql: string, resource = 'query') => `/${resource}?q=${encodeURIComponent(soql)}`;

/** The body of a Collections call. */
export const collection = (type: string, records: object[], allOrNone = false) => ({
  allOrNone,
  records: records.map((record) => ({ attributes: { type }, ...record })),
});
