import { describe, expect, test } from 'vitest';
import { deletionTimestamp, later, loom, runOnDump } from './run-on-dump.ts';
import { json, yaml } from './samples.ts';

describe('text that a person has changed', () => {
  const whole =
    'apiVersion: mill.example.org/v1\nkind: Loom\nmetadata:\n  name: jacquard\n  namespace: mill\n';
  const rest = `  deletionTimestamp: "${deletionTimestamp}"\n  finalizers:\n  - mill.example.org/unthread\n`;

  test.for([
    ['dots at the margin', `${whole}...\n${rest}`, /line 6: part of the object was cut/],
    ['dots for a map', `${whole}  labels:\n    ...\n${rest}`, /line 7: part of the object was cut/],
    ['a snip for the status', `${whole}${rest}status: <snip>\n`, /line 9: part of the object was cut/],
    [
      'dots for an item, after a whole object',
      `${whole}---\n${whole}${rest}  - [...]\n`,
      /line 15: part of the object was cut/,
    ],
    ['a masked value', `${whole}  uid: *****\n${rest}`, /line 6: not valid YAML: a value was masked/],
    [
      'a quoted reply',
      (whole + rest).replace(/^(?=.)/gm, '> '),
      /line 1: not valid YAML: the text is quoted/,
    ],
    ['no-break spaces', (whole + rest).replace(/^ {2}/gm, '\u00a0\u00a0'), /line 4: .* no-break space/],
    [
      'describe below a prompt',
      '[me@desk mill] 09:15\n# kubectl describe loom\nName:         jacquard\nNamespace:    mill\nKind:         Loom\n',
      /line 3: .*kubectl describe/,
    ],
    [
      'describe',
      'Name:         jacquard\nNamespace:    mill\nAPI Version:  mill.example.org/v1\nKind:         Loom\n',
      /kubectl describe/,
    ],
  ])('%s is refused, with the command to run', async ([, text, why]) => {
    for (const saved of [text, text.replaceAll('\n', '\r\n')]) {
      const { code, stderr } = await runOnDump(saved);
      expect(code).toBe(1);
      expect(stderr).toMatch(why);
      expect(stderr).toContain('kubectl get loom jacquard -n mill -o yaml');
    }
  });

  test.for([
    ["YAML's document end marker", `${whole}${rest}...\n---\n${whole.replace('jacquard', 'dobby')}...\n`],
    [
      'a no-break space inside a string',
      `${whole}${rest}spec:\n  by: A\u00a0B\n  notes: |\n    \u00a0warp\n`,
    ],
    [
      'a string with dots and stars',
      `${whole}${rest}spec:\n  notes: |\n    warp:\n      ...\n    code: *****\n`,
    ],
  ])('%s is not taken for an edit', async ([, text]) => {
    expect((await runOnDump(text)).code).toBe(2);
  });
});

describe('text beside a pasted object', () => {
  const fenced = (...blocks) => blocks.map((block) => `\`\`\`\n${block}\`\`\`\n`).join('\n');
  const failed = {
    type: 'Ready',
    status: 'False',
    message: 'cleanup failed: no shuttle',
    lastTransitionTime: later,
  };
  const table = 'NAME   READY   AGE\nw-0    1/1     4d\n';
  const log = 'E0501 08:00:09.000000       1 loom.go:12] unthreading mill/jacquard failed\n';
  const gapsIn = ({ coverage }) => coverage.gaps.map(({ message }) => message).join('\n');

  test.for([yaml, json])('a fence ends a document', async (format) => {
    const report = await runOnDump(fenced(table, format(loom({ conditions: [failed] })), table));
    expect(report.causes).toMatchObject([{ code: 'controller-error' }]);
    expect(gapsIn(report)).toMatch(/skipped the text at lines 2 and \d+, which is not a Kubernetes object/);
  });

  test.for([fenced(yaml(loom({})), log), yaml(loom({})) + log])(
    'a log line is reported as skipped',
    async (text) => {
      const gaps = gapsIn(await runOnDump(text));
      expect(gaps).toContain(
        `line ${text.split('\n').indexOf(log.trim()) + 1}, which is not a Kubernetes object`,
      );
      expect(gaps).not.toContain('has no pod logs');
    },
  );

  test("kubectl's own messages and a Markdown fence are not reported as skipped", async () => {
    const throttled = 'I0501 08:00:09.000000       1 request.go:12] Waited for 1s due to throttling\n';
    expect(gapsIn(await runOnDump(fenced(throttled + yaml(loom({})))))).not.toContain('skipped the text');
  });
});
