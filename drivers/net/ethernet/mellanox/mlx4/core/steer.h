/* SPDX-License-Identifier: GPL-2.0 */
/* Steering: from a port's filter, through rules, down to the B0 group table. */
#ifndef MLX4_STEER_H
#define MLX4_STEER_H

#include <linux/hashtable.h>
#include <linux/if_vlan.h>

#include "fw/fw.h"
#include "pool.h"

#define MLX4_STEER_HASH_BITS	9

/* How an Ethernet address is written as a GID. */
#define MLX4_GID_PORT		5
#define MLX4_GID_FLAGS		7
#define MLX4_GID_UNICAST	BIT(1)
#define MLX4_GID_ADDR		10

struct mlx4_core_port;

struct mlx4_qp_set {
	u32 count;
	u32 *qpns;
};

struct mlx4_group_table {
	struct mutex lock;	/* guards all of this, and the table in the card */
	DECLARE_HASHTABLE(groups, MLX4_STEER_HASH_BITS);
	struct mlx4_qp_set promisc[MLX4_MAX_PORTS][2];	/* multicast, unicast */
	struct mlx4_pool overflow;
	/* Kept here so that leaving a group allocates nothing. */
	struct mlx4_group_entry entry, previous;
};

/* group.c. Joining twice is harmless, and one leave undoes it. */
int mlx4_groups_start(struct mlx4_core *core);
void mlx4_groups_stop(struct mlx4_core *core);
struct mlx4_group_key mlx4_group_eth_key(u8 port, const u8 *addr);
int mlx4_group_join(struct mlx4_core *core, const struct mlx4_group_key *key, u32 qpn);
void mlx4_group_leave(struct mlx4_core *core, const struct mlx4_group_key *key, u32 qpn);
int mlx4_group_join_all(struct mlx4_core *core, u8 port, bool unicast, u32 qpn);
void mlx4_group_leave_all(struct mlx4_core *core, u8 port, bool unicast, u32 qpn);

/* steer.c */
int mlx4_b0_attach(struct mlx4_core_port *port, const struct mlx4_rule *rule);
void mlx4_b0_detach(struct mlx4_core_port *port, const struct mlx4_rule *rule);
int mlx4_rule_attach(struct mlx4_core_port *port, struct mlx4_rule *rule);
void mlx4_rule_detach(struct mlx4_core_port *port, const struct mlx4_rule *rule);

/* As the card has it, from one start of the card to the next. */
struct mlx4_vlan_filter {
	bool written;		/* until then, the card lets every VLAN in */
	bool bypassed;
	DECLARE_BITMAP(ids, VLAN_N_VID);
};

struct mlx4_filter {
	struct mutex lock;	/* guards all of this */
	DECLARE_HASHTABLE(entries, MLX4_STEER_HASH_BITS);
	u32 qpn;
	u8 addr[ETH_ALEN];
	u8 announced_addr[ETH_ALEN];	/* what a management controller has been told */
	unsigned int multicasts;
	bool full;		/* some unicast address has no rule */
	bool a0_list_valid;	/* the port's multicast filter is on, with no stale address */
	bool a0_promisc;
	u8 a0_slot;		/* of @addr in the address table */
	struct mlx4_vlan_filter vlan;
};

/* vlan.c */
int mlx4_vlan_filter_bypass(struct mlx4_core_port *port, bool bypass);

/* sideband.c */
void mlx4_sideband_init(struct mlx4_core *core);
int mlx4_sideband_start(struct mlx4_core *core);
void mlx4_sideband_stop(struct mlx4_core *core);
void mlx4_sideband_kick(struct mlx4_core *core);

#endif
