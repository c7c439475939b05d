# SPDX-License-Identifier: GPL-2.0
"""Faults of queues, interrupts and the bus, on a native PF. rig/recovery.py has the checks."""

import errno
import itertools
import socket
import subprocess
from pathlib import Path

import pytest

from rig import faults, frames, qcn, recovery, traffic, xdp
from rig.recovery import QUEUE_FAULTS, frames_pass, health, queues_of
from rig.setup import STEERING, needs_debug_kernel, needs_recent_firmware, only, ours_only
from rig.system import error_of, eventually, on_cpu, read, run, write

pytestmark = ours_only("stock does not recover from these")
slow = pytest.mark.slow

HAS_FLOW_RULES = STEERING.startswith("dmfs")
FRAMES_PAST_MAPPINGS = 160
HEAT, CABLE, CQ_ERROR, QP_FATAL, COMMAND, LINK = 0x1b, 0x3e, 0x04, 0x05, 0x0a, 0x09


@pytest.mark.parametrize("fault", QUEUE_FAULTS)
def test_a_broken_queue_is_replaced(pair, near, far, card, fault):
    recovery.check_queue_fault(card, card, near, far, fault)


def test_receive_queues_break_in_turn(pair, near, far, card):
    """The RSS QP names the CQ of one of them, so it has to move each time."""
    for place, fault in enumerate(2 * QUEUE_FAULTS[-2:]):
        recovery.check_queue_fault(card, card, near, far, fault, place % 2)
        assert frames_pass(far, near)


@pytest.mark.parametrize("fault", ["qp-error rx", "qp-error tx"])
def test_a_queue_under_xdp_is_replaced_with_its_send_queue(pair, near, far, card, fault):
    """The program has itself been replaced, which needs no new queues."""
    for action in xdp.DROP, xdp.TX:
        xdp.attach(near, xdp.verdict(action))
    sender = len(queues_of(near, "tx")) - len(queues_of(near, "rx"))
    with recovery.replacing(near, ("rx", 0), ("tx", sender)):
        recovery.break_queue(card, near, fault, sender if "tx" in fault else 0)
    batch = [frames.plain(frames.BROADCAST, 100, seed) for seed in range(10)]
    far.tap().drain()
    far.send(*batch)
    assert sorted(traffic.collect(far.tap(), len(batch))) == sorted(batch)


@slow
def test_replacing_a_receive_queue_with_each_command_failing(pair, near, far, card, log):
    def mended():
        return sum("rebuilt" in line or "runs again" in line for line in log.lines())

    def attempt(fault):
        near.down()     # So that the RSS QP has to move each time.
        near.up()
        pair.settle()
        before, queue = mended(), queues_of(near, "rx")[0]
        with fault as fired:
            card.labctl(f"inject qp-error {queue['qpn']}")
            eventually(lambda: mended() > before)
        eventually(lambda: frames_pass(far, near))
        return fired

    xdp.attach(near, xdp.verdict(xdp.PASS))
    assert faults.sweep(faults.failing_command(card), attempt, itertools.count(1)) > 10


@slow
@needs_debug_kernel
def test_a_receive_queue_that_breaks_while_there_is_no_memory(pair, near, far, card):
    with recovery.unharmed(near, far):
        queue = queues_of(near, "rx")[1]
        with faults.no_memory("mlx4_en", "failslab") as failures:
            card.labctl(f"inject qp-error {queue['qpn']}")
            eventually(lambda: failures() > 2)
        eventually(lambda: frames_pass(far, near))


@slow
@needs_recent_firmware
def test_a_stall_is_noticed_soon_on_a_queue_that_is_not_full(pair, near, far, card, log):
    assert recovery.seconds_to_notice_a_stall(card, near, far, log) < recovery.STALL_SECONDS
    pair.check()


@slow
@needs_recent_firmware
def test_a_queue_that_is_paused_is_left_alone(pair, near, far, card):
    recovery.check_pause(card, near, near, far, recovery.STALL_SECONDS)


@slow
@needs_recent_firmware
def test_the_card_is_restarted_if_new_queues_stall_too(pair, near, far, card):
    starts = card.counters()["cmd_INIT_HCA"]
    card.labctl("inject tx-stall 1")
    with on_cpu(0):
        eventually(lambda: near.try_send(frames.plain(far.mac())) is not None
                   and card.counters()["cmd_INIT_HCA"] > starts)
    pair.check()


def test_lost_interrupts(pair, near, far, card, log):
    with card.counting() as rise:
        for _ in range(2):
            card.labctl("inject lost-interrupts 1")
            near.ethtool("-S")
            pair.check()
        card.labctl("inject lost-interrupts 0")
        eventually(lambda: log.has("interrupt", "was lost"))
    assert rise["resets"] == 0


def test_events_that_make_no_sense_are_ignored(pair, card, dice):
    with card.counting() as rise:
        for kind in CQ_ERROR, QP_FATAL, 0x01, 0x10, 0x12, 0x14, 0x1d:
            for word in 0, 0xffffff, dice.randrange(1 << 20, 1 << 24):
                card.labctl(f"inject event {kind} {dice.randrange(256)} {word}")
        for port in 0, 3:
            card.labctl(f"inject event {LINK} 1 {port << 28}")
        pair.check()
    assert rise["resets"] == rise["cmd_RST2INIT_QP"] == 0


@needs_recent_firmware
def test_heat_and_a_bad_cable_get_one_line_each(pair, card, log):
    card.labctl(f"inject event {HEAT} 0 {111 << 16 | 105}")
    card.labctl(f"inject event {CABLE} 1 0")
    eventually(lambda: [sum(words in line for line in log.lines())
                        for words in ("too hot: 111 C, and the limit is 105 C", "cable is faulty")],
               [1, 1])
    pair.check()


def test_a_restart_that_fails_is_tried_again(pair, card):
    starts = card.counters()["cmd_INIT_HCA"]
    with card.failing("1 opcode=INIT_HCA") as fired:
        card.labctl("inject fatal")
        eventually(lambda: card.counters()["cmd_INIT_HCA"], starts + 2)
    assert fired
    pair.check()
    eventually(lambda: health(card, "fw")["state"], "healthy")


@slow
@needs_recent_firmware
@pytest.mark.parametrize("command", [
    "CONGESTION_CTRL", "SET_PORT", "QUERY_HCA", "ACCESS_REG",
    pytest.param("FLOW_STEERING_ATTACH", marks=only(HAS_FLOW_RULES, "needs flow steering"))])
def test_restart_with_each_such_command_failing(bench, pair, near, card, log, command):
    def in_card():
        return (card.qcn(1, 3), card.classes(1), card.state("rules", "port1_mtu"), near.settings(),
                near.ethtool(""), near.ethtool("-T"))

    def attempt(fault):
        runs = sum("runs again" in line for line in log.lines())
        with fault as fired:
            card.restart()
            eventually(lambda: sum("runs again" in line for line in log.lines()) > runs)
        pair.settle()
        eventually(in_card, before)
        return fired

    bench.spoil()
    tuning = qcn.Staging(card, 1)
    tuning.top.mkdir()
    tuning.stage({(3, "rpg_ai_rate"): 77})
    tuning.apply()
    near.run(f"dcb ets set dev {near.name} tc-tsa all:ets tc-bw 0:60 1:40 prio-tc 3:1")
    near.ethtool("-s", "speed 10000 autoneg off")
    if HAS_FLOW_RULES:
        near.ethtool("-N", "flow-type udp4 dst-port 77 action -1 loc 1")
    pair.check()
    before = in_card()
    assert faults.sweep(lambda step: card.failing(f"{step} opcode={command}"), attempt,
                        itertools.count(1))


@slow
@needs_debug_kernel
def test_a_netdev_that_finds_no_memory_is_made_later(bench, card):
    bench.part()
    bench.spoil()
    client = next(card.sysfs.glob("mlx4_core.netdev.*"))
    driver = (client / "driver").resolve()
    write(driver / "unbind", client.name)
    with faults.failing_allocation("mlx4_en")(1):
        assert error_of(write, driver / "bind", client.name) == errno.ENOMEM
    bench.pair().check()


@slow
def test_function_reset(pair, near, far, card):
    with recovery.unharmed(near, far):
        write(card.sysfs / "reset_method", "flr")
        write(card.sysfs / "reset", 1)


@slow
@recovery.can_suspend
def test_suspend(pair, near, far, card):
    with card.counting() as rise, recovery.unharmed(near, far):
        recovery.suspend()
    assert rise["cmd_INIT_HCA"] == 1


@slow
@needs_debug_kernel
@pytest.mark.parametrize("knob", ["failslab", "fail_page_alloc"])
def test_service_returns_with_memory(pair, near, far, card, knob):
    near.query.set("rings", {"rx": 256})
    kept = traffic.udp_listener(near, 4, 9)     # Its pages cannot be used again.
    with recovery.unharmed(near, far), faults.no_memory("mlx4_en", knob) as failures:
        card.labctl(f"source 1 count=6000 rate=2000 size=1400 flows=8 dmac={near.mac()} "
                    f"dip={near.address[4]} sip={far.address[4]} dport=9")
        eventually(lambda: failures() > 20)
        card.labctl("source 1 stop")
    kept.close()


@slow
@pytest.mark.machine("few-mappings")
def test_service_returns_with_mappings(pair, near, far, card, log):
    """Each mapping takes a bounce buffer here, and there are few."""
    with recovery.unharmed(near, far):
        assert error_of(near.query.set, "rings", {"rx": 8192}) == errno.ENOMEM
    assert log.has("swiotlb buffer is full")

    flow = pair.flow(far, 4, socket.IPPROTO_TCP)
    frame = flow.frame(frames.noise(60_000))
    write(card.sysfs / f"net/{near.name}/queues/tx-0/byte_queue_limits/limit_min", 1 << 28)
    before = near.query.stats()
    with recovery.unharmed(near, far), on_cpu(0):
        card.labctl("inject tx-stall 1")
        for _ in range(FRAMES_PAST_MAPPINGS):
            near.send_offloaded(flow, frame, mss=1400)
        card.labctl("inject tx-resume 1")
    assert near.query.stats()["tx_dropped"] > before["tx_dropped"]
    assert near.query.stats()["tx_timeout"] == before["tx_timeout"]


@slow
@pytest.mark.parametrize("error", recovery.BUS_ERRORS)
def test_bus_error(pair, near, far, card, error):
    with card.counting() as rise, recovery.unharmed(near, far):
        recovery.bus_error(card, error)
    assert rise["cmd_INIT_HCA"] == 1


@slow
@pytest.mark.parametrize("moment", ["unnoticed", "noticed", "met by a command"])
def test_surprise_removal(bench, pair, near, card, log, moment):
    card.labctl("source 1 count=100000000 rate=500 flows=8 dip=10.9.0.2")
    card.labctl("inject removal 0")
    if moment == "met by a command":
        subprocess.run(["ethtool", "-t", near.name], capture_output=True)
    if moment != "unnoticed":
        eventually(lambda: log.has("gone from the bus"))
    write(card.sysfs / "remove", 1)
    assert not log.has("timed out")

    card.labctl("source 1 stop")
    card.labctl("inject return 0")
    write("/sys/bus/pci/rescan", 1)
    bench.pair().check()


@slow
def test_tracepoints(pair, near, card):
    tracing = Path("/sys/kernel/tracing")
    if not (tracing / "trace").exists():
        run(f"mount -t tracefs none {tracing}")
    write(tracing / "events/mlx4/enable", 1)
    near.undo.callback(write, tracing / "events/mlx4/enable", 0)
    with card.failing("1 opcode=HW_HEALTH_CHECK status=6"):
        subprocess.run(["ethtool", "-t", near.name], capture_output=True)
    trace = read(tracing / "trace")
    assert f"mlx4_command: {card.address} opcode=0x50 op_mod=0 in_mod=0x0 status=6" in trace
    assert f"mlx4_event: {card.address} type={COMMAND:#x}" in trace
