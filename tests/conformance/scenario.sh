#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# scenario.sh LIFE...
# Runs in the guest, and is the same for both drivers. Each LIFE is a function below that loads and
# unloads the driver. Every step must succeed, so a driver cannot pass by saying less.
set -eEu
trap 'echo "scenario: failed on line $LINENO: $BASH_COMMAND"' ERR

# shellcheck source=lab/guest/wire.sh
. /src/lab/guest/wire.sh

# Both drivers finish some changes in a work item.
settle() {
	sleep 0.3
}

# phase NAME COMMAND...: the order of what is sent meanwhile is compared.
phase() {
	settle
	labctl mark "$1"
	"${@:2}"
	# Time that passed here would count towards the wait that ends an unload.
	[ "$1" = unload ] || settle
	labctl mark use
}

probe() {
	# shellcheck disable=SC2086 # lists of options
	modprobe mlx4_core $1 && modprobe mlx4_en $2
}

# load [CORE_OPTIONS [EN_OPTIONS]]
load() {
	phase load probe "${1:-}" "${2:-}"
	{ read -r near && read -r far; } < <(card_ports)
	ip link set "$far" netns far
	ip address add 10.0.0.1/24 dev "$near"
	ip address add fd00::1/64 dev "$near" nodad
	ip -n far address add 10.0.0.2/24 dev "$far"
	ip -n far address add fd00::2/64 dev "$far" nodad
	phase up ip link set "$near" up
	phase up ip -n far link set "$far" up
	reach 10.0.0.2
}

unload() {
	# shellcheck disable=SC2046 # a list of modules, each before those that it needs
	phase unload rmmod $(grep -o '^mlx4_[a-z]*' /proc/modules)
}

reach() {
	ping -q -c 1 -w 30 "$@" >/dev/null
}

# Frames that are inline in one piece and in two, that fit BlueFlame, and that are segmented.
traffic() {
	local v4=${1:-10.0.0.2} v6=${2:-fd00::2} size

	for size in 0 56 150 1400; do
		reach -s $size "$v4"
	done
	for size in 1 50 1400; do
		head -c $size /dev/zero >"/dev/udp/$v4/9"
		head -c $size /dev/zero >"/dev/udp/$v6/9"
	done
	head -c 200000 /dev/zero >"/dev/tcp/$v4/9"
	head -c 200000 /dev/zero >"/dev/tcp/$v6/9"
	settle
}

# change COMMAND...: a change that may restart the port, and traffic after it.
change() {
	"$@" >/dev/null
	settle
	reach 10.0.0.2
	traffic
}

filters() {
	local mode

	ip maddress add 01:00:5e:01:02:03 dev "$near"
	ip link add link "$near" name extra address 02:00:00:00:01:01 up type macvlan
	settle
	for mode in allmulticast promisc; do
		ip link set "$near" $mode on
		settle
		ip link set "$near" $mode off
		settle
	done
	ip link delete extra
	ip maddress delete 01:00:5e:01:02:03 dev "$near"
	ip link set "$near" address 02:00:00:00:01:02
	ip -n far neighbour flush all
	reach 10.0.0.2
}

vlans() {
	ip link add link "$near" name tagged up type vlan id 100 egress-qos-map 0:5
	ip -n far link add link "$far" name tagged up type vlan id 100
	ip address add 10.0.1.1/24 dev tagged
	ip address add fd01::1/64 dev tagged nodad
	ip -n far address add 10.0.1.2/24 dev tagged
	ip -n far address add fd01::2/64 dev tagged nodad
	traffic 10.0.1.2 fd01::2
	change ip link set "$near" promisc on
	change ip link set "$near" promisc off
	change ethtool -K "$near" rxvlan off txvlan off
	traffic 10.0.1.2 fd01::2
	change ethtool -K "$near" rxvlan on txvlan on
	ip link delete tagged
	ip -n far link delete tagged
}

offloads() {
	change ethtool -K "$near" tso off
	change ethtool -K "$near" tx off rx off sg off rxhash off
	change ethtool -K "$near" tx on rx on sg on rxhash on tso on
	ip -n far link set "$far" mtu 9000
	change ip link set "$near" mtu 9000
	change ip link set "$near" mtu 5000
	change ip link set "$near" mtu 1500
}

queues() {
	change ethtool -G "$near" rx 256 tx 64
	change ethtool -L "$near" rx 1 tx 1
	change ethtool -L "$near" rx 2 tx 2
	change ethtool -X "$near" equal 1
	change ethtool -X "$near" default
	change ethtool -C "$near" adaptive-rx off rx-usecs 0 tx-usecs 64
}

use_xdp() {
	PYTHONPATH=/src/tests/guest python3 -B /src/tests/conformance/use_xdp.py "$near" "$1"
	settle
}

xdp() {
	local action size

	for action in tx redirect; do
		use_xdp $action
		for size in 1 1400; do
			ip netns exec far bash -c "head -c $size /dev/zero >/dev/udp/10.0.0.1/9"
		done
		settle
	done
	change use_xdp off
	change use_xdp socket
}

classes() {
	change tc qdisc add dev "$near" root mqprio num_tc 8 map 5 hw 1
	change tc qdisc delete dev "$near" root
}

rate_limits() {
	local rate

	for rate in 100 10000 0; do
		echo $rate >"/sys/class/net/$near/queues/tx-0/tx_maxrate"
	done
}

hashes() {
	change ethtool -X "$near" hfunc xor
	change ethtool -X "$near" hfunc toeplitz
}

pause() {
	change ethtool -A "$near" rx off
	change ethtool -A "$near" tx off
	change ethtool -A "$near" rx on tx on
}

link_modes() {
	change ethtool -s "$near" speed 10000 duplex full autoneg off
	change ethtool -s "$near" autoneg on
}

features() {
	local feature

	ethtool -K "$near" loopback on
	head -c 1400 /dev/zero >/dev/udp/10.0.0.2/9
	change ethtool -K "$near" loopback off
	for feature in rx-fcs rx-all; do
		change ethtool -K "$near" $feature on
		change ethtool -K "$near" $feature off
	done
	change hwstamp_ctl -i "$near" -t 1 -r 1
	phc_ctl -q "$near" get freq 1000 adj 1 >/dev/null
	change hwstamp_ctl -i "$near" -t 0 -r 0
	change ethtool --set-priv-flags "$near" phv-bit on
	change ethtool -K "$near" tx-vlan-stag-hw-insert on
	upper_traffic "vlan id 200 protocol 802.1ad" "vlan id 200 protocol 802.1ad"
	change ethtool -K "$near" tx-vlan-stag-hw-insert off
	change ethtool --set-priv-flags "$near" phv-bit off
}

# upper_traffic NEAR_TYPE FAR_TYPE: traffic through an interface on top of each port.
upper_traffic() {
	# shellcheck disable=SC2086 # lists of words
	ip link add link "$near" name upper up type $1 &&
		ip -n far link add link "$far" name upper up type $2
	ip address add 10.0.3.1/24 dev upper
	ip address add fd03::1/64 dev upper nodad
	ip -n far address add 10.0.3.2/24 dev upper
	ip -n far address add fd03::2/64 dev upper nodad
	settle
	traffic 10.0.3.2 fd03::2
	ip link delete upper
	ip -n far link delete upper
	settle
}

cage() {
	ethtool -m "$near"
	ethtool -t "$near" offline
	ethtool -p "$near" 1
	ethtool -s "$near" wol g
	ethtool -s "$near" wol d
} >/dev/null

# Flow rules of each shape, and a VXLAN tunnel.
# Stock has aRFS too. It leaves a tc filter to software.
other_rules() {
	ethtool -K "$near" ntuple on hw-tc-offload on >/dev/null 2>&1 || ethtool -K "$near" ntuple on
	echo 256 | tee /proc/sys/net/core/rps_sock_flow_entries \
		"/sys/class/net/$near"/queues/rx-*/rps_flow_cnt >/dev/null
	tc qdisc add dev "$near" ingress
	change tc filter add dev "$near" ingress protocol ip flower ip_proto udp dst_port 7 action drop
	change tc qdisc delete dev "$near" ingress
}

flows() {
	local rule switch location=0 vxlan="vxlan id 1 dstport 4789"

	load log_num_mgm_entry_size=-1
	for rule in "tcp4 src-ip 10.0.0.2 dst-ip 10.0.0.1 src-port 9 dst-port 9 action 1" \
		"udp4 dst-port 7 vlan 5 action -1" "ip4 src-ip 10.9.0.1 action 0" \
		"tcp4 src-ip 10.0.0.2 dst-ip 10.0.0.1 src-port 65535 dst-port 65535 action 0" \
		"ether dst 02:00:00:00:00:07 proto 0x88b5 action 1"; do
		# shellcheck disable=SC2086 # a list of words
		ethtool -N "$near" flow-type $rule loc $((location++))
	done
	traffic
	while ((location--)); do
		ethtool -N "$near" delete "$location"
	done
	# With BlueFlame on, it is luck whether a tunnel's segmented send ever takes the doorbell.
	for switch in off on; do
		ethtool --set-priv-flags "$near" blueflame $switch
		upper_traffic "$vxlan remote 10.0.0.2 noudpcsum" "$vxlan remote 10.0.0.1 udpcsum"
	done
	other_rules
	unload
}

qcn() {
	PYTHONPATH=/src/tests/guest python3 -B /src/tests/conformance/set_qcn.py "$near"
}

bridging() {
	dcb pfc set dev "$near" prio-pfc 3:on
	dcb ets set dev "$near" tc-tsa all:strict 1:ets 2:ets 3:ets 6:vendor \
		tc-bw all:0 1:70 2:30 prio-tc 0:1 1:0 3:7
	dcb maxrate set dev "$near" tc-maxrate 1:8Mbit 2:240Mbit
	dcb dcbx set dev "$near" host ieee
	change ethtool -A "$near" rx on tx on
}

queries() {
	ethtool "$near"
	ethtool -S "$near"
	ethtool -I -a "$near"
	labctl inject link-down
	settle
	labctl inject link-up
	reach 10.0.0.2
} >/dev/null

# life [CORE_OPTIONS [EN_OPTIONS]]: a short one, which ends with the ports still up.
life() {
	load "$@"
	traffic
	filters
	phase down ip link set "$near" down
	phase up ip link set "$near" up
	reach 10.0.0.2
	unload
}

fast_paths() {
	load
	xdp
	classes
	rate_limits
	unload
}

intx() {
	life msi_x=0
}

small_entries() {
	life enable_64b_cqe_eqe=0
}

managed_steering() {
	life log_num_mgm_entry_size=-1
	life log_num_mgm_entry_size=-7
}

other_options() {
	life "log_num_mgm_entry_size=7 log_num_mac=3 log_mtts_per_seg=3" "udp_rss=0 inline_thold=17"
	life "msi_x=2 enable_4k_uar=1 enable_qos=1 port_type_array=2,2" "pfctx=0xff pfcrx=0xff"
	life "" "pfctx=8"
}

# For a card whose port 1 is InfiniBand.
second_port() {
	phase load probe "" ""
	near=$(ls /sys/bus/pci/devices/$card/net)
	labctl sink 2 on
	ip address add 10.0.0.1/24 dev "$near"
	phase up ip link set "$near" up
	head -c 200000 /dev/zero >/dev/tcp/10.0.0.254/9
	# Otherwise timing decides whether any frame goes by doorbell.
	ethtool --set-priv-flags "$near" blueflame off
	head -c 200000 /dev/zero >/dev/tcp/10.0.0.254/9
	sleep 6 # Stock reads the error buffer every 5 s.
	phase down ip link set "$near" down
	unload
}

start_vf() {
	local address

	address=$(basename "$(readlink "$pf/virtfn0")")
	echo mlx4_core >"$pf/virtfn0/driver_override"
	echo "$address" >"$pf/driver/bind"
	until vf=$(grep -lsx 0 "$pf"/virtfn0/net/*/dev_port | cut -d / -f 9) && [ "$vf" ]; do
		settle
	done
	ip address add 10.0.2.1/24 dev "$vf"
	ip address add fd02::1/64 dev "$vf" nodad
	ip link set "$vf" up
	settle
}

stop_vf() {
	basename "$(readlink "$pf/virtfn0")" >"$pf/driver/unbind"
}

policy() {
	ip link set "$near" vf 0 "$@"
	settle
}

vf_policies() {
	policy vlan 100 qos 3
	policy vlan 100
	policy max_tx_rate 1000
	policy state disable
	policy state auto
	policy max_tx_rate 0
	policy vlan 0
	stop_vf
	policy mac 02:00:00:00:02:01
	policy spoofchk on
	start_vf
	stop_vf
	policy vlan 100 proto 802.1ad
	start_vf
	stop_vf
	policy vlan 100
	policy max_tx_rate 1000
	start_vf
}

# sriov CORE_OPTION [FEATURE]: a PF with two VFs, one of which is used on the host.
sriov() {
	local pf=/sys/bus/pci/devices/$card vf

	echo 0 >"$pf/sriov_drivers_autoprobe"
	load "num_vfs=2 probe_vf=2 $1"
	ip -n far address add 10.0.2.2/24 dev "$far"
	ip -n far address add fd02::2/64 dev "$far" nodad
	start_vf
	traffic 10.0.2.2 fd02::2
	ip -stats link show "$near" >/dev/null
	${2:-}
	# Stock reads the error buffer this seldom.
	sleep 5
	stop_vf
	echo 1 >"$pf/virtfn0/reset"
	phase down ip link set "$near" down
	unload
}

# settings FEATURE...: a long life, which ends with the ports down.
settings() {
	local feature

	load
	for feature in traffic filters vlans offloads queues pause queries "$@"; do
		$feature
	done
	phase down ip link set "$near" down
	phase down ip -n far link set "$far" down
	unload
}

ip netns add far
ip netns exec far socat -u TCP6-LISTEN:9,fork,reuseaddr /dev/null &
for words; do
	$words
done
