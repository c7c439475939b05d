# SPDX-License-Identifier: GPL-2.0
"""Traffic between two ports that a cable joins."""

import itertools
import select
import socket
import struct

from . import frames
from .system import PATIENCE, eventually, on_cpu

FAMILY = {4: socket.AF_INET, 6: socket.AF_INET6}
# Well under the smallest receive ring, so that a slow guest drops nothing.
BATCH = 100
DAY = 24 * 3600
_serial = itertools.count()


def _unique(mac):
    return frames.ethernet(mac, frames.MARKER, b"%46d" % next(_serial))


def reaches(sender, receiver):
    """Try once whether a frame to the receiver's address arrives."""
    tap, probe = receiver.tap(), _unique(receiver.mac())
    return sender.try_send(probe) and any(got.frame == probe for got in tap.ours(0.5, {probe}))


def delivered(sender, receiver, offered):
    """Send frames that are not IP and return what arrives.

    A marker follows them through the same rings. What has not come before it was dropped.
    """
    tap, arrived = receiver.tap(), []
    tap.drain()
    for batch in itertools.batched(offered, BATCH):
        marker = _unique(receiver.mac())
        with on_cpu(0):
            sender.send(*batch, marker)
        for received in tap.ours(markers={marker}):
            if received.frame == marker:
                break
            arrived.append(received.frame)
        else:
            raise AssertionError(f"{receiver.name} does not receive frames to its own address")
    return arrived


def accepted(sender, receiver, macs):
    """Return those addresses whose frames the receiver lets in."""
    return [frame[:6].hex(":") for frame in delivered(sender, receiver, map(frames.plain, macs))]


def collect(tap, count):
    return [received.frame for received in itertools.islice(tap.ours(), count)]


def checksum_errors(*ports):
    return [{name: value for name, value in port.snmp().items()
             if name.endswith(("InCsumErrors", "InHdrErrors"))} for port in ports]


def connect(client_port, server_port, address):
    family = FAMILY[6 if ":" in address else 4]
    listener = server_port.socket(family, socket.SOCK_STREAM)
    listener.bind((address, 0))
    listener.listen()
    client = client_port.socket(family, socket.SOCK_STREAM)
    client.settimeout(PATIENCE)
    client.connect(listener.getsockname())
    server = server_port.undo.enter_context(listener.accept()[0])
    for end in client, server:
        end.settimeout(PATIENCE)
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # Closing resets the connection, so that none of it strays into a later test.
        end.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    return client, server


def pump(source, sink, data):
    """Send data through a connection and return what comes out."""
    left, got = memoryview(data), bytearray()
    while len(got) < len(data):
        readable, writable, _ = select.select([sink], [source] if left else [], [], PATIENCE)
        assert readable or writable, f"stalled after {len(got)} of {len(data)} bytes"
        if writable:
            left = left[source.send(left):]
        if readable:
            got += sink.recv(1 << 20)
    return bytes(got)


def check_tcp(one, other, address=None, size=300_000):
    """Stream both ways. TCP would repair corruption, so its error counters count too."""
    errors = checksum_errors(one, other)
    client, server = connect(one, other, address or other.address[4])
    for seed, (source, sink) in enumerate([(client, server), (server, client)]):
        data = frames.noise(size, seed)
        intact = pump(source, sink, data) == data
        assert intact
    assert checksum_errors(one, other) == errors


def udp_listener(port, version, number=0):
    listener = port.socket(FAMILY[version], socket.SOCK_DGRAM)
    listener.settimeout(PATIENCE)
    listener.bind((port.address[version], number))
    return listener


def check_udp(sender, receiver, version, sizes):
    source, sink = udp_listener(sender, version), udp_listener(receiver, version)
    for size in sizes:
        source.sendto(frames.noise(size), sink.getsockname())
        intact = sink.recv(1 << 16) == frames.noise(size)
        assert intact, f"a datagram of {size} bytes"


def check_ping(sender, address, sizes):
    version = 6 if ":" in address else 4
    protocol, echo = {4: (socket.IPPROTO_ICMP, 8), 6: (socket.IPPROTO_ICMPV6, 128)}[version]
    pinger = sender.socket(FAMILY[version], socket.SOCK_DGRAM, protocol)
    pinger.settimeout(PATIENCE)
    for size in sizes:
        pinger.sendto(struct.pack("B7x", echo) + frames.noise(size), (address, 0))
        intact = pinger.recv(1 << 16)[8:] == frames.noise(size)
        assert intact, f"an echo of {size} bytes"


class Pair:
    """Two cabled ports, each in its own namespace. Tests act on the near one."""

    def __init__(self, near, far):
        self.near, self.far, self.ports, self.card = near, far, (near, far), near.card
        for port in self.ports:
            port.ip(f"address replace {port.address[4]}/24 dev {port.name}",
                    f"link set {port.name} up")
            # Or ARP asks again five seconds after a use, when a test may be counting frames.
            port.sysctl(f"ipv4/neigh/{port.name}/delay_first_probe_time", DAY)
        self._macs = [port.mac() for port in self.ports]
        self._defaults = [port.settings() for port in self.ports]
        self.settle()

    def settle(self):
        """Wait until frames pass both ways."""
        eventually(lambda: [port.running() for port in self.ports], [True, True])
        eventually(lambda: reaches(self.near, self.far))
        eventually(lambda: reaches(self.far, self.near))
        if (macs := [port.mac() for port in self.ports]) != self._macs:
            self._macs = macs
            for port in self.ports:
                port.ip("neighbour flush all")

    def restore(self):
        for port, settings in zip(self.ports, self._defaults):
            port.restore(settings)

    def check(self):
        self.settle()
        check_tcp(self.near, self.far, size=100_000)

    def ethtool(self, option, words):
        for port in self.ports:
            port.ethtool(option, words)
        self.settle()

    def set_mtu(self, mtu):
        for port in self.ports:
            port.set_mtu(mtu)
        self.settle()

    def use_ip(self, version):
        """IPv6 is off unless a test asks for it, because it talks without being asked."""
        if version == 6:
            for port in self.ports:
                switch = f"ipv6/conf/{port.name}/disable_ipv6"
                port.sysctl(switch, 0)
                port.undo.callback(port.sysctl, switch, 1)
                port.ip(f"address add {port.address[6]}/64 dev {port.name} nodad")

    def flow(self, receiver, version, protocol, **details):
        """Return a flow that the receiver's card takes in and its IP stack ignores."""
        source, destination = {4: ("10.9.0.1", "10.9.0.2"), 6: ("fd09::1", "fd09::2")}[version]
        return frames.Flow(receiver.mac(), source, destination, protocol, **details)


def spread_over_queues(card, port):
    """Send 256 flows from the wire to port 1, and return how many each queue took.

    The hash is linear and its key is random. So flows that differ in few bits, as a run of
    ports does, would all take one queue at about one boot in 200.
    """
    names = [f"rx{queue}_packets" for queue in range(port.ring_counts()[0])]
    before = port.query.stats()

    def rises():
        now = port.query.stats()
        return [now[name] - before[name] for name in names]

    for bit in range(16):
        card.labctl(f"source 1 count=16 flows=16 dip=10.9.0.2 dport={1 << bit}")
        eventually(lambda sent=16 * (bit + 1): sum(rises()) >= sent)
    return rises()
