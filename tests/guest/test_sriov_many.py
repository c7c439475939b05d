# SPDX-License-Identifier: GPL-2.0
"""As many VFs as a card can have, on a bus that has room for them and on one that has none."""

import pytest

from rig import sriov, traffic
from rig.system import error_of, eventually, run

roomy, cramped = pytest.mark.machine("sriov-many"), pytest.mark.machine("sriov-cramped")

FOR_A_PORT = 63


@roomy
def test_every_vf_passes_traffic(host):
    host.prepare(sriov.options_for(FOR_A_PORT)).spoil()
    before = host.objects()
    ports = [vf.start() for vf in host.vfs]
    assert len({port.mac() for port in ports}) == FOR_A_PORT
    for port, neighbour in zip(ports, ports[1:] + ports):
        eventually(port.running)
        for other in host.far, neighbour:
            traffic.check_ping(port, other.address[4], [1400])
    host.unbind_vfs()
    eventually(host.objects, before)


@roomy
def test_each_port_has_its_own_vfs(host, log):
    host.prepare().spoil()
    assert error_of(host.set_count, 2 * FOR_A_PORT)
    assert log.has("vf_ports", "split")
    run(f"devlink dev param set pci/{host.card.address} name vf_ports value split cmode runtime")
    host.set_count(2 * FOR_A_PORT)
    vfs = host.vfs
    for one, other in (0, -1), (FOR_A_PORT - 1, FOR_A_PORT):
        on_first, on_second = vfs[one].start(), vfs[other].start()
        sriov.check(on_first, host.far)
        sriov.check(on_second, host.near)
        sriov.check(on_first, on_second)


@cramped
@pytest.mark.parametrize("way", ["option", "sysfs"])
def test_pf_works_on_a_bus_without_room(host, log, way):
    host.prepare("num_vfs=2" if way == "option" else "")
    if way == "sysfs":
        assert error_of(host.set_count, 2)
    assert host.vfs == []
    host.pair.check()
    messages = [line for line in log.lines() if "cannot create" in line]
    assert len(messages) == 1 and "pci=realloc" in messages[0]
