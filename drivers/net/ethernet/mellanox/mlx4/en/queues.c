// SPDX-License-Identifier: GPL-2.0
/* Builds and destroys a set of queues, or one queue of it, without disturbing those in use. */

#include <linux/delay.h>

#include "channel.h"

/* What the vendor's drivers wait after resetting the send QPs, before they free buffers. */
#define MLX4_EN_SETTLE_US	(10 * USEC_PER_MSEC)

struct mlx4_eth_qp mlx4_en_qp_attr(const struct mlx4_en_queues *queues, u32 qpn,
				   const struct mlx4_en_cq *cq, const struct mlx4_ring *ring)
{
	return (struct mlx4_eth_qp) {
		.port = queues->priv->port,
		.qpn = qpn,
		.pdn = queues->pdn,
		.cq = &cq->hw,
		.ring = ring,
		.keep_vlan = !(queues->config.features & NETIF_F_HW_VLAN_CTAG_RX),
		.hears_itself = queues->config.features & NETIF_F_LOOPBACK,
	};
}

/* A QP that only receives still has one send block, which must not look valid. */
void mlx4_en_stamp_unused_block(struct mlx4_ring *ring)
{
	struct mlx4_wqe_ctrl *ctrl = ring->buf;

	ctrl->owner_opcode = cpu_to_be32(MLX4_WQE_OWNER);
}

static int mlx4_en_rqs_create(struct mlx4_en_queues *queues)
{
	u32 first;
	int err;

	err = mlx4_qpn_get(queues->priv->card, MLX4_QPN_PLAIN, queues->config.rx_queues, &first);
	if (err)
		return err;
	queues->first_rx_qpn = first;

	for (unsigned int i = 0; i < queues->config.rx_queues; i++) {
		struct mlx4_en_rq *rq = mlx4_en_rq_create(queues, i);

		if (IS_ERR(rq))
			return PTR_ERR(rq);
		queues->rqs[i] = rq;
		err = mlx4_en_rq_start(rq, queues);
		if (err)
			return err;
	}
	return 0;
}

static void mlx4_en_sqs_free(struct mlx4_en_sq **sqs, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		mlx4_en_sq_stop(sqs[i]);
	usleep_range(MLX4_EN_SETTLE_US, MLX4_EN_SETTLE_US + USEC_PER_MSEC);
	for (unsigned int i = 0; i < count; i++)
		mlx4_en_sq_destroy(sqs[i]);
}

/* Replaces one of the stack's send queues. What the old one still holds is dropped. */
int mlx4_en_sq_replace(struct mlx4_en_queues *queues, unsigned int index)
{
	struct mlx4_en_channel *channel = queues->priv->channels[index];
	struct mlx4_en_sq *sq = mlx4_en_sq_create(queues, index, NULL);

	if (IS_ERR(sq))
		return PTR_ERR(sq);

	mlx4_en_channel_pause(channel);
	mlx4_en_sq_switch(channel, sq);
	swap(queues->sqs[index], sq);
	mlx4_en_sq_write_off(sq);
	mlx4_en_channel_resume(channel);
	/* A poll that has ended may still arm its CQ. */
	synchronize_net();
	mlx4_en_sqs_free(&sq, 1);
	return mlx4_en_moderation_apply(queues);
}

/* Puts @rq, with its send queue for XDP, in the place of the queue that it returns. */
static struct mlx4_en_rq *mlx4_en_rq_exchange(struct mlx4_en_queues *queues, struct mlx4_en_rq *rq)
{
	struct mlx4_en_channel *channel = rq->cq.channel;
	struct mlx4_en_rq *old = channel->rq;

	for (unsigned int i = 0; i < queues->num_sqs; i++)
		if (queues->sqs[i] == old->xdp_sq)
			queues->sqs[i] = rq->xdp_sq;
	queues->rqs[channel->index] = rq;

	mlx4_en_channel_pause(channel);
	WRITE_ONCE(channel->rq, rq);
	mlx4_en_channel_resume(channel);
	/* A poll that has ended may still arm its CQs. */
	synchronize_net();
	return old;
}

/*
 * RSS leads to the QP's number, so the new queue takes that over, and frames for it are dropped
 * meanwhile. Stock lets a verbs program do the same to a work queue. The queue must not be the
 * anchor. After an error it may be left stopped.
 */
int mlx4_en_rq_replace(struct mlx4_en_queues *queues, unsigned int index)
{
	struct mlx4_en_rq *rq = mlx4_en_rq_create(queues, index);
	int err = 0;

	if (IS_ERR(rq))
		return PTR_ERR(rq);
	if (queues->rqs[index]->xdp_sq) {
		struct mlx4_en_sq *sq = mlx4_en_sq_create(queues, index, rq);

		err = PTR_ERR_OR_ZERO(sq);
		rq->xdp_sq = err ? NULL : sq;
	}

	if (!err) {
		mlx4_en_rq_stop(queues->rqs[index]);
		err = mlx4_en_rq_start(rq, queues);
	}
	if (!err)
		rq = mlx4_en_rq_exchange(queues, rq);

	if (rq->xdp_sq)
		mlx4_en_sqs_free(&rq->xdp_sq, 1);
	mlx4_en_rq_destroy(rq);
	return err ?: mlx4_en_moderation_apply(queues);
}

static int mlx4_en_sqs_add(struct mlx4_en_queues *queues, unsigned int index, struct mlx4_en_rq *rq)
{
	struct mlx4_en_sq *sq = mlx4_en_sq_create(queues, index, rq);

	if (IS_ERR(sq))
		return PTR_ERR(sq);
	queues->sqs[queues->num_sqs++] = sq;
	if (rq)
		rq->xdp_sq = sq;
	return 0;
}

static int mlx4_en_sqs_create(struct mlx4_en_queues *queues)
{
	int err = 0;

	for (unsigned int i = 0; !err && i < mlx4_en_tx_total(&queues->config); i++)
		err = mlx4_en_sqs_add(queues, i, NULL);
	for (unsigned int i = 0; !err && i < queues->config.rx_queues; i++)
		if (queues->rqs[i]->prog || queues->rqs[i]->xsk)
			err = mlx4_en_sqs_add(queues, i, queues->rqs[i]);
	return err;
}

struct mlx4_en_queues *mlx4_en_queues_create(struct mlx4_en_port *priv,
					     const struct mlx4_en_config *config)
{
	struct mlx4_en_queues *queues = kzalloc_obj(*queues);
	int err;

	if (!queues)
		return ERR_PTR(-ENOMEM);
	queues->priv = priv;
	queues->config = *config;

	err = mlx4_pd_create(priv->card, &queues->pdn);
	if (err)
		goto free_queues;
	err = mlx4_dma_key_create(priv->card, queues->pdn, &queues->key);
	if (err)
		goto destroy_pd;

	/* Each of these leaves what it has made in the set, even if it fails. */
	err = mlx4_en_rqs_create(queues) ?: mlx4_en_rss_create(queues) ?:
	      mlx4_en_sqs_create(queues) ?: mlx4_en_moderation_apply(queues);
	if (err) {
		mlx4_en_queues_destroy(queues);
		return ERR_PTR(err);
	}
	return queues;

destroy_pd:
	mlx4_pd_destroy(priv->card, queues->pdn);
free_queues:
	kfree(queues);
	return ERR_PTR(err);
}

/* The set may be partly built. No channel may serve it, and no steering rule may lead to it. */
void mlx4_en_queues_destroy(struct mlx4_en_queues *queues)
{
	struct mlx4_card *card = queues->priv->card;

	if (queues->num_sqs)
		mlx4_en_sqs_free(queues->sqs, queues->num_sqs);
	if (queues->rss_qp)
		mlx4_en_rss_destroy(queues);
	for (unsigned int i = 0; i < queues->config.rx_queues && queues->rqs[i]; i++)
		mlx4_en_rq_destroy(queues->rqs[i]);
	if (queues->first_rx_qpn)
		mlx4_qpn_put(card, queues->first_rx_qpn, queues->config.rx_queues);
	mlx4_dma_key_destroy(card, queues->key);
	mlx4_pd_destroy(card, queues->pdn);
	kfree(queues);
}
