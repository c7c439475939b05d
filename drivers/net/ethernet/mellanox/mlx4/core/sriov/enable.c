// SPDX-License-Identifier: GPL-2.0
/* Creating and removing VFs. The card learns of them only as it starts, so each change
 * restarts it. If they cannot be had, it runs without them.
 */
#include <linux/if_link.h>
#include <linux/string_helpers.h>

#include "pf.h"

#define MAX_VFS			126
#define MAX_VFS_PER_PORT	64
#define MAX_VFS_OF_OLD_FIRMWARE	63

/* Keeps a PF from going while one of its VFs looks at it. */
static DEFINE_MUTEX(admission_lock);

enum { PORTS_BOTH, PORTS_FIRST, PORTS_SECOND, PORTS_SPLIT };

static const char *const port_choices[] = {
	[PORTS_BOTH] = "both", [PORTS_FIRST] = "1", [PORTS_SECOND] = "2", [PORTS_SPLIT] = "split",
};

static int vf_ports_get(struct devlink *devlink, u32 id,
			struct devlink_param_gset_ctx *ctx DEVLINK_PARAM_GET_EXTACK)
{
	struct mlx4_core *core = devlink_priv(devlink);

	strscpy(ctx->val.vstr, port_choices[core->vf_ports]);
	return 0;
}

static int vf_ports_set(struct devlink *devlink, u32 id,
			struct devlink_param_gset_ctx *ctx DEVLINK_PARAM_SET_EXTACK)
{
	struct mlx4_core *core = devlink_priv(devlink);
	char *text = strim(ctx->val.vstr);
	int choice;

	string_lower(text, text);
	choice = match_string(port_choices, ARRAY_SIZE(port_choices), text);
	if (choice < 0) {
		NL_SET_ERR_MSG_MOD(extack, "vf_ports is one of both, 1, 2 and split");
		return -EINVAL;
	}
	if (choice >= PORTS_SECOND && core->card.num_ports < 2) {
		NL_SET_ERR_MSG_MOD(extack, "this card has one port");
		return -EINVAL;
	}
	if (choice != core->vf_ports && core->pf) {
		NL_SET_ERR_MSG_MOD(extack, "the card has VFs: write 0 to sriov_numvfs first");
		return -EBUSY;
	}
	core->vf_ports = choice;
	return 0;
}

static const struct devlink_param vf_ports_param = {
	.id = DEVLINK_PARAM_GENERIC_ID_MAX + 1,
	.name = "vf_ports",
	.type = DEVLINK_PARAM_TYPE_STRING,
	.supported_cmodes = BIT(DEVLINK_PARAM_CMODE_RUNTIME),
	.get = vf_ports_get,
	.set = vf_ports_set,
};

static struct mlx4_vf_plan plan_for(const struct mlx4_core *core, u8 count)
{
	struct mlx4_vf_plan plan = {};
	u8 *counts = plan.counts;

	if (core->vf_ports == PORTS_SPLIT || core->vf_ports == PORTS_SECOND)
		counts[MLX4_VFS_ON_PORT_2] = core->vf_ports == PORTS_SPLIT ? count / 2 : count;
	counts[core->vf_ports == PORTS_BOTH ? MLX4_VFS_ON_BOTH : MLX4_VFS_ON_PORT_1] =
		count - counts[MLX4_VFS_ON_PORT_2];
	memcpy(plan.probed, counts, sizeof(plan.probed));
	return plan;
}

static const char *plan_fault(struct mlx4_core *core, const struct mlx4_vf_plan *plan)
{
	unsigned int possible = pci_sriov_get_totalvfs(core->card.pdev);
	unsigned int total = mlx4_plan_total(plan);
	const u8 *counts = plan->counts;

	if (!possible)
		return "SR-IOV is off in the firmware: set SRIOV_EN=1 with mstconfig, and reboot";
	if (total > MAX_VFS)
		return "no card has more than 126: ask for fewer";
	if (total > possible)
		return "the firmware allows fewer: raise NUM_OF_VFS with mstconfig, and reboot";
	if (total > MAX_VFS_OF_OLD_FIRMWARE && !core->fw_caps.many_vfs)
		return "this firmware allows 63 at most: update it, or ask for fewer";
	if (max(counts[MLX4_VFS_ON_PORT_1], counts[MLX4_VFS_ON_PORT_2]) + counts[MLX4_VFS_ON_BOTH] >
	    MAX_VFS_PER_PORT)
		return "a port carries 64 at most: set the devlink parameter vf_ports to split";
	if (counts[MLX4_VFS_ON_PORT_2] && core->card.num_ports < 2)
		return "this card has no port 2: put them on port 1";
	if (core->profile.steering == MLX4_STEERING_A0)
		return "this firmware cannot steer frames to them: update it";
	if (!mlx4_params.msi_x)
		return "they need MSI-X: remove the option msi_x=0";
	return NULL;
}

static int refuse(struct mlx4_core *core, const struct mlx4_vf_plan *plan, const char *why, int err)
{
	dev_err(core->dev, "cannot create %u VFs: %s\n", mlx4_plan_total(plan), why);
	return err;
}

static int give_up(struct mlx4_core *core, const char *why, int err)
{
	core->pf->error = refuse(core, &core->pf->plan, why, err);
	return -ERESTART;
}

int mlx4_pf_without_msix(struct mlx4_core *core)
{
	return give_up(core, "they need MSI-X, which does not work here: check the BIOS", -ENOSPC);
}

/* That the card is to run with. */
unsigned int mlx4_vf_count(const struct mlx4_core *core)
{
	return core->pf && !core->pf->error ? core->pf->count - 1 : 0;
}

/* The PCI core waits here for each VF's probe, and lockdep cannot tell that from our own,
 * which takes the devlink lock. Whoever gets the lock meanwhile leaves such a card alone.
 */
static int vfs_enable(struct mlx4_core *core)
{
	bool should_run = core->should_run;
	int err;

	core->should_run = false;
	devl_unlock(priv_to_devlink(core));
	err = pci_enable_sriov(core->card.pdev, core->pf->count - 1);
	devl_lock(priv_to_devlink(core));
	core->should_run = should_run;
	return err;
}

int mlx4_pf_create_vfs(struct mlx4_core *core)
{
	int err = pci_num_vf(core->card.pdev) ? 0 : vfs_enable(core);

	if (err == -ENOMEM)
		return give_up(core,
			       "the bus has no room for them: turn on SR-IOV and decoding above 4G in the BIOS, or boot with pci=realloc,assign-busses",
			       err);
	return err ? give_up(core, "the PCI bus refuses: turn on SR-IOV in the BIOS", err) : 0;
}

int mlx4_pf_prepare(struct mlx4_core *core)
{
	const char *fault = plan_fault(core, &core->pf->plan);

	if (fault)
		return give_up(core, fault, -EINVAL);
	if (mlx4_params.ethernet_only || mlx4_param_roce_mode(core->card.pdev) == MLX4_ROCE_V1)
		core->fw_caps.roce_v2 = false;
	if (core->fw_caps.system_eqs || pci_num_vf(core->card.pdev))
		return 0;
	/* Such firmware divides its EQs as it boots, by the number of VFs that it finds. */
	return mlx4_pf_create_vfs(core) ?: -ERESTART;
}

/* Steps through a PF's VFs, starting from NULL. To stop early, put the VF. */
bool mlx4_next_vf(struct pci_dev *pf, struct pci_dev **vf)
{
	do {
		*vf = pci_get_device(pf->vendor, PCI_ANY_ID, *vf);
	} while (*vf && (!(*vf)->is_virtfn || pci_physfn(*vf) != pf));
	return *vf;
}

/* Where the bus does not tell, the card has to check a VF's choice alone. */
u32 mlx4_function_vectors(const struct mlx4_function *function)
{
	for (struct pci_dev *vf = NULL; mlx4_next_vf(function->core->card.pdev, &vf);) {
		if (pci_iov_vf_id(vf) + 1 == function->number) {
			int vectors = pci_msix_vec_count(vf);

			pci_dev_put(vf);
			return vectors > 0 ? vectors : U32_MAX;
		}
	}
	return U32_MAX;
}

/* pci_vfs_assigned() knows only of Xen. */
static bool vfs_are_taken(struct mlx4_core *core)
{
	struct pci_dev *pdev = core->card.pdev;
	bool taken = false;

	for (struct pci_dev *vf = NULL; mlx4_next_vf(pdev, &vf);) {
		guard(device)(&vf->dev);
		if (!taken && (pci_is_dev_assigned(vf) ||
			       (vf->driver && vf->driver != pdev->driver))) {
			dev_err(core->dev, "cannot remove the VFs: %s is bound to %s\n",
				pci_name(vf), dev_driver_string(&vf->dev));
			taken = true;
		}
	}
	return taken;
}

static void admit_probes(struct mlx4_core *core, bool admit)
{
	guard(mutex)(&admission_lock);
	core->admitting = admit ? core->pf : NULL;
}

/* A VF on the PF's own host waits until that serves it. */
int mlx4_sriov_admit(struct pci_dev *pdev)
{
	struct mlx4_core *core;

	guard(mutex)(&admission_lock);
	if (!pdev->is_virtfn || pci_physfn(pdev)->driver != pdev->driver)
		return 0;
	core = pci_get_drvdata(pci_physfn(pdev));
	if (!core || !core->admitting)
		return -EPROBE_DEFER;
	return core->admitting->functions[pci_iov_vf_id(pdev) + 1]->probed ? 0 : -ENODEV;
}

void mlx4_sriov_bind_vfs(struct mlx4_core *core)
{
	if (!core->pf)
		return;
	admit_probes(core, true);
	for (struct pci_dev *vf = NULL; mlx4_next_vf(core->card.pdev, &vf);)
		if (device_attach(&vf->dev) < 0)
			pci_dbg(vf, "not bound\n");
}

/* While the PF still serves them, so that they stop in good order. */
static void vfs_unbind(struct mlx4_core *core)
{
	admit_probes(core, false);
	for (struct pci_dev *vf = NULL; mlx4_next_vf(core->card.pdev, &vf);)
		if (READ_ONCE(vf->driver) == core->card.pdev->driver)
			device_release_driver(&vf->dev);
}

void mlx4_sriov_unbind_vfs(struct mlx4_core *core)
{
	vfs_unbind(core);
	guard(mutex)(&admission_lock);
	pci_set_drvdata(core->card.pdev, NULL);
}

static int vfs_remove(struct mlx4_core *core)
{
	if (vfs_are_taken(core))
		return -EBUSY;
	pci_disable_sriov(core->card.pdev);
	return 0;
}

static void pf_forget(struct mlx4_core *core)
{
	if (pci_num_vf(core->card.pdev))
		vfs_remove(core);
	mlx4_pf_free(core->pf);
	core->pf = NULL;
}

/* Their guests would reconnect by themselves, without the VLANs and limits that they had. */
static void inherited_vfs_disable(struct mlx4_pf *pf)
{
	for (unsigned int i = 1; i < pf->count; i++)
		for (struct mlx4_vport *vport = NULL; mlx4_next_vport(pf->functions[i], &vport);)
			vport->policy.link_state = IFLA_VF_LINK_STATE_DISABLE;
	dev_warn(pf->core->dev,
		 "the VFs have outlasted their settings: give each its own again, and then \"state auto\"\n");
}

/* Gives an error only if the card does not run at all. */
int mlx4_sriov_start(struct mlx4_core *core)
{
	int err = mlx4_core_start(core);

	if (err && mlx4_vf_count(core)) {
		core->pf->error = refuse(core, &core->pf->plan,
					 "the card does not start with them: ask for fewer", err);
		pf_forget(core);
		return mlx4_core_start(core);
	}
	if (core->pf && core->pf->error)
		pf_forget(core);
	return err;
}

int mlx4_sriov_probe(struct mlx4_core *core)
{
	struct pci_dev *pdev = core->card.pdev;
	struct mlx4_vf_plan plan = mlx4_param_vfs(pdev);
	unsigned int existing = pci_num_vf(pdev);
	int err;

	/* Devices suspend in parallel, but a VF needs its PF in order to stop and to start. */
	if (pdev->is_virtfn)
		return device_link_add(&pdev->dev, &pci_physfn(pdev)->dev, DL_FLAG_STATELESS) ?
		       0 : -ENOMEM;
	if (core->is_vf)
		return 0;
	if (pci_sriov_get_totalvfs(pdev) > MAX_VFS)
		pci_sriov_set_totalvfs(pdev, MAX_VFS);
	err = devl_params_register(priv_to_devlink(core), &vf_ports_param, 1);
	if (err)
		return err;
	core->has_vf_ports = true;

	/* Guests held them when the driver was last unloaded. */
	if (existing && existing != mlx4_plan_total(&plan))
		plan = plan_for(core, existing);
	if (!mlx4_plan_total(&plan))
		return 0;
	if (mlx4_plan_total(&plan) > MAX_VFS)
		return refuse(core, &plan, plan_fault(core, &plan), 0);
	core->pf = mlx4_pf_alloc(core, &plan);
	if (core->pf && existing)
		inherited_vfs_disable(core->pf);
	return core->pf ? 0 : -ENOMEM;
}

void mlx4_sriov_remove(struct mlx4_core *core)
{
	if (core->pf)
		pf_forget(core);
	if (core->has_vf_ports)
		devl_params_unregister(priv_to_devlink(core), &vf_ports_param, 1);
}

static int restart_with_vfs(struct mlx4_core *core, u8 count)
{
	struct mlx4_vf_plan plan = plan_for(core, count);
	const char *fault = plan_fault(core, &plan);
	struct mlx4_pf *pf;

	if (!mlx4_core_is_running(core))
		return refuse(core, &plan, "the card is restarting: try again", -EAGAIN);
	if (fault)
		return refuse(core, &plan, fault, -EINVAL);
	fault = mlx4_clients_in_use(core);
	if (fault)
		return refuse(core, &plan, fault, -EBUSY);
	pf = mlx4_pf_alloc(core, &plan);
	if (!pf)
		return -ENOMEM;

	mlx4_core_stop(core);
	core->pf = pf;
	if (mlx4_sriov_start(core))
		mlx4_core_start_or_retry(core);
	return core->pf ? count : -EIO;
}

static bool rdma_is_in_use(struct mlx4_core *core)
{
	const char *use;

	guard(mlx4_devlink)(core);
	use = mlx4_clients_in_use(core);
	if (use)
		dev_err(core->dev, "cannot remove the VFs: %s\n", use);
	return use;
}

int mlx4_sriov_configure(struct pci_dev *pdev, int count)
{
	struct mlx4_core *core = pci_get_drvdata(pdev);
	struct devlink *devlink = priv_to_devlink(core);
	int result = 0;

	if (!count) {
		if (vfs_are_taken(core) || rdma_is_in_use(core))
			return -EBUSY;
		vfs_unbind(core);
	}

	devl_lock(devlink);
	if (count) {
		result = core->pf ? -EBUSY : restart_with_vfs(core, count);
	} else {
		mlx4_core_stop(core);
		/* Another driver may have taken one meanwhile. */
		result = vfs_remove(core);
		if (!result)
			pf_forget(core);
		mlx4_core_start_or_retry(core);
	}
	devl_unlock(devlink);

	mlx4_sriov_bind_vfs(core);
	return result;
}
