/* SPDX-License-Identifier: GPL-2.0 */
/* A physical port: its settings, receive filter, link and counters. Everything here sleeps. */
#ifndef _LINUX_MLX4_PORT_H
#define _LINUX_MLX4_PORT_H

#include <linux/if_ether.h>
#include <linux/mlx4/card.h>
#include <net/devlink.h>

struct mlx4_port {
	struct mlx4_card *card;
	u8 number;		/* from 1 */
	u8 mac[ETH_ALEN];	/* as burnt in, or as the PF gave it, which may be as zeros */
	u64 guid;		/* 0 if the firmware does not tell */
	u16 max_mtu;
	u8 classes;		/* of traffic */
	u8 ecn_priorities;	/* a mask of those that slow down for RoCE's CNPs */
	bool csum_any_ip;	/* CQEs carry a checksum for more than TCP and UDP */
	bool forced_stag;	/* the PF uses the card's one tag, so VLAN offloads must be off */
	bool stags_barred;	/* the PF does not let this VF have 802.1ad tags inserted */
	bool wake_on_lan;
	struct devlink_port devlink;
};

struct mlx4_port_settings {
	u16 mtu;		/* as the user sees it */
	u16 max_frame;		/* the longest frame to accept, with its FCS */
	bool rx_pause;
	bool tx_pause;
	u8 rx_pfc;		/* a mask of priorities; overrides pause in its direction */
	u8 tx_pfc;
	bool ignore_fcs;
	bool insert_stags;	/* WQEs of any function may ask for an 802.1ad tag */
};

/* Call it before mlx4_port_open(), and at any time after. */
int mlx4_port_configure(struct mlx4_port *port, const struct mlx4_port_settings *settings);

/* For the next mlx4_port_configure(). The ports share one UDP port, so it may be -EBUSY. */
int mlx4_port_claim_vxlan(struct mlx4_port *port, __be16 udp_port);

/* Lets a configured port train its link, which takes seconds, before anyone opens it. */
int mlx4_port_start_link(struct mlx4_port *port);

/* Starts the link, and steers @addr and broadcasts to the running QP @qpn. */
int mlx4_port_open(struct mlx4_port *port, const u8 *addr, u32 qpn);
/* Stops the link and forgets the whole filter. Call it before stopping the QP. */
void mlx4_port_close(struct mlx4_port *port);

/* The mlx4_filter functions need an open port, and lock against each other. */

/* Steers everything to another running QP. Both get frames for a moment, none is
 * lost, and a failure changes nothing. Without caps.live_move, close and open instead.
 */
int mlx4_filter_move(struct mlx4_port *port, u32 qpn);

/* Replaces the port's own address. A failure changes nothing. Set the mode again after
 * it, in case that names the old address too.
 */
int mlx4_filter_set_addr(struct mlx4_port *port, const u8 *addr);

struct mlx4_filter_mode {
	bool promisc;
	bool allmulti;
	unsigned int count;
	unsigned int yielding;	/* so many, at the end, give up their room to the others */
	u8 addrs[][ETH_ALEN];	/* further unicast and multicast addresses, in any order */
};

/* Sends only what differs from the last call. Where a table is full it lets all
 * unicast or all multicast in instead. After an error, call it again later.
 */
int mlx4_filter_set_mode(struct mlx4_port *port, const struct mlx4_filter_mode *mode);

/* @vlans has VLAN_N_VID bits. A promiscuous port lets every VLAN in regardless. */
int mlx4_filter_set_vlans(struct mlx4_port *port, const unsigned long *vlans);

/* Counted references to the port's tables, for QPs that name an address or a VLAN
 * by index. A get returns that index, or -ENOSPC. The VLAN filter takes no entries.
 */
int mlx4_port_mac_get(struct mlx4_port *port, const u8 *addr);
void mlx4_port_mac_put(struct mlx4_port *port, const u8 *addr);
int mlx4_port_vlan_get(struct mlx4_port *port, u16 vid);
void mlx4_port_vlan_put(struct mlx4_port *port, u16 vid);

struct mlx4_link {
	bool up;
	bool autoneg_enabled;
	bool autoneg_done;
	u8 transceiver;		/* 1 to 0xc is fibre; 0 and 0x80 are copper */
	int speed;		/* in Mb/s, or SPEED_UNKNOWN */
};

int mlx4_port_read_link(struct mlx4_port *port, struct mlx4_link *link);

/* Bit numbers in the masks of struct mlx4_link_modes. */
enum mlx4_link_mode {
	MLX4_MODE_1G_SGMII	= 0,
	MLX4_MODE_1G_KX		= 1,
	MLX4_MODE_10G_CX4	= 2,
	MLX4_MODE_10G_KX4	= 3,
	MLX4_MODE_10G_KR	= 4,
	MLX4_MODE_20G_KR2	= 5,
	MLX4_MODE_40G_CR4	= 6,
	MLX4_MODE_40G_KR4	= 7,
	MLX4_MODE_56G_KR4	= 8,
	MLX4_MODE_10G_CR	= 12,
	MLX4_MODE_10G_SR	= 13,
	MLX4_MODE_40G_SR4	= 15,
	MLX4_MODE_56G_CR4	= 17,
	MLX4_MODE_56G_SR4	= 18,
	MLX4_MODE_100M_TX	= 24,
	MLX4_MODE_1G_T		= 25,
	MLX4_MODE_10G_T		= 26,
};

struct mlx4_link_modes {
	u32 supported;
	u32 advertised;
	u32 active;
	u32 partner;
	bool can_force;		/* autonegotiation can be turned off */
	bool forced;
};

int mlx4_port_read_modes(struct mlx4_port *port, struct mlx4_link_modes *modes);
/* Takes effect when the port is next opened, and lasts over restarts. */
int mlx4_port_write_modes(struct mlx4_port *port, u32 advertised, bool forced);

/* Reads the memory of the cable's module, within its 256 addresses. Gives -ENOMEDIUM for
 * no cable, -ENODATA for one without memory, and -ENXIO for no such address or page.
 */
int mlx4_port_read_module(struct mlx4_port *port, u8 i2c_address, u8 page, u32 offset, u32 len,
			  u8 *data);
int mlx4_port_set_beacon(struct mlx4_port *port, bool blink);
/* Whether a magic packet wakes the machine. */
int mlx4_port_get_wake(struct mlx4_port *port, bool *wakes);
int mlx4_port_set_wake(struct mlx4_port *port, bool wakes);

#define MLX4_UNTAGGED	MLX4_PRIORITIES
#define MLX4_SIZE_BANDS	9

/* One direction of the wire. */
struct mlx4_wire_counters {
	u64 unicast;
	u64 multicast;
	u64 broadcast;
	u64 by_size[MLX4_SIZE_BANDS];
	u64 too_long;
	u64 frames[MLX4_UNTAGGED + 1];	/* by priority */
	u64 bytes[MLX4_UNTAGGED + 1];
};

struct mlx4_port_counters {
	struct mlx4_wire_counters rx;
	struct mlx4_wire_counters tx;
	u64 rx_in_range_length_errors;
	u64 rx_out_of_range_length_errors;
	u64 rx_symbol_errors;
	u64 rx_control_frames;
	/* The card keeps these in 32 bits, so they wrap. */
	u32 rx_jabbers;
	u32 rx_crc_errors;
	u32 rx_runts;
	u32 rx_short;
	u32 rx_dropped;
	u32 rx_overflows;
	u32 rx_bad_length;
	u32 tx_dropped;
};

struct mlx4_pause_counters {
	struct {
		u64 frames;
		u64 usecs;
		u64 transitions;
	} rx[MLX4_PRIORITIES], tx[MLX4_PRIORITIES];	/* global pause shows in all eight */
};

/* One command each. With @clear, the card counts from zero afterwards. Whether real
 * cards keep counting over a close is not known, so read before it and clear before open.
 */
int mlx4_port_read_counters(struct mlx4_port *port, struct mlx4_port_counters *counters,
			    bool clear);
int mlx4_port_read_pause_counters(struct mlx4_port *port, struct mlx4_pause_counters *counters,
				  bool clear);

/* Why a send queue may not be moving. A PF tells its VFs these numbers, so they stay. */
enum mlx4_excuse {
	MLX4_MAY_BE_HELD	= 0,	/* for a reason that cannot be seen */
	MLX4_NO_EXCUSE		= 1,
	MLX4_PORT_IS_PAUSED	= 2,
	MLX4_PORT_IS_SILENT	= 3,	/* no queue sends, and for no reason */
};

/* Covers the time since the last call. Calls for one port must not overlap. */
enum mlx4_excuse mlx4_port_find_excuse(struct mlx4_port *port);

enum mlx4_cast {
	MLX4_UNICAST,
	MLX4_MULTICAST,
	MLX4_BROADCAST,
	MLX4_CASTS
};

struct mlx4_volume {
	u64 frames;
	u64 bytes;
};

/* Of one function, with what never left the card. */
struct mlx4_traffic {
	u64 rx_frames;
	u64 rx_bytes;
	u64 tx_frames;
	u64 tx_bytes;
	/* Only with caps.extended_counters. */
	struct mlx4_volume rx[MLX4_CASTS], tx[MLX4_CASTS];
	u64 rx_no_buffer;
	u64 rx_filtered;
	u64 tx_dropped;
};

/* Counts from the last start of the card. */
int mlx4_port_read_own_traffic(struct mlx4_port *port, struct mlx4_traffic *traffic);

#endif
