# SPDX-License-Identifier: GPL-2.0
"""One CPU switches a card's BARs on and off. Another must go on reaching the right device."""

import mmap
import os

HPET = 0xfed00000
COMMAND, DECODE_MEMORY = 4, b"\2"

if not (switcher := os.fork()):
    os.sched_setaffinity(0, {0})
    with open("/sys/bus/pci/devices/0000:01:00.0/config", "wb", 0) as config:
        for value in [b"\0", DECODE_MEMORY] * 150:
            os.pwrite(config.fileno(), value, COMMAND)
    os._exit(0)

os.sched_setaffinity(0, {1})
page = mmap.mmap(os.open("/dev/mem", os.O_RDWR | os.O_SYNC), mmap.PAGESIZE, offset=HPET)
identity, seen = memoryview(page).cast("I")[:1], set()
while not os.waitpid(switcher, os.WNOHANG)[0]:
    seen.update(identity[0] for _ in range(1000))
print(*map(hex, seen))
