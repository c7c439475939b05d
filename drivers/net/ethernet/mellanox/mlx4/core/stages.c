// SPDX-License-Identifier: GPL-2.0
/* Starting and stopping a card, by walking the stages of its role. */
#include "core.h"

void mlx4_core_init(struct mlx4_core *core, struct pci_dev *pdev)
{
	core->card.pdev = pdev;
	core->card.node = dev_to_node(&pdev->dev);
	core->dev = &pdev->dev;
	ATOMIC_INIT_NOTIFIER_HEAD(&core->card.events);
	xa_init(&core->cqs);
	xa_init(&core->qps);
	xa_init(&core->srqs);
	mutex_init(&core->port_tables_lock);
	mutex_init(&core->congestion_lock);
	mutex_init(&core->uars.lock);
	mutex_init(&core->interrupts.lock);
	for (unsigned int i = 0; i < MLX4_RESOURCE_KINDS; i++)
		mutex_init(&core->resources[i].lock);

	for (unsigned int i = 0; i < MLX4_MAX_PORTS; i++) {
		struct mlx4_core_port *port = &core->ports[i];

		port->core = core;
		port->public.card = &core->card;
		port->public.number = i + 1;
		mutex_init(&port->filter.lock);
		core->card.ports[i] = &port->public;
	}
	mlx4_switches_init(core);
	mlx4_reports_init(core);
	mlx4_health_init(core);
	mlx4_bus_errors_init(core);
	mlx4_clients_init(core);
	mlx4_clock_init(core);
	mlx4_port_types_init(core);
	mlx4_sideband_init(core);
}

static void unwind_to(struct mlx4_core *core, unsigned int stages_done)
{
	devl_assert_locked(priv_to_devlink(core));
	while (core->stages_done > stages_done) {
		const struct mlx4_stage *stage = &mlx4_stages[--core->stages_done];

		if (stage->stop && stage->roles & core->role->id)
			stage->stop(core);
	}
}

void mlx4_core_stop(struct mlx4_core *core)
{
	unwind_to(core, 0);
	/* The card was away at an earlier stop, and has not been started since. */
	if (core->owns_card)
		mlx4_ownership_release(core);
}

void mlx4_core_stop_ports(struct mlx4_core *core)
{
	unwind_to(core, mlx4_first_port_stage);
}

bool mlx4_core_is_running(const struct mlx4_core *core)
{
	return core->stages_done == mlx4_num_stages;
}

static void begin(struct mlx4_core *core)
{
	core->role = mlx4_role_choose(core);
	core->failed = false;
	core->silenced = false;
	core->fault_noted = false;
	core->setting_lost = false;
	core->restart_reason = NULL;
	core->vxlan_port = 0;
	atomic_set(&core->sideband_requests, 0);
}

/* Goes on from wherever the last stop ended. After an error, the card is fully stopped. */
int mlx4_core_start(struct mlx4_core *core)
{
	devl_assert_locked(priv_to_devlink(core));
	while (!mlx4_core_is_running(core)) {
		const struct mlx4_stage *stage = &mlx4_stages[core->stages_done];
		int err;

		if (!core->stages_done)
			begin(core);
		err = stage->roles & core->role->id ? stage->start(core) : 0;
		if (!err) {
			core->stages_done++;
			continue;
		}
		if (err != -ERESTART)
			dev_err(core->dev, "cannot start: %s: %pe\n", stage->name, ERR_PTR(err));
		unwind_to(core, 0);
		if (err != -ERESTART)
			return err;
	}
	return 0;
}
