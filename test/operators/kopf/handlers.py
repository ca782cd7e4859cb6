"""A test operator that keeps a ConfigMap for each Bucket. Every setting of kopf is at its default."""

import asyncio
import os
from http import HTTPStatus

import kopf
import kubernetes

# The group is chosen at start, so that many copies can share a cluster without sharing a type.
BUCKETS = (os.environ["API_GROUP"], "v1", "buckets")

kubernetes.config.load_kube_config(config_file=os.environ["KUBECONFIG"])
core = kubernetes.client.CoreV1Api()


@kopf.on.login()
def login(**kwargs):
    # The default login would prefer the cluster that the tests run in, if they run in a pod.
    return kopf.login_with_kubeconfig(**kwargs)


@kopf.on.create(*BUCKETS)
def provision(name, namespace, **_):
    # The ConfigMap has no owner reference, so its absence shows that the cleanup ran.
    core.create_namespaced_config_map(namespace, {"metadata": {"name": name}})


@kopf.on.delete(*BUCKETS)
async def clean_up(spec, name, namespace, logger, **_):
    cleanup = spec.get("cleanup")
    while cleanup == "slow":
        logger.info("Emptying the bucket")
        await asyncio.sleep(10)
    if cleanup == "postponed":
        raise kopf.TemporaryError("The bucket is still being emptied", delay=10)
    if cleanup == "failing":
        raise RuntimeError("storage backend replied 500: checksum mismatch")
    try:
        await asyncio.to_thread(core.delete_namespaced_config_map, name, namespace)
    except kubernetes.client.ApiException as error:
        if error.status != HTTPStatus.NOT_FOUND:
            raise
