# SPDX-License-Identifier: GPL-2.0
"""The cards and scenarios, and the guests that record them."""

import subprocess
from pathlib import Path
from typing import NamedTuple

from runner import kernel, qemu, root
from runner.cache import CHECKOUT, LabError, digest, product, read_files, say

SCENARIO = CHECKOUT / "tests/conformance/scenario.sh"
# All that the scenario runs or that shapes the guest, apart from QEMU and the kernel.
INPUTS = ("tests/conformance/scenario.sh", "tests/conformance/set_qcn.py", "lab/guest/*",
          "tests/conformance/checker/record.py", "tests/guest/rig/qcn.py", "lab/runner/machine.py")


class Card(NamedTuple):
    properties: str
    lives: tuple[str, ...]  # functions of the scenario, with their arguments
    options: tuple[str, ...] = ()  # for lab/run


CARDS = {
    "cx3pro": Card("model=cx3pro", ("settings hashes link_modes qcn", "intx", "small_entries",
                                    "managed_steering", "other_options")),
    "cx3": Card("model=cx3,start=dirty", ("settings", "managed_steering")),
    "cx3-a0": Card("model=cx3,steering=a0,entry-size=32", ("settings", "life")),
    "cx2": Card("model=cx2", ("settings", "intx")),
    "sriov": Card("model=cx3pro", ("sriov log_num_mgm_entry_size=10 vf_policies",
                                   "sriov log_num_mgm_entry_size=-1")),
    "sriov-cx3": Card("model=cx3", ("sriov log_num_mgm_entry_size=10",)),
    # This processor's cache line is 128 bytes, which makes the drivers space entries that widely.
    "mixed": Card("model=cx3pro,port1=ib", ("second_port",),
                  ("--qemu-arg=-cpu", "--qemu-arg=qemu64,vendor=GenuineIntel,family=15")),
}


def record(name: str, driver: str, series: str, directory: Path) -> Path:
    say(f"recording {driver} on {name}")
    card, trace = CARDS[name], directory / f"{name}.{driver}"
    # Under icount, a wait in the trace is the driver's own, however busy the host is.
    if subprocess.call([CHECKOUT / "lab/run", f"--driver={driver}", f"--kernel={series}",
                        f"--card={card.properties},trace={trace}", "--icount", "--no-load",
                        *card.options, SCENARIO, *card.lives]):
        raise LabError(f"the scenario failed for {driver} on {name}")
    return trace


def stock(name: str, series: str) -> Path:
    def build(out: Path) -> None:
        record(name, "stock", series, out)

    lab = root.get()
    key = digest(qemu.get(lab).name, kernel.get(lab, series).key, read_files(CHECKOUT, *INPUTS))
    return product(f"trace-{name}", key, build) / f"{name}.stock"
