// Draws a terminal's output as SVG, for the README.

export const PICTURE = 'docs/demo.svg';
export const PICTURED_COMMAND = 'stuckctl unblock -n cnv --demo --max-risk skip-cleanup --dry-run';

const COLUMNS = 80;
const [CELL_WIDTH, CELL_HEIGHT, PADDING] = [8.4, 19, 16];
const TEXT = '#e6edf3';
/** The SGR codes that stuckctl prints, with the attributes that each one sets. */
const STYLES = {
  1: { 'font-weight': 'bold' },
  2: { opacity: 0.65 },
  22: { 'font-weight': undefined, opacity: undefined },
  31: { fill: '#ff7b72' },
  32: { fill: '#3fb950' },
  33: { fill: '#d29922' },
  36: { fill: '#39c5cf' },
  39: { fill: undefined },
};

const escaped = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

/** Draws each word at its own column, so that the layout does not depend on the viewer's font. */
function wordsOf(line, row) {
  let [column, style] = [0, {}];
  // biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code starts with an escape
  return [...line.matchAll(/\x1b\[(\d+)m|( +)|([^ \x1b]+)/g)].flatMap(([text, code, spaces]) => {
    if (code) {
      style = { ...style, ...STYLES[code] };
      return [];
    }
    const position = {
      x: (PADDING + column * CELL_WIDTH).toFixed(1),
      y: PADDING + (row + 0.75) * CELL_HEIGHT,
    };
    column += text.length;
    const attributes = Object.entries({ ...position, ...style }).flatMap(([name, value]) =>
      value === undefined ? [] : `${name}="${value}"`,
    );
    return spaces ? [] : `<text ${attributes.join(' ')}>${escaped(text)}</text>`;
  });
}

export function pictureOf(output) {
  const lines = `$ ${PICTURED_COMMAND}\n${output}`.trimEnd().split(/\r?\n/);
  const [width, height] = [COLUMNS * CELL_WIDTH + 2 * PADDING, lines.length * CELL_HEIGHT + 2 * PADDING];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img">`,
    `<title>${PICTURED_COMMAND}</title>`,
    '<rect width="100%" height="100%" rx="8" fill="#0d1117"/>',
    `<g fill="${TEXT}" font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="14">`,
    ...lines.map((line, row) => wordsOf(line, row).join('')),
    '</g>',
    '</svg>\n',
  ].join('\n');
}
