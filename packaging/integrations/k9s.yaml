# Merge this into k9s's plugins.yaml. Names can contain any character, so they are passed only as arguments.
# k9s's KUBECONFIG placeholder is one file, a list of files, or empty. A single file is passed as --kubeconfig, so that
# the commands that stuckctl prints include it.
plugins:
  stuckctl-diagnose:
    shortCut: Shift-W
    description: Why is it stuck?
    scopes: [all]
    command: sh
    background: false
    args:
      - -c
      - |
        case "$2" in [a-z0-9]*) set -- "$@" "--namespace=$2" ;; esac
        if [ -f "$1" ]; then set -- "$@" "--kubeconfig=$1"; else export KUBECONFIG="$1"; fi
        shift 2
        stuckctl "$@"; echo 'Press Enter.'; read -r _; true
      - sh
      - $KUBECONFIG
      - $NAMESPACE
      - diagnose
      - $RESOURCE_NAME.$RESOURCE_GROUP/$NAME
      - --context=$CONTEXT
      - --cluster=$CLUSTER
      - --exit-zero
  stuckctl-unblock:
    shortCut: Shift-Y
    description: Unblock, step by step
    scopes: [all]
    dangerous: true
    command: sh
    background: false
    args:
      - -c
      - |
        case "$2" in [a-z0-9]*) set -- "$@" "--namespace=$2" ;; esac
        if [ -f "$1" ]; then set -- "$@" "--kubeconfig=$1"; else export KUBECONFIG="$1"; fi
        shift 2
        stuckctl "$@"; echo 'Press Enter.'; read -r _; true
      - sh
      - $KUBECONFIG
      - $NAMESPACE
      - unblock
      - $RESOURCE_NAME.$RESOURCE_GROUP/$NAME
      - --context=$CONTEXT
      - --cluster=$CLUSTER
