# SPDX-License-Identifier: GPL-2.0
"""Boots the guests that measure."""

import json
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from runner import qemu, root
from runner.cache import CHECKOUT, LabError, digest, mirror, product, read_files, say

from .samples import Sample, Setup, parse_profile

BENCH = CHECKOUT / "bench"
FOOTPRINT_CPUS = 8
TIMEOUT_SECONDS = 1200


def _plugin() -> Path:
    lab = root.get()
    headers = read_files(qemu.get(lab) / "include", "qemu-plugin.h")
    sources = read_files(BENCH, "attribute.c") | headers

    def build(out: Path) -> None:
        mirror(sources, out)
        glib = lab.run("finding GLib", ["pkg-config", "--cflags", "--libs", "glib-2.0"]).split()
        lab.run("compiling the plugin", ["gcc", "-O2", "-Wall", "-Werror", "-shared", "-fPIC",
                                         "-I.", "-o", "attribute.so", "attribute.c", *glib], out)

    return product("bench-plugin", digest(sources), build) / "attribute.so"


@contextmanager
def _directory(request: dict[str, object]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        Path(name, "request").write_text(json.dumps(request))
        yield Path(name)


def _boot(setup: Setup, driver: str, out: Path, cpus: int, *options: str) -> Any:
    say(f"measuring {driver} on {setup}, {cpus} CPU{'s' * (cpus > 1)}")
    status = subprocess.call([
        CHECKOUT / "lab/run", f"--driver={driver}", f"--kernel={setup.kernel}", f"--cpus={cpus}",
        *["--iommu"] * setup.iommu, "--icount", "--no-load", f"--out={out}",
        f"--timeout={TIMEOUT_SECONDS}", *options, BENCH / "guest.sh"])
    if status:
        raise LabError(f"could not measure {driver} on {setup}")
    return json.loads((out / "result").read_text())


def packets(setup: Setup, driver: str, rows: list[str], tuned: bool) -> list[Sample]:
    with _directory({"rows": rows, "tuned": tuned}) as out:
        plugin = f"{_plugin()},dir={out}"
        result = _boot(setup, driver, out, 1, "--qemu-arg=-plugin", f"--qemu-arg={plugin}")
        return [Sample(each["row"], each["tuning"], each["packets"], Counter(each["counters"]),
                       parse_profile((out / f"window-{each['window']}").read_text()))
                for each in result]


def footprint(setup: Setup, driver: str) -> dict[str, float]:
    with _directory({"sriov": False}) as out:
        return dict(_boot(setup, driver, out, FOOTPRINT_CPUS))


def sriov(setup: Setup, driver: str) -> dict[str, float]:
    with _directory({"sriov": True}) as out:
        return dict(_boot(setup, driver, out, 1, "--memory=4G"))
