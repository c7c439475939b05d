/* SPDX-License-Identifier: GPL-2.0 */
/* One typed function for each firmware command. The layouts stay in this directory.
 * Where another module needs only the command, that function is the exported one.
 * A function that returns nothing is a teardown: if it fails, the card is reset instead.
 */
#ifndef MLX4_FW_H
#define MLX4_FW_H

#include <linux/mlx4/congestion.h>
#include <linux/mlx4/port.h>
#include <linux/mlx4/queue.h>
#include <linux/sizes.h>

struct mlx4_core;

/* The card counts memory and doorbell pages in this unit, whatever the host's is. */
#define MLX4_PAGE_SHIFT		12
#define MLX4_PAGE_SIZE		BIT(MLX4_PAGE_SHIFT)
#define MLX4_MAILBOX_SIZE	SZ_4K
/* What most queries fill of one. Those "for a VF" give it such an answer, ready to send. */
#define MLX4_QUERY_SIZE		256

/* boot.c */

struct mlx4_bar_range {
	u64 offset;
	u32 size;
	u8 bar;
};

struct mlx4_fw_info {
	u16 major, minor, patch;
	u16 interface_revision;
	u32 max_commands;
	size_t area_size;
	struct mlx4_bar_range error_buffer;
	struct mlx4_bar_range intx_clear;
	struct mlx4_bar_range vf_channels;
	struct mlx4_bar_range clock;
};

enum mlx4_loan_kind {
	MLX4_LOAN_FIRMWARE,
	MLX4_LOAN_AUX,
	MLX4_LOAN_ICM,
};

/* A power of two in size, and aligned to that. */
struct mlx4_dma_block {
	struct list_head node;
	void *buf;
	dma_addr_t dma;
	size_t size;
};

int mlx4_fw_query(struct mlx4_core *core, struct mlx4_fw_info *info);
void mlx4_fw_query_for_vf(struct mlx4_core *core, void *mailbox);
int mlx4_fw_run(struct mlx4_core *core);
int mlx4_fw_set_page_size(struct mlx4_core *core);
int mlx4_fw_set_icm_size(struct mlx4_core *core, u64 size, u64 *aux_size);
/* @mapped tells how far it came, also after an error. */
int mlx4_fw_map(struct mlx4_core *core, enum mlx4_loan_kind kind, u64 address,
		const struct list_head *blocks, size_t *mapped);
void mlx4_fw_unmap(struct mlx4_core *core, enum mlx4_loan_kind kind, u64 address, size_t size);
int mlx4_fw_query_adapter(struct mlx4_core *core, char *board_id, u8 *intx_pin);
int mlx4_fw_adopt_mad_rules(struct mlx4_core *core);

/* caps.c */

struct mlx4_fw_limit {
	u32 max;
	u32 reserved;		/* the lowest numbers are the firmware's */
	u32 entry_size;		/* in ICM */
};

struct mlx4_fw_caps {
	struct mlx4_caps offered;
	struct mlx4_fw_limit qp, srq, cq, eq, mpt, mtt, pd, uar;
	u32 rdmarc_size, auxc_size, altc_size, cmpt_size;
	u64 max_icm_size;
	u64 min_page_size;
	u32 max_message_size;
	u32 max_srq_entries;
	u16 max_recv_wqe_size;
	u32 system_eqs;		/* 0 on firmware that numbers EQs for each function */
	u32 counters;
	u32 extended_counters;	/* how many there would be in their place */
	u8 sink_counter;	/* for QPs that have no other; it keeps nothing */
	u8 reserved_xrcds;
	u32 reserved_key;
	u32 blueflame_size;
	u32 blueflame_per_page;
	u32 fast_qpn_first;	/* QPs that steering reaches at the highest rate */
	u32 fast_qpn_count;
	u32 health_buffer;	/* where in the registers, or 0 */
	u32 qpn_uses;		/* that a VF may ask its PF for */
	u8 max_rule_qps;
	u8 waking_ports;	/* a bit for each */
	u8 ports;

	bool ipoib_csum;
	bool mixed_port_types;
	bool memory_windows;
	bool b0_unicast;
	bool b0_multicast;
	bool managed_steering;
	bool rss_fragments;
	bool port_sensing;
	bool port_management_events;
	bool cable_events;
	bool wide_eqe;
	bool wide_cqe;
	bool entry_stride;
	bool host_fills_cq;
	bool loopback_check;
	bool roce_v2;
	bool roce_v2_alone;
	bool config_dev;
	bool mad_demux;
	bool independent_macs;
	bool user_mac;
	bool driver_version;
	bool managed_keeps_sideband;
	bool many_vfs;
	bool update_qp;
	bool forces_mac;
	bool forces_vlan;
	bool forces_stag;
	bool strips_at_rtr;
	bool vf_rates;
	bool clock;		/* stays when a VF withdraws the offer of timestamps */
	bool clock_for_programs;	/* its page holds nothing else */
};

int mlx4_fw_query_caps(struct mlx4_core *core, struct mlx4_fw_caps *caps);
int mlx4_fw_query_caps_for_vf(struct mlx4_core *core, u8 ports, void *mailbox);
int mlx4_fw_query_eq_range(struct mlx4_core *core, u8 function, struct mlx4_fw_limit *eq);
/* Bit n - 1 of @ports tells that port n sums IP packets beyond TCP and UDP. */
int mlx4_fw_query_csum(struct mlx4_core *core, unsigned long *ports);
int mlx4_fw_set_vxlan_udp_port(struct mlx4_core *core, __be16 udp_port);

/* hca.c */

/* In the order of mapping. */
enum mlx4_table_id {
	MLX4_TABLE_QP_CMPT,
	MLX4_TABLE_SRQ_CMPT,
	MLX4_TABLE_CQ_CMPT,
	MLX4_TABLE_EQ_CMPT,
	MLX4_TABLE_EQ,
	MLX4_TABLE_MTT,
	MLX4_TABLE_MPT,
	MLX4_TABLE_QP,
	MLX4_TABLE_AUXC,
	MLX4_TABLE_ALTC,
	MLX4_TABLE_RDMARC,
	MLX4_TABLE_CQ,
	MLX4_TABLE_SRQ,
	MLX4_TABLE_GROUP,
	MLX4_TABLES
};

struct mlx4_table_layout {
	u64 base;
	u32 entries;
	u32 entry_size;
	u32 reserved;		/* mapped before the card starts */
};

enum mlx4_steering {
	MLX4_STEERING_A0,	/* the MAC table index gives the QP number */
	MLX4_STEERING_B0,	/* a hash table that the driver keeps */
	MLX4_STEERING_MANAGED,	/* rules that the firmware keeps */
};

#define MLX4_LOG_READS_PER_QP	4
#define MLX4_ENTRY_SIZE		32	/* the part of a CQE or EQE that matters */

struct mlx4_entry_format {
	u16 stride;
	u8 offset;
};

/* How the card is to run. */
struct mlx4_profile {
	struct mlx4_table_layout tables[MLX4_TABLES];
	u64 icm_size;
	struct mlx4_entry_format cqe, eqe;
	u8 log_uar_pages;	/* more than 0 only under a PF with large pages */
	enum mlx4_steering steering;
	bool static_rules;	/* managed steering, traded down to addresses for speed */
	bool vxlan;
};

int mlx4_fw_init_hca(struct mlx4_core *core);
/* Gives what a VF needs: the formats, the steering, and the counts of groups and keys. */
int mlx4_fw_query_hca(struct mlx4_core *core, struct mlx4_profile *profile);
void mlx4_fw_close_hca(struct mlx4_core *core);
/* A card that checks what WQEs say of tags drops frames with two. */
bool mlx4_fw_checks_tags(struct mlx4_core *core);
int mlx4_fw_set_special_qps(struct mlx4_core *core, u32 first_qpn);

/* queue.c */

int mlx4_fw_create_eq(struct mlx4_core *core, u32 eqn, u32 entries, u8 interrupt,
		      const struct mlx4_mtt *mtt);
void mlx4_fw_destroy_eq(struct mlx4_core *core, u32 eqn);
int mlx4_fw_map_events(struct mlx4_core *core, u32 eqn, u64 types);
void mlx4_fw_unmap_events(struct mlx4_core *core, u32 eqn, u64 types);
int mlx4_fw_create_cq(struct mlx4_core *core, const struct mlx4_cq *cq, u32 eqn, u32 uar);
void mlx4_fw_destroy_cq(struct mlx4_core *core, u32 cqn);

/* key.c */

void mlx4_fw_destroy_mpt(struct mlx4_core *core, u32 index);

/* qp.c */

#define MLX4_SEND_BLOCK_SIZE	64

/* Exactly one of @send_blocks, @recv_entries and @rss is set. */
struct mlx4_fw_eth_qp {
	const struct mlx4_eth_qp *attr;
	u32 uar;
	u8 counter;
	u32 send_blocks;
	u32 recv_entries;
	u32 recv_stride;
	bool keep_fcs;
	const struct mlx4_rss *rss;
};

/* Takes the QP from reset to ready, and leaves it in reset after an error. */
int mlx4_fw_start_eth_qp(struct mlx4_core *core, const struct mlx4_fw_eth_qp *qp);
u32 mlx4_fw_qp_rate(__be16 field);
void mlx4_fw_reset_qp(struct mlx4_core *core, u32 qpn);

/* port.c */

enum mlx4_port_type {
	MLX4_PORT_UNKNOWN,
	MLX4_PORT_IB,
	MLX4_PORT_ETH,
	MLX4_PORT_AUTO = MLX4_PORT_IB | MLX4_PORT_ETH,
};

#define MLX4_PORT_TABLE_SIZE	128

struct mlx4_fw_port {
	struct mlx4_link link;
	enum mlx4_port_type supported;
	enum mlx4_port_type suggested;
	bool sense_by_default;
	u16 max_mtu;
	u32 max_macs;
	u32 max_vlans;
	u8 classes;
	u16 ib_gids;
	u16 ib_pkeys;
	u16 vf_gids, vf_pkeys;	/* only from a PF */
	u8 mac[ETH_ALEN];
};

enum mlx4_port_table_id {
	MLX4_PORT_MACS,
	MLX4_PORT_VLANS,
	MLX4_PORT_TABLES
};

struct mlx4_port_slot {
	u64 value;
	u32 users;
};

int mlx4_fw_query_port(struct mlx4_core *core, u8 port, struct mlx4_fw_port *info);

/* How a port looks to one VF. */
struct mlx4_port_view {
	enum mlx4_port_type type;
	const u8 *mac;
	int link_state;		/* IFLA_VF_LINK_STATE_ */
	u16 gids;
};

int mlx4_fw_query_port_for_vf(struct mlx4_core *core, u8 port, const struct mlx4_port_view *view,
			      void *mailbox);
/* Takes the sizes that a VF's SET_PORT asks for into @wish, and leaves those that it omits. */
void mlx4_fw_decode_port_wish(const void *mailbox, struct mlx4_port_settings *wish);
int mlx4_fw_query_port_guid(struct mlx4_core *core, u8 port, u64 *guid);
int mlx4_fw_sense_port(struct mlx4_core *core, u8 port, enum mlx4_port_type *type);
int mlx4_fw_query_ib_port_caps(struct mlx4_core *core, u8 port, u32 *capabilities);
/* -ENOSPC tells that the card cannot have so many lanes at this MTU.
 * @pkeys, unless it is 0, limits how many the subnet manager sets.
 */
int mlx4_fw_set_ib_port(struct mlx4_core *core, u8 port, u32 capabilities, u16 mtu, u8 lanes,
			u16 pkeys);
int mlx4_fw_set_eth_port(struct mlx4_core *core, u8 port,
			 const struct mlx4_port_settings *settings);
int mlx4_fw_set_user_mtu(struct mlx4_core *core, u8 port, u16 mtu);
int mlx4_fw_set_user_mac(struct mlx4_core *core, u8 port, const u8 *addr);
int mlx4_fw_set_fcs_check(struct mlx4_core *core, u8 port, bool ignore);
int mlx4_fw_set_stag_insertion(struct mlx4_core *core, u8 port, bool insert);
int mlx4_fw_set_vxlan_parsing(struct mlx4_core *core, u8 port, bool parse);
int mlx4_fw_set_port_table(struct mlx4_core *core, u8 port, enum mlx4_port_table_id table,
			   const struct mlx4_port_slot *slots);

/* link.c */

int mlx4_fw_query_link_modes(struct mlx4_core *core, u8 port, struct mlx4_link_modes *modes);
/* Gives the port whose modes a VF asks to read, or -EPERM for any other access. */
int mlx4_fw_decode_link_query(const void *mailbox);
int mlx4_fw_query_link_modes_for_vf(struct mlx4_core *core, u8 port, u8 as_port, void *mailbox);
int mlx4_fw_set_link_modes(struct mlx4_core *core, u8 port, u32 advertised, bool forced);
/* In thousandths of a degree. Most firmware may refuse. */
int mlx4_fw_query_temperature(struct mlx4_core *core, long *now, long *highest);

/* counters.c */

int mlx4_fw_port_counters(struct mlx4_core *core, u8 port, bool clear,
			  struct mlx4_port_counters *counters);
int mlx4_fw_pause_counters(struct mlx4_core *core, u8 port, bool clear,
			   struct mlx4_pause_counters *counters);
enum mlx4_excuse mlx4_fw_ask_for_excuse(struct mlx4_core *core, u8 port);
bool mlx4_fw_wants_excuse(u32 in_mod);
void mlx4_fw_encode_excuse(void *mailbox, enum mlx4_excuse excuse);
int mlx4_fw_traffic_counter(struct mlx4_core *core, u8 counter, bool clear,
			    struct mlx4_traffic *traffic);
void mlx4_fw_encode_traffic(void *mailbox, const struct mlx4_traffic *traffic, bool extended);
int mlx4_fw_extend_counters(struct mlx4_core *core);

/* steer.c and rule.c */

#define MLX4_GID_SIZE		16
#define MLX4_GROUP_HEADER_SIZE	32
#define MLX4_MAX_GROUP_QPS	((MLX4_MAILBOX_SIZE - MLX4_GROUP_HEADER_SIZE) / sizeof(u32))

enum mlx4_group_protocol {
	MLX4_GROUP_IB,
	MLX4_GROUP_ETH,
	MLX4_GROUP_IB_IPV4,
};

struct mlx4_group_key {
	u8 gid[MLX4_GID_SIZE];
	u8 protocol;
};

/* An entry of the B0 table. @count is 0 in an unused one, and @next at the end of a chain. */
struct mlx4_group_entry {
	struct mlx4_group_key key;
	u32 next;
	u32 count;
	u32 qpns[MLX4_MAX_GROUP_QPS];
#define MLX4_GROUP_DROP_OWN	BIT(30)
};

enum mlx4_rule_kind {
	MLX4_RULE_ADDR,
	MLX4_RULE_PROMISC,
	MLX4_RULE_ALLMULTI,
};

struct mlx4_rule {
	enum mlx4_rule_kind kind;
	u8 addr[ETH_ALEN];
	u32 qpn;
	u64 id;			/* the firmware's, under managed steering */
	u64 tunnel_id;		/* of its twin for VXLAN frames */
	bool denied;		/* by the PF, so there is nothing to detach */
};

/* The firmware asks for this on behalf of a management controller that shares the port. */
struct mlx4_fw_request {
	bool is_group_change;
	bool leave;
	struct mlx4_group_entry group;
};

int mlx4_fw_hash_group(struct mlx4_core *core, const struct mlx4_group_key *key, u32 *index);
int mlx4_fw_read_group(struct mlx4_core *core, u32 index, struct mlx4_group_entry *entry);
int mlx4_fw_write_group(struct mlx4_core *core, u32 index, const struct mlx4_group_entry *entry);
int mlx4_fw_write_default_group(struct mlx4_core *core, u8 port, bool unicast,
				const struct mlx4_group_entry *entry);
int mlx4_fw_attach_rule(struct mlx4_core *core, u8 port, struct mlx4_rule *rule);
int mlx4_fw_attach_tunnel_rule(struct mlx4_core *core, u8 port, struct mlx4_rule *rule);
void mlx4_fw_detach_rule(struct mlx4_core *core, u64 id);
/* Sends @qpn the frames for the address in @slot of a table of @macs, and all multicast. */
int mlx4_fw_set_a0_steering(struct mlx4_core *core, u8 port, u32 qpn, u8 slot, u32 macs,
			    bool promisc);
int mlx4_fw_enable_multicast_filter(struct mlx4_core *core, u8 port, bool enable);
int mlx4_fw_add_to_multicast_filter(struct mlx4_core *core, u8 port, const u8 *addr, bool flush);
/* NULL lets every VLAN in. */
int mlx4_fw_set_vlan_filter(struct mlx4_core *core, u8 port, const unsigned long *vlans);
int mlx4_fw_get_request(struct mlx4_core *core, struct mlx4_fw_request *request);
int mlx4_fw_answer_request(struct mlx4_core *core, int err);

/* congestion.c. Of the defence state, the card knows only whether it is "interior ready". */

extern const u8 mlx4_cc_first_setting[MLX4_CC_ALGORITHMS + 1];
extern const u8 mlx4_cc_first_stat[MLX4_CC_ALGORITHMS + 1];

static inline unsigned long mlx4_cc_mask(enum mlx4_cc_algorithm algorithm)
{
	return BIT(mlx4_cc_first_setting[algorithm + 1]) - BIT(mlx4_cc_first_setting[algorithm]);
}

/* What one command is about. */
struct mlx4_cc_point {
	u8 port;
	u8 prio;
	enum mlx4_cc_algorithm algorithm;
	bool doubtful;		/* a refusal to be read is no fault */
};

/* These leave alone the rows of other algorithms. */
int mlx4_fw_get_cc(struct mlx4_core *core, const struct mlx4_cc_point *point,
		   struct mlx4_cc_values *values);
int mlx4_fw_get_cc_stats(struct mlx4_core *core, const struct mlx4_cc_point *point,
			 struct mlx4_cc_stats *stats);
int mlx4_fw_set_cc(struct mlx4_core *core, const struct mlx4_cc_point *point,
		   const struct mlx4_cc_values *values);

/* classes.c */

u32 mlx4_fw_class_limit(u32 mbps);
int mlx4_fw_set_classes(struct mlx4_core *core, u8 port, const struct mlx4_classes *classes);

#endif
