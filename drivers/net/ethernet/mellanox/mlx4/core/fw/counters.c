// SPDX-License-Identifier: GPL-2.0
/* The command that reads a port's counters. */
#include "cmd.h"

#define DUMP_CLEAR	BIT(8)
#define DUMP_PAUSE	BIT(12)

/* Most counters come once for each priority and once for untagged frames.
 * Those of sent frames have one more, for frames that were looped back.
 */
#define RX_CLASSES	(MLX4_UNTAGGED + 1)
#define TX_CLASSES	(RX_CLASSES + 1)

struct byte_counts {
	__be64 with_bad_frames;
	__be64 without_framing;
	__be64 good;
};

struct frame_counts {
	__be64 all;
	__be64 tagged;
	__be64 reserved;
};

struct port_counters_out {
	__be64 rx_by_size[MLX4_SIZE_BANDS][RX_CLASSES];
	__be64 rx_too_long[RX_CLASSES];
	__be64 rx_broadcast[RX_CLASSES];
	__be64 rx_multicast[RX_CLASSES];
	__be64 rx_unicast[RX_CLASSES];
	struct byte_counts rx_bytes[RX_CLASSES];
	struct frame_counts rx_frames[RX_CLASSES];
	__be64 rx_control_frames;
	__be64 reserved_560[3];
	__be64 rx_in_range_length_errors;
	__be64 rx_out_of_range_length_errors;
	__be64 reserved_588;
	__be64 rx_symbol_errors;

	__be64 tx_by_size[MLX4_SIZE_BANDS][TX_CLASSES];
	__be64 tx_too_long[TX_CLASSES];
	__be64 tx_broadcast[TX_CLASSES];
	__be64 tx_multicast[TX_CLASSES];
	__be64 tx_unicast[TX_CLASSES];
	struct byte_counts tx_bytes[TX_CLASSES];
	struct frame_counts tx_frames[TX_CLASSES];

	__be32 rx_jabbers;
	__be32 rx_crc_errors;
	__be32 rx_runts;
	__be32 rx_short;
	__be32 rx_dropped;
	__be32 rx_overflows;
	__be32 rx_bad_length;
	__be32 reserved_ba4;
	__be32 tx_dropped;
};

MLX4_AT(port_counters_out, rx_control_frames, 0x558);
MLX4_AT(port_counters_out, tx_by_size, 0x598);
MLX4_AT(port_counters_out, tx_dropped, 0xba8);

static u64 sum_classes(const __be64 *counts)
{
	u64 sum = 0;

	for (unsigned int class = 0; class < RX_CLASSES; class++)
		sum += be64_to_cpu(counts[class]);
	return sum;
}

static void decode_traffic(struct mlx4_wire_counters *wire, const struct frame_counts *frames,
			   const struct byte_counts *bytes)
{
	for (unsigned int class = 0; class < RX_CLASSES; class++) {
		wire->frames[class] = be64_to_cpu(frames[class].all);
		wire->bytes[class] = be64_to_cpu(bytes[class].good);
	}
}

static void decode_port_counters(const void *mailbox, void *result)
{
	const struct port_counters_out *out = mailbox;
	struct mlx4_port_counters *counters = result;

	*counters = (struct mlx4_port_counters) {
		.rx.unicast = sum_classes(out->rx_unicast),
		.rx.multicast = sum_classes(out->rx_multicast),
		.rx.broadcast = sum_classes(out->rx_broadcast),
		.rx.too_long = sum_classes(out->rx_too_long),
		.tx.unicast = sum_classes(out->tx_unicast),
		.tx.multicast = sum_classes(out->tx_multicast),
		.tx.broadcast = sum_classes(out->tx_broadcast),
		.tx.too_long = sum_classes(out->tx_too_long),
		.rx_in_range_length_errors = be64_to_cpu(out->rx_in_range_length_errors),
		.rx_out_of_range_length_errors = be64_to_cpu(out->rx_out_of_range_length_errors),
		.rx_symbol_errors = be64_to_cpu(out->rx_symbol_errors),
		.rx_control_frames = be64_to_cpu(out->rx_control_frames),
		.rx_jabbers = be32_to_cpu(out->rx_jabbers),
		.rx_crc_errors = be32_to_cpu(out->rx_crc_errors),
		.rx_runts = be32_to_cpu(out->rx_runts),
		.rx_short = be32_to_cpu(out->rx_short),
		.rx_dropped = be32_to_cpu(out->rx_dropped),
		.rx_overflows = be32_to_cpu(out->rx_overflows),
		.rx_bad_length = be32_to_cpu(out->rx_bad_length),
		.tx_dropped = be32_to_cpu(out->tx_dropped),
	};
	decode_traffic(&counters->rx, out->rx_frames, out->rx_bytes);
	decode_traffic(&counters->tx, out->tx_frames, out->tx_bytes);
	for (unsigned int band = 0; band < MLX4_SIZE_BANDS; band++) {
		counters->rx.by_size[band] = sum_classes(out->rx_by_size[band]);
		counters->tx.by_size[band] = sum_classes(out->tx_by_size[band]);
	}
}

int mlx4_fw_port_counters(struct mlx4_core *core, u8 port, bool clear,
			  struct mlx4_port_counters *counters)
{
	return mlx4_run(core, MLX4_OP_DUMP_ETH_STATS,
			.in_mod = FIELD_PREP(DUMP_CLEAR, clear) | port,
			.out = MLX4_BOX_FOR(counters, sizeof(struct port_counters_out)),
			.decode = decode_port_counters);
}

struct pause_counts {
	__be64 frames;
	__be64 usecs;
	__be64 transitions;
};

struct pause_counters_out {
	struct pause_counts rx;
	struct pause_counts tx;
	/* Reserved by the card. Only our PF fills them, and only those of priority 0. */
	__be64 signature;
#define EXCUSE_SIGNATURE	0x6d6c783468656c64ULL	/* "mlx4held" */
	__be64 excuse;
};

MLX4_SIZE(pause_counters_out, 0x40);

int mlx4_fw_pause_counters(struct mlx4_core *core, u8 port, bool clear,
			   struct mlx4_pause_counters *counters)
{
	struct pause_counters_out out[MLX4_PRIORITIES];
	int err;

	err = mlx4_run(core, MLX4_OP_DUMP_ETH_STATS, .out = MLX4_BOX(out),
		       .in_mod = DUMP_PAUSE | FIELD_PREP(DUMP_CLEAR, clear) | port);
	if (err)
		return err;

	for (unsigned int prio = 0; prio < MLX4_PRIORITIES; prio++) {
		counters->rx[prio].frames = be64_to_cpu(out[prio].rx.frames);
		counters->rx[prio].usecs = be64_to_cpu(out[prio].rx.usecs);
		counters->rx[prio].transitions = be64_to_cpu(out[prio].rx.transitions);
		counters->tx[prio].frames = be64_to_cpu(out[prio].tx.frames);
		counters->tx[prio].usecs = be64_to_cpu(out[prio].tx.usecs);
		counters->tx[prio].transitions = be64_to_cpu(out[prio].tx.transitions);
	}
	return 0;
}

/* A VF asks for the pause counters. Stock's PF answers with zeros, and so without the signature. */
enum mlx4_excuse mlx4_fw_ask_for_excuse(struct mlx4_core *core, u8 port)
{
	struct pause_counters_out out;
	int err;

	err = mlx4_run(core, MLX4_OP_DUMP_ETH_STATS, .policy = MLX4_CMD_QUIET,
		       .in_mod = DUMP_PAUSE | port, .out = MLX4_BOX(out));
	if (err || be64_to_cpu(out.signature) != EXCUSE_SIGNATURE ||
	    be64_to_cpu(out.excuse) > MLX4_PORT_IS_PAUSED)
		return MLX4_MAY_BE_HELD;
	return be64_to_cpu(out.excuse);
}

bool mlx4_fw_wants_excuse(u32 in_mod)
{
	return in_mod & DUMP_PAUSE;
}

void mlx4_fw_encode_excuse(void *mailbox, enum mlx4_excuse excuse)
{
	struct pause_counters_out *out = mailbox;

	out->signature = cpu_to_be64(EXCUSE_SIGNATURE);
	out->excuse = cpu_to_be64(excuse);
}

#define COUNTERS_EXTENDED	1

struct volume {
	__be64 frames;
	__be64 bytes;
} __packed;

struct traffic_out {
	u8 reserved_00[3];
	u8 mode;
#define TRAFFIC_MODE	GENMASK(3, 0)
	u8 reserved_04[12];
	union {
		struct {
			struct volume rx, tx;
		} basic;
		struct {
			struct volume rx[MLX4_CASTS], rx_no_buffer, rx_errors;
			u8 reserved_60[156];
			struct volume tx[MLX4_CASTS], tx_dropped;
		};
	};
};

MLX4_AT(traffic_out, tx, 0xfc);

/* Gives one volume, and adds it to the totals. */
static struct mlx4_volume volume_decode(const struct volume *in, u64 *frames, u64 *bytes)
{
	struct mlx4_volume volume = { be64_to_cpu(in->frames), be64_to_cpu(in->bytes) };

	*frames += volume.frames;
	*bytes += volume.bytes;
	return volume;
}

static void traffic_decode(const void *mailbox, void *result)
{
	const struct traffic_out *out = mailbox;
	struct mlx4_traffic *sum = result;

	*sum = (struct mlx4_traffic){};
	if (FIELD_GET(TRAFFIC_MODE, out->mode) != COUNTERS_EXTENDED) {
		volume_decode(&out->basic.rx, &sum->rx_frames, &sum->rx_bytes);
		volume_decode(&out->basic.tx, &sum->tx_frames, &sum->tx_bytes);
		return;
	}
	for (unsigned int cast = 0; cast < MLX4_CASTS; cast++) {
		sum->rx[cast] = volume_decode(&out->rx[cast], &sum->rx_frames, &sum->rx_bytes);
		sum->tx[cast] = volume_decode(&out->tx[cast], &sum->tx_frames, &sum->tx_bytes);
	}
	sum->rx_no_buffer = be64_to_cpu(out->rx_no_buffer.frames);
	sum->rx_filtered = be64_to_cpu(out->rx_errors.frames);
	sum->tx_dropped = be64_to_cpu(out->tx_dropped.frames);
}

int mlx4_fw_traffic_counter(struct mlx4_core *core, u8 counter, bool clear,
			    struct mlx4_traffic *traffic)
{
	return mlx4_run(core, MLX4_OP_QUERY_IF_STAT, .decode = traffic_decode,
			.out = MLX4_BOX_FOR(traffic, sizeof(struct traffic_out)),
			.in_mod = FIELD_PREP(COUNTER_CLEAR, clear) | counter);
}

static struct volume volume_encode(u64 frames, u64 bytes)
{
	return (struct volume){ cpu_to_be64(frames), cpu_to_be64(bytes) };
}

void mlx4_fw_encode_traffic(void *mailbox, const struct mlx4_traffic *traffic, bool extended)
{
	struct traffic_out *out = mailbox;

	if (!extended) {
		out->basic.rx = volume_encode(traffic->rx_frames, traffic->rx_bytes);
		out->basic.tx = volume_encode(traffic->tx_frames, traffic->tx_bytes);
		return;
	}
	out->mode = COUNTERS_EXTENDED;
	for (unsigned int cast = 0; cast < MLX4_CASTS; cast++) {
		out->rx[cast] = volume_encode(traffic->rx[cast].frames, traffic->rx[cast].bytes);
		out->tx[cast] = volume_encode(traffic->tx[cast].frames, traffic->tx[cast].bytes);
	}
	out->rx_no_buffer = volume_encode(traffic->rx_no_buffer, 0);
	out->rx_errors = volume_encode(traffic->rx_filtered, 0);
	out->tx_dropped = volume_encode(traffic->tx_dropped, 0);
}

/* For the whole card. From a VF, it asks only for the form of the PF's answers. */
int mlx4_fw_extend_counters(struct mlx4_core *core)
{
	return mlx4_run(core, MLX4_OP_SET_IF_STAT, .policy = MLX4_CMD_QUIET,
			.in_param = COUNTERS_EXTENDED);
}
