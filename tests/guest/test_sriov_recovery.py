# SPDX-License-Identifier: GPL-2.0
"""Faults on a PF that has VFs, and on a VF."""

import itertools
import time

import pytest

from rig import recovery, sriov
from rig.faults import failing_kind, sweep
from rig.setup import KERNEL, VF_DRIVER, needs_debug_kernel, only, our_vf_only, ours_only
from rig.system import PATIENCE, error_of, eventually, run, write

pytestmark = [pytest.mark.machine("sriov"), ours_only("stock does not recover from these")]

SHARDS = 4


@pytest.mark.parametrize("fault", recovery.QUEUE_FAULTS)
def test_a_broken_queue_of_the_pf(host, vfs, fault):
    port = vfs[0].start()
    with recovery.unharmed(port, host.far):
        recovery.check_queue_fault(host.card, host.card, host.near, host.far, fault)


@our_vf_only("stock does not recover from these")
@pytest.mark.parametrize("fault", recovery.QUEUE_FAULTS)
def test_a_broken_queue_of_a_vf(host, vfs, fault):
    recovery.check_queue_fault(host.card, vfs[0], vfs[0].start(), host.far, fault)


@our_vf_only("stock does not recover from these")
def test_a_stall_on_a_vf_is_noticed_soon(host, vfs, log):
    port = vfs[0].start()
    with recovery.unharmed(port, host.far):
        seconds = recovery.seconds_to_notice_a_stall(host.card, port, host.far, log)
    assert seconds < recovery.STALL_SECONDS


@our_vf_only("stock's VF cannot tell")
def test_a_queue_of_a_vf_that_is_paused_is_left_alone(host, vfs):
    port = vfs[0].start()
    sriov.settle(port, host.far)
    recovery.check_pause(host.card, host.near, port, host.far, recovery.UNSEEN_HOLD_SECONDS)


@our_vf_only("stock destroys its interfaces")
@pytest.mark.parametrize("whose", ["vf", "pf"])
def test_function_reset(host, vfs, whose):
    function = vfs[0] if whose == "vf" else host.card
    with recovery.unharmed(vfs[0].start(), host.far), recovery.unharmed(host.near, host.far):
        write(function.sysfs / "reset_method", "flr")
        write(function.sysfs / "reset", 1)


@our_vf_only("stock destroys its interfaces")
def test_interrupts_that_are_lost_in_a_restart_cost_no_vf(host, vfs, log):
    with recovery.unharmed(vfs[0].start(), host.far):
        host.card.labctl("inject fatal")
        host.card.labctl("inject lost-interrupts 6")
        eventually(lambda: log.has(host.card.address, "runs again"), patience=3 * PATIENCE)
    assert not log.has("MSI-X")


@only(VF_DRIVER == "stock", "test_sriov_host.py has ours")
def test_a_vf_of_stock_resumes_after_its_pf(host, vfs, log):
    """Stock's VF makes new interfaces, if the PF is back before it gives up."""
    sriov.check(vfs[0].start(), host.far)
    host.card.restart()
    eventually(lambda: log.has(vfs[0].address, "was ended, ret=0"))
    sriov.check(vfs[0].start(), host.far)


@our_vf_only("stock destroys its interfaces")
@recovery.can_suspend
def test_suspend(host, vfs, log):
    with recovery.unharmed(vfs[0].start(), host.far), recovery.unharmed(host.near, host.far):
        recovery.suspend()
    assert not log.has("timed out") and not log.has("has failed")


@pytest.mark.parametrize("all_bound", [True, False])
@pytest.mark.parametrize("error", recovery.BUS_ERRORS)
def test_bus_error(host, vfs, log, error, all_bound):
    """The model's VFs report no errors of their own, but the kernel tells them of their PF's."""
    if all_bound:
        vfs[1].bind()
    with recovery.unharmed(vfs[0].start(), host.far), recovery.unharmed(host.near, host.far):
        recovery.bus_error(host.card, error)
    sriov.check(vfs[1].start(), host.far)
    time.sleep(1.5)  # past the VF's next check of its health
    assert sum(f"{vfs[0].address}: the card has failed" in line for line in log.lines()) == 1
    assert not log.has("timed out")
    # Linux 6.12 also gives up because the lab's root port is slow to report its link.
    left_frozen = error == "malformed" and log.has("device recovery failed")
    assert log.has("has not ended its recovery") == left_frozen
    assert left_frozen or error != "malformed" or all_bound


@only(KERNEL in ("6.1", "6.12"), "later kernels tell the driver that they have given up")
def test_the_driver_is_bound_anew_after_the_kernel_gave_up(host, vfs, log):
    host.spoil()
    host.pair = None
    recovery.report_bus_error(host.card, "malformed")
    eventually(lambda: log.has("device recovery failed"))
    host.card.unbind()
    host.card.bind()
    host.card.wait_for_interfaces(1, 2)
    host.bench.join((host.card, 1), (host.card, 2)).check()


@our_vf_only("stock waits for minutes")
@pytest.mark.parametrize("moment", ["unnoticed", "noticed"])
def test_surprise_removal_of_a_vf(host, vfs, log, moment):
    neighbour = vfs[1].start()
    with recovery.unharmed(neighbour, host.far):
        held = host.objects()
        sriov.check(vfs[0].start(), host.far)
        host.card.labctl("inject removal 1")
        if moment == "noticed":
            eventually(lambda: log.has("gone from the bus"))
        vfs[0].unbind()
        assert not log.has("timed out")
        host.card.labctl("inject return 1")
        eventually(host.objects, held)
        sriov.check(vfs[0].start(), host.far)


@our_vf_only("stock destroys its interfaces")
def test_reload_under_a_vf(host, vfs):
    port = vfs[0].start()
    index = port.index()
    host.spoil()
    host.pair = None
    run(f"devlink dev reload pci/{host.card.address}")
    host.card.wait_for_interfaces(1, 2)
    sriov.check(port, host.bench.join((host.card, 1), (host.card, 2)).far)
    assert port.index() == index


@needs_debug_kernel
@pytest.mark.parametrize("kind, first, stride", [
    ("mlx4_core", 1, 1), *(("command", 1 + shard, SHARDS) for shard in range(SHARDS))])
def test_start_of_a_vf_with_each_step_failing(host, vfs, kind, first, stride):
    vf = vfs[0]
    write(vf.sysfs / "numa_node", -1)   # Or a worker probes it, which the countdown leaves out.
    held = host.objects()

    def attempt(fault):
        with fault as fired:
            refused = error_of(vf.bind)
        assert vf.bound() != bool(refused)
        assert fired or not refused
        vf.unbind()
        eventually(host.objects, held)
        return fired

    assert sweep(failing_kind(host.card, kind), attempt, itertools.count(first, stride)) >= 8
    sriov.check(vf.start(), host.far)
