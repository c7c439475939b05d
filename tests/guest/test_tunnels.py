# SPDX-License-Identifier: GPL-2.0
"""VXLAN tunnels, with and without the card's help."""

import pytest

from rig import traffic
from rig.setup import CPUS, PROFILE, STEERING, only, stock_fails
from rig.system import eventually

OFFLOADED = PROFILE == "cx3pro" and STEERING.startswith("dmfs")
needs_offload = only(OFFLOADED, "needs a Pro with device-managed steering")


def tunnel(pair, udp_port, words="", version=4, number=1):
    """Return the far end's addresses inside a new tunnel."""
    name = f"vxlan{number}"
    for host, (port, other) in enumerate([pair.ports, pair.ports[::-1]], 1):
        peer = words if "group" in words else f"remote {other.address[version]} {words}"
        port.add_link(name, f"type vxlan id {number} dev {port.name} dstport {udp_port} {peer}")
        port.sysctl(f"ipv6/conf/{name}/disable_ipv6", 0)
        port.ip(f"address add 10.2.{number}.{host}/24 dev {name}",
                f"address add fd02:{number}::{host}/64 dev {name} nodad")
    return f"10.2.{number}.2", f"fd02:{number}::2"


def check(pair, addresses):
    """Return whether the card segmented any of it."""
    with pair.card.counting() as rise:
        for address in addresses:
            traffic.check_ping(pair.near, address, [0, 1000, 3000])
            traffic.check_tcp(pair.near, pair.far, address)
    return rise["lso_sends"] > 0


def parsed(pair):
    return pair.card.state("port1_vxlan", "port2_vxlan")


@pytest.mark.parametrize("words", ["udpcsum", "noudpcsum", "group 239.1.1.1"])
def test_traffic(pair, words):
    addresses = tunnel(pair, 4789, words)
    eventually(lambda: parsed(pair), (4789 * OFFLOADED,) * 2)
    assert check(pair, addresses) == OFFLOADED
    pair.check()


@needs_offload
def test_what_the_card_cannot_do_is_left_to_the_stack(pair):
    pair.use_ip(6)
    first = tunnel(pair, 4789)
    eventually(lambda: parsed(pair), (4789, 4789))
    assert not check(pair, tunnel(pair, 4790, number=2))
    assert not check(pair, tunnel(pair, 4789, version=6, number=3))
    assert check(pair, first)


@needs_offload
def test_inner_flows_are_spread_and_verified(pair, near, far, dice):
    tunnel(pair, 4789, "srcport 5000 5001")
    eventually(lambda: parsed(pair), (4789, 4789))
    traffic.check_ping(far, "10.2.1.1", [0])
    before = near.query.stats()
    sender = traffic.udp_listener(far, 4)
    for port in dice.sample(range(1024, 65536), 64):
        sender.sendto(bytes(100), ("10.2.1.1", port))

    def rises(*names):
        now = near.query.stats()
        return [now[name] - before[name] for name in names]

    eventually(lambda: rises("rx_csum_good")[0] >= 64)
    assert min(rises(*(f"rx{queue}_packets" for queue in range(CPUS)))) > 0


@needs_offload
def test_offload_outlasts_the_queues_and_ends_with_the_tunnel(pair, near):
    addresses = tunnel(pair, 4789)
    near.ethtool("-G", "rx 512")
    near.down()
    near.up()
    pair.settle()
    eventually(lambda: parsed(pair), (4789, 4789))
    assert check(pair, addresses)
    for port in pair.ports:
        port.ip("link set vxlan1 down")
    eventually(lambda: parsed(pair), (0, 0))


@needs_offload
@stock_fails("gives the card the second port's number, and the first then sends bad checksums")
def test_the_ports_of_a_card_share_one_udp_port(pair, near, far):
    far.ethtool("-K", "rx-udp_tunnel-port-offload off")
    addresses = tunnel(pair, 4789)
    eventually(lambda: parsed(pair)[0], 4789)
    far.ip("link set vxlan1 down")
    far.add_link("other", "type vxlan id 9 dstport 4790")
    far.ethtool("-K", "rx-udp_tunnel-port-offload on")
    far.ip("link set vxlan1 up")
    assert parsed(pair)[0] == 4789
    assert check(pair, addresses)
