// SPDX-License-Identifier: GPL-2.0
/* The QPs through which steering leads to a set's receive queues. */

#include "channel.h"

/* Starts a QP that spreads frames over @count queues. Without one the card reports no hash. */
static int mlx4_en_rss_start(struct mlx4_en_queues *queues, struct mlx4_qp *qp,
			     enum mlx4_qpn_use use, unsigned int first, unsigned int count)
{
	const struct mlx4_en_config *config = &queues->config;
	struct mlx4_card *card = queues->priv->card;
	struct mlx4_rss rss = {
		.first_qpn = queues->first_rx_qpn + first,
		.queues = count,
		.udp = config->rss_udp,
		.xor = config->rss_xor,
	};
	struct mlx4_eth_qp attr;
	u32 qpn;
	int err;

	memcpy(rss.key, config->rss_key, sizeof(rss.key));
	err = mlx4_qpn_get(card, use, 1, &qpn);
	if (err)
		return err;
	attr = mlx4_en_qp_attr(queues, qpn, &queues->rqs[queues->anchor]->cq, &queues->rss_ring);
	err = mlx4_qp_start_rss(qp, &attr, &rss);
	if (err) {
		mlx4_qpn_put(card, qpn, 1);
		qp->qpn = 0;
	}
	return err;
}

static void mlx4_en_rss_stop(struct mlx4_card *card, struct mlx4_qp *qp)
{
	if (!qp->qpn)
		return;
	mlx4_qp_stop(card, qp);
	mlx4_qpn_put(card, qp->qpn, 1);
}

/* Returns the QP through which rules lead to a queue. RFS needs a flow to keep its hash. */
int mlx4_en_rule_qpn(struct mlx4_en_queues *queues, unsigned int queue)
{
	struct mlx4_qp *qp = &queues->rule_qps[queue];

	return (qp->qpn ? 0 : mlx4_en_rss_start(queues, qp, MLX4_QPN_PLAIN, queue, 1)) ?: qp->qpn;
}

void mlx4_en_rss_destroy(struct mlx4_en_queues *queues)
{
	struct mlx4_card *card = queues->priv->card;

	for (unsigned int i = 0; i < queues->config.rx_queues; i++)
		mlx4_en_rss_stop(card, &queues->rule_qps[i]);
	mlx4_en_rss_stop(card, queues->rss_qp);
	mlx4_ring_destroy(card, &queues->rss_ring);
}

int mlx4_en_rss_create(struct mlx4_en_queues *queues)
{
	struct mlx4_card *card = queues->priv->card;
	int err;

	err = mlx4_ring_create(card, &queues->rss_ring, PAGE_SIZE, card->node);
	if (err)
		return err;
	mlx4_en_stamp_unused_block(&queues->rss_ring);

	queues->rss_qp = &queues->rss_qps[0];
	return mlx4_en_rss_start(queues, queues->rss_qp, MLX4_QPN_STEERED, 0,
				 queues->config.rss_queues);
}

/* Whether the RSS QP can be replaced alone. Only a whole swap moves the QPs of flow rules. */
bool mlx4_en_rss_stands_alone(const struct mlx4_en_queues *queues)
{
	for (unsigned int i = 0; i < queues->config.rx_queues; i++)
		if (queues->rule_qps[i].qpn)
			return false;
	return queues->priv->card->caps.live_move;
}

/* Spreads frames over the same queues in the way of @config, which differs only in that. */
int mlx4_en_rss_replace(struct mlx4_en_queues *queues, const struct mlx4_en_config *config)
{
	struct mlx4_qp *other = &queues->rss_qps[queues->rss_qp == &queues->rss_qps[0]];
	struct mlx4_en_config old = queues->config;
	int err;

	queues->config = *config;
	other->qpn = 0;
	err = mlx4_en_rss_start(queues, other, MLX4_QPN_STEERED, 0, config->rss_queues) ?:
	      mlx4_filter_move(queues->priv->port, other->qpn);
	if (err)
		queues->config = old;
	else
		swap(queues->rss_qp, other);
	mlx4_en_rss_stop(queues->priv->card, other);
	return err;
}

int mlx4_en_rss_move_anchor(struct mlx4_en_queues *queues, unsigned int index)
{
	unsigned int old = queues->anchor;
	int err;

	if (!mlx4_en_rss_stands_alone(queues))
		return -EBUSY;
	queues->anchor = index;
	err = mlx4_en_rss_replace(queues, &queues->priv->config);
	if (err)
		queues->anchor = old;
	return err;
}
