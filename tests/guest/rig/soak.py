# SPDX-License-Identifier: GPL-2.0
"""A card in every kind of use at once, to which changes and faults come at random.

What the dice are asked depends on no timing, so a seed gives the same steps each time.
"""

from collections import Counter, namedtuple
from contextlib import suppress

from pyverbs import enums
from pyverbs.device import Context

from . import faults, frames, qcn, rdma, recovery, traffic, xdp
from .rdma_verbs import READ, SEND, WRITE, End, connect, transfer
from .setup import KERNEL
from .system import error_of, eventually, run, write
from .walk import GROUPS, SmoothWalk, Walk

MOST_VFS = 2
GENTLE_ROUNDS = 4
# Connections are made under the smallest MTU of the walk, so that their segments always fit.
SMALLEST_MTU = 576
IN_FLIGHT = 6000
EVENTS = 0x01, 0x04, 0x05, 0x10, 0x12, 0x14, 0x1d
# Recoveries of several kinds can follow one another, and TCP backs off meanwhile.
RECOVERY_SECONDS = 120

Connection = namedtuple("Connection", "port index ends")


class Soak(Walk):
    """The methods named change_ and fault_ are the steps."""

    change_key = SmoothWalk.change_key

    def __init__(self, host, dice):
        super().__init__(host.pair, dice)
        self.host, self.card, self.far = host, host.card, host.far
        self.done, self.policies, self.restarting = Counter(), {}, False
        self.congestion, self.rates = qcn.Staging(self.card, 1), {}
        self.congestion.top.mkdir()
        self.far.set_mtu(9000)
        self.port.set_mtu(SMALLEST_MTU)
        self.connections = {"pf": self._connect(self.port)}
        self.port.set_mtu(self.mtu)
        self.queue_pairs = None
        self._source()

    def _source(self):
        self.card.labctl(f"source 1 count=100000000 rate=50 flows=8 size=300 "
                         f"dmac={frames.BROADCAST} dip=10.9.0.2")

    def _connect(self, port):
        self._settle(port)
        return Connection(port, port.index(), traffic.connect(port, self.far, self.far.address[4]))

    def _settle(self, port):
        for sender, receiver in (port, self.far), (self.far, port):
            eventually(lambda: recovery.frames_pass(sender, receiver), patience=RECOVERY_SECONDS)
            sender.ip("neighbour flush all")

    def _drop_vf(self, number):
        self.connections.pop(number).port.undo.close()
        self.host.vfs[number].unbind()

    def _lets_in(self, address):
        """A port with VFs is never promiscuous for unicast."""
        if self.host.vfs and address not in GROUPS:
            return ("unicast", address) in self.joined
        return super()._lets_in(address)

    def change_mac(self):
        """The RDMA core cannot replace a default GID that a QP uses."""
        self._close_rdma()
        super().change_mac()

    def change_program(self):
        xdp.attach(self.port, self.dice.choice([None, xdp.verdict(xdp.PASS)]), xdp.HAS_FRAGS)

    def change_congestion(self):
        self.rates[self.dice.randrange(8), "rpg_ai_rate"] = self.dice.randrange(1, 5000)
        self.congestion.stage(self.rates)
        self.congestion.apply()

    def change_vf_count(self):
        for number in self.connections.keys() - {"pf"}:
            self._drop_vf(number)
        self._close_rdma()
        count, self.policies = self.dice.choice([0, *[MOST_VFS] * 3]), {}
        self.host.set_count(0)
        self.host.set_count(count)
        self._source()

    def change_vf(self):
        if not self.host.vfs:
            return self.change_vf_count()
        vf = self.dice.choice(self.host.vfs)
        if vf.number in self.connections:
            return self._drop_vf(vf.number)
        mac, rate = frames.unicast(300 + vf.number), self.dice.choice([0, 1000, 5000])
        self.port.ip(f"link set {self.port.name} vf {vf.number} mac {mac} max_tx_rate {rate}")
        self.policies[vf.number] = mac, rate
        self.connections[vf.number] = self._connect(vf.start())

    change_another_vf = change_vf

    def _pick(self):
        return self.dice.choice(list(self.connections.values())).port

    def _hit_queue(self, port, fault):
        kind, reporter = fault.split()
        which = self.dice.random()
        queues = recovery.queues_of(port, reporter)
        if queues:
            queue = queues[int(which * len(queues))]
            self._inject(f"{kind} {queue['cqn' if kind == 'cq-overrun' else 'qpn']}")

    def _inject(self, words):
        """An earlier fault may have taken the target away. This one then does not count."""
        if recovery.succeeds(self.card.labctl, f"inject {words}"):
            self.done["faults"] += 1

    def fault_queue(self):
        self._hit_queue(self._pick(), self.dice.choice(recovery.QUEUE_FAULTS[1:]))

    fault_another_queue = fault_third_queue = fault_queue

    def fault_stall(self):
        self._hit_queue(self.port, recovery.QUEUE_FAULTS[0])

    def fault_interrupts(self):
        self._inject(f"lost-interrupts {self.dice.randint(1, 3)}")

    def fault_event(self):
        self._inject(f"event {self.dice.choice(EVENTS)} {self.dice.randrange(256)} "
                     f"{self.dice.randrange(1 << 20, 1 << 24)}")

    def fault_cable(self):
        self._inject("link-down")
        self.card.labctl("inject link-up")

    def _change_despite(self, fault):
        with fault as fired:
            error_of(self.change_rings)
        self.done["faults"] += bool(fired)

    def fault_command(self):
        self._change_despite(self.card.failing(str(self.dice.randint(1, 60))))

    def fault_memory(self):
        step = self.dice.randint(1, 40)
        if KERNEL == "debug":
            self._change_despite(faults.failing_allocation("mlx4_en")(step))

    def fault_card(self):
        kind, port = self.dice.choice(["fatal", "fatal", "reset"]), self._pick()
        if kind == "reset":
            write(port.card.sysfs / "reset_method", "flr")
            write(port.card.sysfs / "reset", 1)
            self.done["faults"] += 1
        else:
            self._inject("fatal")
            error_of(self.change_rings)
        self._source()

    def _side(self, port):
        device = rdma.device_of(self.card)
        with Context(name=device) as context:
            return rdma.Side(self.card, device, port, 0, context.query_gid(port, 0), 0, None, None)

    def _close_rdma(self):
        for end in self.queue_pairs or ():
            with suppress(Exception):   # Its device may be gone.
                end.context.close()
        self.queue_pairs = None

    def _check_rdma(self):
        """These QPs stay until the next check, so that faults find some."""
        self._close_rdma()
        rdma.wait_until_active(self.card)
        self.queue_pairs = connect([End(self._side(port)) for port in (1, 2)], enums.IBV_QPT_RC,
                                   path_mtu=enums.IBV_MTU_256)
        for opcode in SEND, WRITE, READ:
            transfer(self.queue_pairs, self.dice, opcode, self.dice.randrange(1, 9000))

    def _wait_for_quiet(self):
        """A recovery may begin late, so all must work twice with no command between."""
        def quiet():
            with self.card.counting() as rise:
                for connection in self.connections.values():
                    self._settle(connection.port)
            return rise["cmd_RST2INIT_QP"] + rise["resets"] == 0

        eventually(quiet, patience=RECOVERY_SECONDS)
        self.card.labctl("inject lost-interrupts 0")

    def round(self, say):
        data = self.dice.randbytes(IN_FLIGHT)
        say(self.step())
        for connection in self.connections.values():
            for end in connection.ends:
                end.sendall(data)
        count = self.dice.randint(*(2, 6) if self.done["rounds"] < GENTLE_ROUNDS else (4, 16))
        for name in self.dice.choices([name for name in dir(self) if name.startswith("fault_")],
                                      k=count):
            say(name)
            getattr(self, name)()
        self._wait_for_quiet()

        for port, index, ends in self.connections.values():
            assert port.index() == index
            for end in ends:
                end.settimeout(RECOVERY_SECONDS)
                with end.makefile("rb", buffering=IN_FLIGHT) as stream:
                    assert stream.read(IN_FLIGHT) == data
        self.check()
        assert self.rates.items() <= {key: self.card.qcn(1, key[0])[key[1]]
                                      for key in self.rates}.items()
        for number, policy in self.policies.items():
            shown = self.host.vfs[number].shown()
            assert (shown["address"], shown["rate"]["max_tx"]) == policy
        self._check_rdma()
        self.done["rounds"] += 1

    def end(self):
        self._close_rdma()
        self.card.labctl("source 1 stop")
        for number in self.connections.keys() - {"pf"}:
            self._drop_vf(number)
        qcn.remove_directories()
        self.host.set_count(0)
        run("rmmod mlx4_ib mlx4_configfs")
