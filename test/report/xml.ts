import { SaxesParser } from 'saxes';

export interface XmlElement {
  name: string;
  attributes: Record<string, string>;
  /** The text of the element and of its descendants. */
  text: string;
  descendants: XmlElement[];
}

/** Every element, in document order. Throws on anything that is not well-formed XML 1.0. */
export function parseXml(xml: string): XmlElement[] {
  const document: XmlElement = { name: '', attributes: {}, text: '', descendants: [] };
  const open = [document];
  const parser = new SaxesParser();
  parser.on('opentag', ({ name, attributes }) => {
    const element = { name, attributes: { ...attributes }, text: '', descendants: [] };
    for (const ancestor of open) ancestor.descendants.push(element);
    open.push(element);
  });
  parser.on('text', (text) => {
    for (const element of open) element.text += text;
  });
  parser.on('closetag', () => open.pop());
  parser.write(xml).close();
  return document.descendants;
}

export function withClass(elements: readonly XmlElement[], name: string): XmlElement[] {
  return elements.filter((element) => element.attributes.class?.split(' ').includes(name));
}
