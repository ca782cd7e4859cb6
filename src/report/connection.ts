import { Command, Message } from '../model/command.ts';
import { isRecord } from '../model/json.ts';
import { messageText, type Route, shellText } from '../text/command.ts';

/** Replaces each command in a document with its text, for JSON or YAML. */
export function connected(document: object, route: Route): object {
  const walk = (value: unknown): unknown => {
    if (value instanceof Command) return shellText(value, route);
    if (value instanceof Message) return messageText(value);
    if (Array.isArray(value)) return value.map(walk);
    return isRecord(value) ? connected(value, route) : value;
  };
  return Object.fromEntries(Object.entries(document).map(([name, field]) => [name, walk(field)]));
}
