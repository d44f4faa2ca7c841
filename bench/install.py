#!/usr/bin/env python3
"""Installs crosstorch in each way in fresh Debian roots, deploys ResNet-18 there, and records the results.

Example: sudo -E bench/install.py --folder /var/tmp/install --deb crosstorch_0.3.0_amd64.deb

It needs root, debootstrap and CROSSTORCH_MIRRORS. Inside a root everything runs as an ordinary user, except the
installation of the .deb. The folder keeps the roots, torch, the wheel and each route's figures, so a later run with
--only repeats just those routes. The route `git` compiles the current commit, and its wheel serves the other routes.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import hosts
import record

USER = 1000
SETTINGS = re.compile(
    r"(?i).*_proxy|CROSSTORCH_MIRRORS|CMAKE_BUILD_PARALLEL_LEVEL|SSL_CERT_FILE|(PIP|UV)_(CERT|.*INDEX.*|.*TIMEOUT)"
)
ENTER = 'mount --bind "$1" "$0/home" && shift && ' + hosts.ENTER
SCRIPT = """import crosstorch, json, torch, torchvision
model = torchvision.models.resnet18()
image = torch.randn(1, 3, 224, 224)
result = crosstorch.deploy(model, (image,), "raspberry-pi-4", "ship")
print(json.dumps(result))
"""
# pip would compile these while it installs torch, and uv leaves that to the first import.
WARM_UP = "import torchvision, torch._inductor.compile_fx, torch._inductor.codegen.cpp_wrapper_cpu"
EXPORT = (
    "import torch, torchvision; model = torchvision.models.resnet18().eval();"
    "torch.export.save(torch.export.export(model, (torch.randn(1, 3, 224, 224),)), 'model.pt2')"
)
ROUTES = {
    "git": "`pip install git+URL`",
    "wheel-12": "`pip install WHEEL`",
    "wheel-13": "`pip install WHEEL`",
    "uv": "`uv tool install WHEEL`",
    "deb": "`apt install DEB`, as root",
}


class Root:
    """A Debian with Python and the further packages. All roots of a suite have the same home folder."""

    def __init__(self, folder: Path, suite: str, variant: str = "", packages: str = "") -> None:
        self.path, self.homes, self.suite = folder / f"{suite}{variant}", folder / "homes", suite
        self.home = self.homes / suite
        for each in (self.homes, self.home):
            each.mkdir(parents=True, exist_ok=True)
            os.chown(each, USER, USER)
        if not (self.path / "ready").exists():
            self.create(Root(folder, suite) if variant else None, packages)
        if not (self.home / "has-torch").exists():
            self.install_torch()

    def create(self, original: "Root | None", packages: str) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        if original:
            record.output_of("cp", "--archive", original.path, self.path)
            (self.path / "ready").unlink()
        else:
            hosts.make_root(self.suite, self.path, os.environ["CROSSTORCH_MIRRORS"].split()[0])
            self.run(f"useradd --uid {USER} --home-dir /home/{self.suite} user", user=0)
        self.apt_install(f"ca-certificates python3-venv {packages}")
        (self.path / "ready").touch()

    def apt_install(self, packages: str) -> None:
        install = "DEBIAN_FRONTEND=noninteractive apt-get install -yqq --no-install-recommends"
        self.run(f"apt-get update -qq; {install} -o Dpkg::Options::=--force-unsafe-io {packages}", user=0)
        # The mirrors may need this machine's certificates.
        for file in map(Path, ("/etc/ssl/certs/ca-certificates.crt", "/etc/pip.conf")):
            if file.exists():
                shutil.copy(file, self.path / file.relative_to("/"))

    def install_torch(self) -> None:
        """uv links the files from one cache, so the suites share the gigabytes of NVIDIA's packages."""
        self.run("python3 -m venv venv; python3 -m venv uv; uv/bin/pip install uv")
        self.run("uv/bin/uv pip install --cache-dir /home/uv-cache --python venv torch torchvision")
        self.run(f"venv/bin/python -c '{WARM_UP}'; touch has-torch")

    def run(self, script: str, user: int = USER) -> str:
        environment = {name: value for name, value in os.environ.items() if SETTINGS.fullmatch(name)}
        environment |= {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": f"/home/{self.suite}", "LANG": "C.UTF-8"}
        command = ["unshare", "--mount", "sh", "-c", ENTER, str(self.path), str(self.homes)]
        command += ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups", "sh", "-ec", f"cd; {script}"]
        return subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout

    def timed(self, script: str, user: int = USER) -> tuple[str, list[int]]:
        """Returns the output, and the seconds of wall time and of CPU time."""
        wall, cpu = time.monotonic(), hosts.children_cpu_seconds()
        output = self.run(script, user)
        return output, [round(time.monotonic() - wall), round(hosts.children_cpu_seconds() - cpu)]


def only_wheel(homes: Path) -> str:
    wheels = [file.name for file in homes.glob("wheels/crosstorch-*.whl")]
    if len(wheels) != 1:
        sys.exit(f"{homes}/wheels must have one wheel: run the route git first")
    return f"/home/wheels/{wheels[0]}"


def pip_megabytes(output: str) -> float:
    sizes = re.findall(r"Downloading \S+\.whl \(([\d.]+) ([kM])B\)", output)
    return sum(float(amount) / (1000 if unit == "k" else 1) for amount, unit in sizes)


def measure(root: Root, install: str, deploy: str, *, is_cold: bool = False, user: int = USER) -> dict[str, Any]:
    root.run("rm -rf ship .local; venv/bin/pip uninstall -qy crosstorch cmake ninja patchelf")
    if is_cold:
        root.run(
            "rm -rf .cache/crosstorch; for tool in cc clang-19 cmake qemu-aarch64; do test ! -e /usr/bin/$tool; done"
        )
    is_cold = not (root.home / ".cache/crosstorch").exists()
    (root.home / "deploy.py").write_text(SCRIPT)
    log, installing = root.timed(install, user)
    output, deploying = root.timed(deploy)
    result = json.loads(output)
    if result["status"] != "proven" or "QEMU" not in result["ran_on"]:
        sys.exit(f"the bundle is {result['status']}; nothing is recorded")
    downloads = record.megabytes(root.home / ".cache/crosstorch/downloads")
    return {
        "system": root.run('. /etc/os-release; echo "Debian $VERSION_ID"').strip(),
        "downloads": f"{pip_megabytes(log):.0f} + {downloads}" if is_cold and "Downloading" in log else "",
        "cache": "empty" if is_cold else "filled",
        "installing": installing,
        "deploying": deploying,
        "ran_on": result["ran_on"],
        "commit": (root.homes / "commit").read_text() if user == USER else record.commit(),
    }


def build_wheel(folder: Path) -> dict[str, Any]:
    root = Root(folder, "bookworm", "-git", "git")
    shutil.rmtree(root.homes / "repository", ignore_errors=True)
    # The clone must not be shallow: pip's partial clone of a shallow repository starts git again without end.
    record.output_of(
        "git", "clone", "--quiet", "--single-branch", f"file://{record.CHECKOUT}", root.homes / "repository"
    )
    record.output_of("chown", "-R", f"{USER}:{USER}", root.homes / "repository")
    url = f"git+file:///home/repository@{record.output_of('git', 'rev-parse', 'HEAD', folder=record.CHECKOUT)}"
    (root.homes / "commit").write_text(record.commit())
    root.run("rm -rf .cache/pip .cache/crosstorch /home/wheels")
    # pip keeps the wheel of a commit in its cache.
    keep = "mkdir /home/wheels; find .cache/pip -name 'crosstorch-*.whl' -exec cp {} /home/wheels ';'"
    return measure(root, f"venv/bin/pip install {url}; {keep}", "venv/bin/python deploy.py") | {"downloads": ""}


def run_route(route: str, folder: Path, deb: Path | None) -> dict[str, Any]:
    if route == "git":
        return build_wheel(folder)
    if route == "deb":
        if not deb:
            sys.exit("the route deb needs --deb")
        root = Root(folder, "bookworm", "-deb")
        shutil.copy(deb, root.homes / "crosstorch.deb")
        install = "apt-get install -yqq --reinstall --no-install-recommends /home/crosstorch.deb"
        return measure(root, install, "PYTHONPATH=/usr/share/crosstorch/python venv/bin/python deploy.py", user=0)
    root = Root(folder, "bookworm" if route == "wheel-12" else "trixie")
    if route == "uv":
        root.run(f'venv/bin/python -c "{EXPORT}"')
        command = "CROSSTORCH_PYTHON=$PWD/venv/bin/python .local/bin/crosstorch deploy model.pt2 pi4 -o ship --json"
        return measure(root, f"uv/bin/uv tool install {only_wheel(root.homes)}", command)
    install = f"venv/bin/pip install --no-cache-dir {only_wheel(root.homes)}"
    return measure(root, install, "venv/bin/python deploy.py", is_cold=True)


def report(results: dict[str, Any], wheel: Path) -> str:
    header = ["Root", "Installed by", "Cache", "Downloads, MB", "Install, s (CPU s)", "Deploy, s (CPU s)", "Commit"]
    rows = [
        [each["system"], ROUTES[route], each["cache"], each["downloads"]]
        + ["{} ({})".format(*each[part]) for part in ("installing", "deploying")]
        + [each["commit"]]
        for route, each in results.items()
    ]
    cpus = " and ".join(sorted({each["ran_on"] for each in results.values()}))
    return (
        f"{record.table(header, rows)}\n\nEach bundle matched Python on {cpus}. The wheel has "
        f"{wheel.stat().st_size / 1e6:.0f} MB. The downloads are pip's and then crosstorch's, without torch and the "
        f"indexes.\nMeasured by `bench/install.py` on {record.machine()}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--folder", type=lambda text: Path(text).resolve(), required=True)
    parser.add_argument("--deb", type=Path, help="made with cpack")
    parser.add_argument("--only", nargs="+", choices=ROUTES, default=list(ROUTES))
    arguments = parser.parse_args()
    if not os.environ.get("CROSSTORCH_MIRRORS") or os.geteuid() != 0:
        sys.exit("run this as root, with CROSSTORCH_MIRRORS set")
    files = {route: arguments.folder / f"{route}.json" for route in ROUTES}
    for route in arguments.only:
        files[route].write_text(json.dumps(run_route(route, arguments.folder, arguments.deb)))
    results = {route: json.loads(file.read_text()) for route, file in files.items() if file.exists()}
    wheel = arguments.folder / "homes/wheels" / Path(only_wheel(arguments.folder / "homes")).name
    record.write_section("docs/benchmarks.md", "install", report(results, wheel))


if __name__ == "__main__":
    main()
