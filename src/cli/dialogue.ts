import { describeDisk } from '../actions/disks.ts';
import type { Answer, Dialogue } from '../apply/run.ts';
import type { Source } from '../model/report.ts';
import { clipped } from '../report/document-text.ts';
import { clusterLine, orderText, overviewText, resultLine, stepsText } from '../report/plan.ts';
import { type Question, retainQuestion, stepQuestion } from '../report/question.ts';
import { count, label, listOf } from '../text/phrases.ts';
import { printable, wrap } from '../text/terminal.ts';
import type { ClusterFlags } from './flags.ts';
import type { Io } from './io.ts';
import { promptLine } from './keyboard.ts';
import type { Progress } from './progress.ts';
import { styleFor } from './session.ts';

const BETWEEN_UPDATES = 10_000;

export const isAsked = ({ yes }: { yes?: boolean }, io: Io): boolean => !yes && !!io.stdin.isTTY;

export function createDialogue(
  flags: ClusterFlags & { yes?: boolean; output: string; allChanges?: boolean },
  io: Io,
  progress: Progress,
  interrupt: AbortController,
  source: Source,
): Dialogue {
  const asks = isAsked(flags, io);
  const out = flags.output === 'text' ? io.stdout : io.stderr;
  const [style, promptStyle] = [styleFor(flags, io, out), styleFor(flags, io, io.stderr)];
  const print = (text: string, stream = out): void => {
    progress.stop();
    stream.write(text);
  };
  const say = (text: string): void => print(`${wrap(text, style.width).join('\n')}\n`, io.stderr);
  // The spinner has one line, and takes two columns of it.
  const showProgress = (text: string): void => progress.update(clipped(text, style.width - 3));
  let announced: { text: string; at: number } | undefined;

  /** Asks a question. Anything but a yes is a no, and the end of the input stops the run. */
  const ask = async ({ card, details, prompt, name }: Question): Promise<Answer> => {
    for (let text = card; ; text = details()) {
      print(text, io.stderr);
      const answer = await promptLine(prompt, io, interrupt);
      if (answer === undefined || /^q(uit)?$/i.test(answer)) return 'stop';
      if (answer === '?') continue;
      if (name === undefined) return /^y(es)?$/i.test(answer) ? 'yes' : 'no';
      if (answer === name) return 'yes';
      if (!/^(no?)?$/i.test(answer))
        say(`That is not the name. To apply the step, run the command again and type ${name}.`);
      return 'no';
    }
  };

  return {
    asks,
    begin: (report) => print(clusterLine(report, style)),
    preview: (stages) => print(orderText(stages, style)),
    show(records, round) {
      // Print only an overview if each step is shown again with its question.
      const brief = asks && out.isTTY && !style.why && records.some(({ status }) => status === 'planned');
      print(
        `${round > 1 ? '\n' : ''}${brief ? overviewText(records, style) : stepsText(records, style, flags.allChanges)}`,
      );
    },
    confirm: async (record) =>
      asks ? ask(stepQuestion(record, source, promptStyle)) : flags.yes ? 'yes' : 'nobody',
    async wantsRetain({ steps }) {
      const volumes = new Set(steps.flatMap(({ destroys, heldBack }) => (heldBack ? [] : destroys)));
      return asks && volumes.size > 0
        ? ask(retainQuestion([...volumes].map(describeDisk), source, promptStyle))
        : 'no';
    },
    journalAt: (path) => print(`Journal: ${printable(path)}\n`, io.stderr),
    report(record) {
      announced = undefined;
      print(resultLine(record, style));
    },
    waiting(objects) {
      if (objects.length === 0) return progress.update('Checking the cluster again');
      // Print the wait as well, because a log has no spinner.
      const text = `Waiting for ${listOf(objects.map(label))}.`;
      if (!announced || (text !== announced.text && io.clock.now() - announced.at > BETWEEN_UPDATES)) {
        say(text);
        announced = { text, at: io.clock.now() };
      }
      showProgress(`Waiting for ${count(objects.length, 'object')}: ${listOf(objects.map(label), 1)}`);
    },
    note: say,
    progress: showProgress,
    stopping: () =>
      say('Finishing the current writes and reverting temporary changes. Press Ctrl-C again to exit now.'),
  };
}
