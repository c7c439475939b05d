// SPDX-License-Identifier: GPL-2.0
/* The PCI driver: binding to a card, and what the bus and the system ask of it. */
#include <linux/dma-mapping.h>
#include <linux/module.h>

#include "core.h"
#include "sriov/sriov.h"

#define MAX_DMA_SEGMENT		SZ_1G

enum {
	CARD_CURRENT,
	CARD_EARLY,	/* ConnectX and ConnectX-2 */
	CARD_VF,
};

#define CARD(id, kind)	{ PCI_VDEVICE(MELLANOX, id), .driver_data = (kind) }

static const struct pci_device_id mlx4_ids[] = {
	CARD(0x1002, CARD_VF),
	CARD(0x1003, CARD_CURRENT),	/* ConnectX-3 */
	CARD(0x1004, CARD_VF),
	CARD(0x1005, CARD_CURRENT),
	CARD(0x1006, CARD_CURRENT),
	CARD(0x1007, CARD_CURRENT),	/* ConnectX-3 Pro */
	CARD(0x1008, CARD_CURRENT),
	CARD(0x1009, CARD_CURRENT),
	CARD(0x100a, CARD_CURRENT),
	CARD(0x100b, CARD_CURRENT),
	CARD(0x100c, CARD_CURRENT),
	CARD(0x100d, CARD_CURRENT),
	CARD(0x100e, CARD_CURRENT),
	CARD(0x100f, CARD_CURRENT),
	CARD(0x1010, CARD_CURRENT),
	CARD(0x6340, CARD_EARLY),
	CARD(0x634a, CARD_EARLY),
	CARD(0x6354, CARD_EARLY),
	CARD(0x6368, CARD_EARLY),
	CARD(0x6372, CARD_EARLY),
	CARD(0x6732, CARD_EARLY),
	CARD(0x673c, CARD_EARLY),
	CARD(0x6746, CARD_EARLY),
	CARD(0x6750, CARD_EARLY),
	CARD(0x675a, CARD_EARLY),
	CARD(0x6764, CARD_EARLY),
	CARD(0x676e, CARD_EARLY),
	{}
};
MODULE_DEVICE_TABLE(pci, mlx4_ids);

static int pci_claim(struct mlx4_core *core)
{
	const struct mlx4_bar_range registers = { .bar = 0, .size = MLX4_REGISTERS_SIZE };
	struct pci_dev *pdev = core->card.pdev;
	int err;

	err = pci_enable_device(pdev);
	if (err)
		return dev_err_probe(core->dev, err, "cannot enable the device\n");
	err = pci_request_regions(pdev, KBUILD_MODNAME);
	if (err) {
		dev_err(core->dev, "another driver holds the card's memory\n");
		goto disable;
	}
	core->registers = core->is_vf ? NULL : mlx4_bar_range_map(core, &registers);
	if (!core->registers && !core->is_vf) {
		err = -ENODEV;
		goto release;
	}

	dma_set_mask_and_coherent(core->dev, DMA_BIT_MASK(64));
	dma_set_max_seg_size(core->dev, MAX_DMA_SEGMENT);
	return 0;

release:
	pci_release_regions(pdev);
disable:
	pci_disable_device(pdev);
	return err;
}

static void pci_release(struct mlx4_core *core)
{
	if (core->registers)
		iounmap(core->registers);
	pci_release_regions(core->card.pdev);
	pci_disable_device(core->card.pdev);
}

/* Undoes as much of a probe as there was. */
static void core_dismantle(struct mlx4_core *core)
{
	struct devlink *devlink = priv_to_devlink(core);

	mlx4_sriov_unbind_vfs(core);
	/* These take the devlink lock. */
	disable_delayed_work_sync(&core->attach_work);
	disable_delayed_work_sync(&core->restart_work);
	disable_delayed_work_sync(&core->sense_work);

	devl_lock(devlink);
	mlx4_clients_remove(core);
	mlx4_core_stop(core);
	mlx4_sriov_remove(core);
	mlx4_switches_remove(core);
	mlx4_ports_unregister(core);
	devl_unlock(devlink);
	mlx4_congestion_free(core);
	pci_release(core);
}

static int mlx4_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct mlx4_core *core;
	struct devlink *devlink;
	int err;

	err = mlx4_sriov_admit(pdev);
	if (err)
		return err;

	devlink = devlink_alloc(&mlx4_devlink_ops, sizeof(*core), &pdev->dev);
	if (!devlink)
		return -ENOMEM;
	core = devlink_priv(devlink);
	mlx4_core_init(core, pdev);
	core->is_vf = id->driver_data == CARD_VF || pdev->is_virtfn;
	core->always_senses = id->driver_data == CARD_EARLY;
	pci_set_drvdata(pdev, core);
	err = pci_claim(core);
	if (err)
		goto free;

	devl_lock(devlink);
	err = mlx4_switches_add(core) ?: mlx4_sriov_probe(core) ?: mlx4_sriov_start(core) ?:
	      mlx4_ports_register(core) ?: mlx4_clients_sync(core);
	core->should_run = !err;
	if (!err) {
		pci_save_state(pdev);
		mlx4_hwmon_add(core);
		devlink_offer_reload(devlink);
		devl_register(devlink);
	}
	devl_unlock(devlink);
	if (err)
		goto dismantle;

	if (!core->is_vf)
		pcie_print_link_status(pdev);
	mlx4_debugfs_add(core);
	mlx4_reports_add(core);
	mlx4_sriov_bind_vfs(core);
	return 0;

dismantle:
	core_dismantle(core);
free:
	devlink_free(devlink);
	return err;
}

static void mlx4_remove(struct pci_dev *pdev)
{
	struct mlx4_core *core = pci_get_drvdata(pdev);

	WRITE_ONCE(core->stop_wanted, true);
	mlx4_bus_errors_remove(core);
	mlx4_hwmon_remove(core);
	mlx4_reports_remove(core);
	mlx4_debugfs_remove(core);
	devlink_unregister(priv_to_devlink(core));
	core_dismantle(core);
	devlink_free(priv_to_devlink(core));
}

/* Netdevs and settings stay, for when the card is wanted again. */
static void core_set_running(struct mlx4_core *core, bool run)
{
	WRITE_ONCE(core->stop_wanted, !run);
	guard(mlx4_devlink)(core);
	core->should_run = run;
	if (!run)
		mlx4_core_stop(core);
	else if (!mlx4_core_start_or_retry(core))
		pci_save_state(core->card.pdev);	/* older kernels restore it only once */
}

static void mlx4_shutdown(struct pci_dev *pdev)
{
	core_set_running(pci_get_drvdata(pdev), false);
}

static int mlx4_suspend(struct device *dev)
{
	core_set_running(dev_get_drvdata(dev), false);
	return 0;
}

static int mlx4_resume(struct device *dev)
{
	core_set_running(dev_get_drvdata(dev), true);
	return 0;
}

static DEFINE_SIMPLE_DEV_PM_OPS(mlx4_power_ops, mlx4_suspend, mlx4_resume);

static void mlx4_function_was_reset(struct pci_dev *pdev)
{
	core_set_running(pci_get_drvdata(pdev), true);
}

static const struct pci_error_handlers mlx4_bus_error_ops = {
	.reset_prepare = mlx4_shutdown,
	.reset_done = mlx4_function_was_reset,
	.error_detected = mlx4_bus_error,
	.slot_reset = mlx4_bus_was_reset,
	.resume = mlx4_bus_recovered,
};

static struct pci_driver mlx4_pci_driver = {
	.name = KBUILD_MODNAME,
	.id_table = mlx4_ids,
	.dev_groups = mlx4_sysfs_groups,
	.probe = mlx4_probe,
	.remove = mlx4_remove,
	.shutdown = mlx4_shutdown,
	.sriov_configure = mlx4_sriov_configure,
	.err_handler = &mlx4_bus_error_ops,
	.driver.pm = pm_sleep_ptr(&mlx4_power_ops),
};

static int __init mlx4_core_load(void)
{
	int err;

	mlx4_debugfs_init();
	err = mlx4_params_check() ?: pci_register_driver(&mlx4_pci_driver);
	if (err)
		mlx4_debugfs_exit();
	return err;
}
module_init(mlx4_core_load);

static void __exit mlx4_core_unload(void)
{
	pci_unregister_driver(&mlx4_pci_driver);
	mlx4_debugfs_exit();
}
module_exit(mlx4_core_unload);

MODULE_DESCRIPTION("Mellanox ConnectX-2, -3 and -3 Pro: firmware, queues and ports");
MODULE_LICENSE("GPL");
MODULE_VERSION(MLX4_VERSION);
