# SPDX-License-Identifier: GPL-2.0
"""Stock's devlink parameters, regions and reload, and our health reporters."""

import pytest

from rig.recovery import devlink, health
from rig.setup import needs_recent_firmware, ours_only, stock_fails
from rig.system import CommandFailed, eventually, read, run

slow = pytest.mark.slow
SYNDROME = [0x0b, 0xad, 0xf0, 0x0d]


def values(card):
    shown, = devlink("dev param show")["param"].values()
    return {(each["name"], value["cmode"]): value["value"]
            for each in shown for value in each["values"]}


def set_value(card, name, value, mode):
    run(f"devlink dev param set pci/{card.address} name {name} value {value} cmode {mode}")


def snapshots(card):
    return {name.rpartition("/")[2]: (region["size"], region.get("snapshot", []))
            for name, region in devlink("region show")["regions"].items()}


def test_parameters_have_stocks_defaults(card):
    assert values(card).items() >= {
        ("internal_error_reset", "runtime"): True, ("internal_error_reset", "driverinit"): True,
        ("region_snapshot_enable", "runtime"): False,
        ("region_snapshot_enable", "driverinit"): False, ("max_macs", "driverinit"): 128,
        ("enable_64b_cqe_eqe", "driverinit"): True, ("enable_4k_uar", "driverinit"): False}.items()
    for count in 0, 3, 256:
        with pytest.raises(CommandFailed):
            set_value(card, "max_macs", count, "driverinit")


def test_reload_takes_up_the_new_values(bench, card):
    bench.part()
    bench.spoil()
    assert card.state("cqe_size") == 64
    set_value(card, "enable_64b_cqe_eqe", "false", "driverinit")
    set_value(card, "region_snapshot_enable", "true", "driverinit")
    assert card.state("cqe_size") == 64
    run(f"devlink dev reload pci/{card.address}")
    assert card.state("cqe_size") == 32
    assert values(card)["region_snapshot_enable", "runtime"]
    assert sorted(card.devlink_ports()) == [1, 2]
    bench.pair().check()


@slow
def test_reload_into_another_namespace_is_refused(bench, pair, card):
    run("ip netns add other")
    pair.near.undo.callback(run, "ip netns delete other")
    with pytest.raises(CommandFailed, match="amespace"):
        run(f"devlink dev reload pci/{card.address} netns other")
    pair.check()


@slow
@ours_only("stock stays dead")
def test_a_reload_that_fails_ends_with_working_interfaces(bench, card):
    bench.part()
    bench.spoil()
    with card.failing("1 opcode=INIT_HCA"), pytest.raises(CommandFailed, match="tried again"):
        run(f"devlink dev reload pci/{card.address}")
    bench.pair().check()


@slow
@stock_fails("it keeps them in the module")
def test_a_value_is_the_cards_own(bench, card):
    bench.spoil()
    set_value(card, "internal_error_reset", "false", "runtime")
    assert read("/sys/module/mlx4_core/parameters/internal_err_reset") == "1"


@slow
@needs_recent_firmware
def test_regions_keep_the_registers_of_a_failed_card(bench, card):
    bench.part()
    bench.spoil()
    card.restart()
    card.wait_for_interfaces(1, 2)
    assert snapshots(card) == {"cr-space": (1 << 20, []), "fw-health": (64, [])}
    set_value(card, "region_snapshot_enable", "true", "runtime")
    bench.pair().check()
    bench.part()
    card.restart()
    eventually(lambda: [len(taken) for _, taken in snapshots(card).values()], [1, 1])
    number, = snapshots(card)["fw-health"][1]
    assert bytes(SYNDROME).hex(" ") in run(
        f"devlink region read pci/{card.address}/fw-health snapshot {number} address 0 length 16")
    bench.pair().check()


@ours_only("stock has no reporters")
def test_the_dump_holds_the_error_buffer(pair, card):
    reporter, before = f"pci/{card.address} reporter fw", health(card, "fw")
    run(f"devlink health dump clear {reporter}")
    card.restart()
    eventually(lambda: [health(card, "fw")[name] - before[name] for name in ("error", "recover")],
               [1, 1])
    dump = devlink(f"health dump show {reporter}")
    assert (dump["cause"], dump["error_buffer"][:4]) == (
        "its firmware reports a fatal error", SYNDROME)
    assert devlink(f"health diagnose {reporter}") == {"running": True, "failed_restarts": 0}
    pair.check()


@slow
@ours_only("stock has no reporters")
def test_a_card_that_was_left_failed_is_recovered_by_hand(bench, pair, card):
    bench.spoil()
    set_value(card, "internal_error_reset", "false", "runtime")
    with card.counting() as rise:
        card.labctl("inject fatal")
        eventually(lambda: health(card, "fw")["state"], "error")
    assert rise["resets"] == 0
    run(f"devlink health recover pci/{card.address} reporter fw")
    assert health(card, "fw")["state"] == "healthy"
    pair.check()
