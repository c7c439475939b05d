/* SPDX-License-Identifier: GPL-2.0 */
/* The data path: channels, and the send and receive queues that they serve. */
#ifndef MLX4_EN_CHANNEL_H
#define MLX4_EN_CHANNEL_H

#include <linux/dim.h>
#include <linux/mlx4/cqe.h>
#include <linux/mlx4/wqe.h>
#include <linux/sizes.h>
#include <linux/timer.h>
#include <net/xdp.h>

#include "en.h"

/* Two blocks, less the control segment and a length for each block. */
#define MLX4_EN_MAX_INLINE	104
/* The card cannot pad a shorter inline frame. */
#define MLX4_EN_MIN_INLINE	17

#define MLX4_EN_MAX_LSO_HEADER	252
#define MLX4_EN_UNITS_PER_BLOCK	(MLX4_WQE_BLOCK / MLX4_WQE_UNIT)
/* A control segment, the LSO headers, the rest of the linear part, and the fragments. */
#define MLX4_EN_MAX_UNITS	(1 + DIV_ROUND_UP(MLX4_EN_MAX_LSO_HEADER, MLX4_WQE_UNIT) + \
				 1 + MAX_SKB_FRAGS)
#define MLX4_EN_MAX_BLOCKS	DIV_ROUND_UP(MLX4_EN_MAX_UNITS, MLX4_EN_UNITS_PER_BLOCK)
#define MLX4_EN_SPARE_BLOCKS	(MLX4_WQE_PREFETCH / MLX4_WQE_BLOCK + 1)
#define MLX4_EN_WAKE_BLOCKS	(2 * MLX4_EN_MAX_BLOCKS)
/* An idle queue still holds its last WQE, and must be able to wake. */
#define MLX4_EN_MIN_TX_RING	roundup_pow_of_two(MLX4_EN_SPARE_BLOCKS + MLX4_EN_MAX_BLOCKS + \
						   MLX4_EN_WAKE_BLOCKS)

/* It takes several polls' worth of XDP_TX, however short the stack's rings are. */
#define MLX4_EN_MIN_XDP_RING	256U
#define MLX4_EN_MAX_SPARES	(2 * NAPI_POLL_WEIGHT)

struct mlx4_en_cq {
	struct mlx4_cqe *next;
	struct mlx4_cqe *first;
	struct mlx4_cqe *end;
	unsigned long stride;
	u8 lap;				/* the owner bit of a new entry */
	u32 armed;			/* hw.sequence when an event was last asked for */
	struct mlx4_cq hw;
	struct mlx4_en_channel *channel;
	struct mlx4_qp qp;		/* the one QP that completes here */
	int usecs;			/* the moderation in force, or -1 */
	int frames;
	int broken;
	bool sends;
};

enum mlx4_en_slot_kind {
	MLX4_EN_SLOT_SKB,
	MLX4_EN_SLOT_FRAME,
	MLX4_EN_SLOT_HEAD,		/* a receive buffer, after XDP_TX */
	MLX4_EN_SLOT_XSK,
};

/* One for each block of the send ring; only a WQE's first is used. */
struct mlx4_en_tx_slot {
	union {
		struct sk_buff *skb;
		struct xdp_frame *frame;
		struct page *page;
	};
	union {
		u32 bytes;		/* for BQL */
		u32 offset;		/* in @page */
	};
	u8 blocks;
	u8 first_buffer;		/* in units from the start of the WQE */
	u8 buffers;			/* that are mapped for DMA */
	u8 kind;
};

/* Positions count blocks and run free: stamped <= reaped <= posted. */
struct mlx4_en_sq {
	void *buf;
	struct mlx4_en_tx_slot *slots;
	struct netdev_queue *txq;	/* the stack sends here, or else */
	struct mlx4_en_rq *rq;		/* this queue's program and socket do */
	struct device *dma_dev;
	u32 mask;
	u32 byte_mask;
	u32 usable;			/* blocks that may be filled at once */
	u32 lap_shift;			/* moves a position's lap bit to MLX4_WQE_OWNER */
	u32 inline_max;
	__be32 key;
	__be32 flags;			/* of every control segment */
	u32 qpn_field;			/* as a doorbell and a BlueFlame WQE take it */
	bool shared_port;
	bool timestamps;

	/* The sender has these to itself, but for the two counts. */
	u32 posted ____cacheline_aligned_in_smp;
	u32 frames_posted;		/* slots that hold an xdp_frame */
	void __iomem *send_doorbell;
	void __iomem *blueflame;	/* the buffer whose turn it is, or NULL */
	void __iomem *blueflame_other;

	/* NAPI writes these. */
	u32 reaped ____cacheline_aligned_in_smp;
	u32 stamped;
	u32 frames_reaped;
	struct mlx4_en_cq cq;

	struct mlx4_ring ring;
	struct mlx4_doorbell doorbell;

	/* The watch's, under priv->lock. */
	u32 watched;			/* @reaped at the last check */
	unsigned int stalled_for;
};

struct mlx4_en_rx_buffer {
	struct page *page;
	void *data;			/* where the card writes */
};

struct mlx4_en_rx_spare {
	struct page *page;
	u32 offset;
};

/* Each entry has a head buffer, which can become an skb, and for a large MTU some tails. */
struct mlx4_en_rq {
	union {
		struct mlx4_en_rx_buffer *heads;
		struct xdp_buff **xsk_buffs;
	};
	struct mlx4_en_sq *xdp_sq;	/* NULL without a program or a socket */
	u32 mask;
	u32 posted;
	u32 fcs_len;
	__be32 ip_ok;			/* MLX4_CQE_IP_OK, or 0 to ignore checksums */
	__be32 bad_fcs;			/* MLX4_CQE_BAD_FCS, or 0 to take such frames */
	__be32 notable;			/* the bits of tags_qpn that ask for more work */
	bool hash;
	bool csum_any_ip;
	bool shared_port;
	u8 tails_per_entry;
	struct device *dma_dev;
	struct page_pool *pool;
	void *wqes;
	u32 stride;
	u32 head_len;
	u32 tail_size;
	struct mlx4_en_cq cq;

	struct mlx4_en_rx_buffer *tails;
	struct mlx4_ring ring;
	bool started;

	struct bpf_prog *prog;
	struct xsk_buff_pool *xsk;	/* in place of @pool */
	u32 xsk_taken;			/* from the socket to be sent, and not yet given back */
	u32 xsk_done;			/* of those, how many the card has sent */
	u32 num_spares;
	struct xdp_rxq_info xdp_rxq;
	struct mlx4_en_rx_spare spares[];	/* heads that have come back from XDP_TX */
};

/* What each frame needs fits in two cache lines. */
static_assert(offsetofend(struct mlx4_en_rq, cq.lap) <= SZ_128);
static_assert(offsetofend(struct mlx4_en_sq, timestamps) <= SZ_128);

struct mlx4_en_rx_stats {
	u64 packets;
	u64 bytes;
	u64 csum_good;
	u64 csum_complete;
	u64 csum_none;
	u64 dropped;
	u64 pages;
	u64 alloc_failures;
	u64 xdp_drop;
	u64 xdp_redirect;
	u64 xdp_redirect_fail;
	u64 xdp_tx;
	u64 xdp_tx_full;
	u64 xsk_tx;
	u64 xsk_tx_dropped;
	u64 sent_bytes;			/* of xdp_tx and xsk_tx */
};

struct mlx4_en_tx_stats {
	u64 packets;
	u64 bytes;
	u64 csum;
	u64 csum_none;
	u64 tso;
	u64 tso_bytes;
	u64 tso_wire_packets;
	u64 tso_wire_bytes;
	u64 batched;
	u64 stops;
	u64 dropped;
};

/* NAPI chooses a level of moderation, and a work item tells the card. */
struct mlx4_en_adaptation {
	u16 events;
	u8 wanted;
	u8 level;
	unsigned long sampled_at;
	u32 rx_packets;
	u32 tx_packets;
	struct dim_sample sample;
	struct dim dim;
	struct delayed_work work;
};

/*
 * Receive queue N and send queue N share one NAPI instance and one vector. A channel
 * lasts as long as the netdev, so it keeps the counters. During a swap it serves the
 * old queues too, which leaves each counter with a single writer.
 *
 * The queue pointers change only while NAPI is disabled, and @sq under the lock of
 * its netdev queue as well.
 */
struct mlx4_en_channel {
	struct mlx4_en_sq *sq;
	struct mlx4_en_rq *rq;
	struct mlx4_en_sq *retiring_sq;
	struct mlx4_en_rq *retiring_rq;
	struct mlx4_en_port *priv;
	const struct cpumask *irq_cpus;
	unsigned int index;
	int cpu;
	int node;			/* that CPU's, where its queues are */
	bool chores;			/* the next poll has more to do than usual */

	struct mlx4_en_tx_stats tx ____cacheline_aligned_in_smp;

	struct mlx4_en_rx_stats rx ____cacheline_aligned_in_smp;
	struct napi_struct napi;
	u64 tx_wakes;
	u32 xsk_taken;			/* by any of its queues */
	struct mlx4_en_adaptation adaptation;

	struct timer_list poll_timer;	/* for work that no interrupt will announce */
};

/* The driver's own counts, over several channels. */
struct mlx4_en_sums {
	struct mlx4_en_rx_stats rx;
	struct mlx4_en_tx_stats tx;
	u64 tx_wakes;
};

/* Whether the card has written cq->next. Read the rest of it after dma_rmb(). */
static inline bool mlx4_en_cq_ready(const struct mlx4_en_cq *cq)
{
	return !((READ_ONCE(cq->next->owner_opcode) ^ cq->lap) & MLX4_CQE_OWNER);
}

static inline void mlx4_en_cq_advance(struct mlx4_en_cq *cq)
{
	cq->next = (void *)cq->next + cq->stride;
	if (unlikely(cq->next == cq->end)) {
		cq->next = cq->first;
		cq->lap ^= MLX4_CQE_OWNER;
	}
}

/* Goes back to the first entry that has not been consumed. */
static inline void mlx4_en_cq_rewind(struct mlx4_en_cq *cq)
{
	cq->next = (void *)cq->first + (cq->hw.consumed & (cq->hw.entries - 1)) * cq->stride;
	cq->lap = cq->hw.consumed & cq->hw.entries ? MLX4_CQE_OWNER : 0;
}

static inline bool mlx4_en_cqe_failed(const struct mlx4_cqe *cqe)
{
	return FIELD_GET(MLX4_CQE_OPCODE, cqe->owner_opcode) == MLX4_CQE_OP_ERROR;
}

/* channel.c */
int mlx4_en_cq_create(struct mlx4_en_cq *cq, struct mlx4_en_channel *channel, u32 entries);
void mlx4_en_cq_report(struct mlx4_en_cq *cq, const struct mlx4_cqe *cqe);
void mlx4_en_channel_kick(struct mlx4_en_channel *channel);
bool mlx4_en_channel_pause(struct mlx4_en_channel *channel);
void mlx4_en_channel_resume(struct mlx4_en_channel *channel);

/* repair.c */
void mlx4_en_queue_broke(struct mlx4_en_cq *cq, const char *cause);

/* queue_stats.c */
void mlx4_en_sum(struct mlx4_en_port *priv, unsigned int from, unsigned int to,
		 struct mlx4_en_sums *sums);

/* moderation.c */
void mlx4_en_adaptation_init(struct mlx4_en_adaptation *adaptation);
void mlx4_en_adaptation_stop(struct mlx4_en_adaptation *adaptation);
void mlx4_en_adapt(struct mlx4_en_channel *channel);

/* queues.c */
struct mlx4_eth_qp mlx4_en_qp_attr(const struct mlx4_en_queues *queues, u32 qpn,
				   const struct mlx4_en_cq *cq, const struct mlx4_ring *ring);
void mlx4_en_stamp_unused_block(struct mlx4_ring *ring);

/* sq.c */
struct mlx4_en_sq *mlx4_en_sq_create(struct mlx4_en_queues *queues, unsigned int index,
				     struct mlx4_en_rq *rq);
void mlx4_en_sq_stop(struct mlx4_en_sq *sq);
void mlx4_en_sq_destroy(struct mlx4_en_sq *sq);
void mlx4_en_sq_switch(struct mlx4_en_channel *channel, struct mlx4_en_sq *sq);
void mlx4_en_sq_write_off(struct mlx4_en_sq *sq);
bool mlx4_en_sq_poll(struct mlx4_en_sq *sq, int budget);

static inline bool mlx4_en_sq_idle(const struct mlx4_en_sq *sq)
{
	return READ_ONCE(sq->reaped) == READ_ONCE(sq->posted);
}

/* tx.c */
netdev_tx_t mlx4_en_xmit(struct sk_buff *skb, struct net_device *netdev);
netdev_features_t mlx4_en_features_check(struct sk_buff *skb, struct net_device *netdev,
					 netdev_features_t features);

/* timestamp.c */
void mlx4_en_sq_report_times(struct mlx4_en_sq *sq, u32 entries);

/* csum.c */
bool mlx4_en_complete_csum(const void *frame, u32 len, __sum16 card_sum, __wsum *result);

/* rq.c */
unsigned int mlx4_en_rx_capacity(const struct mlx4_en_config *config);
unsigned int mlx4_en_rx_max_mtu(void);
struct mlx4_en_rq *mlx4_en_rq_create(struct mlx4_en_queues *queues, unsigned int index);
int mlx4_en_rq_start(struct mlx4_en_rq *rq, struct mlx4_en_queues *queues);
void mlx4_en_rq_stop(struct mlx4_en_rq *rq);
void mlx4_en_rq_destroy(struct mlx4_en_rq *rq);
void mlx4_en_rq_refill(struct mlx4_en_channel *channel, struct mlx4_en_rq *rq);

/* rx.c */
int mlx4_en_rq_poll(struct mlx4_en_channel *channel, struct mlx4_en_rq *rq, int budget);

/* xdp_rx.c */
int mlx4_en_xdp_poll(struct mlx4_en_channel *channel, struct mlx4_en_rq *rq, int budget);

/* xsk.c */
void mlx4_en_xsk_activate(struct mlx4_en_channel *channel, struct mlx4_en_rq *rq);
void mlx4_en_xsk_release(struct mlx4_en_channel *channel, struct mlx4_en_rq *rq);

#endif
