# SPDX-License-Identifier: GPL-2.0
"""ethtool's settings, through the command itself."""

import time

import pytest

from rig import frames, traffic
from rig.setup import CPUS, PROFILE, only, stock_fails
from rig.system import CommandFailed, read

FIRMWARE = {"cx2": "2.9.1200", "cx3": "2.11.500", "cx3pro": "2.42.5000"}
DEFAULT_FEATURES = {
    "tx-scatter-gather", "tx-checksum-ipv4", "tx-checksum-ipv6", "highdma", "tx-vlan-hw-insert",
    "rx-vlan-hw-parse", "rx-vlan-filter", "tx-generic-segmentation", "rx-gro",
    "tx-tcp-segmentation", "tx-tcp6-segmentation", "rx-hashing", "rx-checksum"}


def refused(port, option, words):
    before = port.settings()
    with pytest.raises(CommandFailed):
        port.ethtool(option, words)
    assert port.settings() == before


@pytest.mark.smoke
def test_driver_information(near, card):
    shown = near.show("-i")
    assert (shown["driver"], shown["bus-info"]) == ("mlx4_en", card.address)
    assert shown["version"] == read("/sys/module/mlx4_en/version")
    assert shown["firmware-version"] == FIRMWARE[PROFILE]


@pytest.mark.smoke
def test_default_features(near):
    assert near.query.features() >= DEFAULT_FEATURES
    shown = near.show("-k")
    for name in ("rx-checksumming", "tx-checksumming", "scatter-gather", "rx-vlan-offload",
                 "tx-vlan-offload", "tcp-segmentation-offload", "receive-hashing"):
        assert shown[name] == "on"


def test_ring_defaults_and_limits(near):
    rings = near.query.get("rings")
    assert [rings[name] for name in ("rx", "tx", "max_rx", "max_tx")] == [1024, 1024, 8192, 8192]
    for words in "rx 255", "tx 63", "rx 0", "rx 8193", "tx 8193", "rx-jumbo 512":
        refused(near, "-G", words)


@pytest.mark.parametrize("asked, given", [
    ("rx 256 tx 64", (256, 64)), ("rx 300 tx 1025", (512, 2048)),
    ("rx 8192 tx 8192", (8192, 8192))], ids=["smallest", "rounded", "largest"])
def test_ring_sizes(pair, near, card, asked, given):
    near.ethtool("-G", asked)
    shown = near.show("-g")
    assert (int(shown["RX"]), int(shown["TX"])) == given
    pair.check()


def test_settings_made_while_down_take_effect(pair, near):
    near.down()
    near.ethtool("-G", "rx 512 tx 128")
    near.ethtool("-L", "rx 1 tx 1")
    near.ethtool("-C", "rx-frames 5")
    near.ethtool("-A", "tx off")
    near.set_mtu(3000)
    settings = near.settings()
    near.up()
    pair.check()
    assert near.settings() == settings
    assert (settings["rings"]["rx"], settings["coalesce"]["rx-frames"]) == (512, 5)
    assert (near.ring_counts(), near.in_card("tx_pause")) == ((1, 1), 0)


def rings_that_receive(pair):
    return sum(rise > 10 for rise in traffic.spread_over_queues(pair.card, pair.near))


@pytest.mark.smoke
def test_default_channels(pair, near):
    assert near.ring_counts() == near.queue_counts() == (CPUS, CPUS)
    assert rings_that_receive(pair) == CPUS


def test_rx_and_tx_counts_are_totals(pair, near):
    for rx, tx in (1, CPUS), (CPUS, 1), (1, 1), (CPUS, CPUS):
        near.ethtool("-L", f"rx {rx} tx {tx}")
        assert near.ring_counts() == near.queue_counts() == (rx, tx)
        pair.check()
        assert rings_that_receive(pair) == rx
    near.ethtool("-L", "rx 1")
    assert near.ring_counts() == (1, CPUS)
    near.ethtool("-L", "tx 1")
    assert near.ring_counts() == (1, 1)


@stock_fails("has no combined channels")
def test_combined_channels(pair, near):
    assert near.show("-l")["Combined"] == str(CPUS)
    near.ethtool("-L", "rx 1 tx 2")
    for count in CPUS, 1, CPUS:
        near.ethtool("-L", f"combined {count} rx 0 tx 0")
        assert near.show("-l")["Combined"] == str(count)
        assert near.ring_counts() == near.queue_counts() == (count, count)
        pair.check()
        assert rings_that_receive(pair) == count


@only(CPUS >= 4, "needs room for three rings")
def test_three_rings(pair, near):
    near.ethtool("-L", "rx 3 tx 3")
    assert near.ring_counts() == (3, 3)
    pair.check()
    assert rings_that_receive(pair) >= 2


def test_impossible_channels(near):
    for words in "rx 1000", "tx 1000", "combined 1000", "other 1", "rx 0 tx 0 combined 0":
        refused(near, "-L", words)


def test_coalescing_defaults(near):
    settings = near.query.get("coalesce")
    defaults = {"adaptive-rx": 1, "rx-usecs": 16, "rx-frames": 44, "tx-usecs": 16, "tx-frames": 16}
    assert {name: settings[name] for name in defaults} == defaults
    assert "Adaptive RX: on" in near.ethtool("-c")


def test_coalescing_values_of_stock_scripts(pair, near):
    values = {"rx-usecs": 100, "rx-frames": 32, "tx-usecs": 50, "tx-frames": 8,
              "tx-frames-irq": 128, "pkt-rate-low": 1000, "pkt-rate-high": 2000,
              "rx-usecs-low": 4, "rx-usecs-high": 200, "sample-interval": 1}
    near.ethtool("-C", " ".join(f"{name} {value}" for name, value in values.items()))
    assert near.show("-c")["rx-usecs"] == "100"
    assert near.query.get("coalesce").items() >= values.items()
    pair.check()
    for words in ("rx-usecs 65536", "tx-usecs 65536", "rx-frames 65536", "tx-frames 65536",
                  "tx-frames-irq 0"):
        refused(near, "-C", words)


def test_coalescing_reaches_the_card_and_outlasts_the_queues(pair, near, card):
    def moderated():
        settings = [(cq["period"], cq["count"]) for cq in card.queues("cq")]
        return settings.count((77, 9)), settings.count((55, 3))

    near.ethtool("-C", "adaptive-rx off rx-usecs 77 rx-frames 9 tx-usecs 55 tx-frames 3")
    assert moderated() == (CPUS, CPUS)
    near.ethtool("-G", "rx 512")
    assert moderated() == (CPUS, CPUS)
    near.down()
    near.up()
    assert moderated() == (CPUS, CPUS)


def test_moderation_saves_interrupts(pair, near, far, card):
    near.ethtool("-C", "adaptive-rx off rx-usecs 0 rx-frames 0")
    with card.counting() as eager:
        for _ in range(20):
            traffic.accepted(far, near, [near.mac()])
    assert eager["interrupts"] >= 10

    near.ethtool("-C", "rx-usecs 60000 rx-frames 1000")
    tap, start = near.tap(), time.monotonic()
    with card.counting() as lazy:
        card.labctl(f"source 1 count=500 rate=1000 smac={frames.SENDER} dip=10.9.0.2")
        assert len(traffic.collect(tap, 500)) == 500
    # At most one for each period, however slowly the guest ran.
    assert lazy["interrupts"] - lazy["all_commands"] <= (time.monotonic() - start) / 0.06 + 3
