import { expect, test } from 'vitest';
import { styleFor } from '../../src/cli/session.ts';
import { render } from '../../src/report/formats.ts';
import { styleOf } from '../../src/report/style.ts';
import { run } from '../cli/run.ts';
import { expectInertInLogs, forHostileText, reportContaining } from './hostile.ts';
import { manyCauses } from './samples.ts';

test.for([22, 40])(
  'at 80 by 24, the overview of %i causes and the next command are the last screen',
  async (count) => {
    const style = styleFor({}, { env: {}, program: 'stuckctl' }, { columns: 80, rows: 24 });
    const lines = (await render('text', manyCauses(count), style, [])).split('\n');
    const screen = lines.slice(-24);
    expect(screen[0]).toBe(
      `${count} objects are stuck, from ${count} causes. Add --why for all evidence and fixes.`,
    );
    expect(screen.join('\n')).toContain(`And ${count - 17} more`);
    expect(screen.join('\n')).toMatch(/And \d+ more.*\n\nOpen one: .*--cause=.*\nNext: .*\n$/);
    expect(lines.filter((line) => /^\d+\. /.test(line))).toHaveLength(3);
  },
);

test.for([60, 80, 120])('text and table follow a width of %i', async (columns) => {
  const widest = async (format) => {
    const { stdout } = await run(['diagnose', '--demo', '-o', format], { COLUMNS: String(columns) });
    // A name is never split, so a line may be wider if it is one word that fits on no line.
    const lines = stdout.split('\n').filter((line) => !/^ *\S+$/.test(line) || line.trim().length <= columns);
    return Math.max(...lines.map(({ length }) => length));
  };
  expect(await widest('text')).toBe(columns);
  expect(await widest('table')).toBeLessThanOrEqual(columns);
});

test.for(['table', 'wide', 'name'])('hostile text stays on its row in %s', (format) =>
  forHostileText(async (text) => {
    const output = await render(format, reportContaining(text), styleOf(false), []);
    expectInertInLogs(output);
    expect(output.split('\n')).toHaveLength(3);
  }, 50),
);
