// SPDX-License-Identifier: GPL-2.0
/* Commands that tell what the card can do. */
#include "../core.h"
#include "cmd.h"
#include "rdma.h"

#define LOW_NIBBLE	GENMASK(3, 0)
#define HIGH_NIBBLE	GENMASK(7, 4)
#define LOG_COUNT	GENMASK(4, 0)

struct dev_cap_out {
	u8 reserved_00[0x10];
	u8 log_srq_entries;
	u8 log_queue_entries;
	u8 log_reserved_qps;
	u8 log_qps;
	u8 log_reserved_srqs;		/* high nibble */
	u8 log_srqs;
	u8 reserved_16[3];
	u8 log_cq_entries;
	u8 log_reserved_cqs;
	u8 log_cqs;
	u8 reserved_1c;
	u8 log_mpts;
	u8 log_reserved_eqs;
	u8 log_eqs;
	u8 log_reserved_mtts;		/* high nibble */
	u8 reserved_21;
	u8 log_reserved_mpts;
	u8 reserved_23[3];
	__be16 system_eqs;
#define SYSTEM_EQS		GENMASK(11, 0)
	u8 reserved_28;
	u8 log_reads_out;
	u8 reserved_2a[3];
	u8 log_lso_size;
	u8 rss;
#define RSS_XOR			BIT(5)
#define RSS_TOEPLITZ		BIT(4)
#define RSS_LOG_QUEUES		GENMASK(3, 0)
	u8 reserved_2f[5];
	u8 beacon;
#define BEACON_PRESENT		BIT(7)
	u8 ack_delay;
	u8 reserved_36;
	u8 ports;
	u8 log_message_size;
	u8 reserved_39[3];
	__be16 rates;
	u8 timestamps;
#define TIMESTAMPS_PRESENT	BIT(7)
	u8 reserved_3f;
	__be64 flags;
#define FLAG_XRC		BIT_ULL(3)
#define FLAG_IPOIB_CSUM		BIT_ULL(7)
#define FLAG_COUNTS_BAD_PKEYS	BIT_ULL(8)
#define FLAG_COUNTS_BAD_QKEYS	BIT_ULL(9)
#define FLAG_MIXED_PORT_TYPES	BIT_ULL(12)
#define FLAG_BIG_LSO_HEADER	BIT_ULL(15)
#define FLAG_MEMORY_WINDOWS	BIT_ULL(16)
#define FLAG_PATH_MIGRATION	BIT_ULL(17)
#define FLAG_ATOMICS		BIT_ULL(18)
#define FLAG_CHECKS_UD_PORT	BIT_ULL(20)
#define FLAG_ROCE		BIT_ULL(30)
#define FLAG_UNICAST_LOOPBACK	BIT_ULL(32)
#define FLAG_KEEP_FCS		BIT_ULL(34)
#define FLAG_WAKE_ON_LAN	GENMASK_ULL(38, 37)
#define FLAG_RSS_UDP		BIT_ULL(40)
#define FLAG_B0_UNICAST		BIT_ULL(41)
#define FLAG_B0_MULTICAST	BIT_ULL(42)
#define FLAG_COUNTERS		BIT_ULL(48)
#define FLAG_EXTENDED_COUNTERS	BIT_ULL(49)
#define FLAG_RSS_FRAGMENTS	BIT_ULL(52)
#define FLAG_EARLY_ETS		BIT_ULL(53)
#define FLAG_PORT_SENSING	BIT_ULL(55)
#define FLAG_PORT_MANAGEMENT	BIT_ULL(59)
#define FLAG_WIDE_EQE		BIT_ULL(61)
#define FLAG_WIDE_CQE		BIT_ULL(62)
#define FLAG_ROCE_V1_5		BIT_ULL(63)
	u8 reserved_uars;		/* high nibble */
	u8 log_uar_mib;
	u8 reserved_4a;
	u8 log_min_page_size;
	u8 blueflame;
#define BLUEFLAME_PRESENT	BIT(7)
	u8 log_blueflame_size;
	u8 log_blueflame_per_page;
	u8 reserved_4f[2];
	u8 send_segments;
	__be16 send_wqe_size;
	u8 reserved_54;
	u8 recv_segments;
	__be16 recv_wqe_size;
	u8 reserved_58[4];
	u8 port_flags;
#define PORT_USER_MAC		BIT(2)
	u8 qp_flags;
#define QP_FORCES_STAG		BIT(0)
	u8 reserved_5e[6];
	u8 reserved_pds;		/* high nibble */
	u8 log_pds;
	u8 reserved_xrcds;		/* high nibble */
	u8 reserved_67;
	__be32 counters;
	__be32 extended_counters;
	__be32 queue_flags;
#define QUEUE_UPDATE_QP		BIT(16)
#define QUEUE_LOOPBACK_CHECK	BIT(19)
#define QUEUE_FORCES_MAC	BIT(20)
#define QUEUE_MANY_VFS		BIT(21)
#define QUEUE_HOST_FILLS_CQ	BIT(23)
#define QUEUE_ROCE_V2_ONLY	BIT(24)
#define QUEUE_FORCES_VLAN	BIT(26)
#define QUEUE_PAUSE_COUNTERS	BIT(28)
	u8 ib_steering;
#define IB_STEERING_MANAGED	BIT(7)
	u8 reserved_75;
	u8 steering;
#define STEERING_MANAGED	BIT(7)
#define STEERING_KEEPS_SIDEBAND	BIT(6)
#define STEERING_COPIES		BIT(5)
	u8 rule_qps;
	u8 events;
#define EVENTS_LANE_TABLE	BIT(5)
	u8 reserved_79;
	u8 misc;
#define MISC_VF_RATES		BIT(4)
#define MISC_LINK_MODES		BIT(5)
#define MISC_CQE_STRIDE		BIT(6)
#define MISC_EQE_STRIDE		BIT(7)
	u8 congestion;
#define CONGESTION_QCN		BIT(0)
	u8 reserved_7c[4];
	__be16 rdmarc_size;
	__be16 qp_size;
	__be16 auxc_size;
	__be16 altc_size;
	__be16 eq_size;
	__be16 cq_size;
	__be16 srq_size;
	__be16 cmpt_size;
	__be16 mtt_size;
	__be16 mpt_size;
	__be32 extensions;
#define EXT_TYPE_2B_WINDOWS	BIT(1)
#define EXT_FAST_REGISTRATION	(BIT(11) | GENMASK(7, 6))	/* with both invalidations */
#define EXT_TYPE_2_WINDOWS	BIT(9)
#define EXT_RESERVED_KEY	BIT(10)
#define EXT_SKIPS_OUTER_VLAN	BIT(14)
#define EXT_INSERTS_STAGS	BIT(15)
#define EXT_ROCE_V2		BIT(19)
#define EXT_PORT_REMAP		BIT(24)
#define EXT_IGNORE_FCS		BIT(26)
#define EXT_STRIPS_AT_RTR	BIT(28)
#define EXT_CONFIG_DEV		BIT(29)
	__be32 reserved_key;
	__be32 eth_flags;
#define ETH_BACKPLANE_AUTONEG	BIT(0)
#define ETH_CABLE_EVENTS	BIT(7)
#define ETH_DRIVER_VERSION	BIT(8)
#define ETH_VXLAN		BIT(11)
#define ETH_ETS			BIT(13)
#define ETH_PORT_DIAGNOSTICS	BIT(17)
#define ETH_INDEPENDENT_MACS	BIT(22)
	__be64 max_icm_size;
	__be32 fast_qpn_first;
	__be32 fast_qpn_count;
#define FAST_QPN		GENMASK(23, 0)
	__be32 mad_flags;
#define MAD_DEMUX		BIT(0)
	u8 reserved_b4[13];
	u8 clock;
#define CLOCK_FOR_PROGRAMS	BIT(7)
	u8 reserved_c2[10];
	__be16 qp_rates;
	u8 reserved_ce[2];
	__be16 max_qp_rate;
	__be16 min_qp_rate;
	u8 reserved_d4[16];
	__be32 health_buffer;
	u8 reserved_e8[24];
};

MLX4_AT(dev_cap_out, system_eqs, 0x26);
MLX4_AT(dev_cap_out, ports, 0x37);
MLX4_AT(dev_cap_out, health_buffer, 0xe4);
MLX4_AT(dev_cap_out, flags, 0x40);
MLX4_AT(dev_cap_out, port_flags, 0x5c);
MLX4_AT(dev_cap_out, queue_flags, 0x70);
MLX4_AT(dev_cap_out, congestion, 0x7b);
MLX4_AT(dev_cap_out, extensions, 0x94);
MLX4_AT(dev_cap_out, mad_flags, 0xb0);
MLX4_AT(dev_cap_out, clock, 0xc1);
MLX4_SIZE(dev_cap_out, MLX4_QUERY_SIZE);

static u32 from_log(u8 field)
{
	return BIT(FIELD_GET(LOG_COUNT, field));
}

static struct mlx4_fw_limit limit(u8 log_max, u8 log_reserved, __be16 entry_size)
{
	return (struct mlx4_fw_limit) {
		.max = from_log(log_max),
		.reserved = BIT(FIELD_GET(LOW_NIBBLE, log_reserved)),
		.entry_size = be16_to_cpu(entry_size),
	};
}

static void decode_limits(const struct dev_cap_out *out, struct mlx4_fw_caps *caps)
{
	caps->qp = limit(out->log_qps, out->log_reserved_qps, out->qp_size);
	caps->cq = limit(out->log_cqs, out->log_reserved_cqs, out->cq_size);
	caps->mpt = limit(out->log_mpts, out->log_reserved_mpts, out->mpt_size);
	caps->eq = limit(FIELD_GET(LOW_NIBBLE, out->log_eqs), out->log_reserved_eqs, out->eq_size);
	caps->srq = limit(out->log_srqs, FIELD_GET(HIGH_NIBBLE, out->log_reserved_srqs),
			  out->srq_size);
	caps->mtt = limit(FIELD_MAX(LOG_COUNT), FIELD_GET(HIGH_NIBBLE, out->log_reserved_mtts),
			  out->mtt_size);
	caps->pd.max = from_log(out->log_pds);
	caps->pd.reserved = FIELD_GET(HIGH_NIBBLE, out->reserved_pds);
	caps->uar.max = from_log(out->log_uar_mib) * (SZ_1M / MLX4_PAGE_SIZE);
	caps->uar.reserved = FIELD_GET(HIGH_NIBBLE, out->reserved_uars);

	caps->rdmarc_size = be16_to_cpu(out->rdmarc_size);
	caps->auxc_size = be16_to_cpu(out->auxc_size);
	caps->altc_size = be16_to_cpu(out->altc_size);
	caps->cmpt_size = be16_to_cpu(out->cmpt_size);
	caps->max_icm_size = be64_to_cpu(out->max_icm_size);
	caps->min_page_size = from_log(out->log_min_page_size);
	caps->max_srq_entries = from_log(out->log_srq_entries);
	caps->max_recv_wqe_size = be16_to_cpu(out->recv_wqe_size);
	caps->max_message_size = from_log(out->log_message_size);
	caps->system_eqs = be16_get_bits(out->system_eqs, SYSTEM_EQS);
	caps->fast_qpn_first = be32_get_bits(out->fast_qpn_first, FAST_QPN);
	caps->fast_qpn_count = be32_get_bits(out->fast_qpn_count, FAST_QPN);
	caps->max_rule_qps = out->rule_qps;
	caps->ports = FIELD_GET(LOW_NIBBLE, out->ports);
	caps->reserved_xrcds = FIELD_GET(HIGH_NIBBLE, out->reserved_xrcds);
	caps->health_buffer = be32_to_cpu(out->health_buffer);
	caps->reserved_key = be32_to_cpu(out->reserved_key);
	if (be64_to_cpu(out->flags) & FLAG_COUNTERS)
		caps->counters = min(be32_to_cpu(out->counters), U8_MAX + 1);
	caps->sink_counter = caps->counters - 1;
	if (be64_to_cpu(out->flags) & FLAG_EXTENDED_COUNTERS)
		caps->extended_counters = min(be32_to_cpu(out->extended_counters), U8_MAX + 1);
	if (out->blueflame & BLUEFLAME_PRESENT) {
		caps->blueflame_size = from_log(out->log_blueflame_size);
		caps->blueflame_per_page = from_log(out->log_blueflame_per_page);
	}
}

static void decode_features(const struct dev_cap_out *out, struct mlx4_fw_caps *caps)
{
	u32 extensions = be32_to_cpu(out->extensions);
	u32 queue = be32_to_cpu(out->queue_flags);
	u32 eth = be32_to_cpu(out->eth_flags);
	u64 flags = be64_to_cpu(out->flags);

	caps->offered = (struct mlx4_caps) {
		.max_queue_entries = from_log(out->log_queue_entries),
		.max_cq_entries = from_log(out->log_cq_entries),
		.max_lso_size = from_log(out->log_lso_size) & ~1,
		.max_send_wqe_size = be16_to_cpu(out->send_wqe_size),
		.max_send_segments = out->send_segments,
		.max_recv_segments = out->recv_segments,
		.max_rss_queues = BIT(FIELD_GET(RSS_LOG_QUEUES, out->rss)),
		.rss_toeplitz = out->rss & RSS_TOEPLITZ,
		.rss_xor = out->rss & RSS_XOR,
		.rss_udp = flags & FLAG_RSS_UDP,
		.lso = flags & FLAG_BIG_LSO_HEADER,
		.keep_fcs = flags & FLAG_KEEP_FCS,
		.timestamps = out->timestamps & TIMESTAMPS_PRESENT,
		.ignore_fcs = extensions & EXT_IGNORE_FCS,
		.stag_insertion = extensions & EXT_INSERTS_STAGS &&
				  !(extensions & EXT_SKIPS_OUTER_VLAN),
		.unicast_loopback = flags & FLAG_UNICAST_LOOPBACK,
		.beacon = out->beacon & BEACON_PRESENT,
		.may_offload_vxlan = eth & ETH_VXLAN,
		.stag_offload = !(extensions & EXT_SKIPS_OUTER_VLAN),
		.link_modes = out->misc & MISC_LINK_MODES,
		.backplane_autoneg = eth & ETH_BACKPLANE_AUTONEG,
		.pause_counters = queue & QUEUE_PAUSE_COUNTERS,
		.qcn = out->congestion & CONGESTION_QCN,
		.min_qp_rate = mlx4_fw_qp_rate(out->min_qp_rate),
		.max_qp_rate = out->qp_rates ? mlx4_fw_qp_rate(out->max_qp_rate) : 0,
		.ets = eth & ETH_ETS || flags & FLAG_EARLY_ETS,
	};

	caps->waking_ports = FIELD_GET(FLAG_WAKE_ON_LAN, flags);
	caps->ipoib_csum = flags & FLAG_IPOIB_CSUM;
	caps->mixed_port_types = flags & FLAG_MIXED_PORT_TYPES;
	caps->memory_windows = flags & FLAG_MEMORY_WINDOWS || extensions & EXT_TYPE_2_WINDOWS;
	caps->b0_unicast = flags & FLAG_B0_UNICAST;
	caps->b0_multicast = flags & FLAG_B0_MULTICAST;
	caps->managed_steering = out->steering & STEERING_MANAGED;
	caps->rss_fragments = flags & FLAG_RSS_FRAGMENTS;
	caps->port_sensing = flags & FLAG_PORT_SENSING;
	caps->port_management_events = flags & FLAG_PORT_MANAGEMENT;
	caps->cable_events = eth & ETH_CABLE_EVENTS;
	caps->wide_eqe = flags & FLAG_WIDE_EQE;
	caps->wide_cqe = flags & FLAG_WIDE_CQE;
	caps->entry_stride = out->misc & MISC_CQE_STRIDE && out->misc & MISC_EQE_STRIDE;
	caps->host_fills_cq = queue & QUEUE_HOST_FILLS_CQ;
	caps->loopback_check = queue & QUEUE_LOOPBACK_CHECK;
	caps->roce_v2 = extensions & EXT_ROCE_V2;
	caps->roce_v2_alone = queue & QUEUE_ROCE_V2_ONLY;
	caps->config_dev = extensions & EXT_CONFIG_DEV;
	caps->mad_demux = be32_to_cpu(out->mad_flags) & MAD_DEMUX;
	caps->independent_macs = eth & ETH_INDEPENDENT_MACS;
	caps->user_mac = out->port_flags & PORT_USER_MAC;
	caps->driver_version = eth & ETH_DRIVER_VERSION;
	caps->managed_keeps_sideband = out->steering & STEERING_KEEPS_SIDEBAND;
	caps->many_vfs = queue & QUEUE_MANY_VFS;
	caps->update_qp = queue & QUEUE_UPDATE_QP;
	caps->forces_mac = queue & QUEUE_FORCES_MAC;
	caps->forces_vlan = queue & QUEUE_FORCES_VLAN;
	caps->forces_stag = out->qp_flags & QP_FORCES_STAG;
	caps->strips_at_rtr = extensions & EXT_STRIPS_AT_RTR;
	caps->vf_rates = out->misc & MISC_VF_RATES;
	caps->clock = caps->offered.timestamps;
	caps->clock_for_programs = out->clock & CLOCK_FOR_PROGRAMS;
}

int mlx4_fw_query_caps(struct mlx4_core *core, struct mlx4_fw_caps *caps)
{
	struct dev_cap_out out;
	int err;

	err = mlx4_run(core, MLX4_OP_QUERY_DEV_CAP, .out = MLX4_BOX(out));
	if (err)
		return err;

	memset(caps, 0, sizeof(*caps));
	decode_limits(&out, caps);
	decode_features(&out, caps);
	return 0;
}

int mlx4_fw_query_rdma_caps(struct mlx4_core *core, struct mlx4_rdma_caps *caps)
{
	struct dev_cap_out out;
	u32 extensions;
	u64 flags;
	int err;

	err = mlx4_run(core, MLX4_OP_QUERY_DEV_CAP, .out = MLX4_BOX(out));
	if (err)
		return err;

	extensions = be32_to_cpu(out.extensions);
	flags = be64_to_cpu(out.flags);
	*caps = (struct mlx4_rdma_caps) {
		.max_srq_entries = from_log(out.log_srq_entries),
		.max_reads_out = from_log(out.log_reads_out),
		.rates = be16_to_cpu(out.rates),
		.ack_delay = FIELD_GET(LOG_COUNT, out.ack_delay),
		.roce_v1 = flags & FLAG_ROCE || extensions & EXT_ROCE_V2,
		.xrc = flags & FLAG_XRC,
		.atomics = flags & FLAG_ATOMICS,
		.path_migration = flags & FLAG_PATH_MIGRATION,
		.checks_ud_port = flags & FLAG_CHECKS_UD_PORT,
		.counts_bad_pkeys = flags & FLAG_COUNTS_BAD_PKEYS,
		.counts_bad_qkeys = flags & FLAG_COUNTS_BAD_QKEYS,
		.has_dma_key = extensions & EXT_RESERVED_KEY,
		.fast_registration = (extensions & EXT_FAST_REGISTRATION) == EXT_FAST_REGISTRATION,
		.windows_1 = flags & FLAG_MEMORY_WINDOWS,
		.windows_2 = extensions & EXT_TYPE_2_WINDOWS,
		.windows_2b = extensions & EXT_TYPE_2B_WINDOWS,
		.copying_flows = out.steering & STEERING_COPIES,
		.infiniband_flows = out.ib_steering & IB_STEERING_MANAGED,
		.lane_events = out.events & EVENTS_LANE_TABLE,
		.port_transport_counters = be32_to_cpu(out.eth_flags) & ETH_PORT_DIAGNOSTICS,
		.port_map = extensions & EXT_PORT_REMAP,
	};
	return 0;
}

/* Hides what is the port owner's to use, and what would let a VF past its limits. */
int mlx4_fw_query_caps_for_vf(struct mlx4_core *core, u8 ports, void *mailbox)
{
	bool v2_only = mlx4_param_roce_mode(core->card.pdev) == MLX4_ROCE_V2;
	struct dev_cap_out *out = mailbox;
	int err;

	err = mlx4_run(core, MLX4_OP_QUERY_DEV_CAP, .out = MLX4_BOX(*out));
	if (err)
		return err;

	u8p_replace_bits(&out->ports, ports, LOW_NIBBLE);
	out->flags |= cpu_to_be64(FLAG_PORT_MANAGEMENT);
	out->flags &= ~cpu_to_be64(FLAG_MEMORY_WINDOWS | FLAG_WAKE_ON_LAN | FLAG_RSS_FRAGMENTS |
				   FLAG_ROCE_V1_5);
	out->queue_flags &= ~cpu_to_be32(QUEUE_FORCES_MAC | QUEUE_FORCES_VLAN | QUEUE_MANY_VFS |
					 QUEUE_PAUSE_COUNTERS);
	out->extensions &= ~cpu_to_be32(EXT_TYPE_2_WINDOWS | EXT_PORT_REMAP | EXT_IGNORE_FCS);
	out->eth_flags &= ~cpu_to_be32(ETH_VXLAN | ETH_ETS);
	out->beacon &= ~BEACON_PRESENT;
	out->timestamps &= ~TIMESTAMPS_PRESENT;
	out->blueflame &= ~BLUEFLAME_PRESENT;
	out->ib_steering &= ~IB_STEERING_MANAGED;
	out->misc &= ~MISC_VF_RATES;
	out->congestion &= ~CONGESTION_QCN;
	out->qp_rates = 0;
	/* Stock's VFs take no notice of the two bits for v2. */
	if (!core->fw_caps.roce_v2)
		out->queue_flags &= ~cpu_to_be32(QUEUE_ROCE_V2_ONLY);
	if (!core->fw_caps.roce_v2 || v2_only)
		out->extensions &= ~cpu_to_be32(EXT_ROCE_V2);
	if (core->fw_caps.roce_v2 && v2_only)
		out->flags &= ~cpu_to_be64(FLAG_ROCE);
	if (!mlx4_is_managed(core))
		out->steering &= ~STEERING_MANAGED;
	if (!core->card.caps.extended_counters)
		out->flags &= ~cpu_to_be64(FLAG_EXTENDED_COUNTERS);
	return 0;
}

struct query_func_out {
	u8 reserved_00[4];
	__be16 reserved_eqs;
	__be16 max_eqs;
};

int mlx4_fw_query_eq_range(struct mlx4_core *core, u8 function, struct mlx4_fw_limit *eq)
{
	struct query_func_out out;
	int err;

	err = mlx4_run(core, MLX4_OP_QUERY_FUNC, .in_mod = function, .out = MLX4_BOX(out));
	if (err)
		return err;

	eq->reserved = be16_to_cpu(out.reserved_eqs);
	eq->max = be16_to_cpu(out.max_eqs);
	return 0;
}

struct config_dev_box {
	__be32 valid;
#define CONFIG_VXLAN_UDP_PORT	BIT(0)
#define CONFIG_ROCE_UDP_PORT	BIT(3)
#define CONFIG_ANY_RX_PORT	BIT(18)
	u8 reserved_04[12];
	__be16 vxlan_udp_port;
	u8 reserved_12[4];
	__be16 roce_udp_port;
	__be32 roce_flags;
#define ROCE_ANY_RX_PORT	BIT(15)
	u8 reserved_1c[103];
	u8 csum_modes;
#define CSUM_MODE_PORT_1	GENMASK(2, 0)
#define CSUM_MODE_PORT_2	GENMASK(6, 4)
};

MLX4_AT(config_dev_box, roce_flags, 0x18);
MLX4_AT(config_dev_box, csum_modes, 0x83);

int mlx4_fw_set_vxlan_udp_port(struct mlx4_core *core, __be16 udp_port)
{
	struct config_dev_box in = {
		.valid = cpu_to_be32(CONFIG_VXLAN_UDP_PORT),
		.vxlan_udp_port = udp_port,
	};

	return mlx4_run(core, MLX4_OP_CONFIG_DEV, .in = MLX4_BOX(in));
}

int mlx4_fw_set_roce_udp_port(struct mlx4_core *core, u16 udp_port)
{
	struct config_dev_box in = {
		.valid = cpu_to_be32(CONFIG_ROCE_UDP_PORT),
		.roce_udp_port = cpu_to_be16(udp_port),
	};

	return mlx4_run(core, MLX4_OP_CONFIG_DEV, .in = MLX4_BOX(in));
}

int mlx4_card_set_bonded(struct mlx4_card *card, bool bonded)
{
	struct config_dev_box in = {
		.valid = cpu_to_be32(CONFIG_ANY_RX_PORT),
		.roce_flags = be32_encode_bits(bonded, ROCE_ANY_RX_PORT),
	};

	return mlx4_run(to_core(card), MLX4_OP_CONFIG_DEV, .in = MLX4_BOX(in));
}
EXPORT_SYMBOL_GPL(mlx4_card_set_bonded);

enum csum_mode {
	CSUM_TCP_UDP,
	CSUM_ANY_IP,
	CSUM_ANY_IP_AND_L4_FLAG,
};

static bool sums_any_ip(enum csum_mode mode)
{
	return mode == CSUM_ANY_IP || mode == CSUM_ANY_IP_AND_L4_FLAG;
}

int mlx4_fw_query_csum(struct mlx4_core *core, unsigned long *ports)
{
	struct config_dev_box out;
	int err;

	err = mlx4_run(core, MLX4_OP_CONFIG_DEV, .op_mod = CONFIG_DEV_QUERY, .out = MLX4_BOX(out));
	if (err)
		return err;

	__assign_bit(0, ports, sums_any_ip(FIELD_GET(CSUM_MODE_PORT_1, out.csum_modes)));
	__assign_bit(1, ports, sums_any_ip(FIELD_GET(CSUM_MODE_PORT_2, out.csum_modes)));
	return 0;
}
