// SPDX-License-Identifier: GPL-2.0
/* Errors that the bus reports. The card restarts as after any fault. */
#include "core.h"
#include "sriov/sriov.h"

/* The kernel's own recovery takes a second or two. */
#define KERNEL_PATIENCE	(10 * HZ)

/* The restart waits for the kernel only if that is to reset the bus. */
pci_ers_result_t mlx4_bus_error(struct pci_dev *pdev, pci_channel_state_t state)
{
	struct mlx4_core *core = pci_get_drvdata(pdev);

	if (state == pci_channel_io_perm_failure)
		return PCI_ERS_RESULT_DISCONNECT;
	if (state == pci_channel_io_frozen)
		WRITE_ONCE(core->stop_wanted, true);
	mlx4_card_request_restart(&core->card, "the bus reports an error");
	flush_delayed_work(&core->health_work);
	if (state != pci_channel_io_frozen)
		return PCI_ERS_RESULT_CAN_RECOVER;

	mod_delayed_work(system_long_wq, &core->thaw_work, KERNEL_PATIENCE);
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
static void thaw(struct pci_dev *pdev)
{
	cmpxchg(&pdev->error_state, pci_channel_io_frozen, pci_channel_io_normal);
}

static bool take_over_recovery(struct mlx4_core *core)
{
	struct pci_dev *pdev = core->card.pdev;

	/* A VF exists again only once its PF's configuration is back. */
	if (!pci_device_is_present(pdev) ||
	    (pdev->is_virtfn && pci_channel_offline(pci_physfn(pdev))))
		return false;

	dev_info(core->dev, "the kernel has not ended its recovery, but the card answers\n");
	mlx4_bus_was_reset(pdev);
	for (struct pci_dev *vf = NULL; mlx4_next_vf(pdev, &vf);)
		thaw(vf);
	thaw(pdev);
	restart_now(core);
	return true;
}

/* If any function on the bus has no driver, as VFs often have not, the kernel resets the bus
 * and then gives up on all of them. Those who cancel this work hold the device's lock.
 */
static void thaw_work(struct work_struct *work)
{
	struct mlx4_core *core = container_of(work, struct mlx4_core, thaw_work.work);
	bool done = false;

	if (device_trylock(core->dev)) {
		done = take_over_recovery(core);
		device_unlock(core->dev);
	}
	if (!done)
		queue_delayed_work(system_long_wq, &core->thaw_work, HZ);
}

void mlx4_bus_errors_init(struct mlx4_core *core)
{
	INIT_DELAYED_WORK(&core->thaw_work, thaw_work);
}
