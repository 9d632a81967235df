"""Runs the manifests' own commands, variables and nginx.conf as processes, with a port for each Service."""

import os
import re
import socket
import sysconfig
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx

from tests.deploy.dockerfile import image_settings, read_stages
from tests.deploy.programs import UNDISTURBED, program, ready_port, run, started
from tests.support.real_models import real_home
from tests.support.server import copy_models


class Cluster:
    def __init__(self, manifests, folder, stack, overrides):
        self.manifests = manifests
        self.ports = {}
        self.processes = {}
        self._folder = folder
        self._stack = stack
        self._overrides = overrides

    def start(self, pods):
        """`pods` gives the workload for each Service."""
        with ThreadPoolExecutor() as pool:
            list(pool.map(self._start_pod, pods, pods.values()))

    def not_ready(self, service):
        """Refuses connections, as a Service with no ready pod does."""
        reserved = self._stack.enter_context(socket.socket())
        reserved.bind(("127.0.0.1", 0))
        self.ports[service] = reserved.getsockname()[1]

    def run_job(self, workload):
        command, environment = self._resolve(self.manifests.pod(workload)["containers"][0], workload)
        run(*self._with_files(command, workload, str), env=environment)

    def start_router(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = self.ports["rushlight"] = free.getsockname()[1]
        (container,) = self.manifests.pod("rushlight-router")["containers"]
        listen = f"listen {container['ports'][0]['containerPort']};"

        def localise(config):
            assert listen in config
            config = config.replace(listen, f"listen 127.0.0.1:{port};")
            return self._with_ports(config.replace("/tmp/", f"{self._folder}/"))

        name, *arguments = self._with_files(container["command"], "rushlight-router", localise)
        nginx = self._stack.enter_context(started(program(name), *arguments))
        while nginx.poll() is None:
            with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                return
            time.sleep(0.02)
        raise AssertionError("nginx did not start.")

    @contextmanager
    def client(self, service, **headers):
        """Calls a Service as a pod would: a replica only ever by the router's name."""
        name = "rushlight" if service.startswith("rushlight-replica") else service
        headers = {"Host": f"{name}:8642", "Authorization": "Bearer api"} | headers
        url = f"http://127.0.0.1:{self.ports[service]}"
        with httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False, verify=False) as http:
            yield http

    def _start_pod(self, service, workload):
        pod = self.manifests.pod(workload)
        # The embedder is a preset, which only the real hub serves.
        copy_models(real_home(), self._folder / service / "data" / "home")
        for container in pod["initContainers"]:
            command, environment = self._resolve(container, service)
            run(*command, env=environment)
        command, environment = self._resolve(pod["containers"][0], service)
        self.processes[service] = self._stack.enter_context(started(*command, env=environment))
        self.ports[service] = ready_port(self.processes[service])

    def _resolve(self, container, pod_name):
        variables = image_settings() | self.manifests.variables(container) | self._overrides
        variables["RUSHLIGHT_HOME"] = f"{self._folder / pod_name}{variables['RUSHLIGHT_HOME']}"
        variables["RUSHLIGHT_PORT"] = "0"
        variables["PATH"] = sysconfig.get_path("scripts")
        arguments = [re.sub(r"\$\((\w+)\)", lambda name: variables[name[1]], a) for a in container["args"]]
        entry = container.get("command")
        command = [*entry, *arguments] if entry else read_stages()[-1].command(*arguments)
        variables = {name: self._with_ports(value) for name, value in variables.items()}
        return list(map(self._with_ports, command)), os.environ | UNDISTURBED | variables

    def _with_files(self, command, workload, localise):
        for path, text in self.manifests.mounted_files(workload).items():
            local = self._folder / path.replace("/", "-")
            local.write_text(localise(text))
            command = [str(local) if word == path else word for word in command]
        return command

    def _with_ports(self, text):
        """Fails for a name or a port that no Service has."""

        def local(address):
            (port,) = self.manifests.of_kind("Service")[address[1]]["spec"]["ports"]
            assert port["port"] == int(address[2])
            return f"127.0.0.1:{self.ports[address[1]]}"

        return re.sub(r"\b([a-z][a-z0-9-]+):(\d{4})\b", local, text)
