import re

import kubernetes_validate
import pytest

from tests.deploy.manifests import Manifests

pytestmark = pytest.mark.system

OLDEST_KUBERNETES = "1.30"


@pytest.fixture(scope="module")
def manifests():
    return Manifests()


def test_every_object_fits_its_schema(manifests):
    versions = {
        kubernetes_validate.validate(item, OLDEST_KUBERNETES, strict=True) for item in manifests.objects
    }
    assert versions == {OLDEST_KUBERNETES}


def test_every_container_is_confined_and_has_a_memory_limit(manifests):
    for name in manifests.workloads():
        pod = manifests.pod(name)
        assert pod["securityContext"]["runAsNonRoot"], name
        assert pod["enableServiceLinks"] is False, name
        for container in pod.get("initContainers", []) + pod["containers"]:
            assert container["resources"]["limits"]["memory"], name
            assert container["securityContext"]["readOnlyRootFilesystem"], name


def test_every_service_selects_pods_that_listen_on_its_port(manifests):
    pods = []
    for name, workload in manifests.workloads().items():
        labels = workload["spec"]["template"]["metadata"]["labels"]
        ports = manifests.pod(name)["containers"][0].get("ports", ())
        for number in range(workload["spec"].get("replicas", 1)):
            own = {"statefulset.kubernetes.io/pod-name": f"{name}-{number}"}
            pods.append((labels | own, {value for port in ports for value in port.values()}))

    for name, service in manifests.of_kind("Service").items():
        (port,) = service["spec"]["ports"]
        selected = [ports for labels, ports in pods if service["spec"]["selector"].items() <= labels.items()]
        assert selected, name
        assert all(port.get("targetPort", port["port"]) in ports for ports in selected), name


def test_the_router_knows_every_replica(manifests):
    count = manifests.workloads()["rushlight-replica"]["spec"]["replicas"]
    (config,) = manifests.mounted_files("rushlight-router").values()

    routed = re.findall(r"server (\S+):8642;", config)

    assert routed == [f"rushlight-replica-{number}" for number in range(count)]
    assert set(routed) <= set(manifests.of_kind("Service"))
