# SPDX-License-Identifier: GPL-2.0
"""devlink's view of a function's health, and what every role must survive."""

import json
import re
import socket
import struct
import time
from contextlib import contextmanager
from pathlib import Path

from . import frames, sriov, traffic
from .setup import CPUS, KERNEL, only
from .system import PATIENCE, CommandFailed, eventually, on_cpu, read, run, write

# The fault, and which queue gets it.
QUEUE_FAULTS = ["queue-stall tx", "send-error tx", "qp-error tx", "cq-overrun tx", "qp-error rx",
                "cq-overrun rx"]
STALL_SECONDS, UNSEEN_HOLD_SECONDS = 5, 16
FLOWS = 8
TRY_SECONDS = 0.5
BUS_ERRORS = {"unsupported": 1 << 20, "malformed": 1 << 18}

can_suspend = only(KERNEL in ("6.1", "6.12"), "on 7.3 the lab's console does not resume")


def succeeds(action, *arguments):
    try:
        action(*arguments)
    except CommandFailed:
        return False
    return True


def devlink(words):
    return json.loads(run(f"devlink --json {words}"))


def health(function, reporter):
    (shown,), = devlink(f"health show pci/{function.address} reporter {reporter}")[
        "health"].values()
    return shown


def queues_of(port, reporter):
    found = devlink(f"health diagnose pci/{port.card.address} reporter {reporter}")["queues"]
    return [queue for queue in found if queue["port"] == port.number]


def frames_pass(sender, receiver):
    """Try once, from every CPU, with flows enough for each receive queue."""
    tap = receiver.tap()
    tap.drain()
    waiting = set()
    for cpu in range(CPUS):
        with on_cpu(cpu):
            for flow in range(FLOWS):
                frame = frames.Flow(receiver.mac(), "10.9.0.1", "10.9.0.2", socket.IPPROTO_UDP,
                                    ports=(4000 + flow, 9 + cpu)).frame(frames.noise(100, flow))
                frame = frame[:6] + frames.mac_bytes(sender.mac()) + frame[12:]
                waiting.add(frame)
                sender.try_send(frame)
    deadline = time.monotonic() + TRY_SECONDS
    while waiting and (received := tap.receive(deadline - time.monotonic())):
        waiting.discard(received.frame)
    return not waiting


@contextmanager
def unharmed(port, far):
    """The interface, its settings and a connection through it outlast what happens inside."""
    def snapshot():
        addresses = [each["local"] for each in port.describe("address")["addr_info"]]
        return port.name, port.index(), addresses, port.settings()

    sriov.settle(port, far)
    before, ends = snapshot(), traffic.connect(port, far, far.address[4])
    yield
    sriov.check(port, far)
    assert snapshot() == before
    assert traffic.pump(*ends, b"the same connection") == b"the same connection"


def cqns(port):
    return {(reporter, place): queue["cqn"] for reporter in ("rx", "tx")
            for place, queue in enumerate(queues_of(port, reporter))}


def break_queue(card, port, fault, place):
    """The send queues of XDP come after the stack's."""
    kind, reporter = fault.split()
    queue = queues_of(port, reporter)[place]
    card.labctl(f"inject {kind} {queue['cqn' if kind == 'cq-overrun' else 'qpn']}")


@contextmanager
def replacing(port, *wanted):
    """Just these queues get new CQs, or all if none is named."""
    def changed():
        return {queue for queue, cqn in cqns(port).items() if cqn != before[queue]}

    before = cqns(port)
    yield
    eventually(lambda: bool(changed()))
    assert changed() == set(wanted or before)


def check_queue_fault(card, function, port, far, fault, place=0):
    reporter = fault.split()[1]
    sriov.settle(port, far)
    errors = health(function, reporter)["error"]

    with card.counting() as rise, unharmed(port, far), replacing(port, (reporter, place)):
        break_queue(card, port, fault, place)
        with on_cpu(0):
            port.try_send(frames.plain(far.mac()))
        eventually(lambda: health(function, reporter)["error"], errors + 1)

    assert rise["resets"] == 0
    assert health(function, reporter)["state"] == "healthy"
    assert f"port {port.number}, queue {place}: " in read(function.sysfs / "last_fault")


def seconds_to_notice_a_stall(card, port, far, log):
    """The kernel's log has the guest's own times, which a busy host does not stretch."""
    break_queue(card, port, "queue-stall tx", 0)
    with on_cpu(0):
        port.send(frames.plain(far.mac()))
    write("/dev/kmsg", "the stall begins\n")
    eventually(lambda: log.has("send queue 0: stalled"), patience=PATIENCE + UNSEEN_HOLD_SECONDS)
    began, noticed = (float(re.findall(rf"\[ *([\d.]+)\].*{words}", run("dmesg"))[-1])
                      for words in ("the stall begins", "send queue 0: stalled"))
    return noticed - began


def check_pause(card, owner, port, far, seconds):
    """On a line this slow, one pause frame outlasts any delay of the guest that renews it."""
    def pause(quanta):
        far.send(frames.ethernet("01:80:c2:00:00:01", 0x8808, struct.pack(">HH42x", 1, quanta)))

    before, held = health(port.card, "tx")["error"], frames.plain(far.mac())
    pauses = owner.query.stats()["rx_pause"]
    port.undo.callback(card.labctl, "bottleneck 1 off")
    card.labctl("bottleneck 1 rate=1 line=1")
    far.tap().drain()
    pause(0xffff)
    eventually(lambda: owner.query.stats()["rx_pause"] > pauses)
    port.send(held)
    for _ in range(10 * (seconds + 1)):
        pause(0xffff)
        time.sleep(0.1)
    assert not far.tap().receive(0)
    pause(0)
    assert traffic.collect(far.tap(), 1) == [held]
    assert health(port.card, "tx")["error"] == before


def report_bus_error(card, error):
    """The second kind is fatal, so the kernel resets the bus."""
    run("modprobe aer_inject")
    with open("/dev/aer_inject", "wb", buffering=0) as injector:
        injector.write(struct.pack("BxxxI24x", int(card.address[5:7], 16), BUS_ERRORS[error]))


def bus_error(card, error):
    starts = card.counters()["cmd_INIT_HCA"]
    report_bus_error(card, error)
    eventually(lambda: card.counters()["cmd_INIT_HCA"] > starts, patience=2 * PATIENCE)


def suspend():
    """Suspend every device and resume it. The lab's shares cannot bear that, so they sit it out."""
    driver = Path("/sys/bus/virtio/drivers/9pnet_virtio")
    shares = [words for words in map(str.split, read("/proc/mounts").splitlines())
              if words[2] == "9p"]
    devices = [path.name for path in driver.glob("virtio*")]
    run("umount " + " ".join(words[1] for words in shares))
    for name in devices:
        write(driver / "unbind", name)
    try:
        write("/sys/power/pm_test", "devices")
        write("/sys/power/state", "freeze")
    finally:
        for name in devices:
            write(driver / "bind", name)
        for tag, place, _, options, *_ in shares:
            run(f"mount -t 9p -o {options} {tag} {place}")
