"""The Kubernetes manifests, as kustomize renders them."""

import yaml

from tests.deploy.programs import ROOT, program, run


class Manifests:
    def __init__(self):
        rendered = run(program("kubectl"), "kustomize", ROOT / "deploy/kubernetes")
        self.objects = list(yaml.safe_load_all(rendered))

    def of_kind(self, *kinds):
        return {item["metadata"]["name"]: item for item in self.objects if item["kind"] in kinds}

    def workloads(self):
        return self.of_kind("StatefulSet", "Deployment", "Job")

    def pod(self, workload):
        return self.workloads()[workload]["spec"]["template"]["spec"]

    def config(self, name):
        return self.of_kind("ConfigMap")[name]["data"]

    def mounted_files(self, workload):
        """By path."""
        pod = self.pod(workload)
        configs = {volume["name"]: volume["configMap"] for volume in pod["volumes"] if "configMap" in volume}
        return {
            f"{mount['mountPath']}/{name}": text
            for mount in pod["containers"][0]["volumeMounts"]
            if mount["name"] in configs
            for name, text in self.config(configs[mount["name"]]["name"]).items()
        }

    def variables(self, container):
        """A secret's value is its key's name."""
        variables = {}
        for source in container.get("envFrom", ()):
            variables |= self.config(source["configMapRef"]["name"])
        for variable in container.get("env", ()):
            variables[variable["name"]] = (
                variable.get("value") or variable["valueFrom"]["secretKeyRef"]["key"]
            )
        return variables
