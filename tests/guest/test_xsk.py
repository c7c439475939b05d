# SPDX-License-Identifier: GPL-2.0
"""AF_XDP sockets. Frames that are not IP all arrive on the first queue."""

import errno
import socket
from itertools import batched

import pytest

from rig import frames, recovery, traffic, xdp
from rig.setup import CPUS, OURS, needs_rules, ours_only
from rig.system import CommandFailed, error_of, eventually, on_cpu

SIZES = [60, 61, 128, 1000, 1514]
zero_copy = ours_only("stock always copies")


def offered(port, count):
    return [frames.plain(port.mac(), SIZES[seed % len(SIZES)], seed) for seed in range(count)]


def check_both_ways(sock, far, count=20):
    for batch in batched(offered(sock.port, count), traffic.BATCH):
        with on_cpu(0):
            far.send(*batch)
        assert sock.receive(len(batch)) == list(batch)
    far.tap().drain()
    for batch in batched(offered(far, count), traffic.BATCH):
        sock.send(*batch)
        assert traffic.collect(far.tap(), len(batch)) == list(batch)


def serve(pair, **options):
    sock = xdp.Socket(pair.near, **options)
    xdp.attach(pair.near, sock.program())
    eventually(lambda: traffic.reaches(pair.near, pair.far))
    return sock


@pytest.mark.smoke
def test_a_socket_gets_the_best_mode(pair, far):
    sock = serve(pair, flags=0)
    assert sock.zero_copy == OURS
    check_both_ways(sock, far)


@zero_copy
@pytest.mark.parametrize("chunk", [2048, 4096])
def test_round_the_rings(pair, near, far, chunk):
    near.ethtool("-G", "rx 256 tx 256")
    before = near.query.stats()
    check_both_ways(serve(pair, chunk=chunk, size=512), far, 700)
    assert near.query.stats()["rx_xdp_redirect"] - before["rx_xdp_redirect"] == 700
    assert near.query.stats()["tx_packets"] - before["tx_packets"] >= 700


@zero_copy
@pytest.mark.parametrize("wakeup", [xdp.NEED_WAKEUP, 0])
def test_buffers_that_come_late(pair, near, far, card, wakeup):
    sock = serve(pair, flags=xdp.ZERO_COPY | wakeup, filled=False)
    assert sock.rings["fill"].needs_wakeup() == bool(wakeup)
    assert sock.rings["tx"].needs_wakeup()
    sock.fill()
    if wakeup:
        sock.wake()
        eventually(sock.rings["fill"].needs_wakeup, False)
    eventually(lambda: far.send(*offered(near, 1)) or bool(sock.rings["rx"].take()))


@zero_copy
def test_other_verdicts_on_the_queue_of_a_socket(pair, near, far):
    sock = xdp.Socket(near)
    pair.check()
    batch = offered(near, 10)
    xdp.attach(near, xdp.write_meta(1) + xdp.verdict(xdp.PASS))
    assert traffic.delivered(far, near, batch) == batch

    batch = [frames.plain(frames.BROADCAST, size) for size in SIZES]
    for code in xdp.verdict(xdp.TX), xdp.redirect(near):
        xdp.attach(near, code)
        far.tap().drain()
        far.send(*batch)
        assert sorted(traffic.collect(far.tap(), len(batch))) == sorted(batch)

    xdp.attach(near, xdp.write_meta(0x64636261) + sock.program())
    far.send(batch[0])
    assert sock.receive(1, before=4) == [b"abcd" + batch[0]]


@zero_copy
def test_frames_too_short_to_send_are_given_back_in_order(near, far):
    sock, batch = xdp.Socket(near), offered(far, 2)
    dropped = near.query.stats()["tx_dropped"]
    far.tap().drain()
    sock.send(b"x", batch[0], bytes(frames.HEADER - 1), batch[1], b"x")
    assert traffic.collect(far.tap(), 2) == batch
    assert near.query.stats()["tx_dropped"] - dropped == 3


@zero_copy
@needs_rules
def test_a_socket_outlasts_the_replacement_of_its_queue(pair, near, far, card):
    """The old queue holds all of its buffers, and frames that were never sent."""
    sock = serve(pair, size=512)
    sender = len(recovery.queues_of(near, "tx")) - len(recovery.queues_of(near, "rx"))
    with recovery.replacing(near, ("rx", 0), ("tx", sender)):
        recovery.break_queue(card, near, "queue-stall tx", sender)
        stuck = sock.start_sending(offered(far, 5))
        recovery.break_queue(card, near, "cq-overrun rx", 0)
    sock.finish_sending(stuck)
    check_both_ways(sock, far, 600)


@zero_copy
def test_a_socket_outlasts_changes_and_a_restart(pair, near, far, card):
    sock = serve(pair, size=2048)
    for change in (lambda: near.ethtool("-G", "rx 512 tx 64"), lambda: near.set_mtu(1700),
                   lambda: near.ethtool("-L", "combined 1"), lambda: near.down() or near.up(),
                   card.restart):
        change()
        eventually(lambda: traffic.reaches(near, far))
        check_both_ways(sock, far)


@zero_copy
def test_frames_of_a_stalled_queue_are_given_back(pair, near, far, card):
    sock = serve(pair, size=2048)
    card.labctl("inject tx-stall 1")
    places = sock.start_sending(offered(far, 50))
    near.ethtool("-G", "tx 512")
    card.labctl("inject tx-resume 1")
    sock.finish_sending(places)
    check_both_ways(sock, far)


@zero_copy
def test_what_would_break_a_socket_is_refused(pair, near, log):
    sock = xdp.Socket(near, queue=CPUS - 1)
    for words in "combined 1", "rx 1":
        with pytest.raises(CommandFailed):
            near.ethtool("-L", words)
    assert error_of(near.set_mtu, 1800) == errno.EINVAL
    assert log.has("chunks", "too small")
    assert (near.mtu(), near.ring_counts()) == (1500, (CPUS, CPUS))
    pair.check()

    sock.close()
    near.set_mtu(9000)
    assert error_of(xdp.Socket, near) == errno.EINVAL
    assert not xdp.Socket(near, flags=0).zero_copy


@ours_only("stock counts its queues as the kernel does")
def test_a_copying_socket_keeps_its_queue(near):
    xdp.Socket(near, queue=CPUS - 1, flags=xdp.COPY)
    for words in "rx 1", "tx 1":
        with pytest.raises(CommandFailed):
            near.ethtool("-L", words)


@zero_copy
def test_the_queue_of_a_socket_is_its_own(pair, near, far):
    sock = serve(pair, queue=1)
    key, width = near.query.rss()[1], len(near.query.rss()[2])
    flows = [pair.flow(near, 4, socket.IPPROTO_UDP, ports=(port, 9)) for port in range(1, 65)]
    its, others = ([flow.frame(bytes(40)) for flow in flows
                    if (flow.toeplitz(key) % width == 1) == mine] for mine in (True, False))
    near.tap().drain()
    far.send(*its, *others)
    assert sorted(sock.receive(len(its))) == sorted(its)
    assert sorted(traffic.collect(near.tap(), len(others))) == sorted(others)


@zero_copy
def test_a_failure_to_rebuild_does_not_keep_a_closed_socket(pair, near, card):
    sock = xdp.Socket(near)
    with card.failing("1 opcode=SW2HW_CQ") as fired:
        sock.close()
    assert fired
    near.set_mtu(9000)
    pair.check()
