import { type Span, spansOf } from './values.ts';

/** Text after an @ that shows that the @ ends a login, and is not part of an e-mail address or image digest. */
const SERVER = String.raw`(?:tcp|unix)\(|//|\(|[A-Z][A-Z\d_]+(?![\w.])|(?!sha\d|v\d)[\w.-]{1,253}(?::\d|/\w)`;
const USER = String.raw`[\w.$#-]{1,64}[:/]`;
const PASSWORD = String.raw`(?!//)(?:"[^"]{1,200}"|\S{1,200})`;

const LOGINS = [
  // A URL's user may be a token, and its password may contain a slash. Digits followed by a slash are a port.
  /(:\/\/)(?:[^\s/:"']{0,200}:(?!\d{1,5}\/)[^\s"']{1,200}|[^\s/"']{1,200})(?=@(?!sha\d+:))/g,
  // Go mistakes a password that contains a slash for a port, and quotes it in the error.
  /(invalid port \\{0,15}":)[^"\\]+/g,
  // Logins outside a URL. After a driver or client name, `user/password@` is a login whatever follows.
  new RegExp(
    String.raw`\b((?:jdbc:(?:\w{1,20}:){1,3}|(?:sqlplus|expdp|impdp|rman target) )${USER})${PASSWORD}(?=@)`,
    'g',
  ),
  new RegExp(String.raw`(?<![\w:/.$#-])(?!jdbc:)(${USER})${PASSWORD}(?=@(?:${SERVER}))`, 'g'),
  /( (?:-u|--user)[ =][\w.@-]{1,100}:)\S+/g,
  /(\b(?:mysql\w{0,10}|mariadb)(?: \S{1,100}){0,8}? -p(?=\S)|\bredis-cli(?: \S{1,100}){0,8}? -a )\S+/g,
];

/** Returns the logins in URLs, connection strings and command lines. */
export function loginsIn(text: string): Span[] {
  return spansOf(LOGINS, text);
}
