# SPDX-License-Identifier: GPL-2.0
"""Module parameters keep the meaning that they have in the stock driver."""

import re
from pathlib import Path

import pytest

from rig import frames, traffic
from rig.bench import loaded_modules
from rig.setup import CPUS, needs_cx3, needs_default_steering
from rig.system import CommandFailed, eventually, read, run

pytestmark = needs_default_steering

DEFAULTS = {
    "mlx4_core": {
        "debug_level": "0", "enable_4k_uar": "N", "enable_64b_cqe_eqe": "Y",
        "internal_err_reset": "1", "log_mtts_per_seg": "0", "log_num_mac": "7",
        "log_num_mgm_entry_size": "10", "log_num_vlan": "0", "msi_x": "1", "num_vfs": "",
        "port_type_array": "0,0", "probe_vf": "", "use_prio": "N"},
    "mlx4_en": {"inline_thold": "104", "pfcrx": "0", "pfctx": "0", "udp_rss": "1"},
}


def parameter(module, name):
    return Path("/sys/module", module, "parameters", name)


def check_filters(pair):
    group, extra = frames.multicast(1), frames.unicast(1)
    offered = [group, frames.multicast(2), extra, frames.STRANGER, frames.BROADCAST]
    pair.near.join("multicast", group)
    pair.near.join("unicast", extra)
    eventually(lambda: traffic.accepted(pair.far, pair.near, offered),
               [group, extra, frames.BROADCAST])


def test_defaults_and_modes(card):
    for module, defaults in DEFAULTS.items():
        assert {name: read(parameter(module, name)) for name in defaults} == defaults
        for name in defaults:
            writable = name in ("debug_level", "internal_err_reset")
            assert parameter(module, name).stat().st_mode & 0o777 == (0o644 if writable else 0o444)


@pytest.mark.parametrize("option", [
    "msi_x=-1", "msi_x=on", "log_num_mac=8", "log_num_mac=-1", "log_mtts_per_seg=8",
    "log_mtts_per_seg=-1", "log_num_mgm_entry_size=6", "log_num_mgm_entry_size=13",
    "log_num_mgm_entry_size=1", "log_num_mgm_entry_size=-128", "port_type_array=2,2,2"])
def test_bad_value_fails_the_load(bench, log, option):
    bench.unload()
    with bench.card.counting() as rise, pytest.raises(CommandFailed, match="Invalid argument"):
        run(f"modprobe mlx4_core {option}")
    assert loaded_modules() == set()
    assert rise["mmio_reads"] == rise["mmio_writes"] == 0
    assert log.has(re.sub("^log_|=.*", "", option))


def test_intx(bench):
    bench.load("msi_x=0")
    card, pair = bench.card, bench.pair()
    assert card.irq_names() == [f"mlx4_core@pci:{card.address}"]
    assert not (card.sysfs / "msi_irqs").exists()
    pair.check()
    card.labctl("inject link-down 1")
    eventually(pair.near.running, False)
    card.labctl("inject link-up 1")
    pair.check()


@pytest.mark.parametrize("limit", [2, pytest.param(3, marks=pytest.mark.slow)])
def test_vector_limit(bench, limit):
    bench.load(f"msi_x={limit}")
    bench.pair().check()
    assert len(list(bench.card.sysfs.glob("msi_irqs/*"))) == limit


def test_small_entries_and_tables(bench):
    bench.load("enable_64b_cqe_eqe=0 log_num_mgm_entry_size=7 log_mtts_per_seg=3 enable_4k_uar=1")
    assert bench.card.state("eqe_size", "cqe_size", "steering") == (32, 32, "b0")
    pair = bench.pair()
    # More than a lap of the receive ring and its completion queue.
    offered = [frames.plain(pair.near.mac(), 128, seed) for seed in range(2200)]
    assert traffic.delivered(pair.far, pair.near, offered) == offered
    check_filters(pair)


@pytest.mark.slow
@pytest.mark.parametrize("option", [
    "log_num_mgm_entry_size=12", "log_mtts_per_seg=7", "log_num_mac=2", "debug_level=1"])
def test_values_at_their_limits(bench, option):
    bench.load(option)
    bench.pair().check()
    check_filters(bench.pair())


@needs_cx3
@pytest.mark.parametrize("value", [-1, -7, pytest.param(0, marks=pytest.mark.slow)])
def test_device_managed_steering(bench, value):
    bench.load(f"log_num_mgm_entry_size={value}")
    assert bench.card.state("steering") == "dmfs"
    assert int(read(parameter("mlx4_core", "log_num_mgm_entry_size"))) <= value
    bench.pair().check()
    check_filters(bench.pair())


def test_obsolete_and_foreign_options_still_load(bench, log):
    bench.load("log_num_vlan=3 use_prio=1 enable_sys_tune=1 port_type_array=2,2")
    assert log.has("log_num_vlan") and log.has("use_prio")
    bench.pair().check()


@pytest.mark.parametrize("value, limit", [(17, 17), (64, 64), (0, 104), (105, 104)])
def test_inline_thold(bench, value, limit):
    bench.load(en=f"inline_thold={value}")
    near, far = bench.pair().ports
    for size, inlined in (limit, 1), (limit + 1, 0):
        frame = frames.plain(far.mac(), size)
        with bench.card.counting() as rise:
            near.send(frame)
            assert any(got.frame.startswith(frame) for got in far.tap().ours())
        assert rise["inline_sends"] == inlined


@pytest.mark.parametrize("options, expected", [
    ("pfctx=0x08 pfcrx=0x18", (0, 0, 0x08, 0x18)), ("pfctx=0x100 pfcrx=0x100", (1, 1, 0, 0))],
    ids=["masks", "too-large"])
def test_pfc(bench, options, expected):
    bench.load(en=options)
    near = bench.pair().near
    assert near.in_card("tx_pause", "rx_pause", "tx_pfc", "rx_pfc") == expected
    pause = near.query.get("pause")
    assert (pause["tx"], pause["rx"]) == expected[:2]


@pytest.mark.parametrize("udp_rss", [0, 1])
def test_udp_rss(bench, udp_rss):
    bench.load(en="" if udp_rss else "udp_rss=0")
    rises = traffic.spread_over_queues(bench.card, bench.pair().near)
    assert sum(rises) == 256
    assert sum(map(bool, rises)) == (CPUS if udp_rss else 1)
