// SPDX-License-Identifier: GPL-2.0
/* A port: what it is, its settings, its link and its counters. */
#include "core.h"

/* The first two stand for untagged frames and for VLANs that are not in the table. */
#define FIRST_VLAN_SLOT	2
#define MAX_IB_LANES	8

static void table_init(struct mlx4_port_table *table, u32 first, u32 size)
{
	memset(table->slots, 0, sizeof(table->slots));
	table->first = first;
	table->end = min(size, MLX4_PORT_TABLE_SIZE);
}

int mlx4_port_describe(struct mlx4_core_port *port)
{
	struct mlx4_port *public = &port->public;
	struct mlx4_core *core = port->core;
	struct mlx4_fw_port info;
	int err;

	err = mlx4_fw_query_port(core, public->number, &info);
	if (err)
		return err;

	memcpy(public->mac, info.mac, ETH_ALEN);
	memcpy(port->filter.announced_addr, info.mac, ETH_ALEN);
	port->filter.vlan = (struct mlx4_vlan_filter){};
	public->max_mtu = info.max_mtu;
	public->classes = min_not_zero(info.classes, (u8)MLX4_CLASSES);
	port->link_up = false;
	port->ignores_fcs = false;
	port->inserts_stags = false;
	public->wake_on_lan = core->fw_caps.waking_ports & BIT(public->number - 1);
	port->pkeys = min(info.ib_pkeys, MLX4_PKEY_TABLE_SIZE);
	port->counter = public->number < core->fw_caps.counters ? public->number - 1 :
								  core->fw_caps.sink_counter;
	table_init(&port->tables[MLX4_PORT_MACS], 0,
		   min_t(u32, info.max_macs, BIT(core->switches.log_macs)));
	table_init(&port->tables[MLX4_PORT_VLANS], FIRST_VLAN_SLOT, info.max_vlans);
	mlx4_port_type_choose(port, &info);

	/* A port works without it, and has no phys_port_id then. */
	if (core->role->owns_ports)
		mlx4_fw_query_port_guid(core, public->number, &public->guid);
	return 0;
}

static void ib_port_start(struct mlx4_core_port *port)
{
	u8 number = port->public.number;
	struct mlx4_core *core = port->core;
	/* The last P_Key is kept invalid, for the indexes of VFs that are mapped to none. */
	u16 pkeys = core->role->shares_ports ? port->pkeys - 1 : 0;
	u32 capabilities = 0;
	int err = 0;

	mlx4_fw_query_ib_port_caps(core, number, &capabilities);
	/* The lanes share one buffer, so a larger MTU leaves room for fewer. */
	for (u8 lanes = MAX_IB_LANES; lanes; lanes /= 2) {
		err = mlx4_fw_set_ib_port(core, number, capabilities, port->ib_mtu, lanes, pkeys);
		if (err != -ENOSPC)
			break;
	}
	if (err)
		dev_err(core->dev, "port %u cannot be set up: %pe\n", number, ERR_PTR(err));
	core->setting_lost |= !!err;
}

/* An Ethernet port is set up by its netdev, and must not be lost to a fault of the other. */
int mlx4_ports_start(struct mlx4_core *core)
{
	for (struct mlx4_core_port *port = NULL; mlx4_next_port(core, &port);)
		if (port->type == MLX4_PORT_IB)
			ib_port_start(port);
		else if (port->link_modes &&
			 mlx4_port_write_modes(&port->public, port->link_modes, port->link_forced))
			core->setting_lost = true;
	return 0;
}

void mlx4_ports_stop(struct mlx4_core *core)
{
	for (struct mlx4_core_port *port = NULL; mlx4_next_port(core, &port);) {
		core->role->set_open(port, false);
		WRITE_ONCE(port->link_up, false);
	}
}

int mlx4_port_claim_vxlan(struct mlx4_port *public, __be16 udp_port)
{
	struct mlx4_core *core = to_core(public->card);
	__be16 other;

	guard(mutex)(&core->port_tables_lock);
	other = core->ports[MLX4_MAX_PORTS - public->number].vxlan_port;
	if (udp_port && other && udp_port != other)
		return -EBUSY;
	to_core_port(public)->vxlan_port = udp_port;
	return 0;
}
EXPORT_SYMBOL_GPL(mlx4_port_claim_vxlan);

static int vxlan_write(struct mlx4_core_port *port)
{
	struct mlx4_core *core = port->core;
	__be16 udp_port;
	int err;

	guard(mutex)(&core->port_tables_lock);
	udp_port = core->ports[0].vxlan_port ?: core->ports[1].vxlan_port;
	err = udp_port == core->vxlan_port ? 0 : mlx4_fw_set_vxlan_udp_port(core, udp_port);
	if (err)
		return err;
	core->vxlan_port = udp_port;
	return mlx4_fw_set_vxlan_parsing(core, port->public.number, !!port->vxlan_port);
}

/* For a setting that is off after a reset, and of which most cards never hear. */
static int switch_write(struct mlx4_core_port *port, bool *now, bool wanted,
			int (*write)(struct mlx4_core *core, u8 port, bool on))
{
	int err = *now == wanted ? 0 : write(port->core, port->public.number, wanted);

	if (!err)
		*now = wanted;
	return err;
}

int mlx4_port_write_settings(struct mlx4_core_port *port, const struct mlx4_port_settings *settings)
{
	WRITE_ONCE(port->heeds_pauses, settings->rx_pause || settings->rx_pfc);
	return mlx4_fw_set_eth_port(port->core, port->public.number, settings) ?:
	       mlx4_fw_set_user_mtu(port->core, port->public.number, settings->mtu) ?:
	       switch_write(port, &port->ignores_fcs, settings->ignore_fcs,
			    mlx4_fw_set_fcs_check) ?:
	       switch_write(port, &port->inserts_stags, settings->insert_stags,
			    mlx4_fw_set_stag_insertion) ?:
	       port->core->profile.vxlan ? vxlan_write(port) : 0;
}

int mlx4_port_configure(struct mlx4_port *port, const struct mlx4_port_settings *settings)
{
	return to_core(port->card)->role->configure(to_core_port(port), settings);
}
EXPORT_SYMBOL_GPL(mlx4_port_configure);

int mlx4_port_start_link(struct mlx4_port *port)
{
	return to_core(port->card)->role->set_open(to_core_port(port), true);
}
EXPORT_SYMBOL_GPL(mlx4_port_start_link);

int mlx4_port_read_link(struct mlx4_port *port, struct mlx4_link *link)
{
	struct mlx4_fw_port info;
	int err;

	err = mlx4_fw_query_port(to_core(port->card), port->number, &info);
	if (!err)
		*link = info.link;
	return err;
}
EXPORT_SYMBOL_GPL(mlx4_port_read_link);

int mlx4_port_read_modes(struct mlx4_port *port, struct mlx4_link_modes *modes)
{
	if (!port->card->caps.link_modes)
		return -EOPNOTSUPP;
	return mlx4_fw_query_link_modes(to_core(port->card), port->number, modes);
}
EXPORT_SYMBOL_GPL(mlx4_port_read_modes);

int mlx4_port_write_modes(struct mlx4_port *port, u32 advertised, bool forced)
{
	int err;

	if (!port->card->caps.link_modes)
		return -EOPNOTSUPP;
	err = mlx4_fw_set_link_modes(to_core(port->card), port->number, advertised, forced);
	if (err)
		return err;
	to_core_port(port)->link_modes = advertised;
	to_core_port(port)->link_forced = forced;
	return 0;
}
EXPORT_SYMBOL_GPL(mlx4_port_write_modes);

int mlx4_port_read_counters(struct mlx4_port *port, struct mlx4_port_counters *counters,
			    bool clear)
{
	if (!port->card->caps.owns_port)
		return -EOPNOTSUPP;
	return mlx4_fw_port_counters(to_core(port->card), port->number, clear, counters);
}
EXPORT_SYMBOL_GPL(mlx4_port_read_counters);

int mlx4_port_read_pause_counters(struct mlx4_port *port, struct mlx4_pause_counters *counters,
				  bool clear)
{
	if (!port->card->caps.pause_counters)
		return -EOPNOTSUPP;
	return mlx4_fw_pause_counters(to_core(port->card), port->number, clear, counters);
}
EXPORT_SYMBOL_GPL(mlx4_port_read_pause_counters);

int mlx4_port_read_own_traffic(struct mlx4_port *public, struct mlx4_traffic *traffic)
{
	struct mlx4_core_port *port = to_core_port(public);

	if (port->counter == port->core->fw_caps.sink_counter)
		return -EOPNOTSUPP;
	return mlx4_fw_traffic_counter(port->core, port->counter, false, traffic);
}
EXPORT_SYMBOL_GPL(mlx4_port_read_own_traffic);
