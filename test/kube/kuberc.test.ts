import { join } from 'node:path';
import { expect, test } from 'vitest';
import { allowedCommand } from '../../src/kube/kuberc.ts';
import { scratch } from './mock-server.ts';

const HEAD = 'apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\n';
const DENY = `${HEAD}credentialPluginPolicy: DenyAll\n`;
const allow = (list) => `${HEAD}credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: ${list}\n`;

function home(kuberc) {
  const { directory, write } = scratch();
  const warnings = [];
  const path = write('.kube/kuberc', kuberc);
  const [program, sameName] = ['bin/login', 'other/login'].map((name) => write(name, '', 0o700));
  const check = (command, env) =>
    allowedCommand(command, { HOME: directory, PATH: join(directory, 'bin'), ...env }, (text) =>
      warnings.push(text),
    );
  return { check, path, program, sameName, warnings };
}

test.each([
  [DENY, 'is DenyAll'],
  [`kind: Future\n---\n${DENY}`, 'is DenyAll'],
  [`${HEAD}credentialPluginPolicy: denyall`, 'is not AllowAll, DenyAll or Allowlist'],
  [`${HEAD}credentialPluginAllowlist: [{ name: login }]`, 'needs credentialPluginPolicy'],
  [allow('[]'), 'not in credentialPluginAllowlist'],
  [allow('[{ name: absent }, {}]'), 'not in credentialPluginAllowlist'],
])('a plugin is refused: %#', (kuberc, message) => {
  expect(() => home(kuberc).check('login')).toThrow(message);
});

test.each(['name', 'command'])('an allowlist by %s admits one program, by its whole path', (field) => {
  const { check, program, sameName } = home(allow(`[{ ${field}: login }]`));
  expect([check('login'), check(program)]).toEqual([program, program]);
  expect(() => check(sameName)).toThrow('not in credentialPluginAllowlist');
  expect(() => check('absent')).toThrow('was not found');
});

test('the policy can be turned off, as in kubectl', () => {
  const { check } = home(DENY);
  for (const env of [{ KUBERC: 'off' }, { KUBECTL_KUBERC: 'false' }])
    expect(check('login', env)).toBe('login');
});

test('a broken file is a warning, and an error if KUBERC names it', () => {
  const { check, path, warnings } = home(`${DENY}x: [`);
  expect(check('login')).toBe('login');
  expect(warnings).toEqual([expect.stringContaining('is not valid YAML')]);
  expect(() => check('login', { KUBERC: path })).toThrow('is not valid YAML');
  expect(() => check('login', { KUBERC: `${path}.absent` })).toThrow('no such file');
});
