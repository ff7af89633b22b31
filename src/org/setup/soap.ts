// Reads and updates components through the SOAP Metadata API, which is the only way to reach a duplicate rule.
import { chunks } from '../../core/chunks.ts';
import { unreadableResponse } from '../errors.ts';
import type { Request } from '../http.ts';
import type { RowError } from '../writer.ts';
import { fromXml, METADATA_NAMESPACE, xmlWriter, type XmlChildren } from '../xml.ts';
import type { SetupApi } from './setupApi.ts';

const COMPONENTS_A_CALL = 10;

export type Component = XmlChildren & { fullName: string };

type SaveResult = { fullName?: string; success?: string };
type SaveError = { statusCode?: string; message?: string };

/** The components by their full names. One that the org does not have is left out. */
export async function readMetadata(api: SetupApi, type: string, names: string[]): Promise<Map<string, Component>> {
  const batches = chunks(names, COMPONENTS_A_CALL).map((fullNames) =>
    call(api, 'readMetadata', { type, fullNames }, { optional: api.optional }),
  );
  const records = (await Promise.all(batches)).flat().flatMap((result) => childrenOf(result, 'records'));
  const components = records.filter((record): record is Component => typeof record.fullName === 'string');
  return new Map(components.map((component) => [component.fullName, component]));
}

/** Replaces the components whole. Returns the errors by full name, and throws `UnansweredError` if a response is lost. */
export async function updateMetadata(
  api: SetupApi,
  type: string,
  components: Component[],
): Promise<Map<string, RowError>> {
  const errors = new Map<string, RowError>();
  for (const batch of chunks(components, COMPONENTS_A_CALL)) {
    const metadata = batch.map((component) => ({ ...component, '@_xsi:type': type }));
    const results: SaveResult[] = await call(api, 'updateMetadata', { metadata }, { once: true, writes: true });
    for (const result of results.filter(({ success }) => success !== 'true')) {
      const { statusCode, message }: SaveError = childrenOf(result, 'errors')[0] ?? {};
      errors.set(String(result.fullName), { code: String(statusCode), message: String(message), fields: [] });
    }
  }
  return errors;
}

/** Returns the `result` elements of the response. */
async function call(
  { org, version }: SetupApi,
  operation: string,
  parameters: object,
  options: Pick<Request, 'once' | 'writes' | 'optional'>,
): Promise<XmlChildren[]> {
  const toXml = await xmlWriter();
  const envelope = (sessionId: string): string =>
    toXml({
      'soapenv:Envelope': {
        '@_xmlns:soapenv': 'http://schemas.xmlsoap.org/soap/envelope/',
        '@_xmlns:xsi': 'http://www.w3.org/2001/XMLSchema-instance',
        '@_xmlns': METADATA_NAMESPACE,
        'soapenv:Header': { SessionHeader: { sessionId } },
        'soapenv:Body': { [operation]: parameters },
      },
    });
  const request: Request = {
    ...options,
    method: 'POST',
    path: `/services/Soap/m/${version}`,
    body: envelope,
    headers: { 'content-type': 'text/xml; charset=utf-8', soapaction: '""' },
  };
  return org.http.send(request, async ({ body }) => {
    const [soapBody] = childrenOf(await fromXml(await body.text(), { keepsNil: true }), 'Body');
    const [response] = childrenOf(soapBody, `${operation}Response`);
    if (!response) throw unreadableResponse();
    return childrenOf(response, 'result');
  });
}

/** The children of that name, however many there are. */
const childrenOf = (element: XmlChildren | undefined, name: string): XmlChildren[] =>
  [element?.[name] ?? []].flat() as XmlChildren[];
