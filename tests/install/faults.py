# SPDX-License-Identifier: GPL-2.0
"""Whatever goes wrong in make install, the next boot has one whole driver."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from machine import RELEASE, file, footprint, refusal, sh, stand_in, versions

STOCK, OURS = ["4.0-0"] * 2, ["5.0.0"] * 2


@pytest.fixture
def tree(tmp_path):
    """Also checks that each test ends with the files that it began with."""
    before = footprint()
    yield stand_in(tmp_path)
    assert footprint() == before
    assert versions() == STOCK
    assert sh("dkms status") == ""


def install(tree):
    return f"make -C {tree} install KERNELS={RELEASE}"


def broken(tree):
    return file(tree / "configfs/mlx4_configfs.c", "#error a slip of the pen\n")


def test_a_failed_build_leaves_all_of_stock(tree):
    with broken(tree):
        assert "a slip of the pen" in refusal(install(tree))


def test_installing_again(tree):
    (tree / "configfs/left-over.o").touch()
    sh(install(tree))
    assert versions() == OURS
    assert not list(Path("/usr/src/mlx4-5.0.0").rglob("*.o"))

    installed = footprint()
    with broken(tree):
        refusal(install(tree))
    assert footprint() == installed

    sh(f"sed -i s/stand-in/changed/ {tree}/configfs/*.c && {install(tree)}")
    assert sh("modinfo -F description mlx4_configfs") == "changed\n"
    sh(f"make -C {tree} uninstall")


def test_a_lost_connection_does_not_stop_it_half_way(tree):
    with subprocess.Popen([tree / "packaging/install", RELEASE], start_new_session=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as running:
        next(line for line in running.stdout if line.startswith("Installing /lib/modules"))
        running.stdout.close()
        os.killpg(running.pid, signal.SIGHUP)
    assert running.returncode == 0
    assert versions() == OURS

    # As after a kernel package is reinstalled, on a machine whose depmod prefers stock's place.
    stock = Path(f"/lib/modules/{RELEASE}/kernel/drivers/net/ethernet/mellanox/mlx4")
    sh(f"cp /var/lib/dkms/mlx4/original_module/*/*/mlx4_{{core,en}}.ko.xz {stock}")
    with file("/etc/depmod.d/00-site.conf", "search built-in\n"):
        sh("depmod")
        assert versions() == OURS
    sh(f"make -C {tree} uninstall")


def test_half_a_driver_is_taken_out_again(tree):
    sh(f"sed -i s/5.0.0/1.0.0/ {tree}/drivers/net/ethernet/mellanox/mlx4/en/*.c")
    assert "The stock driver is back" in refusal(install(tree))


def test_stock_is_not_called_back_while_it_is_missing(tree, tmp_path_factory):
    kept = tmp_path_factory.mktemp("kept") / "module"
    stock = sh("modinfo -n mlx4_en").strip()
    sh(f"cp -p {stock} {kept} && {install(tree)}")
    sh("rm /var/lib/dkms/mlx4/original_module/*/*/mlx4_en.ko*")
    assert "lacks its own mlx4_en" in refusal(f"make -C {tree} uninstall")

    sh(f"cp -p {kept} {stock}")
    assert "The stock driver is back" in sh(f"make -C {tree} uninstall")


def test_a_key_that_is_not_enrolled(tree):
    """Last, because the kernel never stops enforcing signatures."""
    Path("/sys/module/module/parameters/sig_enforce").write_text("1")
    assert "mokutil --import /var/lib/dkms/mok.pub" in refusal(install(tree))
