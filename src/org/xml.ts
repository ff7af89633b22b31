// The XML of Bulk API 1.0 and of the Metadata API. The libraries are loaded on first use, since most runs meet no XML.
import { unreadableResponse } from './errors.ts';

export const METADATA_NAMESPACE = 'http://soap.sforce.com/2006/04/metadata';

/** An element's text, or its child elements by name. A name that occurs more than once gives a list. */
export type XmlValue = string | XmlChildren;
export type XmlChildren = { [name: string]: XmlValue | XmlValue[] };

type OpenElement = { text: string; children?: XmlChildren };

/**
 * Parses XML as it arrives, and calls `onElement` with each child of the root element. Attributes are left out. With
 * `keepsNil`, an element that is marked as nil keeps that mark, so that it can be written back as it was.
 */
export async function streamXml(
  texts: AsyncIterable<string> | string[],
  onElement: (name: string, value: XmlValue) => void,
  { keepsNil = false } = {},
): Promise<void> {
  const { SaxesParser } = await import('saxes');
  const parser = new SaxesParser();
  // The root comes first, and holds nothing: its children go to `onElement`.
  const open: OpenElement[] = [];
  const addText = (text: string): void => {
    if (open.length > 1) open.at(-1)!.text += text;
  };
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.on('error', () => {
    throw unreadableResponse();
  });
  parser.on('opentag', ({ name, attributes }) => {
    // A proxy's own page, in place of the org's response.
    if (name === 'html' && open.length === 0) throw unreadableResponse();
    const isNil = keepsNil && attributes['xsi:nil'] === 'true';
    open.push({ text: '', children: isNil ? { '@_xsi:nil': 'true' } : undefined });
  });
  parser.on('closetag', (tag) => {
    const { text, children } = open.pop()!;
    const name = tag.name.slice(tag.name.indexOf(':') + 1);
    if (open.length === 1) onElement(name, children ?? text);
    if (open.length > 1) addChild((open.at(-1)!.children ??= {}), name, children ?? text);
  });
  for await (const text of texts) parser.write(text);
  parser.close();
}

/** The children of a small document's root element. */
export async function fromXml(text: string, options?: { keepsNil: boolean }): Promise<XmlChildren> {
  const children: XmlChildren = {};
  await streamXml([text], (name, value) => addChild(children, name, value), options);
  return children;
}

function addChild(children: XmlChildren, name: string, value: XmlValue): void {
  const earlier = children[name];
  children[name] = earlier === undefined ? value : [earlier, value].flat();
}

/** In the document, a name that starts with `@_` is an attribute's. */
export async function xmlWriter(): Promise<(document: object) => string> {
  const { default: XMLBuilder } = await import('fast-xml-builder');
  const builder = new XMLBuilder({ ignoreAttributes: false, suppressBooleanAttributes: false });
  // A parser drops a carriage return unless it is escaped.
  return (document) => `<?xml version="1.0" encoding="UTF-8"?>${builder.build(document).replaceAll('\r', '&#13;')}`;
}
