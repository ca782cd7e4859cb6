import { fileURLToPath } from 'node:url';

const recording = (name) =>
  fileURLToPath(new URL(`../../fixtures/operators/${name}.json.gz`, import.meta.url));

/** The users who run stuckctl, and the expected answer for each. */
export const viewers = [
  {
    title: 'an administrator',
    recording: recording('with-metrics'),
    kubeconfig: async (cluster) => cluster.kubeconfig,
    answerIn: (state) => state,
  },
  {
    title: 'a user who cannot read /metrics',
    recording: recording('without-metrics'),
    // Every resource and no URL, so /metrics is the only difference.
    kubeconfig: (cluster) =>
      cluster.userKubeconfig('tenant', { rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }] }),
    answerIn: (state) => ({ ...state, ...state.withoutMetrics }),
  },
];
