// SPDX-License-Identifier: GPL-2.0
/* Queues that break or stall: noticing them, and replacing as little as will do. */

#include <linux/rtnetlink.h>

#include "channel.h"

#define MLX4_EN_WATCH_INTERVAL	HZ
/* In checks in a row that find the same frame waiting. */
#define MLX4_EN_SUSPECT		2U
#define MLX4_EN_STALLED		4
/* Where there may be a good reason that cannot be seen. It is as long as the stack would wait. */
#define MLX4_EN_STALLED_ANYHOW	16

/* Not over and over for a fault that persists. */
static void mlx4_en_schedule_repair(struct mlx4_en_port *priv)
{
	bool recent = jiffies - READ_ONCE(priv->repaired_at) < MLX4_EN_RETRY_DELAY;

	schedule_delayed_work(&priv->repair_work, recent ? MLX4_EN_RETRY_DELAY : 0);
}

/* Has all queues rebuilt. Any context. */
void mlx4_en_request_repair(struct mlx4_en_port *priv)
{
	WRITE_ONCE(priv->needs_rebuild, true);
	mlx4_en_schedule_repair(priv);
}

/* Any context. Only the first fault of a queue tells anything. */
void mlx4_en_queue_broke(struct mlx4_en_cq *cq, const char *cause)
{
	struct mlx4_en_channel *channel = cq->channel;
	struct mlx4_en_port *priv = channel->priv;

	if (xchg(&cq->broken, true))
		return;

	if (net_ratelimit())
		netdev_err(priv->netdev, "%s queue %u: %s\n", cq->sends ? "send" : "receive",
			   channel->index, cause);
	mlx4_port_report_fault(priv->port, cq->sends ? MLX4_PART_SEND : MLX4_PART_RECEIVE,
			       channel->index, cause);
	mlx4_en_schedule_repair(priv);
}

static bool mlx4_en_rq_is_broken(const struct mlx4_en_rq *rq)
{
	return READ_ONCE(rq->cq.broken) || (rq->xdp_sq && READ_ONCE(rq->xdp_sq->cq.broken));
}

/* Has the RSS QPs name the CQ of some other queue than @index. */
static int mlx4_en_move_anchor_from(struct mlx4_en_queues *queues, unsigned int index)
{
	if (queues->anchor != index)
		return 0;
	for (unsigned int i = 0; i < queues->config.rx_queues; i++)
		if (i != index && !mlx4_en_rq_is_broken(queues->rqs[i]))
			return mlx4_en_rss_move_anchor(queues, i);
	return -ENOENT;
}

/* Gives false if that is not enough. */
static bool mlx4_en_replace_broken(struct mlx4_en_queues *queues)
{
	for (unsigned int i = 0; i < queues->config.rx_queues; i++) {
		if (!mlx4_en_rq_is_broken(queues->rqs[i]))
			continue;
		if (mlx4_en_move_anchor_from(queues, i) || mlx4_en_rq_replace(queues, i))
			return false;
		netdev_info(queues->priv->netdev, "rebuilt receive queue %u\n", i);
	}

	for (unsigned int i = 0; i < mlx4_en_tx_total(&queues->config); i++) {
		if (!READ_ONCE(queues->sqs[i]->cq.broken))
			continue;
		if (mlx4_en_sq_replace(queues, i))
			return false;
		netdev_info(queues->priv->netdev, "rebuilt send queue %u\n", i);
	}
	return true;
}

static void mlx4_en_repair(struct mlx4_en_port *priv)
{
	bool all = xchg(&priv->needs_rebuild, false);
	struct mlx4_en_config config = priv->config;
	int err;

	WRITE_ONCE(priv->repaired_at, jiffies);
	if (!priv->queues) {
		mlx4_en_up_or_retry(priv);
		return;
	}
	if (!all && mlx4_en_replace_broken(priv->queues))
		return;

	err = mlx4_en_reconfigure(priv, &config);
	if (err) {
		/* There may be room for one set where there was none for two. */
		mlx4_en_down(priv);
		err = mlx4_en_up_or_retry(priv);
	}
	if (!err)
		netdev_info(priv->netdev, "rebuilt the queues\n");
	else if (err != -ENOMEM)
		mlx4_card_request_restart(priv->card, "Ethernet queues cannot be rebuilt");
}

static void mlx4_en_repair_work(struct work_struct *work)
{
	struct mlx4_en_port *priv = container_of(work, struct mlx4_en_port, repair_work.work);

	rtnl_lock();
	mutex_lock(&priv->lock);
	if (netif_running(priv->netdev) && netif_device_present(priv->netdev))
		mlx4_en_repair(priv);
	mutex_unlock(&priv->lock);
	rtnl_unlock();
}

/* Whether the card has done its part, and it is NAPI that has not run. */
static bool mlx4_en_cq_is_unread(const struct mlx4_en_cq *cq)
{
	struct mlx4_en_cq walk = { .first = cq->first, .stride = cq->stride };

	walk.hw.entries = cq->hw.entries;
	walk.hw.consumed = READ_ONCE(cq->hw.consumed);
	mlx4_en_cq_rewind(&walk);
	return mlx4_en_cq_ready(&walk);
}

static unsigned int mlx4_en_sq_watch(struct mlx4_en_sq *sq, bool has_link)
{
	struct mlx4_en_channel *channel = sq->cq.channel;
	u32 reaped = READ_ONCE(sq->reaped);

	if (reaped != sq->watched)
		channel->priv->stall_persists = false;
	if (!has_link || mlx4_en_sq_idle(sq)) {
		sq->stalled_for = 0;
	} else if (reaped != sq->watched) {
		sq->stalled_for = 1;
	} else if (mlx4_en_cq_is_unread(&sq->cq)) {
		sq->stalled_for = 0;
		mlx4_en_channel_kick(channel);
	} else {
		sq->stalled_for++;
	}
	sq->watched = reaped;
	return sq->stalled_for;
}

static void mlx4_en_judge_stalls(struct mlx4_en_queues *queues)
{
	struct mlx4_en_port *priv = queues->priv;
	enum mlx4_excuse excuse = mlx4_port_find_excuse(priv->port);
	unsigned int limit = excuse == MLX4_MAY_BE_HELD ? MLX4_EN_STALLED_ANYHOW : MLX4_EN_STALLED;
	bool replaced_in_vain = priv->stall_persists && excuse == MLX4_PORT_IS_SILENT;

	for (unsigned int i = 0; i < queues->num_sqs; i++) {
		struct mlx4_en_sq *sq = queues->sqs[i];

		if (excuse == MLX4_PORT_IS_PAUSED) {
			sq->stalled_for = min(sq->stalled_for, MLX4_EN_SUSPECT);
			if (sq->txq)
				txq_trans_cond_update(sq->txq);
		}
		if (sq->stalled_for < limit || READ_ONCE(sq->cq.broken))
			continue;

		if (replaced_in_vain && !sq->watched && mlx4_card_restarts_on_error(priv->card)) {
			mlx4_card_request_restart(priv->card, "a port sends nothing, on any queue");
		} else {
			priv->stall_persists = true;
			priv->tx_timeouts++;
			mlx4_en_queue_broke(&sq->cq, "stalled");
		}
	}
}

static void mlx4_en_watch_work(struct work_struct *work)
{
	struct mlx4_en_port *priv = container_of(work, struct mlx4_en_port, watch_work.work);
	bool has_link = netif_carrier_ok(priv->netdev), suspects = false;

	guard(mutex)(&priv->lock);
	if (!priv->queues)
		return;

	for (unsigned int i = 0; i < priv->queues->num_sqs; i++)
		suspects |= mlx4_en_sq_watch(priv->queues->sqs[i], has_link) >= MLX4_EN_SUSPECT;
	if (suspects)
		mlx4_en_judge_stalls(priv->queues);
	mlx4_en_watch(priv);
}

/* The stack's own watchdog sees only a queue that is full. */
void mlx4_en_watch(struct mlx4_en_port *priv)
{
	schedule_delayed_work(&priv->watch_work, MLX4_EN_WATCH_INTERVAL);
}

void mlx4_en_repair_init(struct mlx4_en_port *priv)
{
	priv->repaired_at = jiffies - MLX4_EN_RETRY_DELAY;
	INIT_DELAYED_WORK(&priv->repair_work, mlx4_en_repair_work);
	INIT_DELAYED_WORK(&priv->watch_work, mlx4_en_watch_work);
}

void mlx4_en_repair_now(struct mlx4_client *client)
{
	struct mlx4_en_port *priv = client->priv;

	mlx4_en_request_repair(priv);
	flush_delayed_work(&priv->repair_work);
}

static void mlx4_en_describe(struct devlink_fmsg *fmsg, const struct mlx4_en_cq *cq, u32 posted,
			     u32 completed)
{
	devlink_fmsg_obj_nest_start(fmsg);
	devlink_fmsg_u32_pair_put(fmsg, "port", cq->channel->priv->port->number);
	devlink_fmsg_u32_pair_put(fmsg, "queue", cq->channel->index);
	devlink_fmsg_u32_pair_put(fmsg, "qpn", cq->qp.qpn);
	devlink_fmsg_u32_pair_put(fmsg, "cqn", cq->hw.cqn);
	devlink_fmsg_u32_pair_put(fmsg, "posted", posted);
	devlink_fmsg_u32_pair_put(fmsg, "completed", completed);
	devlink_fmsg_bool_pair_put(fmsg, "broken", READ_ONCE(cq->broken));
	devlink_fmsg_obj_nest_end(fmsg);
}

void mlx4_en_diagnose(struct mlx4_client *client, enum mlx4_part part, struct devlink_fmsg *fmsg)
{
	struct mlx4_en_port *priv = client->priv;
	struct mlx4_en_queues *queues;

	guard(mutex)(&priv->lock);
	queues = priv->queues;
	for (unsigned int i = 0; queues && part == MLX4_PART_SEND && i < queues->num_sqs; i++)
		mlx4_en_describe(fmsg, &queues->sqs[i]->cq, READ_ONCE(queues->sqs[i]->posted),
				 READ_ONCE(queues->sqs[i]->reaped));
	for (unsigned int i = 0;
	     queues && part == MLX4_PART_RECEIVE && i < queues->config.rx_queues; i++)
		mlx4_en_describe(fmsg, &queues->rqs[i]->cq, READ_ONCE(queues->rqs[i]->posted),
				 READ_ONCE(queues->rqs[i]->cq.hw.consumed));
}
