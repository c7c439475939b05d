// SPDX-License-Identifier: GPL-2.0
/* Whether a send queue that does not move has a good reason, as the port's counters tell. */
#include <linux/dcbnl.h>

#include "core.h"

static int signs_read(struct mlx4_core_port *port, struct mlx4_wire_signs *signs)
{
	struct mlx4_pause_counters pause = {};
	struct mlx4_port_counters counters;
	int err;

	err = mlx4_port_read_counters(&port->public, &counters, false);
	if (!err && port->core->card.caps.pause_counters)
		err = mlx4_port_read_pause_counters(&port->public, &pause, false);
	if (err)
		return err;

	signs->sent = counters.tx.unicast + counters.tx.multicast + counters.tx.broadcast;
	signs->pauses = 0;
	for (unsigned int prio = 0; prio < MLX4_PRIORITIES; prio++)
		signs->pauses += pause.rx[prio].frames;
	return 0;
}

/* Classes that are not all alike can starve each other. */
static bool has_ranks(struct mlx4_core_port *port)
{
	struct mlx4_classes classes;

	return !mlx4_port_get_classes(&port->public, &classes) &&
	       memchr_inv(classes.selection, IEEE_8021QAZ_TSA_VENDOR, sizeof(classes.selection));
}

/* A pause lasts milliseconds at most, so one that holds a queue is renewed all the time. */
enum mlx4_excuse mlx4_excuse_since(struct mlx4_core_port *port, struct mlx4_wire_signs *signs)
{
	bool heeds = READ_ONCE(port->heeds_pauses), paused;
	struct mlx4_wire_signs before = *signs;

	if (heeds && !port->core->card.caps.pause_counters)
		return MLX4_MAY_BE_HELD;
	/* The PF's netdev clears the counters as it comes up. */
	if (signs_read(port, signs) || signs->sent < before.sent || signs->pauses < before.pauses)
		return MLX4_MAY_BE_HELD;

	paused = heeds && signs->pauses != before.pauses;
	if (signs->sent == before.sent)
		return paused ? MLX4_PORT_IS_PAUSED : MLX4_PORT_IS_SILENT;
	return paused || has_ranks(port) ? MLX4_MAY_BE_HELD : MLX4_NO_EXCUSE;
}

enum mlx4_excuse mlx4_port_find_excuse(struct mlx4_port *public)
{
	struct mlx4_core_port *port = to_core_port(public);

	if (!port->core->role->owns_ports)
		return mlx4_fw_ask_for_excuse(port->core, public->number);
	return mlx4_excuse_since(port, &port->signs);
}
EXPORT_SYMBOL_GPL(mlx4_port_find_excuse);
