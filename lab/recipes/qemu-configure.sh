#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Unpacks QEMU from the source package DSC into the current directory and configures the
# smallest build that runs the lab. The model goes in source/hw/net/connectx.
set -eu

rm -rf source build
dpkg-source --no-copy --no-check --extract "$1" source
patch --directory source --strip 1 <"$(dirname "$0")/qemu-tlb-section.patch"

mkdir build source/hw/net/connectx
touch source/hw/net/connectx/meson.build
echo "subdir('connectx')" >>source/hw/net/meson.build
printf 'CONFIG_%s=y\n' Q35 PCIE_PORT SERIAL_ISA HPET VTD \
	VIRTIO_PCI VIRTIO_9P VIRTIO_BLK VIRTIO_SERIAL >source/configs/devices/x86_64-softmmu/lab.mak

cd build
../source/configure --target-list=x86_64-softmmu --without-default-features \
	--without-default-devices --with-devices-x86_64=lab --disable-download \
	--enable-tcg --enable-plugins --enable-virtfs --enable-attr --disable-werror \
	--disable-debug-info --disable-qom-cast-debug --disable-install-blobs
