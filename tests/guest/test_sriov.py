# SPDX-License-Identifier: GPL-2.0
"""VFs carry traffic and leave nothing behind, whichever drivers the PF and the VFs have."""

import pytest

from rig import frames, recovery, sriov, traffic
from rig.setup import DRIVER, VF_DRIVER, needs_recent_firmware, only, our_vf_only
from rig.sriov import check, expect, frame_from
from rig.system import eventually, error_of, read, run

pytestmark = pytest.mark.machine("sriov")

FRAME_OVERHEAD = 26
OPTIONAL_COMMANDS = ("QUERY_IF_STAT", "CONFIG_DEV", "ACCESS_REG")


@pytest.mark.smoke
def test_traffic(host, vfs):
    first, second = (vf.start() for vf in vfs)
    for other in host.far, second, host.near:
        check(first, other)
        traffic.check_udp(first, other, 4, [1, 100, 1472, 5000])
    traffic.check_ping(host.far, second.address[4], [0, 1472])


def test_second_port(host, vfs):
    port = vfs[0].start(2)
    with host.card.counting() as rise:
        check(port, host.near)
    assert rise["port2_tx_bytes"] > 100_000
    check(port, host.far)


def test_frames_go_only_where_they_are_wanted(host, vfs):
    first, second = (vf.start() for vf in vfs)
    joined, other = frames.multicast(1), frames.multicast(2)
    first.join("multicast", joined)
    second.join("multicast", other)
    wanted = [joined, frames.BROADCAST, first.mac()]
    unwanted = [other, second.mac(), host.near.mac(), frames.STRANGER]
    for sender in host.far, second, host.near:
        offered = [frame_from(sender.mac(), mac) for mac in unwanted + wanted]
        expect(sender, first, offered, offered[len(unwanted):])


def test_own_broadcast_does_not_come_back(host, vfs):
    port = vfs[0].start()
    sriov.settle(port, host.far)
    frame = frame_from(port.mac(), frames.BROADCAST)
    port.tap().drain()
    expect(port, host.near, [frame], [frame])
    host.near.send(marker := frames.plain(port.mac()))
    assert port.tap().receive().frame == marker


def test_vf_chooses_its_own_address_and_vlan(host, vfs):
    port = vfs[0].start()
    old = port.mac()
    port.set_mac(frames.unicast(7))
    offered = [frames.plain(old), frames.plain(frames.unicast(7))]
    expect(host.far, port, offered, offered[1:])
    for number, each in enumerate((port, host.far), 1):
        each.ip(f"address add 10.1.0.{number}/24 dev {each.add_vlan(100)}")
    traffic.check_tcp(port, host.far, "10.1.0.2", 100_000)


@only(VF_DRIVER == "stock" != DRIVER, "distributions load stock's mlx4_ib in every guest")
def test_vf_with_its_rdma_driver_loaded(host, vfs, log):
    port = vfs[0].start()
    run("modprobe mlx4_ib")
    host.undo.callback(run, "rmmod mlx4_ib")
    eventually(lambda: len(list(vfs[0].sysfs.glob("infiniband/*"))), 1)
    assert read(next(vfs[0].sysfs.glob("infiniband/*/ports/1/pkeys/0"))) == "0xffff"
    check(port, host.far)
    assert not log.has("was refused")


def test_vf_changes_its_queues(host, vfs):
    port = vfs[0].start()
    for option, words in ("-G", "rx 256 tx 128"), ("-L", "rx 1 tx 1"), ("-L", "rx 2 tx 2"):
        port.ethtool(option, words)
        check(port, host.far)


def test_link_follows_the_cable(host, vfs):
    port = vfs[0].start()
    eventually(port.running)
    host.card.labctl("inject link-down 1")
    eventually(port.running, False)
    host.card.labctl("inject link-up 1")
    check(port, host.far)


def test_port_is_open_while_any_function_uses_it(host, vfs):
    first, second = (vf.start() for vf in vfs)
    host.near.down()
    second.down()
    check(first, host.far)
    first.down()
    eventually(lambda: host.near.in_card("open"), 0)


def test_mtu_is_the_largest_that_any_function_asks_for(host, vfs):
    first, second = (vf.start() for vf in vfs)
    host.far.set_mtu(9000)
    for port, mtu, largest in ((first, 9000, 9000), (second, 4000, 9000), (host.near, 2000, 9000),
                               (first, 1500, 4000), (second, 1500, 2000)):
        port.set_mtu(mtu)
        eventually(lambda: host.near.in_card("mtu"), largest + FRAME_OVERHEAD)
        widest = max(first, second, host.near, key=lambda each: each.mtu())
        sriov.settle(widest, host.far)
        traffic.check_udp(host.far, widest, 4, [largest - 28])
        traffic.check_udp(widest, host.far, 4, [largest - 28])


def test_vf_cannot_change_pause(host, vfs):
    port = vfs[0].start()
    for pf, vf in (1, 0), (0, 1):
        host.near.query.set("pause", {"rx": pf, "tx": pf})
        error_of(port.query.set, "pause", {"rx": vf, "tx": vf})
        assert host.near.in_card("rx_pause", "tx_pause") == (pf, pf)
        port.down()
        port.up()
        check(port, host.far)
        assert host.near.in_card("rx_pause", "tx_pause") == (pf, pf)


def busy(host, vf):
    port = vf.start()
    port.join("multicast", *map(frames.multicast, range(5)))
    port.join("unicast", frames.unicast(1))
    check(port, host.far)
    return port


@pytest.mark.smoke
@pytest.mark.parametrize("flr", [False, True], ids=["unbind", "unbind-and-flr"])
def test_vf_is_used_again(host, vfs, flr):
    witness = vfs[1].start()
    check(witness, host.far)
    before = host.objects()
    for _ in range(2):
        busy(host, vfs[0])
        assert host.objects()["qps"] > before["qps"]
        vfs[0].unbind()
        if flr:
            vfs[0].reset()
        eventually(host.objects, before)
    check(witness, host.far)


@our_vf_only("stock's VF takes minutes to give up on a channel that was reset")
def test_flr_under_a_running_driver(host, vfs):
    witness = vfs[1].start()
    check(witness, host.far)
    before = host.objects()
    port = busy(host, vfs[0])
    vfs[0].reset()
    check(witness, host.far)
    check(port, host.far)
    vfs[0].unbind()
    eventually(host.objects, before)


@our_vf_only("a cloud's host may refuse any of these")
@needs_recent_firmware
@pytest.mark.parametrize("command", OPTIONAL_COMMANDS)
def test_vf_does_without_an_optional_command(host, vfs, command):
    with host.card.failing(f"1 opcode={command} count=1000000"), host.card.counting() as rise:
        port = vfs[0].start()
        check(port, host.far)
        port.ethtool("")
        assert port.query.stats()["rx_packets"] > 0
        vfs[0].shown()
    assert rise["commands_failed"] > 0


def test_single_port_vfs(host):
    on_1, on_2, on_both = host.prepare(sriov.options_for("1,1,1")).vfs
    pf_ids = {port.number: port.describe()["phys_port_id"] for port in host.pair.ports}
    for vf, numbers in (on_1, [1]), (on_2, [2]), (on_both, [1, 2]):
        vf.bind()
        eventually(lambda: len(vf.interfaces()), len(numbers))
        assert [read(vf.sysfs / "net" / name / "phys_port_id")
                for _, name in sorted(vf.interfaces().items())] == [pf_ids[n] for n in numbers]

    first, second = (vf.start(*vf.interfaces()) for vf in (on_1, on_2))
    for port, beside, number in (first, host.near, 1), (second, host.far, 2):
        frame = frame_from(port.mac(), frames.STRANGER, 1000)
        check(port, beside)
        with host.card.counting() as rise:
            port.send(*[frame] * 20)
            sriov.settle(port, beside)
        assert rise[f"port{number}_tx_bytes"] >= 20_000 > rise[f"port{3 - number}_tx_bytes"]
    check(first, second)


@only(DRIVER == "stock" and VF_DRIVER == "ours", "test_sriov_recovery.py has our PF")
def test_a_stall_under_a_pf_that_does_not_tell_of_pauses(host, vfs, log):
    port = vfs[0].start()
    with recovery.unharmed(port, host.far):
        seconds = recovery.seconds_to_notice_a_stall(host.card, port, host.far, log)
    assert seconds > 2 * recovery.STALL_SECONDS
