import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { CNI_DIRECTORY } from './cni.ts';
import { daemon } from './daemon.ts';
import { PAUSE } from './images.ts';

// Avoid anything that needs CAP_SYS_RESOURCE, which root lacks in many sandboxes. The opt plugin writes to /opt.
const CONFIG = `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${PAUSE}"
restrict_oom_score_adj = true
disable_apparmor = true
disable_hugetlb_controller = true

[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "${CNI_DIRECTORY}"
conf_dir = "${CNI_DIRECTORY}"
`;

export function createContainerd({ directory, programs: { containerd, ctr, runc } }) {
  const config = join(directory, 'containerd.toml');
  writeFileSync(config, CONFIG);
  return daemon('containerd', [containerd, `--config=${config}`], {
    env: { PATH: [dirname(containerd), dirname(runc), process.env.PATH].join(':') },
    ready: () => promisify(execFile)(ctr, ['version']).catch(() => false),
  });
}
