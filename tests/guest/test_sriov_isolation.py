# SPDX-License-Identifier: GPL-2.0
"""A VF that misbehaves. After each test the others must be unharmed, and nothing may be left."""

import itertools
import random
import time
from types import SimpleNamespace

import pytest

from rig import channel, frames, requests, sriov, traffic
from rig.channel import PAGE, Channel, Op, Request
from rig.fuzz import fuzz
from rig.requests import first_numbers, perform
from rig.setup import needs_debug_kernel, only, ours_only
from rig.system import eventually

pytestmark = [pytest.mark.machine("sriov"), needs_debug_kernel,
              ours_only("stock's PF trusts much of this")]

LOG_BURST, LOG_LINES_A_SECOND = 30, 4
QPS_FOR_A_RULE = 244
TRIES_IN_A_LIFE = 100
ALLOCATED = len(requests.ALLOCATE)
OWNED = ("cqn", "recv_cqn", "srqn", "mpt", "qpn", "xrcd", "counter", "mac_slot", "rule",
         *(f"{ring}_mtt" for ring in requests.RINGED))
NUMBERS_OF_BITS = {"counter": 7, "mac_slot": 7, "xrcd": 16}
# For each of these, every value in the ranges is wrong.
BEYOND = {
    "port": [(3, 256)], "order": [(31, 33), (33, 2**32)], "qp_count": [(0, 1), (2**20, 2**23)],
    "qp_align": [(2**24, 2**32)], "mtt_count": [(9, 511), (511, 2**32)], "ring_log": [(13, 32)],
    "queue_log": [(12, 16)], "vid": [(4096, 2**16)], "rate": [(1, 2**16)], "eqn": [(255, 256)],
    "uar": [(0, 128), (1024, 2**24)], "vector": [(255, 1024)], "record_offset": [(1, 8)],
    "region_shift": [(0, 9), (32, 2**32)], "region_start": [(1, PAGE)],
    "ring_shift": [(20, 64)], "ring_start_64": [(61, 64)], "stride_log": [(6, 8)],
    "rule_words": [(0, 4), (5, 16), (1025, 2**32)], "match_words": [(0, 12), (13, 256)]}
QP_COMMANDS = [op for op in Op if op.name.endswith("_QP") and op != Op.CONF_SPECIAL_QP]
# The PF rightly passes these on when they name the VF's own objects.
NOT_MODELLED = {Op.SYNC_TPT, Op.QUERY_EQ, Op.QUERY_CQ, Op.INIT2INIT_QP, Op.RTS2RTS_QP,
                Op.RTS2SQD_QP, Op.SQERR2RTS_QP, Op.SUSPEND_QP, Op.UNSUSPEND_QP}
COLLAPSED = 4   # And this flag of a CQ.


class Reading(dict):
    """Notes which numbers a request is made of."""

    def __init__(self, numbers):
        super().__init__(numbers)
        self.used = {}

    def __getitem__(self, name):
        return self.used.setdefault(name, super().__getitem__(name))


@pytest.fixture
def scene(host, log):
    """The rogue, a neighbour whose numbers are known, and a VF that carries traffic."""
    host.prepare().set_count(3)
    rogue_vf, neighbour_vf, witness_vf = host.vfs
    witness = witness_vf.start()
    sriov.check(witness, host.far)
    connection = traffic.connect(witness, host.far, host.far.address[4])
    empty = host.objects()
    neighbour = Channel(neighbour_vf).open()
    theirs = perform(neighbour, first_numbers(neighbour), requests.BUILD)
    rogue, accepted = Channel(rogue_vf).open(), []
    pause = host.near.in_card("rx_pause", "tx_pause")
    start, logged = time.monotonic(), len(log.lines())

    def refuse(request, why=""):
        if rogue.send(request).status == 0:
            accepted.append(f"{request.op!r} {request[1:4]} {why}")

    def traffic_goes_on():
        data = frames.noise(3000)
        assert traffic.pump(*connection, data) == data

    yield SimpleNamespace(rogue=rogue, theirs=theirs, refuse=refuse, accepted=accepted,
                          witness=witness_vf, neighbour=neighbour,
                          traffic_goes_on=traffic_goes_on, numbers=first_numbers(rogue))

    assert len(log.lines()) - logged <= LOG_BURST + LOG_LINES_A_SECOND * (time.monotonic() - start)
    assert host.near.in_card("rx_pause", "tx_pause") == pause
    perform(neighbour, theirs, requests.USE + requests.TEAR_DOWN)
    rogue_vf.unbind()
    rogue_vf.reset()
    eventually(host.objects, empty)
    sriov.check(rogue_vf.start(), host.far)


def wrong_values(name, scene, dice):
    if name in OWNED:
        bits = NUMBERS_OF_BITS.get(name, 16)
        # Each VF numbers its own rules, so the neighbour's number may be the right one.
        yield from {scene.theirs[name], dice.randrange(3 << bits - 2, (1 << bits) - 2)} - {
            scene.numbers[name]}
        if name not in NUMBERS_OF_BITS:
            yield dice.randrange(2**22, 2**23) | 0xf000
    if name == "pd":
        yield scene.witness.number + 2 << 17 | 16
    for limits in BEYOND.get(name, ()):
        yield from {limits[0], dice.randrange(*limits)}


def test_one_wrong_number_in_each_request(scene, dice):
    for step in requests.LIFE:
        make, reading = step[1], Reading(scene.numbers)
        make(reading)
        for name in reading.used:
            for value in wrong_values(name, scene, dice):
                scene.refuse(make(scene.numbers | {name: value}), f"with {name}={value:#x}")
        assert scene.accepted == []
        # The same request with the right number passes, so that number was the reason.
        perform(scene.rogue, scene.numbers, [step])
        scene.traffic_goes_on()


def test_requests_in_the_wrong_order(scene, dice):
    def refuse(steps, why):
        for _, make in dice.sample(steps, len(steps)):
            scene.refuse(make(scene.numbers), why)
        assert scene.accepted == []

    scene.numbers["rule"] = scene.theirs["rule"] + 1 if requests.DMFS else None
    perform(scene.rogue, scene.numbers, requests.ALLOCATE + requests.FILL)
    refuse(requests.CREATE[-3:] + requests.USE[:4] + requests.DESTROY + requests.STEER,
           "before the object exists")
    perform(scene.rogue, scene.numbers, requests.CREATE + requests.STEER)
    refuse(requests.CREATE, "a second time")
    refuse(requests.FILL + requests.RELEASE + requests.DESTROY[3:4], "while it is in use")
    refuse([(None, requests.transition(op)) for op in (
        Op.INIT2INIT_QP, Op.SQD2RTS_QP, Op.SQD2SQD_QP)], "in the wrong state")
    perform(scene.rogue, scene.numbers, requests.TEAR_DOWN)
    refuse(requests.FILL + requests.CREATE + requests.STEER + requests.USE
           + requests.TEAR_DOWN[:-2], "after it was freed")


@pytest.mark.parametrize("offset", [None, 2, PAGE // 2], ids=["unwritten", "by_2", "by_half"])
def test_pages_that_are_unwritten_or_misaligned(scene, offset):
    """The entries had good addresses in their last life."""
    numbers = perform(scene.rogue, scene.numbers, requests.BUILD + requests.TEAR_DOWN)
    old = [numbers[f"{ring}_mtt"] for ring in requests.RINGED]
    perform(scene.rogue, numbers, requests.ALLOCATE)
    assert [numbers[f"{ring}_mtt"] for ring in requests.RINGED] == old

    for step in requests.CREATE:
        reading = Reading(numbers)
        request = step[1](reading)
        for ring, fill in zip(requests.RINGED, requests.FILL):
            if f"{ring}_mtt" not in reading.used:
                continue
            if offset:
                perform(scene.rogue, numbers | {"memory": numbers["memory"] + offset}, [fill])
            scene.refuse(request)
            assert scene.accepted == []
            perform(scene.rogue, numbers, [fill])
        perform(scene.rogue, numbers, [step])


def test_queues_of_the_pf_and_of_other_vfs(host, scene):
    live = [line.split() for line in host.card.labctl("queues").splitlines()]
    queues = {kind: [int(words[1]) for words in live if words[0] == kind]
              for kind in ("qp", "cq")}
    perform(scene.rogue, scene.numbers, requests.BUILD)
    assert len(queues["qp"]) > 10
    scene.refuse(requests.STEER[0][1](scene.numbers | {"mac": scene.theirs["mac"]}))
    for qpn in queues["qp"]:
        for op in QP_COMMANDS:
            scene.refuse(requests.transition(op)(scene.numbers | {"qpn": qpn}))
        scene.refuse(Request(Op.PROMISC, 1, 0, qpn | 1 << 62))
        scene.refuse(requests.STEER[0][1](scene.numbers | {"qpn": qpn}))
    for cqn in queues["cq"]:
        for op in Op.HW2SW_CQ, Op.QUERY_CQ, Op.MODIFY_CQ, Op.SW2HW_CQ:
            scene.refuse(Request(op, 1, cqn, box=b""))
    assert scene.accepted == []
    scene.traffic_goes_on()


def test_other_opcodes_are_denied(scene, dice):
    for op in set(range(0x1000)) - set(Op):
        scene.refuse(Request(op, dice.randrange(2), dice.choice((0, 1, dice.getrandbits(32))),
                             box=dice.randbytes(256)))
    assert scene.accepted == []
    scene.traffic_goes_on()


def test_port_tables_and_scheduling_are_the_pfs(host, scene, dice):
    before = host.near.in_card("macs", "vlans", "tx_pfc", "rx_pfc", "vlan_filter_on",
                               "mcast_filter_on")
    for part in 1, 2, 3, 4, 8, 9, 0xb:
        scene.refuse(Request(Op.SET_PORT, 1, part << 8 | 1, box=dice.randbytes(1024)))
    assert scene.accepted == []
    # Well-behaved VFs send these, so they may pass, but to no effect.
    for request in (Request(Op.SET_PORT, 1, 1, box=bytes.fromhex("00000007000005f600ff000000ff")),
                    Request(Op.SET_VLAN_FLTR, 0, 1, box=b""), Request(Op.SET_MCAST_FLTR, 2, 1),
                    Request(Op.CLOSE_PORT, 0, 1), Request(Op.CONF_SPECIAL_QP)):
        scene.rogue.send(request)
    assert host.near.in_card("macs", "vlans", "tx_pfc", "rx_pfc", "vlan_filter_on",
                             "mcast_filter_on") == before
    scene.traffic_goes_on()


def damaged(request, dice):
    """Change a few bits, but none of an address: the lab takes an IOMMU fault for a failure."""
    field = dice.choice(("op_mod", "in_mod", "box", "box", "box"))
    if field == "box" and request.box is None:
        field = "in_param"
    if field != "box":
        bits = {"op_mod": 4, "in_mod": 32, "in_param": 64}[field]
        return request._replace(**{field: getattr(request, field) ^ 1 << dice.randrange(bits)})
    box = bytearray(request.box)
    for _ in range(dice.randrange(1, 4)):
        box[dice.randrange(8 if request.op == Op.WRITE_MTT else len(box))] ^= 1 << dice.randrange(8)
    if request.op == Op.SW2HW_CQ:
        box[1] &= ~COLLAPSED
    return request._replace(box=bytes(box))


def begin_life(scene, steps):
    numbers = scene.theirs | first_numbers(scene.rogue.open())
    scene.rogue.fill_rings()
    return perform(scene.rogue, numbers, requests.BUILD[:steps])


def test_damaged_requests(scene, dice):
    """Some of these are still good requests, so only their consequences are checked."""
    for _ in range(20):
        last = dice.randrange(ALLOCATED, len(requests.BUILD) + 1)
        numbers = begin_life(scene, last)
        for _, make in [requests.LIFE[last]] * 30 + dice.choices(requests.LIFE, k=50):
            scene.rogue.send(damaged(make(numbers), dice))
        for op in sorted(set(Op) - NOT_MODELLED):
            scene.rogue.send(Request(op, dice.randrange(3), dice.choice((1, numbers["qpn"])),
                                     box=dice.randbytes(256)))
        scene.traffic_goes_on()


def test_fuzzed_requests(scene, dice, capsys):
    """An input is a step of a VF's life, and the changes to its request."""
    def mutate(found):
        return found[0], (*found[1][-3:], dice.random())

    def attempt(found):
        nonlocal numbers
        if next(tries) % TRIES_IN_A_LIFE == 0:
            numbers = begin_life(scene, dice.randint(ALLOCATED, len(requests.BUILD)))
            scene.traffic_goes_on()
        request = requests.LIFE[found[0]][1](numbers)
        for seed in found[1]:
            request = damaged(request, random.Random(seed))
        scene.rogue.send(request)

    numbers, tries = {}, itertools.count()
    with capsys.disabled():
        fuzz(["resource_tracker/*", "sriov/dispatch", "sriov/queries", "sriov/share"],
             [(step, ()) for step in range(len(requests.LIFE))], mutate, attempt, dice)


def test_greedy_vf_leaves_the_others_their_share(host, scene):
    def take(make, most):
        return next(taken for taken in range(most) if scene.rogue.send(make(taken)).status)

    scene.witness.unbind()
    allocate, numbers = dict(requests.ALLOCATE), scene.numbers
    for log_size in range(24, -1, -1):
        take(lambda _: allocate["eq_mtt"](numbers | {"order": log_size}), 300)
    assert take(lambda n: allocate["mac_slot"](numbers | {"mac": 0x020000030000 + n}), 128) > 1
    assert take(lambda n: allocate["vlan_slot"](numbers | {"vid": 1000 + n}), 128) > 0
    assert take(lambda _: allocate["counter"](numbers), 256) > 1
    sriov.check(scene.witness.start(), host.far)


@only(not requests.DMFS, "takes minutes under the sanitizers")
def test_vf_that_has_spent_its_qps_leaves_the_others_theirs(host, scene):
    allocate, taken = dict(requests.ALLOCATE)["qpn"], []
    scene.witness.unbind()
    for count in 4096, 64, 1:
        numbers = scene.numbers | {"qp_count": count}
        while (reply := scene.rogue.send(allocate(numbers))).status == 0:
            taken.append(numbers | {"qpn": reply.value % 2**32})
    assert 2**17 < sum(numbers["qp_count"] for numbers in taken) < 3 * 2**16
    sriov.check(scene.witness.start(), host.far)
    for numbers in taken:
        perform(scene.rogue, numbers, requests.RELEASE[1:2])


def test_slow_request_holds_up_nobody_else(host, scene):
    def others_are_served():
        assert scene.neighbour.send(Request(Op.NOP)).status == 0
        assert scene.rogue.vf.shown()["stats"]

    request = dict(requests.ALLOCATE)["qpn"](scene.numbers | {"qp_count": 2**15})
    assert scene.rogue.send(request, meanwhile=others_are_served).status == 0


@only(requests.DMFS, "B0 has no rules")
def test_vf_gets_only_its_share_of_a_broadcast(host, scene):
    perform(scene.rogue, scene.numbers, requests.BUILD)
    rule = requests.STEER[0][1](scene.numbers | {"mac": 2**48 - 1})
    only_arp = rule.box[:0x39] + b"\1\x08\x06" + rule.box[0x3c:]
    assert scene.rogue.send(rule._replace(box=only_arp)).status
    taken = sum(scene.rogue.send(rule).status == 0 for _ in range(100))
    assert 2 <= taken <= QPS_FOR_A_RULE // (1 + len(host.vfs))


def test_nonsense_on_the_channel(host, scene, dice):
    rogue, before = scene.rogue, host.objects()
    words = [*rogue.greeting(), (channel.POST, 0), (6, 0), (254, 0), (255, 0xffff)]
    for _ in range(5):
        perform(rogue.open(), first_numbers(rogue), requests.BUILD)
        rogue.send(Request(Op.NOP))
        for word in dice.choices(words, k=40):
            rogue.call(*word)
        scene.traffic_goes_on()
    rogue.open()
    eventually(host.objects, before)


@pytest.mark.parametrize("ending", ["flr", "another-driver"])
def test_vf_dies_with_all_its_objects(host, scene, ending):
    before, vf = host.objects(), scene.rogue.vf
    perform(scene.rogue, scene.numbers, requests.BUILD)
    assert all(host.objects()[name] > before[name] for name in ("eqs", "cqs", "qps", "mpts"))
    if ending == "flr":
        vf.reset()
    else:
        sriov.check(vf.restart(), host.far)
        vf.unbind()
    eventually(host.objects, before)
    scene.traffic_goes_on()
