// The XML of the Metadata API. A component that is read here and written back keeps every element and attribute.

export const METADATA_NAMESPACE = 'http://soap.sforce.com/2006/04/metadata';

/** An element's children by name, and its attributes, whose names start with `@_`. A repeated child gives a list. */
export type XmlElement = Record<string, unknown>;

export async function parseMetadataXml(text: string): Promise<XmlElement> {
  const { XMLParser } = await import('fast-xml-parser');
  const parser = new XMLParser({
    ignoreAttributes: false,
    parseTagValue: false,
    trimValues: false,
    // This option also decodes numeric references, such as `&#233;`.
    htmlEntities: true,
    transformTagName: (name) => name.replace(/^\w+:/, ''),
  });
  return parser.parse(text) as XmlElement;
}

export async function metadataXmlWriter(): Promise<(document: XmlElement) => string> {
  const { default: XMLBuilder } = await import('fast-xml-builder');
  const builder = new XMLBuilder({ ignoreAttributes: false, suppressBooleanAttributes: false });
  // A parser drops a carriage return unless it is escaped.
  return (document) => `<?xml version="1.0" encoding="UTF-8"?>${builder.build(document).replaceAll('\r', '&#13;')}`;
}

/** The children of that name, however many there are. */
export const childrenOf = (element: XmlElement | undefined, name: string): XmlElement[] =>
  [element?.[name] ?? []].flat() as XmlElement[];
