# SPDX-License-Identifier: GPL-2.0
"""The requests with which a VF makes one of each object, uses it and destroys it.

Each is a function of the VF's numbers, so one wrong number turns a good request into a bad one.
"""

import struct

from .channel import PAGE, RECORDS, RINGS, Op, Request
from .setup import STEERING

QP, CQ, SRQ, XRCD, MPT, MTT, MAC, VLAN, _, COUNTER = range(10)
RESERVE, RESERVE_AND_MAP, MAP = range(3)
MTT_ENTRY = 8
PD, UAR = 16, 128
RAW_ETHERNET = 7
ETHERNET, UNICAST = 1 << 28, 1 << 1
FIRST_EQ_OFFSET = 0x30
DMFS = STEERING.startswith("dmfs")
RINGED = ("eq", "cq", "srq", "qp", "mpt")


def first_numbers(channel):
    """Return all that a VF knows before it has any object. Each ring fits one page."""
    assert channel.send(Request(Op.QUERY_FUNC_CAP)).status == 0
    eqn = int.from_bytes(channel.outbox()[FIRST_EQ_OFFSET + 1:FIRST_EQ_OFFSET + 4])
    return {"eqn": eqn, "port": 1, "memory": channel.bus_address, "order": 0, "qp_count": 1,
            "qp_align": 1, "mtt_count": 1, "ring_log": 5, "queue_log": 4, "pd": PD,
            "mac": 0x020000020000 + channel.vf.number, "vid": 50 + channel.vf.number,
            "rule_words": 16, "match_words": 12, "rate": 0, "uar": UAR, "vector": 0,
            "record_offset": 0, "region_shift": 12, "region_start": 0, "ring_shift": 0,
            "ring_start_64": 0, "stride_log": 2}


def box(size, *fields):
    box = bytearray(size)
    for offset, layout, value in fields:
        struct.pack_into(f">{layout}", box, offset, value % 256**struct.calcsize(f">{layout}"))
    return bytes(box)


def pages(offset, mtt):
    return offset, "Q", mtt * MTT_ENTRY % 2**40


def ring_pages(offset, n, ring):
    return pages(offset, n[f"{ring}_mtt"]), (offset, "B", n["ring_shift"])


def alloc(kind, how, parameter=0, port=0):
    return Request(Op.ALLOC_RES, how, kind | port << 8, parameter)


def _free(kind, how, number, second=0, port=0):
    return Request(Op.FREE_RES, how, kind | port << 8, number | second << 32)


def _write_mtt(ring):
    page = RINGS + PAGE * RINGED.index(ring)
    return lambda n: Request(Op.WRITE_MTT, 0, n["mtt_count"], box=box(
        24, (0, "Q", n[f"{ring}_mtt"]), (16, "Q", n["memory"] + page | 1)))


def _eq(n):
    return Request(Op.SW2HW_EQ, 0, n["eqn"], box=box(
        64, (0, "I", 9 << 8), (0x0c, "B", n["ring_log"]), (0x14, "I", n["vector"]),
        *ring_pages(0x18, n, "eq")))


def _cq_context(n):
    return box(64, (0x0a, "H", n["ring_start_64"] * 64),
               (0x0c, "I", n["ring_log"] << 24 | n["uar"]), (0x17, "B", n["eqn"]),
               *ring_pages(0x18, n, "cq"), (0x38, "Q", n["memory"] + RECORDS + n["record_offset"]))


def _srq(n):
    return Request(Op.SW2HW_SRQ, 0, n["srqn"], box=box(
        64, (0, "I", n["queue_log"] << 24 | n["srqn"]), (4, "B", n["stride_log"]),
        (6, "H", n["xrcd"]), (8, "I", n["ring_start_64"] << 26 | n["cqn"]),
        *ring_pages(0x10, n, "srq"), (0x18, "I", PD), (0x28, "Q", n["memory"] + RECORDS + 64)))


def _mpt(n):
    return Request(Op.SW2HW_MPT, 0, n["mpt"], box=box(
        64, (0, "I", 0x20d00), (8, "I", n["mpt"]), (0x0c, "I", n["pd"]),
        (0x10, "Q", n["region_start"]), (0x18, "Q", PAGE), pages(0x2c, n["mpt_mtt"]),
        (0x34, "I", n["mtt_count"]), (0x38, "I", n["region_shift"])))


def _qp_context(n, *more):
    return box(0xf8, (0, "I", RAW_ETHERNET << 16), (8, "B", 0xff), (0x0c, "I", UAR),
               (0x10, "I", n["qpn"]), (0x20, "B", 1), (0x38, "B", 0x83),
               (0xa0, "Q", n["memory"] + RECORDS + 128), *more)


def _qp_to_init(n):
    geometry = n["queue_log"] << 3 | n["stride_log"]
    return Request(Op.RST2INIT_QP, 0, n["qpn"], box=bytes(8) + _qp_context(
        n, (4, "I", PD), (9, "B", geometry), (0x0a, "B", geometry), (0x7c, "I", n["cqn"]),
        (0x0c, "I", n["uar"]), (0x90, "I", n["ring_start_64"] << 6), (0x9c, "I", n["recv_cqn"]),
        *ring_pages(0xc8, n, "qp")))


def _qp_to_rtr(n):
    return Request(Op.INIT2RTR_QP, 0, n["qpn"], box=bytes(8) + _qp_context(
        n, (0x1c, "B", n["counter"]), (0xbc, "H", n["rate"])))


def transition(op):
    return lambda n: Request(op, 0, n["qpn"], box=bytes(8) + _qp_context(n))


def _group(attach):
    return lambda n: Request(Op.QP_ATTACH, attach, n["qpn"] | ETHERNET, box=box(
        16, (8, "Q", n["mac"]), (5, "B", n["port"]), (7, "B", UNICAST)))


def _rule(n):
    return Request(Op.ATTACH_RULE, 0, n["rule_words"], box=box(
        64, (0, "H", 0x5000), (3, "B", 8), (7, "B", n["port"]), (8, "I", n["qpn"]),
        (0x10, "B", n["match_words"]), (0x12, "H", 0xe001), (0x18, "Q", n["mac"]),
        (0x20, "Q", 2**48 - 1)))


def _update_source(n):
    return Request(Op.UPDATE_QP, 0, n["qpn"], box=box(
        0x118, (8, "Q", 1 << 34), (0x20 + 0x1d, "B", n["mac_slot"])))


def about(op, name, op_mod=0):
    return lambda n: Request(op, op_mod, n[name])


# Each of these is the name of the number that the reply gives, and the request.
ALLOCATE = [
    *((f"{ring}_mtt", lambda n: alloc(MTT, RESERVE_AND_MAP, n["order"])) for ring in RINGED),
    ("cqn", lambda n: alloc(CQ, RESERVE_AND_MAP)),
    ("srqn", lambda n: alloc(SRQ, RESERVE_AND_MAP)),
    ("mpt", lambda n: alloc(MPT, RESERVE)),
    ("qpn", lambda n: alloc(QP, RESERVE, n["qp_count"] | n["qp_align"] << 32)),
    ("xrcd", lambda n: alloc(XRCD, RESERVE)),
    ("counter", lambda n: alloc(COUNTER, RESERVE)),
    ("mac_slot", lambda n: alloc(MAC, RESERVE_AND_MAP, n["mac"], n["port"])),
    ("vlan_slot", lambda n: alloc(VLAN, RESERVE_AND_MAP, n["vid"], n["port"])),
]
FILL = [(None, _write_mtt(ring)) for ring in RINGED]
CREATE = [
    (None, _eq),
    (None, lambda n: Request(Op.SW2HW_CQ, 0, n["cqn"], box=_cq_context(n))),
    (None, _srq),
    (None, lambda n: alloc(MPT, MAP, n["mpt"])),
    (None, _mpt),
    (None, lambda n: alloc(QP, MAP, n["qpn"])),
    (None, _qp_to_init),
    (None, _qp_to_rtr),
    (None, transition(Op.RTR2RTS_QP)),
]
STEER = [("rule", _rule) if DMFS else (None, _group(1))]
USE = [(None, request) for request in (
    about(Op.QUERY_QP, "qpn"), about(Op.QUERY_SRQ, "srqn"), about(Op.QUERY_MPT, "mpt"),
    about(Op.ARM_SRQ, "srqn"), about(Op.QUERY_IF_STAT, "counter"), _update_source,
    lambda n: Request(Op.MODIFY_CQ, 1, n["cqn"], box=box(64, (0x10, "I", 0x100010))))]
PORT = [(None, about(op, "port")) for op in (Op.QUERY_PORT, Op.INIT_PORT, Op.CLOSE_PORT)]
UNSTEER = [(None, (lambda n: Request(Op.DETACH_RULE, in_param=n["rule"])) if DMFS else _group(0))]
DESTROY = [(None, request) for request in (
    about(Op.TO_RST_QP, "qpn", 2), about(Op.HW2SW_MPT, "mpt", 1), about(Op.HW2SW_SRQ, "srqn", 1),
    about(Op.HW2SW_CQ, "cqn", 1), about(Op.HW2SW_EQ, "eqn", 1))]
RELEASE = [(None, request) for request in (
    lambda n: _free(QP, MAP, n["qpn"]),
    lambda n: _free(QP, RESERVE, n["qpn"], n["qp_count"]),
    lambda n: _free(MPT, MAP, n["mpt"]),
    lambda n: _free(MPT, RESERVE, n["mpt"]),
    lambda n: _free(SRQ, RESERVE_AND_MAP, n["srqn"]),
    lambda n: _free(CQ, RESERVE_AND_MAP, n["cqn"]),
    *(lambda n, ring=ring: _free(MTT, RESERVE_AND_MAP, n[f"{ring}_mtt"], n["order"])
      for ring in RINGED))]
RETURN = [(None, request) for request in (
    lambda n: _free(XRCD, RESERVE, n["xrcd"]),
    lambda n: _free(COUNTER, RESERVE, n["counter"]),
    lambda n: _free(MAC, RESERVE_AND_MAP, n["mac"], port=n["port"]),
    lambda n: _free(VLAN, RESERVE_AND_MAP, n["vid"], port=n["port"]))]

BUILD = ALLOCATE + FILL + CREATE + STEER
TEAR_DOWN = UNSTEER + DESTROY + RELEASE + RETURN
LIFE = BUILD + USE + PORT + TEAR_DOWN


def perform(channel, numbers, steps):
    for name, make in steps:
        reply = channel.send(request := make(numbers))
        assert reply.status == 0, f"{Op(request.op).name} {request[1:4]} was refused"
        if name:
            numbers[name] = reply.value % 2**(64 if name == "rule" else 32)
        if name == "cqn":
            numbers["recv_cqn"] = numbers["cqn"]
    return numbers
