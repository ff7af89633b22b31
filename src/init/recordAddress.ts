/** Reads the ids and URLs of `--record`. */
import { fullId, withLetterCase } from '../core/ids.ts';

/** What `--record` gives. `host` is set if it was a URL. */
export type RecordAddress = { id: string; host?: string };

const ID_LIKE = /^[a-z0-9]{15}(?:[a-z0-5]{3})?$/i;
/** Also matches the older `#/sObject/<id>/view`. In a console's URL, the record in front is the one in the path. */
const LIGHTNING_RECORD = /\/(?:lightning\/r(?:\/\w+)?|sObject)\/([a-z0-9]{15,18})(?:\/|$)/i;

/** Reads an id of 15 or 18 characters, or the URL of a record in Lightning or Classic. Undefined for anything else. */
export function parseRecordAddress(given: string): RecordAddress | undefined {
  const text = given.trim();
  if (ID_LIKE.test(text)) return addressOf(text);
  const url = URL.parse(/^https?:/i.test(text) ? text : `https://${text}`);
  if (!url) return undefined;
  const inLightning = LIGHTNING_RECORD.exec(url.pathname + url.hash)?.[1];
  // Classic has `/<id>`, and a Visualforce page `?id=<id>`.
  const others = [url.pathname.split('/')[1], url.searchParams.get('id')];
  const id = inLightning ?? others.find((candidate) => candidate && ID_LIKE.test(candidate));
  return id ? addressOf(id, url.host) : undefined;
}

function addressOf(text: string, host?: string): RecordAddress | undefined {
  const id = fullId(text.length === 18 ? withLetterCase(text) : text);
  return id ? { id, host } : undefined;
}

/** An org has several hosts, such as `acme--dev.sandbox.my.salesforce.com` and `acme--dev.sandbox.lightning.force.com`. */
export const isSameOrgHost = (a: string, b: string): boolean => domainOf(a) === domainOf(b);

const domainOf = (host: string): string =>
  host
    // Visualforce adds a namespace: `acme--c.vf.force.com`.
    .replace(/--\w+((?:\.\w+)?)\.vf\.force\.com$/, '$1')
    .replace(/\.(?:my|lightning)\..*$|\.salesforce\.com$/, '');
