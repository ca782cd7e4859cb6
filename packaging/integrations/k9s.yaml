# Merge this into k9s's plugins.yaml. A name may hold any character, so it reaches the shell only as an argument.
# k9s's KUBECONFIG placeholder is one file, a list of files, or empty. One file is passed as a flag, which the commands
# that stuckctl prints then repeat.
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
