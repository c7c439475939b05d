// SPDX-License-Identifier: GPL-2.0
/* Receive queues: their buffers and their life. */

#include <net/xdp_sock_drv.h>

#include "rq.h"

#define MLX4_EN_MAX_TAILS	3
/* A socket may give back a whole TCP window at once. This is a limit, not an allocation. */
#define MLX4_EN_POOL_SLACK	SZ_4M
#define MLX4_EN_REFILL_RETRY	(HZ / 50)

static u32 mlx4_en_rx_head_len(const struct mlx4_en_config *config)
{
	return config->prog ? MLX4_EN_XDP_HEAD_LEN : MLX4_EN_HEAD_LEN;
}

/* Rounds the longest frame up to what the buffers of an entry hold. */
unsigned int mlx4_en_rx_capacity(const struct mlx4_en_config *config)
{
	u32 head = mlx4_en_rx_head_len(config);

	if (config->max_frame <= head)
		return head;
	if (!config->prog && config->max_frame <= head + MLX4_EN_TAIL_SIZE / 2)
		return head + MLX4_EN_TAIL_SIZE / 2;
	return head + round_up(config->max_frame - head, MLX4_EN_TAIL_SIZE);
}

unsigned int mlx4_en_rx_max_mtu(void)
{
	return min(MLX4_EN_HEAD_LEN, MLX4_EN_XDP_HEAD_LEN) + MLX4_EN_MAX_TAILS * MLX4_EN_TAIL_SIZE -
	       mlx4_en_max_frame(0);
}

/* Posts heads a page at a time, and returns whether the ring is full. */
static __always_inline bool mlx4_en_rq_fill(struct mlx4_en_rq *rq, gfp_t gfp)
{
	u32 pages = mlx4_en_rq_room(rq) / MLX4_EN_HEADS_PER_PAGE;

	for (; pages; pages--) {
		struct page *page = page_pool_alloc_pages(rq->pool, gfp);
		u32 index = rq->posted & rq->mask;
		struct mlx4_en_rx_buffer *head = &rq->heads[index];
		struct mlx4_wqe_data *wqe = mlx4_en_rq_wqe(rq, index);
		size_t stride = rq->stride;
		dma_addr_t dma;
		void *start;

		if (unlikely(!page))
			break;
		page_pool_fragment_page(page, MLX4_EN_HEADS_PER_PAGE);
		dma = page_pool_get_dma_addr(page) + MLX4_EN_HEADROOM;
		start = page_address(page) + MLX4_EN_HEADROOM;

		for (u32 at = 0; at < PAGE_SIZE; at += MLX4_EN_HEAD_SIZE) {
			*head++ = (struct mlx4_en_rx_buffer) { page, start + at };
			wqe->address = cpu_to_be64(dma + at);
			wqe = (void *)wqe + stride;
		}
		rq->posted += MLX4_EN_HEADS_PER_PAGE;
	}

	mlx4_en_rq_publish(rq);
	return !pages;
}

void mlx4_en_rq_refill(struct mlx4_en_channel *channel, struct mlx4_en_rq *rq)
{
	u32 before = rq->posted;
	bool full = mlx4_en_rq_fill(rq, MLX4_EN_GFP_NAPI);

	channel->rx.pages += (rq->posted - before) / MLX4_EN_HEADS_PER_PAGE;
	if (likely(full))
		return;

	/* An empty ring would never cause another poll. */
	channel->rx.alloc_failures++;
	channel->chores = true;
	mod_timer(&channel->poll_timer, jiffies + MLX4_EN_REFILL_RETRY);
}

static void mlx4_en_rq_init_layout(struct mlx4_en_rq *rq, const struct mlx4_en_config *config)
{
	u32 tail_bytes = rq->xsk ? 0 : mlx4_en_rx_capacity(config) - mlx4_en_rx_head_len(config);

	rq->mask = config->rx_ring - 1;
	rq->head_len = rq->xsk ? xsk_pool_get_rx_frame_size(rq->xsk) : mlx4_en_rx_head_len(config);
	rq->tails_per_entry = DIV_ROUND_UP(tail_bytes, MLX4_EN_TAIL_SIZE);
	rq->tail_size = min_t(u32, tail_bytes, MLX4_EN_TAIL_SIZE);
	rq->stride = roundup_pow_of_two(1 + rq->tails_per_entry) * MLX4_WQE_UNIT;
}

/* Everything but the addresses stays as it is written here. */
static void mlx4_en_rq_init_wqe(struct mlx4_en_rq *rq, u32 index, u32 key)
{
	struct mlx4_wqe_data *wqe = mlx4_en_rq_wqe(rq, index);

	for (u32 nr = 0; nr < rq->stride / MLX4_WQE_UNIT; nr++) {
		if (nr > rq->tails_per_entry) {
			wqe[nr].key = cpu_to_be32(MLX4_WQE_KEY_END_OF_LIST);
			continue;
		}
		wqe[nr].length = cpu_to_be32(nr ? rq->tail_size : rq->head_len);
		wqe[nr].key = cpu_to_be32(key);
	}
}

static void mlx4_en_rq_init_offloads(struct mlx4_en_rq *rq, const struct mlx4_en_queues *queues)
{
	netdev_features_t features = queues->config.features;
	const struct mlx4_port *port = queues->priv->port;

	if (features & NETIF_F_RXCSUM) {
		rq->ip_ok = cpu_to_be32(MLX4_CQE_IP_OK);
		/* The sum is of the frame as it was before a program changed it. */
		rq->csum_any_ip = port->csum_any_ip && !rq->prog;
		rq->notable |= cpu_to_be32(MLX4_CQE_TUNNEL);
	}
	if (features & NETIF_F_HW_VLAN_CTAG_RX)
		rq->notable |= cpu_to_be32(MLX4_CQE_CTAG);
	if (features & NETIF_F_HW_VLAN_STAG_RX)
		rq->notable |= cpu_to_be32(MLX4_CQE_STAG);
	/* No QP has the number 0, so this singles out every frame. */
	if (queues->config.rx_timestamps)
		rq->notable |= cpu_to_be32(MLX4_CQE_QPN);
	rq->cq.hw.timestamps = queues->config.rx_timestamps;
	if (!(features & NETIF_F_RXALL))
		rq->bad_fcs = cpu_to_be32(MLX4_CQE_BAD_FCS);
	rq->shared_port = port->card->caps.shared_port && !(features & NETIF_F_LOOPBACK);
	rq->hash = features & NETIF_F_RXHASH;
	rq->fcs_len = port->card->caps.keep_fcs && !(features & NETIF_F_RXFCS) ? ETH_FCS_LEN : 0;
}

static u32 mlx4_en_rq_buffers(const struct mlx4_en_rq *rq)
{
	return (rq->mask + 1) * (1 + rq->tails_per_entry);
}

static void mlx4_en_rq_free_pages(struct mlx4_en_rq *rq)
{
	struct mlx4_en_rx_buffer *buffer = rq->prog ? rq->heads : rq->tails;

	for (u32 position = rq->cq.hw.consumed; !rq->prog && position != rq->posted; position++)
		page_pool_put_full_page(rq->pool, rq->heads[position & rq->mask].page, false);
	for (; buffer < rq->heads + mlx4_en_rq_buffers(rq); buffer++)
		if (buffer->page)
			page_pool_put_full_page(rq->pool, buffer->page, false);
	while (rq->num_spares)
		page_pool_put_full_page(rq->pool, rq->spares[--rq->num_spares].page, false);
	page_pool_destroy(rq->pool);
}

static void mlx4_en_rq_free_buffers(struct mlx4_en_rq *rq)
{
	struct mlx4_en_channel *channel = rq->cq.channel;

	if (rq->xsk) {
		bool paused = mlx4_en_channel_pause(channel);

		mlx4_en_xsk_release(channel, rq);
		if (paused)
			mlx4_en_channel_resume(channel);
	}
	if (xdp_rxq_info_is_reg(&rq->xdp_rxq))
		xdp_rxq_info_unreg(&rq->xdp_rxq);
	if (rq->pool)
		mlx4_en_rq_free_pages(rq);
	kvfree(rq->heads);
}

static int mlx4_en_rq_alloc_pages(struct mlx4_en_rq *rq)
{
	u32 head_size = rq->prog ? MLX4_EN_TAIL_SIZE : MLX4_EN_HEAD_SIZE;
	u32 entry_size = head_size + rq->tails_per_entry * rq->tail_size;
	struct page_pool_params params = {
		.flags = PP_FLAG_DMA_MAP | PP_FLAG_DMA_SYNC_DEV,
		.pool_size = ((rq->mask + 1) * entry_size + MLX4_EN_POOL_SLACK) / PAGE_SIZE,
		.nid = rq->cq.channel->node,
		.dev = rq->dma_dev,
#ifdef HAVE_PAGE_POOL_NETDEV
		.netdev = rq->cq.channel->priv->netdev,
#endif
		.dma_dir = rq->prog ? DMA_BIDIRECTIONAL : DMA_FROM_DEVICE,
		.max_len = PAGE_SIZE,
	};
	struct page_pool *pool = page_pool_create(&params);

	if (IS_ERR(pool))
		return PTR_ERR(pool);
	rq->pool = pool;

	for (u32 index = 0; index <= rq->mask; index++) {
		if (rq->prog && !mlx4_en_rq_renew(rq, &rq->heads[index], mlx4_en_rq_wqe(rq, index),
						  head_size, XDP_PACKET_HEADROOM, GFP_KERNEL))
			return -ENOMEM;
		for (u32 nr = 0; nr < rq->tails_per_entry; nr++)
			if (!mlx4_en_rq_renew(rq, mlx4_en_rq_tail(rq, index, nr),
					      mlx4_en_rq_wqe(rq, index) + 1 + nr, rq->tail_size, 0,
					      GFP_KERNEL))
				return -ENOMEM;
	}
	if (rq->prog)
		rq->posted = rq->mask;
	if (!mlx4_en_rq_fill(rq, GFP_KERNEL))
		return -ENOMEM;
	/* Later pages come from wherever the interrupt is served. */
	page_pool_update_nid(pool, NUMA_NO_NODE);
	return 0;
}

/* A socket's buffers come later, when the channel takes the queue. Free after an error too. */
static int mlx4_en_rq_alloc_buffers(struct mlx4_en_rq *rq, u32 key)
{
	struct mlx4_en_channel *channel = rq->cq.channel;
	int err;

	rq->heads = kvzalloc_node(mlx4_en_rq_buffers(rq) * sizeof(*rq->heads), GFP_KERNEL,
				  channel->node);
	if (!rq->heads)
		return -ENOMEM;
	rq->tails = rq->heads + rq->mask + 1;
	for (u32 index = 0; index <= rq->mask; index++)
		mlx4_en_rq_init_wqe(rq, index, key);

	err = rq->xsk ? 0 : mlx4_en_rq_alloc_pages(rq);
	if (err || (!rq->prog && !rq->xsk))
		return err;
	/* Older kernels would let a program grow a tail into the next one on its page. */
	return __xdp_rxq_info_reg(&rq->xdp_rxq, channel->priv->netdev, channel->index, 0,
				  rq->tail_size == PAGE_SIZE ? PAGE_SIZE : 0) ?:
	       xdp_rxq_info_reg_mem_model(&rq->xdp_rxq,
					  rq->xsk ? MEM_TYPE_XSK_BUFF_POOL : MEM_TYPE_PAGE_POOL,
					  rq->pool);
}

/* The card gets the queue with mlx4_en_rq_start(). */
struct mlx4_en_rq *mlx4_en_rq_create(struct mlx4_en_queues *queues, unsigned int index)
{
	struct mlx4_en_port *priv = queues->priv;
	struct mlx4_en_channel *channel = priv->channels[index];
	u32 entries = queues->config.rx_ring;
	struct mlx4_en_rq *rq;
	int err;

	rq = kzalloc_node(struct_size(rq, spares, queues->config.prog ? MLX4_EN_MAX_SPARES : 0),
			  GFP_KERNEL, channel->node);
	if (!rq)
		return ERR_PTR(-ENOMEM);
	rq->dma_dev = &priv->card->pdev->dev;
	rq->prog = queues->config.prog;
	if (test_bit(index, queues->config.xsk_queues))
		rq->xsk = xsk_get_pool_from_qid(priv->netdev, index);
	mlx4_en_rq_init_layout(rq, &queues->config);
	mlx4_en_rq_init_offloads(rq, queues);

	err = mlx4_ring_create(priv->card, &rq->ring, MLX4_WQE_BLOCK + entries * rq->stride,
			       channel->node);
	if (err)
		goto free_rq;
	mlx4_en_stamp_unused_block(&rq->ring);
	rq->wqes = rq->ring.buf + MLX4_WQE_BLOCK;

	err = mlx4_en_cq_create(&rq->cq, channel, entries);
	if (err)
		goto destroy_ring;
	err = mlx4_en_rq_alloc_buffers(rq, queues->key);
	if (err)
		goto free_buffers;
	return rq;

free_buffers:
	mlx4_en_rq_free_buffers(rq);
	mlx4_cq_destroy(priv->card, &rq->cq.hw);
destroy_ring:
	mlx4_ring_destroy(priv->card, &rq->ring);
free_rq:
	kfree(rq);
	return ERR_PTR(err);
}

int mlx4_en_rq_start(struct mlx4_en_rq *rq, struct mlx4_en_queues *queues)
{
	u32 qpn = queues->first_rx_qpn + rq->cq.channel->index;
	struct mlx4_eth_qp attr = mlx4_en_qp_attr(queues, qpn, &rq->cq, &rq->ring);
	int err;

	err = mlx4_qp_start_recv(&rq->cq.qp, &attr, rq->mask + 1, rq->stride,
				 queues->priv->card->caps.keep_fcs);
	rq->started = !err;
	return err;
}

void mlx4_en_rq_stop(struct mlx4_en_rq *rq)
{
	if (rq->started)
		mlx4_qp_stop(rq->cq.channel->priv->card, &rq->cq.qp);
	rq->started = false;
}

void mlx4_en_rq_destroy(struct mlx4_en_rq *rq)
{
	struct mlx4_card *card = rq->cq.channel->priv->card;

	mlx4_en_rq_stop(rq);
	mlx4_en_rq_free_buffers(rq);
	mlx4_cq_destroy(card, &rq->cq.hw);
	mlx4_ring_destroy(card, &rq->ring);
	kfree(rq);
}

#ifdef MLX4_KUNIT
#include "kunit/en/rq.c"
#endif
