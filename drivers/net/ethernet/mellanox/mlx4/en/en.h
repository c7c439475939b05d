/* SPDX-License-Identifier: GPL-2.0 */
/* One Ethernet port: what lasts from probe to remove, and the control path. */
#ifndef MLX4_EN_H
#define MLX4_EN_H

#include <linux/dcbnl.h>
#include <linux/ethtool.h>
#include <linux/if_vlan.h>
#include <linux/mlx4/port.h>
#include <linux/mlx4/queue.h>
#include <linux/mutex.h>
#include <linux/netdevice.h>
#include <linux/workqueue.h>

#include "rules.h"

#define MLX4_EN_MAX_RX_QUEUES	128
#define MLX4_EN_MAX_TX_QUEUES	32	/* in each class */
#define MLX4_EN_MAX_CHANNELS	(MLX4_PRIORITIES * MLX4_EN_MAX_TX_QUEUES)
#define MLX4_EN_MAX_RING	8192
#define MLX4_EN_MIN_RX_RING	256

/* How long work that failed waits before it tries again. */
#define MLX4_EN_RETRY_DELAY	HZ

#define MLX4_EN_STRIPPING	(NETIF_F_HW_VLAN_CTAG_RX | NETIF_F_HW_VLAN_STAG_RX)
/* The features that queues are built for. */
#define MLX4_EN_QUEUE_FEATURES	(NETIF_F_RXCSUM | NETIF_F_RXHASH | NETIF_F_RXFCS | \
				 NETIF_F_RXALL | NETIF_F_LOOPBACK | MLX4_EN_STRIPPING)

struct mlx4_en_channel;
struct mlx4_en_rq;
struct mlx4_en_sq;

/* All that a set of queues is built from. A change that they feel needs new ones. */
struct mlx4_en_config {
	unsigned int rx_queues;
	unsigned int tx_queues;		/* in each class */
	unsigned int tx_classes;	/* 1, or one for each priority */
	unsigned int rx_ring;		/* in frames */
	unsigned int tx_ring;		/* in blocks */
	unsigned int max_frame;		/* that a receive entry must hold */
	unsigned int inline_max;
	bool blueflame;
	netdev_features_t features;
	bool rx_timestamps;		/* they take the place of a stripped tag */
	bool tx_timestamps;
	unsigned int rss_queues;
	bool rss_udp;
	bool rss_xor;
	u8 rss_key[MLX4_RSS_KEY_SIZE];
	struct bpf_prog *prog;
	DECLARE_BITMAP(xsk_queues, MLX4_EN_MAX_RX_QUEUES);	/* with a zero-copy socket */
};

/* What the card holds for a port that is up. Two sets exist during a swap. */
struct mlx4_en_queues {
	struct mlx4_en_config config;
	struct mlx4_en_port *priv;
	u32 pdn;
	u32 key;
	u32 first_rx_qpn;
	struct mlx4_qp *rss_qp;		/* one of these, so that it can be replaced alone */
	struct mlx4_qp rss_qps[2];
	struct mlx4_qp rule_qps[MLX4_EN_MAX_RX_QUEUES];	/* each made for its queue's first rule */
	struct mlx4_ring rss_ring;
	unsigned int anchor;		/* the receive queue whose CQ all of these must name */
	struct mlx4_en_rq *rqs[MLX4_EN_MAX_RX_QUEUES];
	unsigned int num_sqs;		/* those of the stack, and then those of XDP */
	struct mlx4_en_sq *sqs[MLX4_EN_MAX_CHANNELS + MLX4_EN_MAX_RX_QUEUES];
};

/* The card's counters, made 64 bits wide and carried over its restarts. */
struct mlx4_en_totals {
	struct mlx4_wire_counters rx;
	struct mlx4_wire_counters tx;
	struct mlx4_pause_counters pause;
	struct mlx4_traffic own;	/* this function's part of the port's traffic */
	u64 rx_in_range_length_errors;
	u64 rx_out_of_range_length_errors;
	u64 rx_symbol_errors;
	u64 rx_control_frames;
	u64 rx_jabbers;
	u64 rx_crc_errors;
	u64 rx_runts;
	u64 rx_short;
	u64 rx_dropped;
	u64 rx_overflows;
	u64 rx_bad_length;
	u64 tx_dropped;
};

struct mlx4_en_counters {
	spinlock_t lock;		/* guards @totals for readers that cannot sleep */
	struct mlx4_en_totals totals;
	struct mlx4_port_counters last;
	struct mlx4_pause_counters last_pause;
	struct mlx4_traffic last_own;
	unsigned long read_at;
	unsigned long pause_read_at;
	struct work_struct refresh_work;
	struct delayed_work poll_work;
};

/* Under RTNL. */
struct mlx4_en_dcb {
	u8 mode;			/* of DCBX */
	bool cee_pfc_on;
	u8 cee_pfc[MLX4_PRIORITIES];
	struct ieee_qcn_stats stats;
	unsigned long stats_read_at;
};

#define MLX4_EN_SENDER_SETS	32
#define MLX4_EN_SENDER_WAYS	8
#define MLX4_EN_SENDERS		(MLX4_EN_SENDER_SETS * MLX4_EN_SENDER_WAYS)

/* A machine that sends through the port, from behind a bridge. */
struct mlx4_en_sender {
	u64 addr;			/* 0 in an unused place */
	unsigned long sent_at;
	unsigned long flooded_at;	/* when it last sent a multicast */
	bool local;			/* this host, as on the bridge's own address */
};

struct mlx4_en_port {
	/* The data path reads these. */
	struct mlx4_en_channel *channels[MLX4_EN_MAX_CHANNELS];
	struct mlx4_card *card;
	struct ethtool_coalesce coalesce;
	__be16 vxlan_port;		/* that the card parses for this port, or 0 */

	struct net_device *netdev;
	struct mlx4_port *port;
	unsigned int num_channels;	/* only grows, and the classes add theirs late */
	unsigned int max_rx_queues;
	unsigned int max_tx_queues;
	unsigned int class_size;	/* as the stack was told, or 0 */
	u32 msg_enable;
	bool has_clock;
	int clock_index;
	struct notifier_block events;

	/* Settings change under RTNL and this lock. Work items need only the lock. */
	struct mutex lock;
	struct mlx4_en_queues *queues;	/* NULL unless the port is up */
	struct mlx4_en_config config;
	struct mlx4_port_settings settings;
	bool closed_by_user;		/* the link stays down while the netdev is */
	unsigned int combined;		/* how many queue pairs ethtool shows as that */
	DECLARE_BITMAP(ctags, VLAN_N_VID);
	DECLARE_BITMAP(stags, VLAN_N_VID);
	bool phv_flag;			/* VFs may have the card insert 802.1ad tags */
	struct mlx4_en_rules rules;

	struct delayed_work rx_mode_work;
	struct delayed_work link_work;
	int link_dropped;		/* since link_work last ran */
	struct delayed_work repair_work;
	unsigned long repaired_at;
	int needs_rebuild;		/* whether or not a queue is marked as broken */
	struct delayed_work watch_work;
	bool stall_persists;		/* a queue has stalled, and none has moved since */
	u64 tx_timeouts;
	struct mlx4_en_counters counters;
	struct mlx4_en_dcb dcb;
	struct mlx4_en_sender senders[MLX4_EN_SENDERS];	/* set after set */
};

/* The stack may send two VLAN tags on top of the MTU. */
static inline unsigned int mlx4_en_max_frame(unsigned int mtu)
{
	return ETH_HLEN + 2 * VLAN_HLEN + mtu + ETH_FCS_LEN;
}

static inline unsigned int mlx4_en_tx_total(const struct mlx4_en_config *config)
{
	return config->tx_classes * config->tx_queues;
}

static inline struct mlx4_port *mlx4_en_port_of(const struct net_device *netdev)
{
	const struct mlx4_en_port *priv = netdev_priv(netdev);

	return priv->port;
}

static inline bool mlx4_en_has_vfs(const struct mlx4_en_port *priv)
{
	return priv->card->caps.shared_port && priv->card->caps.owns_port;
}

/* netdev.c */
void mlx4_en_netdev_init(struct mlx4_en_port *priv);

/* config.c */
int mlx4_en_up(struct mlx4_en_port *priv);
void mlx4_en_down(struct mlx4_en_port *priv);
int mlx4_en_up_or_retry(struct mlx4_en_port *priv);
int mlx4_en_reconfigure(struct mlx4_en_port *priv, const struct mlx4_en_config *config);
int mlx4_en_rehash(struct mlx4_en_port *priv, const struct mlx4_en_config *config);
void mlx4_en_insist(struct mlx4_en_port *priv, const struct mlx4_en_config *config);
int mlx4_en_change_settings(struct mlx4_en_port *priv, const struct mlx4_port_settings *settings);

/* repair.c */
void mlx4_en_repair_init(struct mlx4_en_port *priv);
void mlx4_en_watch(struct mlx4_en_port *priv);
void mlx4_en_request_repair(struct mlx4_en_port *priv);
void mlx4_en_repair_now(struct mlx4_client *client);
void mlx4_en_diagnose(struct mlx4_client *client, enum mlx4_part part, struct devlink_fmsg *fmsg);

/* classes.c */
void mlx4_en_steer_senders(struct mlx4_en_port *priv, unsigned int first_queue);
int mlx4_en_show_queues(struct mlx4_en_port *priv, const struct mlx4_en_config *tx,
			unsigned int rx);
int mlx4_en_set_classes(struct mlx4_en_port *priv, unsigned int count);
int mlx4_en_setup_tc(struct net_device *netdev, enum tc_setup_type type, void *data);
int mlx4_en_set_tx_maxrate(struct net_device *netdev, int queue, u32 rate);

/* queues.c */
struct mlx4_en_queues *mlx4_en_queues_create(struct mlx4_en_port *priv,
					     const struct mlx4_en_config *config);
void mlx4_en_queues_destroy(struct mlx4_en_queues *queues);
int mlx4_en_sq_replace(struct mlx4_en_queues *queues, unsigned int index);
int mlx4_en_rq_replace(struct mlx4_en_queues *queues, unsigned int index);

/* rss.c */
int mlx4_en_rss_create(struct mlx4_en_queues *queues);
void mlx4_en_rss_destroy(struct mlx4_en_queues *queues);
bool mlx4_en_rss_stands_alone(const struct mlx4_en_queues *queues);
int mlx4_en_rss_replace(struct mlx4_en_queues *queues, const struct mlx4_en_config *config);
int mlx4_en_rss_move_anchor(struct mlx4_en_queues *queues, unsigned int index);

/* channel.c */
int mlx4_en_channels_create(struct mlx4_en_port *priv, unsigned int count);
void mlx4_en_channels_destroy(struct mlx4_en_port *priv);
void mlx4_en_channels_serve(struct mlx4_en_port *priv, struct mlx4_en_queues *active,
			    struct mlx4_en_queues *retiring);
void mlx4_en_channels_drain(struct mlx4_en_port *priv);

/* features.c */
void mlx4_en_features_init(struct mlx4_en_port *priv);
void mlx4_en_features_follow_card(struct mlx4_en_port *priv);
netdev_features_t mlx4_en_fix_features(struct net_device *netdev, netdev_features_t features);
int mlx4_en_set_features(struct net_device *netdev, netdev_features_t features);

/* tunnel.c */
extern const struct udp_tunnel_nic_info mlx4_en_tunnels;
bool mlx4_en_tunnel_is_offloaded(struct mlx4_en_port *priv, struct sk_buff *skb);

/* timestamp.c */
int mlx4_en_get_ts_info(struct net_device *netdev, struct kernel_ethtool_ts_info *info);
int mlx4_en_hwtstamp_get(struct net_device *netdev, struct kernel_hwtstamp_config *stamping);
int mlx4_en_hwtstamp_set(struct net_device *netdev, struct kernel_hwtstamp_config *stamping,
			 struct netlink_ext_ack *extack);

/* xdp.c, xdp_tx.c and xsk.c */
void mlx4_en_xdp_init(struct net_device *netdev);
const char *mlx4_en_xdp_conflict(struct mlx4_en_port *priv, const struct mlx4_en_config *config);
int mlx4_en_bpf(struct net_device *netdev, struct netdev_bpf *bpf);
int mlx4_en_xdp_xmit(struct net_device *netdev, int count, struct xdp_frame **frames, u32 flags);
int mlx4_en_xsk_wakeup(struct net_device *netdev, u32 queue, u32 flags);

/* rxmode.c */
int mlx4_en_filter_replay(struct mlx4_en_port *priv);
void mlx4_en_set_rx_mode(struct net_device *netdev);
void mlx4_en_rx_mode_work(struct work_struct *work);
int mlx4_en_vlan_add(struct net_device *netdev, __be16 proto, u16 vid);
int mlx4_en_vlan_kill(struct net_device *netdev, __be16 proto, u16 vid);

/* senders.c */
void mlx4_en_sender_note(struct mlx4_en_port *priv, const struct ethhdr *header, bool local);
bool mlx4_en_is_echo(struct mlx4_en_port *priv, const struct ethhdr *header);
void mlx4_en_senders_list(struct mlx4_en_port *priv, struct mlx4_filter_mode *mode);

/* vfs.c */
int mlx4_en_set_vf_mac(struct net_device *netdev, int vf, u8 *mac);
int mlx4_en_set_vf_vlan(struct net_device *netdev, int vf, u16 vlan, u8 qos, __be16 proto);
int mlx4_en_set_vf_rate(struct net_device *netdev, int vf, int min_rate, int max_rate);
int mlx4_en_set_vf_spoofchk(struct net_device *netdev, int vf, bool check);
int mlx4_en_set_vf_trust(struct net_device *netdev, int vf, bool trusted);
int mlx4_en_set_vf_link_state(struct net_device *netdev, int vf, int state);
int mlx4_en_get_vf_config(struct net_device *netdev, int vf, struct ifla_vf_info *info);
int mlx4_en_get_vf_stats(struct net_device *netdev, int vf, struct ifla_vf_stats *stats);

/* link.c */
void mlx4_en_link_update(struct mlx4_en_port *priv);
void mlx4_en_link_work(struct work_struct *work);
int mlx4_en_get_link_ksettings(struct net_device *netdev, struct ethtool_link_ksettings *ks);
int mlx4_en_set_link_ksettings(struct net_device *netdev,
			       const struct ethtool_link_ksettings *ks);

/* moderation.c */
void mlx4_en_moderation_init(struct mlx4_en_port *priv);
int mlx4_en_moderation_apply(struct mlx4_en_queues *queues);
int mlx4_en_get_coalesce(struct net_device *netdev, struct ethtool_coalesce *coalesce,
			 struct kernel_ethtool_coalesce *extra, struct netlink_ext_ack *extack);
int mlx4_en_set_coalesce(struct net_device *netdev, struct ethtool_coalesce *coalesce,
			 struct kernel_ethtool_coalesce *extra, struct netlink_ext_ack *extack);

/* counters.c */
void mlx4_en_counters_init(struct mlx4_en_port *priv);
void mlx4_en_counters_start(struct mlx4_en_port *priv);
void mlx4_en_counters_stop(struct mlx4_en_port *priv);
void mlx4_en_counters_forget(struct mlx4_en_port *priv);
void mlx4_en_counters_refresh(struct mlx4_en_port *priv);
void mlx4_en_counters_refresh_soon(struct mlx4_en_port *priv);

/* queue_stats.c */
extern const struct netdev_stat_ops mlx4_en_stat_ops;

/* stats.c */
void mlx4_en_get_stats64(struct net_device *netdev, struct rtnl_link_stats64 *stats);
int mlx4_en_list_stats(struct net_device *netdev, u8 *names);
void mlx4_en_get_ethtool_stats(struct net_device *netdev, struct ethtool_stats *info, u64 *values);
void mlx4_en_get_pause_stats(struct net_device *netdev, struct ethtool_pause_stats *stats);

/* std_stats.c */
void mlx4_en_get_mac_stats(struct net_device *netdev, struct ethtool_eth_mac_stats *stats);
void mlx4_en_get_phy_stats(struct net_device *netdev, struct ethtool_eth_phy_stats *stats);
void mlx4_en_get_ctrl_stats(struct net_device *netdev, struct ethtool_eth_ctrl_stats *stats);
void mlx4_en_get_rmon_stats(struct net_device *netdev, struct ethtool_rmon_stats *stats,
			    const struct ethtool_rmon_hist_range **ranges);

/* cage.c */
int mlx4_en_get_module_info(struct net_device *netdev, struct ethtool_modinfo *info);
int mlx4_en_get_module_eeprom(struct net_device *netdev, struct ethtool_eeprom *part, u8 *data);
int mlx4_en_get_module_page(struct net_device *netdev, const struct ethtool_module_eeprom *part,
			    struct netlink_ext_ack *extack);
int mlx4_en_set_phys_id(struct net_device *netdev, enum ethtool_phys_id_state state);
void mlx4_en_get_wol(struct net_device *netdev, struct ethtool_wolinfo *wol);
int mlx4_en_set_wol(struct net_device *netdev, struct ethtool_wolinfo *wol);

/* selftest.c */
int mlx4_en_list_tests(struct net_device *netdev, u8 *names);
void mlx4_en_self_test(struct net_device *netdev, struct ethtool_test *request, u64 *results);

/* ethtool.c */
int mlx4_en_apply(struct mlx4_en_port *priv, const struct mlx4_en_config *config,
		  struct netlink_ext_ack *extack);
extern const struct ethtool_ops mlx4_en_ethtool_ops;
unsigned int mlx4_en_rss_width(const struct mlx4_en_port *priv, unsigned int rx_queues);

/* dcb.c */
void mlx4_en_dcb_init(struct mlx4_en_port *priv);

#endif
