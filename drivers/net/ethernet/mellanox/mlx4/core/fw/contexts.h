/* SPDX-License-Identifier: GPL-2.0 */
/* The contexts of queues and memory regions: written for our own, and checked for a VF's. */
#ifndef MLX4_FW_CONTEXTS_H
#define MLX4_FW_CONTEXTS_H

#include "cmd.h"

/* The op_mod of a teardown whose caller does not want the context. */
#define MLX4_WITHOUT_CONTEXT	1

#define MLX4_NUMBER		GENMASK(23, 0)

struct mlx4_eq_context {
	__be32 flags;
#define EQ_COLLAPSED		BIT(18)
#define EQ_IGNORE_OVERRUN	BIT(17)
#define EQ_STATE		GENMASK(11, 8)
#define EQ_ARMED		9
	u8 reserved_04[6];
	__be16 page_offset;
	u8 log_entries;
#define EQ_LOG_ENTRIES		GENMASK(4, 0)
	u8 reserved_0d[3];
	__be16 usecs;
	__be16 events;
	__be32 interrupt;
#define EQ_INTERRUPT		GENMASK(9, 0)
	struct mlx4_fw_pages pages;
};

MLX4_AT(mlx4_eq_context, interrupt, 0x14);
MLX4_SIZE(mlx4_eq_context, 0x20);

#define MAP_EQ_REMOVE		BIT(31)
#define MAP_EQ_NUMBER		GENMASK(9, 0)

#define CQ_FILLED_BY_HOST	1
#define CQ_MODIFY_SIZE		0
#define CQ_MODIFY_MODERATION	1

struct mlx4_cq_context {
	__be32 flags;
#define CQ_TIMESTAMPS		BIT(19)
#define CQ_COLLAPSED		BIT(18)
#define CQ_IGNORE_OVERRUN	BIT(17)
	u8 reserved_04[6];
	__be16 page_offset;
#define CQ_PAGE_OFFSET		GENMASK(11, 5)
	__be32 size_and_uar;
#define CQ_LOG_ENTRIES		GENMASK(28, 24)
#define CQ_UAR			GENMASK(23, 0)
	__be16 usecs;
	__be16 frames;
	u8 reserved_14[3];
	u8 eqn;
	struct mlx4_fw_pages pages;
	u8 reserved_20[24];
	__be64 record;
};

MLX4_AT(mlx4_cq_context, eqn, 0x17);
MLX4_AT(mlx4_cq_context, record, 0x38);

struct mlx4_srq_context {
	__be32 size_and_number;
#define SRQ_LOG_ENTRIES		GENMASK(27, 24)
	u8 log_stride_16;
#define SRQ_LOG_STRIDE_16	GENMASK(2, 0)
	u8 reserved_05;
	__be16 xrcd;
	__be32 offset_and_cqn;
#define SRQ_PAGE_OFFSET_64	GENMASK(31, 26)
	u8 reserved_0c[4];
	struct mlx4_fw_pages pages;
	__be32 pdn;
	__be16 limit;
	u8 reserved_1e[10];
	__be64 record;
};

MLX4_AT(mlx4_srq_context, record, 0x28);

struct mlx4_mpt_entry {
	__be32 flags;
#define MPT_STATUS		GENMASK(31, 28)
#define MPT_FREE		3
#define MPT_MEMORY_IO		BIT(17)
#define MPT_ACCESS		GENMASK(15, 11)
#define MPT_BINDABLE		BIT(15)
#define MPT_LOCAL_READ		BIT(10)
#define MPT_PHYSICAL		BIT(9)
#define MPT_REGION		BIT(8)
	__be32 qp;
#define MPT_TIED_TO_QP		BIT(7)
	__be32 index;
	__be32 domain;
#define MPT_REMOTE_FAST_REG	BIT(28)
#define MPT_FAST_REG		BIT(27)
#define MPT_INVALIDATION	GENMASK(25, 24)
	__be64 start;
	__be64 length;
	u8 reserved_20[12];
	__be32 mtt_offset_high;
	__be32 mtt_offset_low;
	__be32 mtt_count;
	__be32 page_shift;
	__be32 first_byte;
};

MLX4_AT(mlx4_mpt_entry, page_shift, 0x38);

/* The firmware puts the owner's function number, plus one, above a domain's own bits. */
#define PD_NUMBER		GENMASK(16, 0)
#define PD_OWNER		GENMASK(23, 17)

#define QP_SERVICE_RC		0
#define QP_SERVICE_UC		1
#define QP_SERVICE_UD		3
#define QP_SERVICE_XRC		6
#define QP_SERVICE_RAW		7
#define QP_RESET_FROM_ANY_STATE	2

struct mlx4_qp_path {
	u8 flags;
#define PATH_LOOPBACK		BIT(7)
#define PATH_CTAG		BIT(6)
#define PATH_STAG		BIT(5)
#define PATH_HIDE_TAG		BIT(2)
#define PATH_DROP_OWN_MULTICAST	BIT(1)
	u8 control;
#define PATH_OWN_MEANS_COUNTER	BIT(7)
#define PATH_TX_NO_TAGGED	BIT(6)
#define PATH_TX_NO_PRIO_TAGGED	BIT(5)
#define PATH_TX_NO_UNTAGGED	BIT(4)
#define PATH_RX_NO_TAGGED	BIT(2)
#define PATH_RX_NO_PRIO_TAGGED	BIT(1)
#define PATH_RX_NO_UNTAGGED	BIT(0)
	u8 pkey_check;
#define PATH_ANY_PKEY		BIT(6)
	u8 pkey_index;
#define PATH_PKEY_INDEX		GENMASK(6, 0)
	u8 counter;
	u8 source;
#define PATH_GLOBAL		BIT(7)
#define PATH_MAC_SLOT		GENMASK(6, 0)
	__be16 lid;
	u8 link_type;
#define PATH_TIMEOUT		GENMASK(7, 3)
#define PATH_ETHERNET		1
	u8 gid_index;
#define PATH_FORCE_GID		BIT(7)
	u8 rate;
	u8 hop_limit;
	__be32 flow;
#define PATH_TRAFFIC_CLASS	GENMASK(27, 20)
#define PATH_FLOW_LABEL		GENMASK(19, 0)
	u8 gid[MLX4_GID_SIZE];
	u8 schedule;
#define SCHEDULE_DEFAULT	0x83
#define SCHEDULE_MANAGEMENT	0x3f
#define SCHEDULE_SECOND_PORT	BIT(6)
#define SCHEDULE_PRIORITY	GENMASK(5, 3)
#define SCHEDULE_SERVICE_LEVEL	GENMASK(5, 2)
	u8 vlan_slot;
	u8 force;
#define FORCE_NOT_SOURCE_MAC	BIT(7)
#define FORCE_PRIORITY		BIT(6)
#define FORCE_SOURCE_MAC	BIT(5)
#define FORCE_VLAN		BIT(3)
	u8 force_rx;
#define FORCE_RX_VLAN		BIT(0)
};

struct mlx4_qp_rss {
	__be32 queues;
#define RSS_LOG_QUEUES		GENMASK(27, 24)
	__be32 default_qpn;
	u8 reserved_08[2];
	u8 toeplitz;
	u8 fields;
#define RSS_INNER_HEADERS	BIT(7)
#define RSS_IPV4		BIT(5)
#define RSS_TCP_IPV4		BIT(4)
#define RSS_IPV6		BIT(3)
#define RSS_TCP_IPV6		BIT(2)
#define RSS_UDP_IPV4		BIT(1)
#define RSS_UDP_IPV6		BIT(0)
	u8 key[MLX4_RSS_KEY_SIZE];
	__be32 udp_first_qpn;
};

struct mlx4_qp_context {
	__be32 flags;
#define QP_STATE		GENMASK(31, 28)
#define QP_SERVICE		GENMASK(23, 16)
#define QP_RSS			BIT(13)
#define QP_MIGRATION		GENMASK(12, 11)
	__be32 pdn;
	u8 message_size;
#define QP_MTU			GENMASK(7, 5)
#define QP_LOG_MESSAGE		GENMASK(4, 0)
	u8 recv_geometry;
	u8 send_geometry;
#define QUEUE_NO_PREFETCH	BIT(7)
#define QUEUE_LOG_ENTRIES	GENMASK(6, 3)
#define QUEUE_LOG_STRIDE_16	GENMASK(2, 0)
	u8 key_flags;
#define QP_ROCE_V2		BIT(7)
#define QP_DMA_KEY		BIT(4)
	__be32 uar;
	__be32 qpn;
	__be32 remote_qpn;
	struct mlx4_qp_path path;
	union {
		struct mlx4_qp_rss rss;
		struct {
			u8 reserved_3c[2];
			u8 destination[ETH_ALEN];
			struct {
				struct mlx4_qp_path path;
				u8 reserved[8];
			} alternate;
			__be32 send_params;
#define QP_LOG_ACK_INTERVAL	GENMASK(31, 28)
#define QP_LOG_READS		GENMASK(23, 21)	/* also in @recv_params */
#define QP_RETRIES		GENMASK(18, 16)
#define QP_RNR_RETRIES		GENMASK(15, 13)
#define QP_FAST_REGISTRATION	BIT(11)
		};
	};
	u8 reserved_74[4];
	__be32 next_send_psn;
	__be32 send_cqn;
	__be16 roce_entropy;
	u8 reserved_82[14];
	__be32 recv_params;
#define QP_REMOTE_READ		BIT(15)
#define QP_REMOTE_WRITE		BIT(14)
#define QP_REMOTE_ATOMIC	BIT(13)
#define QP_PAGE_OFFSET_64	GENMASK(11, 6)
#define QP_NO_CREDITS		BIT(4)
#define QP_FIXED_PORT		BIT(3)
	__be32 next_recv_psn;
#define QP_RNR_TIMER		GENMASK(28, 24)
	__be32 xrcd;
	__be32 recv_cqn;
	__be64 record;
	__be32 qkey;
	__be32 srq;
#define QP_TUNNELLED_TOO	GENMASK(30, 28)
#define QP_HAS_SRQ		BIT(24)
	u8 reserved_b0[12];
	__be16 rate_limit;
#define QP_RATE_UNIT		GENMASK(15, 14)
#define QP_RATE_VALUE		GENMASK(11, 0)
	u8 reserved_be;
	u8 qos_vport;
	__be32 eth_params;
#define QP_KEEP_VLAN		BIT(30)
#define QP_KEEP_FCS		BIT(29)
#define QP_INLINE_RECV		BIT(25)
	u8 reserved_c4[4];
	struct mlx4_fw_pages pages;
};

MLX4_AT(mlx4_qp_context, path.schedule, 0x38);
MLX4_AT(mlx4_qp_context, rss, 0x3c);
MLX4_AT(mlx4_qp_context, send_params, 0x70);
MLX4_AT(mlx4_qp_context, send_cqn, 0x7c);
MLX4_AT(mlx4_qp_context, record, 0xa0);
MLX4_AT(mlx4_qp_context, eth_params, 0xc0);
MLX4_AT(mlx4_qp_context, pages, 0xc8);

struct mlx4_modify_qp {
	__be32 optional;
#define OPTIONAL_ALTERNATE_PATH	BIT(0)
#define OPTIONAL_ACCESS		GENMASK(3, 1)
#define OPTIONAL_PKEY		BIT(4)
#define OPTIONAL_QKEY		BIT(5)
#define OPTIONAL_RNR_TIMER	BIT(6)
#define OPTIONAL_PATH		BIT(7)
#define OPTIONAL_READS_OUT	BIT(8)
#define OPTIONAL_READS_IN	BIT(9)
#define OPTIONAL_MIGRATION	BIT(10)
#define OPTIONAL_RETRIES	BIT(12)
#define OPTIONAL_RNR_RETRIES	BIT(13)
#define OPTIONAL_TIMEOUT	BIT(14)
#define OPTIONAL_SCHEDULE	BIT(16)
#define OPTIONAL_COUNTER	BIT(20)
#define OPTIONAL_KEEP_VLAN	BIT(21)
	u8 reserved_04[4];
	struct mlx4_qp_context context;
};

u8 mlx4_fw_queue_geometry(u32 entries, u32 stride);
/* The hash is Toeplitz, or XOR if @key is NULL. */
void mlx4_fw_encode_rss(struct mlx4_qp_context *context, u32 first_qpn, u32 queues, u8 fields,
			const u8 *key);
__be16 mlx4_fw_entropy(u32 qpn);

struct mlx4_update_qp {
	__be64 fields;
#define UPDATE_KEEP_VLAN	BIT_ULL(33)
#define UPDATE_QOS_VPORT	BIT_ULL(34)
#define UPDATE_RATE_LIMIT	BIT_ULL(35)
	__be64 path_fields;
#define UPDATE_MAC_SLOT		BIT_ULL(34)
#define UPDATE_FORCE_VLAN	BIT_ULL(35)
#define UPDATE_CTAG		BIT_ULL(36)
#define UPDATE_VLAN_SLOT	BIT_ULL(37)
#define UPDATE_HIDE_TAG		BIT_ULL(38)
#define UPDATE_BLOCKING		GENMASK_ULL(44, 39)
#define UPDATE_FORCE_PRIORITY	BIT_ULL(45)
#define UPDATE_SCHEDULE		BIT_ULL(46)
#define UPDATE_FORCE_RX_VLAN	BIT_ULL(48)
#define UPDATE_OWN_MULTICAST	BIT_ULL(51)
#define UPDATE_STAG		BIT_ULL(54)
	__be64 alternate_path_fields;
	u8 reserved_18[8];
	struct mlx4_qp_context context;
};

#define RULE_PRIORITY_PROGRAMS	0x1000
#define RULE_PRIORITY_FLOWS	0x2000
#define RULE_PRIORITY_NETDEV	0x5000	/* below the rules that users make */

enum mlx4_rule_type {
	RULE_MATCHES,
	RULE_ALL_UNMATCHED,
	RULE_MULTICAST_UNMATCHED = 3,
};

struct mlx4_rule_header {
	__be16 priority;
	u8 type;
	u8 flags;
#define RULE_ALLOW_LOOPBACK	BIT(3)
#define RULE_LAST_IN_FIRST	BIT(0)
	u8 reserved_04[3];
	u8 port;
	__be32 qpn;
	u8 reserved_0c[4];
};

struct mlx4_match_header {
	u8 words;
	u8 reserved_01;
	__be16 id;
#define MATCH_ETHERNET		0xe001
#define MATCH_IPV4		0xe002
#define MATCH_TCP		0xe004
#define MATCH_INFINIBAND	0xe005
#define MATCH_UDP		0xe006
#define MATCH_VXLAN		0xe008
};

struct mlx4_ethernet_match {
	struct mlx4_match_header header;
	u8 reserved_04[6];
	u8 destination[ETH_ALEN];
	u8 reserved_10[2];
	u8 destination_mask[ETH_ALEN];
	struct {
		u8 source[17];
		u8 has_type;
		__be16 type;
		__be16 vlan_tci_mask;
		__be16 vlan_tci;
	} source_type_and_vlan;
};

/* For IPv4 addresses, or for TCP or UDP ports. */
struct mlx4_pair_match {
	struct mlx4_match_header header;
	u8 reserved_04[4];
	__be32 values_and_masks[4];
};

struct mlx4_rule_box {
	struct mlx4_rule_header header;
	struct mlx4_ethernet_match ethernet;
	struct mlx4_pair_match pairs[2];
};

MLX4_SIZE(mlx4_rule_header, 0x10);
MLX4_SIZE(mlx4_ethernet_match, 0x30);
MLX4_SIZE(mlx4_pair_match, 0x18);

/* Gives the size of the rule in bytes. */
size_t mlx4_fw_encode_rule(struct mlx4_rule_box *box, u8 port, const struct mlx4_rule *rule);
int mlx4_fw_attach_rule_box(struct mlx4_core *core, const struct mlx4_rule_box *box, size_t size,
			    enum mlx4_cmd_policy policy, u64 *id);

#endif
