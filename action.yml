name: stuckctl
description: Tear down Kubernetes objects without a hang, or explain and fix what is stuck in Terminating
branding:
  icon: trash-2
  color: blue

inputs:
  command:
    description: diagnose, unblock or delete. The last two confirm their own steps, as with --yes
    default: diagnose
  target:
    description: TYPE/NAME, one to a line
  namespace:
    description: The namespace of the scope, the targets or the release
  release:
    description: The name of a Helm release
  filename:
    description: For delete, manifests or their folders, one to a line
  timeout:
    description: How long to wait for deletions. The default is 2m, and for delete 5m
  max-risk:
    description: For unblock and delete, repair (the default), skip-cleanup or data-loss
  dry-run:
    description: For unblock and delete, print the plan and change nothing
    default: "false"
  fail-on-leftovers:
    description: For delete, fail if the target has left something behind
    default: "false"
  exit-zero:
    description: Do not fail the step if something is stuck, or could not be read
    default: "false"
  args:
    description: Any other flags, one to a line and without quotes, as in --context=staging

outputs:
  exit-code:
    description: The exit code of stuckctl, whatever exit-zero is
    value: ${{ steps.run.outputs.exit-code }}
  reports:
    description: The folder with report.json, report.md, junit.xml and, for diagnose, snapshot.json.gz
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
      # Inputs reach it as variables, so no shell reads them.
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
