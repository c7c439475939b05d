// SPDX-License-Identifier: GPL-2.0
/*
 * Takes a port up, down, and from one configuration to the next. Callers hold RTNL and
 * priv->lock, except where a function says otherwise.
 */

#include "channel.h"

/* Lets @old finish its work beside @active, which may be NULL, and destroys it. */
static void mlx4_en_retire(struct mlx4_en_queues *old, struct mlx4_en_queues *active)
{
	mlx4_en_channels_drain(old->priv);
	mlx4_en_channels_serve(old->priv, active, NULL);
	mlx4_en_queues_destroy(old);
}

int mlx4_en_up(struct mlx4_en_port *priv)
{
	struct mlx4_en_queues *queues;
	int err;

	lockdep_assert_held(&priv->lock);

	WRITE_ONCE(priv->needs_rebuild, false);
	queues = mlx4_en_queues_create(priv, &priv->config);
	if (IS_ERR(queues))
		return PTR_ERR(queues);

	mlx4_en_counters_start(priv);
	err = mlx4_port_configure(priv->port, &priv->settings) ?:
	      mlx4_port_open(priv->port, priv->netdev->dev_addr, queues->rss_qp->qpn);
	if (err)
		goto destroy_queues;
	err = mlx4_en_filter_replay(priv);
	if (err)
		goto close_port;

	priv->queues = queues;
	mlx4_en_rules_renew(priv);
	mlx4_en_channels_serve(priv, queues, NULL);
	mlx4_en_link_update(priv);
	mlx4_en_watch(priv);
	return 0;

close_port:
	mlx4_port_close(priv->port);
destroy_queues:
	mlx4_en_queues_destroy(queues);
	return err;
}

/* Work items find no queues afterwards, and end by themselves. */
void mlx4_en_down(struct mlx4_en_port *priv)
{
	struct mlx4_en_queues *queues = priv->queues;

	lockdep_assert_held(&priv->lock);
	if (!queues)
		return;

	netif_carrier_off(priv->netdev);
	mlx4_en_channels_serve(priv, NULL, queues);
	mlx4_en_counters_stop(priv);
	mlx4_port_close(priv->port);
	priv->queues = NULL;
	mlx4_en_rules_detach(priv);
	mlx4_en_retire(queues, NULL);
}

/* For a port that its user believes to be up. */
int mlx4_en_up_or_retry(struct mlx4_en_port *priv)
{
	int err = mlx4_en_up(priv);

	if (err) {
		netdev_err(priv->netdev, "cannot start the port: %pe; will retry\n", ERR_PTR(err));
		mlx4_en_request_repair(priv);
	}
	return err;
}

/*
 * Throughout, the stack sends only on queues that exist, and knows of all that may
 * receive. Both sets are polled until the loser has drained.
 */
static int mlx4_en_swap(struct mlx4_en_port *priv, const struct mlx4_en_config *config)
{
	const struct mlx4_en_config *common_tx =
		mlx4_en_tx_total(config) < mlx4_en_tx_total(&priv->config) ? config : &priv->config;
	unsigned int all_rx = max(config->rx_queues, priv->config.rx_queues);
	struct mlx4_en_queues *old = priv->queues;
	struct mlx4_en_queues *new;
	int err;

	new = mlx4_en_queues_create(priv, config);
	if (IS_ERR(new))
		return PTR_ERR(new);

	err = mlx4_en_show_queues(priv, common_tx, all_rx);
	if (err) {
		mlx4_en_show_queues(priv, &priv->config, priv->config.rx_queues);
		mlx4_en_queues_destroy(new);
		return err;
	}

	mlx4_en_channels_serve(priv, new, old);
	err = mlx4_en_show_queues(priv, config, all_rx);
	if (!err)
		err = mlx4_en_rules_attach(priv, new) ?:
		      mlx4_filter_move(priv->port, new->rss_qp->qpn);
	mlx4_en_rules_settle(priv, !err);
	if (err) {
		swap(new, old);
		mlx4_en_show_queues(priv, common_tx, all_rx);
		mlx4_en_channels_serve(priv, new, old);
	}

	priv->queues = new;
	if (!err)
		priv->config = *config;
	mlx4_en_retire(old, new);
	mlx4_en_show_queues(priv, &priv->config, priv->config.rx_queues);
	return err;
}

static int mlx4_en_adopt(struct mlx4_en_port *priv, const struct mlx4_en_config *config)
{
	int err = mlx4_en_show_queues(priv, config, config->rx_queues);

	if (!err)
		priv->config = *config;
	return err;
}

/* For a card that cannot steer to two sets at once. */
static int mlx4_en_replace(struct mlx4_en_port *priv, const struct mlx4_en_config *config)
{
	struct mlx4_en_config old = priv->config;
	int err;

	mlx4_en_down(priv);
	err = mlx4_en_adopt(priv, config) ?: mlx4_en_up(priv);
	if (err) {
		mlx4_en_adopt(priv, &old);
		mlx4_en_up_or_retry(priv);
	}
	return err;
}

/* A failure leaves the old configuration in force. */
int mlx4_en_reconfigure(struct mlx4_en_port *priv, const struct mlx4_en_config *config)
{
	const char *conflict = mlx4_en_xdp_conflict(priv, config);

	lockdep_assert_held(&priv->lock);

	if (conflict) {
		netdev_warn(priv->netdev, "%s\n", conflict);
		return -EINVAL;
	}
	if (!priv->queues)
		return mlx4_en_adopt(priv, config);
	if (!priv->card->caps.live_move)
		return mlx4_en_replace(priv, config);
	return mlx4_en_swap(priv, config);
}

/* For a configuration that differs only in RSS, which needs no new rings. */
int mlx4_en_rehash(struct mlx4_en_port *priv, const struct mlx4_en_config *config)
{
	int err;

	if (!priv->queues || !mlx4_en_rss_stands_alone(priv->queues))
		return mlx4_en_reconfigure(priv, config);

	err = mlx4_en_rss_replace(priv->queues, config);
	if (!err)
		priv->config = *config;
	return err;
}

/* For taking away what the kernel is about to free. The counts of queues stay. */
void mlx4_en_insist(struct mlx4_en_port *priv, const struct mlx4_en_config *config)
{
	if (!mlx4_en_reconfigure(priv, config))
		return;
	mlx4_en_down(priv);
	priv->config = *config;
	mlx4_en_up_or_retry(priv);
}

/* The card must be running. The port may be down: pause applies to RoCE as well. */
int mlx4_en_change_settings(struct mlx4_en_port *priv, const struct mlx4_port_settings *settings)
{
	int err;

	lockdep_assert_held(&priv->lock);

	err = mlx4_port_configure(priv->port, settings);
	if (err)
		/* It takes several commands, and the first may have been accepted. */
		mlx4_port_configure(priv->port, &priv->settings);
	else
		priv->settings = *settings;
	return err;
}
