import type { BodySink } from './body.ts';
import { BYTES, Cursor, malformed } from './protobuf.ts';

/** Protobuf is a fifth of the size of the text, and takes the server half as long to write. */
export const METRICS_ACCEPT =
  'application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited,text/plain;q=0.5';

/** Returns a sink that yields the named gauges as Prometheus text lines, from a protobuf or a text response. */
export function gaugesSink(contentType: string, names: string[]): BodySink<string[]> {
  if (!contentType.includes('protobuf')) return linesSink(names);
  const chunks: Buffer[] = [];
  return {
    write: (chunk) => void chunks.push(chunk),
    end() {
      const bytes = Buffer.concat(chunks);
      const families = new Cursor(bytes, 0, bytes.length);
      const lines: string[] = [];
      // Field numbers are those of prometheus/client_model, io/prometheus/client/metrics.proto.
      while (families.at < families.end) {
        const family = families.message();
        const name = family.find(1)?.rest() ?? '';
        if (names.includes(name)) for (const metric of repeated(family, 4)) lines.push(lineOf(name, metric));
      }
      return lines;
    },
  };
}

function lineOf(name: string, metric: Cursor): string {
  const gauge = metric.find(2);
  // A gauge is one tag and one double.
  if (!gauge || gauge.end - gauge.at !== 9) throw malformed();
  const labels = repeated(metric, 1).map((pair) => `${pair.find(1)?.rest()}="${pair.find(2)?.rest() ?? ''}"`);
  return `${name}${labels.length > 0 ? `{${labels.join()}}` : ''} ${gauge.bytes.readDoubleLE(gauge.at + 1)}`;
}

function repeated(message: Cursor, field: number): Cursor[] {
  const found: Cursor[] = [];
  while (message.at < message.end) {
    const tag = message.varint();
    if (tag === ((field << 3) | BYTES)) found.push(message.message());
    else message.skip(tag);
  }
  return found;
}

/** Keeps only the lines that start with one of the prefixes, because the whole body is too large to store. */
function linesSink(prefixes: string[]): BodySink<string[]> {
  const lines: string[] = [];
  let rest = '';
  return {
    write(chunk) {
      const text = rest + chunk.toString('latin1');
      const end = text.lastIndexOf('\n') + 1;
      rest = text.slice(end);
      // Few chunks contain a match, and a search is much faster than a split.
      if (!prefixes.some((prefix) => text.includes(prefix))) return;
      const whole = text.slice(0, end).split('\n');
      lines.push(...whole.filter((line) => prefixes.some((prefix) => line.startsWith(prefix))));
    },
    end: () => lines,
  };
}
