# SPDX-License-Identifier: GPL-2.0
"""Flow rules from ethtool, tc and aRFS, and the devlink parameter that allows them."""

import json
import re
from pathlib import Path
from socket import IPPROTO_TCP, IPPROTO_UDP

import pytest

from rig import frames, recovery, traffic
from rig.port import Tap
from rig.setup import (CPUS, PROFILE, needs_default_steering, needs_flow_steering,
                       needs_recent_firmware, needs_recent_kernel, only, ours_only, stock_fails)
from rig.system import CommandFailed, eventually, on_cpu, read, run, write

DROPPED = None
LOAD_QUEUE, ADD, RETURN, KEPT = (0x20, -0x1000 + 24), 0x04, 0x16, 63
no_flower = ours_only("stock offloads no tc filters")
no_switch = ours_only("stock has only the module option")


class Watch:
    """Tells which queue a frame takes. RSS leads to queue 0 alone, so any other is a rule's."""

    def __init__(self, pair):
        self.pair, self.near = pair, pair.near
        self.near.query.spread(1)
        self.near.undo.callback(self.near.query.spread)
        pair.settle()
        self.tap = Tap(self.near, [LOAD_QUEUE, (ADD, KEPT), (RETURN, 0)])

    def flow(self, protocol=IPPROTO_UDP, ports=(4000, 5000), source="10.9.0.1", mac=None):
        return frames.Flow(mac or self.near.mac(), source, "10.9.0.2", protocol, ports).frame(
            bytes(100))

    def queue(self, frame):
        """The card has dealt with the frame once it has counted it, in one way or the other."""
        def fate():
            now = self.pair.card.counters()
            return next(([name] for name in fates if now[name] > before[name]), None)

        fates = "port1_drop_qp_state", "port1_rx_frames"
        self.tap.drain()
        before = self.pair.card.counters()
        self.pair.far.send(frame)
        eventually(lambda: bool(fate()))
        if fate() == ["port1_drop_qp_state"]:
            return DROPPED
        # The tap puts a stripped tag back.
        return len(next(self.tap.ours()).frame) - KEPT - 1 - 4 * (frame[12:14] == b"\x81\0")

    def queues(self, *offered):
        return [self.queue(frame) for frame in offered]

    def ntuple(self, words):
        self.near.undo.callback(self.forget_ntuples)
        self.near.ethtool("-N", f"flow-type {words}")

    def ntuples(self):
        return list(map(int, re.findall(r"Filter: (\d+)", self.near.ethtool("-n"))))

    def forget_ntuples(self):
        for location in self.ntuples():
            self.near.ethtool("-N", f"delete {location}")

    def start_tc(self):
        self.near.ethtool("-K", "hw-tc-offload on")
        run(f"tc qdisc add dev {self.near.name} ingress")
        self.near.undo.callback(run, f"tc qdisc del dev {self.near.name} ingress")

    def flower(self, prio, protocol, words, verb="add"):
        run(f"tc filter {verb} dev {self.near.name} ingress {f'prio {prio}' if prio else ''} "
            f"protocol {protocol} flower skip_sw {words}")


@pytest.fixture
def watch(pair):
    return Watch(pair)


@needs_flow_steering
def test_ntuple_matches(watch):
    watch.ntuple("udp4 dst-port 5001 action 1 loc 3")
    watch.ntuple("tcp4 src-ip 10.9.0.1 dst-ip 10.9.0.2 src-port 4000 action 1 loc 4")
    watch.ntuple("ip4 src-ip 10.9.0.7 action -1 loc 255")
    assert watch.ntuples() == [3, 4, 255]
    assert "Dest port: 5001 mask: 0x0" in watch.near.ethtool("-n", "rule 3")
    assert watch.queues(
        watch.flow(ports=(1, 5001)), watch.flow(), watch.flow(IPPROTO_TCP),
        watch.flow(IPPROTO_TCP, (1, 5001)), watch.flow(source="10.9.0.7"),
        watch.flow(ports=(1, 5001), source="10.9.0.7")) == [1, 0, 1, 0, DROPPED, 1]


@needs_flow_steering
def test_ntuple_matches_ethernet_fields(watch, near):
    near.add_vlan(8)
    near.add_vlan(9)
    watch.ntuple(f"ether dst {near.mac()} proto {frames.EXPERIMENTAL} action 1 loc 0")
    watch.ntuple("udp4 vlan 9 action -1 loc 1")
    watch.ntuple(f"tcp4 dst-mac {frames.STRANGER} action 1 loc 2")
    assert watch.queues(
        frames.plain(near.mac(), 100), watch.flow(), frames.tagged(watch.flow(), 9, 3),
        frames.tagged(watch.flow(), 8), watch.flow(IPPROTO_TCP, mac=frames.STRANGER),
        watch.flow(IPPROTO_TCP)) == [1, 0, DROPPED, 0, 1, 0]


@needs_flow_steering
@ours_only("stock does not recover from this")
def test_a_rule_outlasts_faults_of_queues(watch, near, card):
    """The rule's QP names the first queue's CQ, so that one cannot be replaced alone."""
    watch.ntuple("udp4 dst-port 5001 action 1 loc 3")
    for place, replaced in (1, [("rx", 1)]), (0, []):
        with recovery.replacing(near, *replaced):
            recovery.break_queue(card, near, "qp-error rx", place)
        assert watch.queues(watch.flow(ports=(1, 5001)), watch.flow()) == [1, 0]


@needs_flow_steering
def test_ntuple_is_replaced_and_deleted(watch, near, card):
    rules = card.state("rules")
    for action, queue in (1, 1), (-1, DROPPED), (1, 1):
        watch.ntuple(f"udp4 dst-port 5000 action {action} loc 7")
        assert (watch.queue(watch.flow()), card.state("rules")) == (queue, rules + 1)
    near.ethtool("-N", "delete 7")
    assert (watch.queue(watch.flow()), card.state("rules")) == (0, rules)


NTUPLE_REFUSALS = {
    "udp4 src-ip 10.0.0.0 m 0.0.0.255 action 1 loc 1": "whole fields",
    "udp4 dst-port 80 m 0xff action 1 loc 1": "whole fields",
    "udp4 tos 4 action 1 loc 1": "matches only",
    "udp6 dst-port 80 action 1 loc 1": "matches only",
    f"ether src {frames.SENDER} action 1 loc 1": "matches only",
    "ip4 l4proto 1 action 1 loc 1": "only TCP and UDP",
    "udp4 dst-port 80 action 99 loc 1": "no receive queue 99",
    "udp4 dst-port 80 action 1 loc 256": "from 0 to 255"}


@needs_flow_steering
@stock_fails("gives no reasons")
def test_ntuple_refusals(watch, log):
    watch.ntuple("udp4 dst-port 5000 action 1 loc 1")
    for words, reason in NTUPLE_REFUSALS.items():
        lines = len(log.lines())
        with pytest.raises(CommandFailed):
            watch.ntuple(words)
        assert reason in " ".join(log.lines()[lines:]), words
    assert (watch.ntuples(), watch.queue(watch.flow())) == ([1], 1)


@needs_flow_steering
@stock_fails("has taken out the old rule by then")
def test_replacement_that_the_card_refuses(watch, card):
    watch.ntuple("udp4 dst-port 5000 action 1 loc 1")
    with card.failing("1 opcode=FLOW_STEERING_ATTACH"), pytest.raises(CommandFailed):
        watch.ntuple("udp4 dst-port 5000 action -1 loc 1")
    assert watch.queue(watch.flow()) == 1


@needs_flow_steering
@ours_only("stock forgets its rules")
@pytest.mark.parametrize("event", ["resize", "failed-resize", "reopen", "address",
                                   pytest.param("restart", marks=pytest.mark.slow)])
def test_rules_survive(pair, watch, near, card, event):
    watch.ntuple("udp4 dst-port 5000 action 1 loc 1")
    watch.start_tc()
    watch.flower(1, "ip", "ip_proto tcp action drop")
    rules = card.state("rules")
    if event == "resize":
        near.ethtool("-G", "rx 512")
    elif event == "failed-resize":
        with card.failing("2 opcode=FLOW_STEERING_ATTACH"), pytest.raises(CommandFailed):
            near.ethtool("-G", "rx 512")
    elif event == "reopen":
        near.down()
        near.up()
    elif event == "address":
        near.set_mac(frames.unicast(9))
    else:
        card.restart()
    pair.settle()
    assert watch.queues(watch.flow(), watch.flow(IPPROTO_TCP)) == [1, DROPPED]
    eventually(lambda: card.state("rules"), rules)


@needs_flow_steering
@no_flower
@needs_recent_kernel
def test_flower(watch, near, card):
    near.add_vlan(9)
    watch.start_tc()
    rules = card.state("rules")
    watch.flower(0, "ip", "src_ip 10.9.0.7 action drop")
    watch.flower(2, "ip", "ip_proto udp dst_port 5001 action skbedit queue_mapping 1 skip_sw")
    watch.flower(1, "802.1q", "vlan_id 9 vlan_ethtype ip ip_proto udp action drop")
    watch.flower(3, hex(frames.EXPERIMENTAL), f"dst_mac {frames.BROADCAST} action drop")
    assert run(f"tc filter show dev {near.name} ingress").count("in_hw_count 1") == 4
    assert watch.queues(
        watch.flow(), watch.flow(source="10.9.0.7"), watch.flow(ports=(1, 5001), source="10.9.0.7"),
        frames.tagged(watch.flow(ports=(1, 5001)), 9), frames.plain(frames.BROADCAST, 100),
        frames.plain(near.mac(), 100)) == [0, DROPPED, 1, DROPPED, DROPPED, 0]

    for option, words in ("-L", "rx 1 tx 1"), ("-K", "hw-tc-offload off"):
        with pytest.raises(CommandFailed):
            near.ethtool(option, words)
    run(f"tc filter del dev {near.name} ingress")
    assert (watch.queue(watch.flow(source="10.9.0.7")), card.state("rules")) == (0, rules)


@needs_flow_steering
@no_flower
def test_flower_leaves_software_its_filters(watch, near):
    watch.start_tc()
    run(f"tc filter add dev {near.name} ingress protocol ip flower action drop")
    assert "not_in_hw" in run(f"tc filter show dev {near.name} ingress")


FLOWER_REFUSALS = [
    (1, "ip", "src_ip 10.0.0.0/8 action drop", "whole fields"),
    (1, "ipv6", "ip_proto udp action drop", "only over IPv4"),
    (1, "ipv6", "src_ip fd00::1 action drop", "matches only"),
    (1, "ip", "ip_proto icmp action drop", "only TCP and UDP"),
    (1, "ip", "ip_proto tcp dst_port 10-20 action drop", "single ports"),
    (1, "ip", "ip_flags frag action drop", "matches only"),
    (1, "ip", f"src_mac {frames.SENDER} action drop", "src_mac"),
    (1, "802.1q", "vlan_id 5 vlan_prio 3 action drop", "vlan_id"),
    (1, "ip", "action pass", "the one action"),
    (1, "ip", "action drop hw_stats immediate", "does not count"),
    (1, "ip", "action skbedit queue_mapping 99 skip_sw", "no receive queue 99"),
    (5000, "ip", "action drop", "prio from 1")]


@needs_flow_steering
@no_flower
@needs_recent_kernel
def test_flower_refusals(watch, card):
    watch.start_tc()
    rules = card.state("rules")
    for *request, reason in FLOWER_REFUSALS:
        with pytest.raises(CommandFailed, match=reason):
            watch.flower(*request)
    assert card.state("rules") == rules


def reverse_the_interrupts(pair):
    """Port 1 has the first vectors. Give the first queue the last CPU, and so on."""
    near, pattern = pair.near, rf"(?m)^\s*(\d+):.*mlx4-(\d+)@{pair.card.address}"
    for irq, vector in re.findall(pattern, read("/proc/interrupts")):
        write(f"/proc/irq/{irq}/smp_affinity_list", -int(vector) % CPUS)
    # An interrupt moves when it next fires.
    offered = [pair.flow(near, 4, IPPROTO_UDP, ports=(at, 9)).frame(bytes(20)) for at in range(32)]
    tap = near.tap()
    pair.far.send(*offered)
    assert len(traffic.collect(tap, len(offered))) == len(offered)


@needs_flow_steering
@pytest.mark.parametrize("cpus", ["0", "1", pytest.param("010", marks=stock_fails(
    "leads a flow past RSS, and RFS does not know it again without its hash"))])
def test_arfs_follows_the_reader(pair, near, far, card, cpus):
    reverse_the_interrupts(pair)
    near.ethtool("-K", "ntuple on")
    for path in (Path("/proc/sys/net/core/rps_sock_flow_entries"),
                 *card.sysfs.glob(f"net/{near.name}/queues/rx-*/rps_flow_cnt")):
        write(path, 256)
        near.undo.callback(write, path, 0)
    client, server = traffic.connect(far, near, near.address[4])
    tap = Tap(near, [LOAD_QUEUE, (ADD, KEPT), (RETURN, 0)])

    def queue_taken():
        client.send(bytes(100))
        server.recv(100)
        received = list(iter(lambda: tap.receive(0), None))
        return [len(got.frame) - KEPT - 1 for got in received if got.frame[23] == IPPROTO_TCP][-1]

    for cpu in map(int, cpus):
        with on_cpu(cpu):
            eventually(queue_taken, CPUS - 1 - cpu)


@needs_flow_steering
@pytest.mark.slow
def test_arfs_reaches_a_queue_that_rss_leaves_out(pair, near, far, card):
    near.query.spread(1)
    near.undo.callback(near.query.spread)
    test_arfs_follows_the_reader(pair, near, far, card, "0")


@needs_flow_steering
@ours_only("stock removes old rules only when it adds a new one")
@pytest.mark.slow
def test_arfs_rules_expire(pair, near, far, card):
    test_arfs_follows_the_reader(pair, near, far, card, "01")
    rules = card.state("rules")
    near.ethtool("-G", "rx 512")
    eventually(lambda: card.state("rules"), rules)
    write(card.sysfs / f"net/{near.name}/queues/rx-0/rps_flow_cnt", 0)
    eventually(lambda: card.state("rules") < rules, patience=10)


def steering_command(card, value):
    return (f"devlink dev param set pci/{card.address} name flow_steering value {value} "
            "cmode runtime")


def steering_shown(card):
    shown = json.loads(run(f"devlink -j dev param show pci/{card.address} name flow_steering"))
    return (shown["param"][f"pci/{card.address}"][0]["values"][0]["value"], card.state("steering"),
            int(read("/sys/module/mlx4_core/parameters/log_num_mgm_entry_size")))


@needs_default_steering
@needs_recent_firmware
@no_switch
@pytest.mark.slow
def test_steering_is_turned_on_under_the_netdevs(pair, watch, near, card, log):
    watch.start_tc()
    with pytest.raises(CommandFailed, match="devlink dev param set .* flow_steering"):
        watch.flower(1, "ip", "action drop")
    with pytest.raises(CommandFailed):
        watch.ntuple("udp4 dst-port 5000 action 1")
    assert log.has(steering_command(card, "true"))
    assert steering_shown(card) == (False, "b0", 10)
    index, features = near.index(), near.query.features()

    run(steering_command(card, "true"))
    pair.check()
    assert (near.index(), steering_shown(card)) == (index, (True, "dmfs", -1))
    assert "tx-udp_tnl-segmentation" in near.query.features()
    watch.ntuple("udp4 dst-port 5000 action 1")
    assert watch.queue(watch.flow()) == 1

    run(steering_command(card, "false"))
    pair.check()
    assert (steering_shown(card), near.query.features()) == ((False, "b0", 10), features)
    assert log.has("rule is not in force")


@needs_default_steering
@needs_recent_firmware
@no_switch
@pytest.mark.slow
@needs_recent_kernel
def test_steering_that_does_not_start_is_undone(pair, card):
    with card.failing("1 opcode=INIT_HCA"), pytest.raises(CommandFailed, match="nothing changes"):
        run(steering_command(card, "true"))
    pair.check()
    assert steering_shown(card) == (False, "b0", 10)


@needs_default_steering
@only(PROFILE != "cx3pro", "needs older firmware")
@no_switch
@pytest.mark.slow
@needs_recent_kernel
def test_steering_is_refused(card):
    reason = {"cx3": "management controller", "cx2": "no device-managed steering"}[PROFILE]
    with card.counting() as rise, pytest.raises(CommandFailed, match=reason):
        run(steering_command(card, "true"))
    assert rise["resets"] == 0
