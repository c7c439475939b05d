// SPDX-License-Identifier: GPL-2.0
/* Attaching XDP programs, and what they can ask about a frame. */

#include <linux/mlx4/clock.h>
#include <net/xdp_sock_drv.h>

#include "xdp.h"

/* Says why programs or sockets could not work under @config, or returns NULL. */
const char *mlx4_en_xdp_conflict(struct mlx4_en_port *priv, const struct mlx4_en_config *config)
{
	unsigned int queue;

	if (config->prog && !bpf_prog_has_xdp_frags(config->prog) &&
	    config->max_frame - ETH_FCS_LEN > MLX4_EN_XDP_HEAD_LEN)
		return "at this MTU an XDP program must support fragments";

	for_each_set_bit(queue, config->xsk_queues, MLX4_EN_MAX_RX_QUEUES) {
		if (queue >= config->rx_queues)
			return "an AF_XDP socket uses a queue that would go";
		if (xsk_pool_get_rx_frame_size(xsk_get_pool_from_qid(priv->netdev, queue)) <
		    config->max_frame)
			return "the chunks of an AF_XDP socket are too small for this MTU";
	}
	return NULL;
}

static int mlx4_en_xdp_setup(struct mlx4_en_port *priv, struct bpf_prog *prog,
			     struct netlink_ext_ack *extack)
{
	struct mlx4_en_config config = priv->config;
	struct bpf_prog *old = config.prog;
	const char *conflict;

	config.prog = prog;
	conflict = mlx4_en_xdp_conflict(priv, &config);
	if (conflict) {
		NL_SET_ERR_MSG_FMT_MOD(extack, "%s", conflict);
		return -EINVAL;
	}
	if (!old)
		return prog ? mlx4_en_reconfigure(priv, &config) : 0;

	if (prog) {
		priv->config.prog = prog;
		if (priv->queues)
			priv->queues->config.prog = prog;
		for (unsigned int i = 0; priv->queues && i < config.rx_queues; i++)
			WRITE_ONCE(priv->queues->rqs[i]->prog, prog);
	} else {
		mlx4_en_insist(priv, &config);
	}
	bpf_prog_put(old);
	return 0;
}

int mlx4_en_bpf(struct net_device *netdev, struct netdev_bpf *bpf)
{
	struct mlx4_en_port *priv = netdev_priv(netdev);

	guard(mutex)(&priv->lock);
	switch (bpf->command) {
	case XDP_SETUP_PROG:
		return mlx4_en_xdp_setup(priv, bpf->prog, bpf->extack);
	case XDP_SETUP_XSK_POOL:
		return mlx4_en_xsk_setup(priv, bpf->xsk.pool, bpf->xsk.queue_id);
	default:
		return -EINVAL;
	}
}

#ifdef HAVE_XDP_METADATA_OPS
static int mlx4_en_xdp_rx_hash(const struct xdp_md *context, u32 *hash,
			       enum xdp_rss_hash_type *type)
{
	const struct mlx4_en_xdp_buff *buff = (const void *)context;
	u32 status = be32_to_cpu(buff->cqe->status);

	if (!buff->rq->hash || !(status & (MLX4_CQE_IPV4 | MLX4_CQE_IPV6)))
		return -ENODATA;

	*hash = be32_to_cpu(buff->cqe->rss_hash);
	*type = status & MLX4_CQE_IPV4 ? XDP_RSS_L3_IPV4 : XDP_RSS_L3_IPV6;
	if (status & MLX4_CQE_TCP)
		*type |= XDP_RSS_L4 | XDP_RSS_L4_TCP;
	else if (status & MLX4_CQE_UDP && buff->rq->cq.channel->priv->config.rss_udp)
		*type |= XDP_RSS_L4 | XDP_RSS_L4_UDP;
	return 0;
}

static int mlx4_en_xdp_rx_timestamp(const struct xdp_md *context, u64 *timestamp)
{
	const struct mlx4_en_xdp_buff *buff = (const void *)context;

	if (!buff->rq->cq.hw.timestamps)
		return -ENODATA;
	*timestamp = mlx4_clock_stamp(buff->rq->cq.channel->priv->card, buff->cqe);
	return 0;
}

#ifdef HAVE_XMO_RX_VLAN_TAG
static int mlx4_en_xdp_rx_vlan_tag(const struct xdp_md *context, __be16 *protocol, u16 *tci)
{
	const struct mlx4_en_xdp_buff *buff = (const void *)context;
	u32 stripped = be32_to_cpu(buff->cqe->tags_qpn & buff->rq->notable);

	if (!(stripped & (MLX4_CQE_CTAG | MLX4_CQE_STAG)))
		return -ENODATA;
	*protocol = stripped & MLX4_CQE_CTAG ? htons(ETH_P_8021Q) : htons(ETH_P_8021AD);
	*tci = be16_to_cpu(buff->cqe->vlan_tci);
	return 0;
}
#endif

static const struct xdp_metadata_ops mlx4_en_xdp_metadata_ops = {
	.xmo_rx_hash		= mlx4_en_xdp_rx_hash,
	.xmo_rx_timestamp	= mlx4_en_xdp_rx_timestamp,
#ifdef HAVE_XMO_RX_VLAN_TAG
	.xmo_rx_vlan_tag	= mlx4_en_xdp_rx_vlan_tag,
#endif
};
#endif

void mlx4_en_xdp_init(struct net_device *netdev)
{
#ifdef HAVE_XDP_METADATA_OPS
	netdev->xdp_metadata_ops = &mlx4_en_xdp_metadata_ops;
#endif
#ifdef HAVE_XDP_FEATURES
	netdev->xdp_features = NETDEV_XDP_ACT_BASIC | NETDEV_XDP_ACT_REDIRECT |
			       NETDEV_XDP_ACT_RX_SG | NETDEV_XDP_ACT_NDO_XMIT |
			       NETDEV_XDP_ACT_NDO_XMIT_SG | NETDEV_XDP_ACT_XSK_ZEROCOPY;
#endif
}
