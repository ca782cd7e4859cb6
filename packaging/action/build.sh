#!/usr/bin/env bash
# Builds the action's own checkout, once per job, without changing the job's Node, PATH or workspace.
set -euo pipefail
unset NODE_OPTIONS

recent='const [major, minor] = process.versions.node.split(".").map(Number);
process.exit(major > 20 || (major === 20 && minor >= 19) ? 0 : 1)'
node=
for each in "$(command -v node || true)" "${RUNNER_TOOL_CACHE:-$RUNNER_TEMP}"/node/*/*/bin/node; do
  if "$each" -e "$recent" 2>/dev/null; then
    node=$each
    break
  fi
done
if [[ -z $node ]]; then
  echo "::error title=stuckctl::stuckctl needs Node 20.19 or later, on the PATH or in the runner's tool cache. Add actions/setup-node before this step."
  exit 1
fi

# A job may use two versions of the action.
build=$RUNNER_TEMP/stuckctl-build-$(cksum <<<"$GITHUB_ACTION_PATH" | cut -d ' ' -f 1)
if [[ ! -f $build/dist/cli.js ]]; then
  mkdir -p "$build/fixtures"
  cp -R "$GITHUB_ACTION_PATH"/{src,package.json,package-lock.json,tsconfig.json,esbuild.config.js,esbuild.options.js} "$build"
  cp "$GITHUB_ACTION_PATH/fixtures/demo.json" "$build/fixtures"
  cd "$build"
  PATH=$(dirname "$node"):$PATH npm ci --include=dev --include=optional --ignore-scripts --no-audit --no-fund --loglevel=error
  "$node" esbuild.config.js
fi
printf 'node=%s\nbuild=%s\n' "$node" "$build" >>"$GITHUB_OUTPUT"
