name: stuckctl
description: Delete Kubernetes objects without hanging, or diagnose and fix objects stuck in Terminating
branding:
  icon: trash-2
  color: blue

inputs:
  command:
    description: diagnose, unblock or delete. unblock and delete run with --yes
    default: diagnose
  target:
    description: TYPE/NAME, one per line
  namespace:
    description: The namespace to check, or the namespace of the targets or release
  release:
    description: The name of a Helm release
  filename:
    description: For delete, manifest files or directories, one per line
  timeout:
    description: How long to wait for deletions. Defaults to 2m, or 5m for delete
  max-risk:
    description: For unblock and delete, the highest risk to allow. One of repair (the default), skip-cleanup or data-loss
  dry-run:
    description: For unblock and delete, print the plan and change nothing
    default: "false"
  fail-on-leftovers:
    description: For delete, fail if objects are left behind
    default: "false"
  exit-zero:
    description: Do not fail the step if objects are stuck or could not be read
    default: "false"
  args:
    description: Any other flags, one per line and without quotes, as in --context=staging

outputs:
  exit-code:
    description: The exit code of stuckctl, even if exit-zero is set
    value: ${{ steps.run.outputs.exit-code }}
  reports:
    description: The directory with report.json, report.md, junit.xml and, for diagnose, snapshot.json.gz
    value: ${{ steps.run.outputs.reports }}

runs:
  using: composite
  steps:
    - id: build
      name: Build stuckctl
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/packaging/action/build.sh"
    - id: run
      name: Run stuckctl
      shell: bash
      # Pass the inputs as environment variables, so that no shell interprets them.
      env:
        STUCKCTL_NODE: ${{ steps.build.outputs.node }}
        STUCKCTL_BUILD: ${{ steps.build.outputs.build }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_NAMESPACE: ${{ inputs.namespace }}
        INPUT_RELEASE: ${{ inputs.release }}
        INPUT_FILENAME: ${{ inputs.filename }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_MAX_RISK: ${{ inputs.max-risk }}
        INPUT_DRY_RUN: ${{ inputs.dry-run }}
        INPUT_FAIL_ON_LEFTOVERS: ${{ inputs.fail-on-leftovers }}
        INPUT_EXIT_ZERO: ${{ inputs.exit-zero }}
        INPUT_ARGS: ${{ inputs.args }}
      # With exec, the signal of a cancelled job reaches stuckctl, which then reverts its temporary changes.
      run: exec "$STUCKCTL_NODE" "$GITHUB_ACTION_PATH/packaging/action/run.js"
