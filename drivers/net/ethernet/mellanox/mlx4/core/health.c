// SPDX-License-Identifier: GPL-2.0
/* Noticing that the card has failed, silencing it, and starting it again. */
#include "core.h"
#include "fw/cmd.h"

#define CHECK_INTERVAL		HZ
#define MAX_RETRY_SHIFT		6	/* about a minute */

/* Keeps what the card tells of its first fault since it started, which a reset would wipe. */
static void fault_note(struct mlx4_core *core, const char *cause)
{
	u32 words = min(core->fw_info.error_buffer.size / sizeof(u32), MLX4_ERROR_WORDS);
	struct mlx4_fault fault = {};

	lockdep_assert_held(&core->failure_lock);
	if (core->fault_noted)
		return;
	WRITE_ONCE(core->fault_noted, true);

	if (core->error_buffer && pci_device_is_present(core->card.pdev)) {
		__ioread32_copy(fault.error_buffer, core->error_buffer, words);
		if (fault.error_buffer[0])
			dev_err(core->dev, "error buffer: %*phN\n", (int)(words * sizeof(u32)),
				fault.error_buffer);
		mlx4_snapshots_take(core);
	}
	strscpy(fault.cause, cause, sizeof(fault.cause));
	mlx4_report(core, MLX4_PART_FIRMWARE, &fault);
}

static const char *fault_find(struct mlx4_core *core)
{
	return READ_ONCE(core->restart_reason) ?: core->role->fault(core);
}

/* Returns once the card can no longer touch host memory, which may then be freed.
 * A command that got no answer gives no @reason, because the card may know a better one.
 */
void mlx4_card_fail(struct mlx4_core *core, const char *reason)
{
	guard(mutex)(&core->failure_lock);
	if (core->silenced)
		return;

	reason = reason ?: fault_find(core) ?: "it does not answer";
	dev_err(core->dev, "the card has failed: %s\n", reason);
	WRITE_ONCE(core->failed, true);
	core->role->abort(core);
	atomic_notifier_call_chain(&core->card.events, MLX4_EVENT_FAILED, NULL);
	fault_note(core, reason);
	core->role->silence(core);
	core->silenced = true;
	atomic_notifier_call_chain(&core->card.events, MLX4_EVENT_SILENCED, NULL);

	if (mlx4_card_restarts_on_error(&core->card))
		queue_delayed_work(system_long_wq, &core->restart_work, 0);
	else
		dev_err(core->dev, "leaving it stopped, because internal_err_reset is 0\n");
}

void mlx4_card_request_restart(struct mlx4_card *card, const char *reason)
{
	struct mlx4_core *core = to_core(card);

	WRITE_ONCE(core->restart_reason, reason);
	mod_delayed_work(system_long_wq, &core->health_work, 0);
}
EXPORT_SYMBOL_GPL(mlx4_card_request_restart);

int mlx4_card_test_health(struct mlx4_card *card)
{
	return mlx4_run(to_core(card), MLX4_OP_HEALTH_CHECK);
}
EXPORT_SYMBOL_GPL(mlx4_card_test_health);

const char *mlx4_error_buffer_fault(struct mlx4_core *core)
{
	if (!core->error_buffer || !readl(core->error_buffer))
		return NULL;
	return pci_device_is_present(core->card.pdev) ? "its firmware reports a fatal error" :
							"it is gone from the bus";
}

int mlx4_error_buffer_start(struct mlx4_core *core)
{
	guard(mutex)(&core->failure_lock);
	core->error_buffer = mlx4_bar_range_map(core, &core->fw_info.error_buffer);
	return core->error_buffer ? 0 : -EIO;
}

void mlx4_error_buffer_stop(struct mlx4_core *core)
{
	guard(mutex)(&core->failure_lock);
	iounmap(core->error_buffer);
	core->error_buffer = NULL;
}

static void health_check(struct work_struct *work)
{
	struct mlx4_core *core = container_of(work, struct mlx4_core, health_work.work);
	const char *fault;

	if (READ_ONCE(core->failed))
		return;
	fault = fault_find(core);
	if (!fault) {
		mlx4_interrupts_check(core);
		queue_delayed_work(system_long_wq, &core->health_work, CHECK_INTERVAL);
	} else if (mlx4_card_restarts_on_error(&core->card) ||
		   pci_channel_offline(core->card.pdev)) {
		mlx4_card_fail(core, fault);
	} else {
		dev_err_ratelimited(core->dev, "internal_err_reset is 0, so no restart although %s\n",
				    fault);
		scoped_guard(mutex, &core->failure_lock)
			fault_note(core, fault);
	}
}

int mlx4_health_start(struct mlx4_core *core)
{
	enable_delayed_work(&core->health_work);
	queue_delayed_work(system_long_wq, &core->health_work, CHECK_INTERVAL);
	return 0;
}

void mlx4_health_stop(struct mlx4_core *core)
{
	disable_delayed_work_sync(&core->health_work);
}

/* The machine may be reachable only through this card, so it never gives up. */
int mlx4_core_start_or_retry(struct mlx4_core *core)
{
	int err = mlx4_core_start(core);

	/* The last stages go on when the card fails. */
	if (!err && READ_ONCE(core->failed) && mlx4_card_restarts_on_error(&core->card))
		err = -EIO;
	if (!err) {
		core->failed_restarts = 0;
		queue_work(system_long_wq, &core->reports.work);
		return 0;
	}
	mod_delayed_work(system_long_wq, &core->restart_work,
			 HZ << min(core->failed_restarts, MAX_RETRY_SHIFT));
	core->failed_restarts++;
	return err;
}

/* Does nothing to a card that runs, or that is not meant to. */
void mlx4_core_revive(struct mlx4_core *core)
{
	if (!core->should_run || READ_ONCE(core->stop_wanted) ||
	    (!READ_ONCE(core->failed) && mlx4_core_is_running(core)))
		return;

	mlx4_core_stop(core);
	if (!mlx4_core_start_or_retry(core))
		dev_info(core->dev, "the card runs again\n");
}

static void restart(struct work_struct *work)
{
	struct mlx4_core *core = container_of(work, struct mlx4_core, restart_work.work);

	guard(mlx4_devlink)(core);
	mlx4_core_revive(core);
}

void mlx4_health_init(struct mlx4_core *core)
{
	mutex_init(&core->failure_lock);
	INIT_DELAYED_WORK(&core->restart_work, restart);
	INIT_DELAYED_WORK(&core->health_work, health_check);
	disable_delayed_work(&core->health_work);
}
