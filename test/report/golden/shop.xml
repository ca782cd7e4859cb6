<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="stuckctl" tests="3" failures="2" errors="0">
  <testsuite name="stuckctl" tests="3" failures="2" errors="0" skipped="1" time="0" timestamp="2026-03-01T12:00:00">
    <testcase classname="stuckctl" name="controller-missing: ServiceAccount ops/widget-operator" time="0">
      <failure type="controller-missing" message="Nothing runs as ServiceAccount ops/widget-operator any more.">Nothing runs as ServiceAccount ops/widget-operator any more.
Confidence: likely. Blocks 3 objects. Key: 7f3a9c.

Blocks:
  Widget shop/w1, Terminating for 42m

Finalizers:
  example.com/cleanup

Why:
  Its Lease last renewed 42m ago.

Ruled out:
  ops/gadget-operator runs, but may not update Widgets.

Best fix:
  Run the operator again.

Or:
  Remove the finalizer. [skip-cleanup]
  Whatever the operator would have cleaned up.
    kubectl -n shop patch widget w1 --type json -p '[{&quot;op&quot;:&quot;remove&quot;,&quot;path&quot;:&quot;/metadata/finalizers/0&quot;}]'</failure>
    </testcase>
    <testcase classname="stuckctl" name="in-use: Pod shop/db-0" time="0">
      <failure type="in-use" message="Pod shop/db-0 still mounts the claim.">Pod shop/db-0 still mounts the claim.
Confidence: confirmed. Blocks 2 objects. Key: 20b1e4.

Blocks:
  PersistentVolumeClaim shop/data, Terminating for 42m

Finalizers:
  kubernetes.io/pvc-protection

Why:
  Volume &quot;data&quot; names the claim.

Best fix:
  Delete the pod. [data-loss]
    kubectl -n shop delete pod db-0</failure>
    </testcase>
    <testcase classname="stuckctl" name="read secrets" time="0">
      <skipped message="secrets (forbidden, needs list secrets): Listing was denied."/>
    </testcase>
    <system-out>4 objects are stuck, from 2 causes.
Source: context ci, at 2026-03-01T12:00:00Z. Scope: all namespaces, 59 of 60 types read.
RoleBinding shop/stuckctl-k3x9 (left behind by run k3x9): Lets ops/widget-operator update Widgets.</system-out>
  </testsuite>
</testsuites>
