# SPDX-License-Identifier: GPL-2.0
"""The channel from a VF to its PF, spoken through the lab's rogue module."""

import os
import struct
import time
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from .system import PATIENCE, read, run, write

RESET, ADDRESS_0, ADDRESS_1, ADDRESS_2, ENABLE, POST = range(6)
TOGGLE = 1 << 31
PAGE = 4096
# The pages of the VF's memory.
COMMAND, INBOX, OUTBOX, RECORDS, RINGS = (PAGE * number for number in range(5))
MEMORY_SIZE = 16 * PAGE
RING_FILL = b"\xcc"
VHCR = struct.Struct(">QI4xQH2xBBH")
NOT_ANSWERED = 0xee

Op = IntEnum("Op", {
    "QUERY_DEV_CAP": 0x3, "QUERY_FW": 0x4, "QUERY_ADAPTER": 0x6, "INIT_PORT": 0x9,
    "CLOSE_PORT": 0xa, "QUERY_HCA": 0xb, "SET_PORT": 0xc, "SW2HW_MPT": 0xd, "QUERY_MPT": 0xe,
    "HW2SW_MPT": 0xf, "READ_MTT": 0x10, "WRITE_MTT": 0x11, "MAP_EQ": 0x12, "SW2HW_EQ": 0x13,
    "HW2SW_EQ": 0x14, "QUERY_EQ": 0x15, "SW2HW_CQ": 0x16, "HW2SW_CQ": 0x17, "QUERY_CQ": 0x18,
    "RST2INIT_QP": 0x19, "INIT2RTR_QP": 0x1a, "RTR2RTS_QP": 0x1b, "RTS2RTS_QP": 0x1c,
    "SQERR2RTS_QP": 0x1d, "TO_ERR_QP": 0x1e, "RTS2SQD_QP": 0x1f, "SQD2RTS_QP": 0x20,
    "TO_RST_QP": 0x21, "QUERY_QP": 0x22, "CONF_SPECIAL_QP": 0x23, "MAD_IFC": 0x24,
    "MODIFY_CQ": 0x2c, "INIT2INIT_QP": 0x2d, "SYNC_TPT": 0x2f, "NOP": 0x31, "SUSPEND_QP": 0x32,
    "UNSUSPEND_QP": 0x33, "SW2HW_SRQ": 0x35, "HW2SW_SRQ": 0x36, "QUERY_SRQ": 0x37,
    "SQD2SQD_QP": 0x38, "CONFIG_DEV": 0x3a, "ACCESS_REG": 0x3b, "ARM_SRQ": 0x40,
    "QUERY_PORT": 0x43, "SET_VLAN_FLTR": 0x47, "SET_MCAST_FLTR": 0x48, "DUMP_ETH_STATS": 0x49,
    "HW_HEALTH_CHECK": 0x50, "QUERY_IF_STAT": 0x54, "UPDATE_QP": 0x61, "ATTACH_RULE": 0x65,
    "DETACH_RULE": 0x66, "ALLOC_RES": 0xf00, "FREE_RES": 0xf01, "PROMISC": 0xf08,
    "QUERY_FUNC_CAP": 0xf0a, "QP_ATTACH": 0xf0b})
Op.__doc__ = "The commands that a well-behaved VF may send."


class Request(NamedTuple):
    op: int
    op_mod: int = 0
    in_mod: int = 0
    in_param: int = 0
    box: bytes | None = None    # If given, in_param is its address.


class Reply(NamedTuple):
    status: int
    value: int


class Channel:
    def __init__(self, vf):
        if not Path("/sys/module/rogue").exists():
            run("insmod /lab/rogue.ko")
        vf.bind("rogue")
        self.vf = vf
        directory = Path("/sys/kernel/debug/rogue", vf.address)
        self.bus_address = int(read(directory / "bus_address"))
        self.memory = vf.host.undo.enter_context(open(directory / "memory", "r+b", 0))
        self._word = directory / "channel"

    def _answer(self):
        with open(self._word, "rb", 0) as word:
            return int(word.read(32))

    def call(self, command, parameter=0, meanwhile=None):
        """Write one word, and return the PF's answer to it."""
        toggle = ~self._answer() & TOGGLE
        write(self._word, toggle | command << 16 | parameter)
        if meanwhile:
            meanwhile()
            assert self._answer() & TOGGLE != toggle, "the PF answered first"
        deadline = time.monotonic() + PATIENCE
        while (answer := self._answer()) & TOGGLE != toggle:
            assert time.monotonic() < deadline, f"no answer to channel command {command}"
            os.sched_yield()
        return answer & ~TOGGLE

    def greeting(self):
        address = self.bus_address + COMMAND
        return [(RESET, 0), *((ADDRESS_0 + n, address >> 48 - 16 * n & 0xffff) for n in range(4))]

    def open(self):
        assert [self.call(*word) >> 16 for word in self.greeting()] == [0] * 5
        return self

    def send(self, request, meanwhile=None):
        in_param = request.in_param
        if request.box is not None:
            os.pwrite(self.memory.fileno(), request.box.ljust(PAGE, b"\0"), INBOX)
            in_param = self.bus_address + INBOX
        os.pwrite(self.memory.fileno(), VHCR.pack(
            in_param, request.in_mod, self.bus_address + OUTBOX, 0xffff, NOT_ANSWERED, 0,
            request.op_mod << 12 | request.op), COMMAND)
        answer = self.call(POST, meanwhile=meanwhile)
        assert answer >> 16 == 0, f"the PF gave up on the VF after {request}"
        _, _, value, _, status, _, _ = VHCR.unpack(os.pread(self.memory.fileno(), VHCR.size, 0))
        assert status != NOT_ANSWERED
        return Reply(status, value)

    def fill_rings(self):
        """As a driver does before it hands them over, which is nothing that the PF can check."""
        os.pwrite(self.memory.fileno(), RING_FILL * (MEMORY_SIZE - RINGS), RINGS)

    def outbox(self):
        return os.pread(self.memory.fileno(), PAGE, OUTBOX)
