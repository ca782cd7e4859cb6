import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { controllerRules, rule } from '../cluster/manifests/rbac.ts';
import { provideManager, providePythonEnvironment, pythonSource } from './build.ts';

/**
 * The usual deployment of each framework. `executable()` builds the program if needed, and returns the
 * local equivalent of the container's `command`.
 */
export const frameworks = [
  {
    name: 'controller-runtime',
    prefix: 'go',
    workload: 'controller-manager',
    command: ['/manager'],
    executable: () => [provideManager()],
    args: [],
    leaseName: (type) => `${crc32(type.group).toString(16).padStart(8, '0')}.example.com`,
    finalizer: (type) => `${type.group}/finalizer`,
    rules: (type) => [
      ...controllerRules(type),
      { apiGroups: ['events.k8s.io'], resources: ['events'], verbs: ['create', 'patch'] },
    ],
  },
  {
    name: 'kopf',
    prefix: 'py',
    workload: 'operator',
    command: ['kopf', 'run', '/src/handlers.py'],
    executable: () => [
      join(providePythonEnvironment(), 'bin', 'python'),
      // -B writes no __pycache__ into the checkout.
      ...['-B', '-m', 'kopf', 'run', join(pythonSource, 'handlers.py')],
    ],
    args: ['--all-namespaces'],
    finalizer: () => 'kopf.zalando.org/KopfFinalizerMarker',
    rules: (type) => [
      rule(type, ['list', 'watch', 'patch']),
      rule(type, ['patch'], { subresource: 'status' }),
      {
        apiGroups: ['apiextensions.k8s.io'],
        resources: ['customresourcedefinitions'],
        verbs: ['list', 'watch'],
      },
      { apiGroups: [''], resources: ['namespaces'], verbs: ['list', 'watch'] },
      {
        apiGroups: ['kopf.dev'],
        resources: ['clusterkopfpeerings'],
        verbs: ['list', 'watch', 'patch', 'get'],
      },
    ],
  },
];
