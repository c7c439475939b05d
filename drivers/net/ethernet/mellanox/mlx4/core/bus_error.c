// SPDX-License-Identifier: GPL-2.0
/* Errors that the bus reports. The card restarts as after any fault.
 *
 * After a fatal one the kernel resets the bus. If any function there has no driver, as VFs
 * often have not, it then gives up on all of them, and before Linux 6.18 without a word.
 */
#include "core.h"
#include "sriov/sriov.h"

/* The kernel's own recovery takes a second or two, unless it has to wait for a driver. */
#define USUAL_PATIENCE		(10 * HZ)
#define LONGEST_PATIENCE	(120 * HZ)

pci_ers_result_t mlx4_bus_error(struct pci_dev *pdev, pci_channel_state_t state)
{
	struct mlx4_core *core = pci_get_drvdata(pdev);

	if (state == pci_channel_io_perm_failure) {
		core->thaw_deadline = jiffies;
		if (delayed_work_pending(&core->thaw_work))
			mod_delayed_work(system_long_wq, &core->thaw_work, 0);
		return PCI_ERS_RESULT_DISCONNECT;
	}
	if (state == pci_channel_io_frozen)
		WRITE_ONCE(core->stop_wanted, true);
	mlx4_card_request_restart(&core->card, "the bus reports an error");
	flush_delayed_work(&core->health_work);
	if (state != pci_channel_io_frozen)
		return PCI_ERS_RESULT_CAN_RECOVER;

	core->thaw_deadline = jiffies + LONGEST_PATIENCE;
	mod_delayed_work(system_long_wq, &core->thaw_work, USUAL_PATIENCE);
	return PCI_ERS_RESULT_NEED_RESET;
}

pci_ers_result_t mlx4_bus_was_reset(struct pci_dev *pdev)
{
	struct mlx4_core *core = pci_get_drvdata(pdev);

	if (READ_ONCE(core->stop_wanted)) {
		pci_restore_state(pdev);
		pci_save_state(pdev);
	}
	return PCI_ERS_RESULT_RECOVERED;
}

static void restart_now(struct mlx4_core *core)
{
	WRITE_ONCE(core->stop_wanted, false);
	mod_delayed_work(system_long_wq, &core->restart_work, 0);
}

void mlx4_bus_recovered(struct pci_dev *pdev)
{
	struct mlx4_core *core = pci_get_drvdata(pdev);

	cancel_delayed_work_sync(&core->thaw_work);
	restart_now(core);
}

/* The PCI core offers no call for this. A device that is gone for good stays so. */
static void unfreeze(struct pci_dev *pdev)
{
	cmpxchg(&pdev->error_state, pci_channel_io_frozen, pci_channel_io_normal);
}

/* Gives false while the function does not answer. A VF is back only after its PF. */
static bool thaw(struct mlx4_core *core)
{
	struct pci_dev *pdev = core->card.pdev, *pf = pci_physfn(pdev);

	if (!pci_device_is_present(pf) || (pf != pdev && pci_channel_offline(pf)))
		return false;

	dev_info(core->dev, "the kernel has not ended its recovery, but the card answers\n");
	mlx4_bus_was_reset(pdev);
	for (struct pci_dev *vf = NULL; mlx4_next_vf(pdev, &vf);)
		unfreeze(vf);
	unfreeze(pdev);
	return true;
}

/* A reset turns the BARs off. A VF has no switch of its own, and waits for its PF instead. */
static bool reset_may_yet_come(struct mlx4_core *core)
{
	u16 command;

	if (core->card.pdev->is_virtfn)
		return false;
	pci_read_config_word(core->card.pdev, PCI_COMMAND, &command);
	return command & PCI_COMMAND_MEMORY && time_before(jiffies, core->thaw_deadline);
}

static void thaw_work(struct work_struct *work)
{
	struct mlx4_core *core = container_of(work, struct mlx4_core, thaw_work.work);
	bool thawed = false;

	/* Those who cancel this work hold the lock, so it must not wait for it. */
	if (device_trylock(core->dev)) {
		thawed = !reset_may_yet_come(core) && thaw(core);
		if (thawed)
			restart_now(core);
		device_unlock(core->dev);
	}
	if (!thawed)
		queue_delayed_work(system_long_wq, &core->thaw_work, HZ);
}

void mlx4_bus_errors_init(struct mlx4_core *core)
{
	INIT_DELAYED_WORK(&core->thaw_work, thaw_work);
}

/* No later probe would get a frozen card to start. */
void mlx4_bus_errors_remove(struct mlx4_core *core)
{
	disable_delayed_work_sync(&core->thaw_work);
	if (core->card.pdev->error_state == pci_channel_io_frozen)
		thaw(core);
}
