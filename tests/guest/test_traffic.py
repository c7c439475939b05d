# SPDX-License-Identifier: GPL-2.0
"""What goes in at one port comes out unchanged at the other."""

import itertools
import mmap
import socket
from pathlib import Path

import pytest

from rig import frames, traffic
from rig.setup import CPUS, KERNEL, only, ours_only
from rig.system import eventually, on_cpu, read

MAX_MTU = 9900
SO_ZEROCOPY, MSG_ZEROCOPY = 60, 0x4000000


def around(*sizes):
    return [size + step for size in sizes for step in (-1, 0, 1)]


def check_frames(sender, receiver, sizes):
    offered = [frames.plain(receiver.mac(), size) for size in sizes]
    arrived = traffic.delivered(sender, receiver, offered)
    assert [len(frame) for frame in arrived] == [max(size, frames.MINIMUM) for size in sizes]
    assert [len(sent) for sent, got in zip(offered, arrived) if not got.startswith(sent)] == []


@pytest.mark.smoke
def test_ping(pair, near, far, version):
    pair.use_ip(version)
    traffic.check_ping(near, far.address[version], [*range(0, 40, 3), 56, 1000, 1452, 5000])


@pytest.mark.smoke
def test_tcp(pair, near, far, version):
    pair.use_ip(version)
    traffic.check_tcp(near, far, far.address[version], 1_000_000)


@pytest.mark.smoke
def test_udp(pair, near, far, version):
    pair.use_ip(version)
    sizes = [*range(0, 80), *around(256, 1452, 1472), 4000, 60000]
    traffic.check_udp(near, far, version, sizes)
    traffic.check_udp(far, near, version, sizes[::5])


@pytest.mark.smoke
def test_frames_of_every_small_size_and_up_to_the_mtu(near, far):
    check_frames(near, far, [*range(15, 300), *around(512, 1024), 1513, 1514])


@pytest.mark.parametrize("mtu", [
    68, 1600, 4000, pytest.param(9000, marks=pytest.mark.smoke), MAX_MTU])
def test_frames_at_each_mtu(pair, near, far, mtu):
    pair.set_mtu(mtu)
    longest = mtu + frames.HEADER
    edges = around(*range(1536, longest, 1536), *range(2048, longest, 2048))
    sizes = [60, *range(61, longest, 97), *edges, longest - 1, longest]
    check_frames(near, far, [size for size in sizes if size <= longest])
    traffic.check_udp(near, far, 4, [mtu - 28, 2 * mtu])
    if mtu >= 576:
        traffic.check_tcp(near, far, size=50 * mtu)


def test_jumbo_udp(pair, near, far, version):
    pair.set_mtu(9000)
    pair.use_ip(version)
    traffic.check_udp(near, far, version, [1, 1473, *around(4096, 8952), 8972, 30000])
    traffic.check_ping(near, far.address[version], [2000, 4100, 8952])


def test_rings_wrap_with_descriptors_of_mixed_size(pair, near, far, dice):
    pair.ethtool("-G", "rx 256 tx 64")
    check_frames(near, far, [dice.choice([20, 44, 45, 60, 104, 105, 700]) for _ in range(1500)])


def test_small_tcp_writes(near, far):
    """The headers are in one buffer and the payload in another, even when both are inlined."""
    client, server = traffic.connect(near, far, far.address[4])
    errors = traffic.checksum_errors(far)
    for size in range(1, 120):
        assert traffic.pump(client, server, frames.noise(size)) == frames.noise(size)
    assert traffic.checksum_errors(far) == errors


@pytest.mark.parametrize("piece", [1, 50, 3000])
def test_packets_of_many_fragments(near, far, piece):
    client, server = traffic.connect(near, far, far.address[4])
    client.setsockopt(socket.SOL_SOCKET, SO_ZEROCOPY, 1)
    # Opens the congestion window, so that the pieces leave together.
    traffic.pump(client, server, bytes(200_000))
    pages = mmap.mmap(-1, 40 * mmap.PAGESIZE)
    pages.write(frames.noise(len(pages)))
    for count in 2, 3, 16, 17, 18, 40:
        pieces = [memoryview(pages)[n * mmap.PAGESIZE + n:][:piece] for n in range(count)]
        sent, got = client.sendmsg(pieces, [], MSG_ZEROCOPY), b""
        while len(got) < sent:
            got += server.recv(sent)
        intact = got == b"".join(pieces)[:sent]
        assert intact, f"{count} pieces"


@ours_only("stock hands the card packets above the size that it reports, which is a violation")
def test_big_tcp(pair, near, far):
    pair.use_ip(6)
    near.ip(f"link set {near.name} gso_max_size 185000")
    near.undo.callback(near.ip, f"link set {near.name} gso_max_size 65536")
    traffic.check_tcp(near, far, far.address[6], 4_000_000)


def test_every_send_queue(near, far):
    before = near.query.stats()
    for cpu in range(CPUS):
        with on_cpu(cpu):
            sender = near.socket(socket.AF_PACKET, socket.SOCK_RAW)
            for seed in range(10):
                sender.sendto(frames.plain(far.mac(), 200, seed), (near.name, 0))
    eventually(lambda: [near.query.stats()[f"tx{n}_packets"] - before[f"tx{n}_packets"] >= 10
                        for n in range(CPUS)], [True] * CPUS)


def test_receive_buffers_that_the_stack_keeps_are_not_reused(pair, near, far):
    """A socket holds several rings' worth of buffers before anything is read."""
    pair.ethtool("-G", "rx 256")
    source, sink = traffic.udp_listener(far, 4), traffic.udp_listener(near, 4)
    payloads = [frames.noise(1400, seed) for seed in range(1000)]
    traffic.check_ping(far, near.address[4], [0])
    received = near.snmp()["IpInDelivers"]
    for batch in itertools.batched(payloads, traffic.BATCH):
        for payload in batch:
            source.sendto(payload, sink.getsockname())
        received += len(batch)
        eventually(lambda: near.snmp()["IpInDelivers"] >= received)
    assert [n for n, payload in enumerate(payloads) if sink.recv(2000) != payload] == []


def test_flood_from_the_wire(pair, near, card):
    before = near.query.stats()["rx_packets"]
    card.labctl("source 1 count=20000 flows=16 dip=10.9.0.2")
    eventually(lambda: near.query.stats()["rx_packets"] - before, 20000)
    pair.check()


@only(KERNEL != "debug", "the debug kernel has no BQL")
def test_stalled_sender_is_limited_by_bql_and_resumes(near, far, card):
    limits = Path(f"/sys/class/net/{near.name}/queues").glob("tx-*/byte_queue_limits/inflight")
    limits, tap = list(limits), far.tap()
    offered = [frames.plain(far.mac(), 1500, seed) for seed in range(600)]
    for limit in limits:
        near.undo.callback((limit.parent / "limit_max").write_text, "max")
        (limit.parent / "limit_max").write_text("30000")
    check_frames(near, far, [60])  # BQL takes up the new limit at a completion.
    card.labctl("inject tx-stall")
    with on_cpu(0):
        near.send(*offered)
    inflight = sum(int(read(limit)) for limit in limits)
    card.labctl("inject tx-resume")
    assert 0 < inflight <= 30000 + 2 * 1500
    assert traffic.collect(tap, len(offered)) == offered
    eventually(lambda: sum(int(read(limit)) for limit in limits), 0)


def test_full_send_ring_stops_and_wakes_the_queue(pair, near, far, card):
    near.ethtool("-G", "tx 64")
    pair.settle()
    for limit in Path(f"/sys/class/net/{near.name}/queues").glob("tx-*/*/limit_min"):
        near.undo.callback(limit.write_text, "0")
        limit.write_text("10000000")
    check_frames(near, far, [60])  # BQL takes up the new limit at a completion.
    before, tap = near.query.stats(), far.tap()
    offered = [frames.plain(far.mac(), 100 + seed % 10, seed) for seed in range(300)]
    card.labctl("inject tx-stall")
    with on_cpu(0):
        near.send(*offered)
    card.labctl("inject tx-resume")
    assert traffic.collect(tap, len(offered)) == offered
    for name in "queue_stopped", "wake_queue":
        eventually(lambda: near.query.stats()[name] > before[name])


@pytest.mark.slow
def test_send_time_out(pair, near, far, card):
    card.labctl("inject tx-stall 1")
    with on_cpu(0):
        for _ in range(1500):
            near.try_send(frames.plain(far.mac(), 1500))
    eventually(lambda: near.query.stats()["tx_timeout"] > 0, patience=90)
    card.labctl("inject tx-resume")
    pair.check()


def test_down_with_sends_outstanding(pair, near, far, card):
    card.labctl("inject tx-stall")
    near.send(*(frames.plain(far.mac(), 500, seed) for seed in range(50)))
    near.down()
    card.labctl("inject tx-resume")
    near.up()
    pair.check()
