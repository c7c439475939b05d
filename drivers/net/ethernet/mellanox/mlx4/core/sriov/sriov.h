/* SPDX-License-Identifier: GPL-2.0 */
/* What the rest of the core sees of SR-IOV: two roles, their stages, and the PCI driver's hooks. */
#ifndef MLX4_SRIOV_H
#define MLX4_SRIOV_H

#include "../core.h"

/* enable.c. The first three need the devlink lock, and the others must not have it. */
int mlx4_sriov_probe(struct mlx4_core *core);
int mlx4_sriov_start(struct mlx4_core *core);
void mlx4_sriov_remove(struct mlx4_core *core);
int mlx4_sriov_admit(struct pci_dev *pdev);
void mlx4_sriov_bind_vfs(struct mlx4_core *core);
void mlx4_sriov_unbind_vfs(struct mlx4_core *core);
int mlx4_sriov_configure(struct pci_dev *pdev, int count);

bool mlx4_next_vf(struct pci_dev *pf, struct pci_dev **vf);
unsigned int mlx4_vf_count(const struct mlx4_core *core);
int mlx4_pf_prepare(struct mlx4_core *core);
int mlx4_pf_create_vfs(struct mlx4_core *core);
int mlx4_pf_without_msix(struct mlx4_core *core);

/* pf.c */
extern const struct mlx4_role mlx4_pf_role;

int mlx4_pf_start(struct mlx4_core *core);
void mlx4_pf_stop(struct mlx4_core *core);
int mlx4_pf_serve(struct mlx4_core *core);
void mlx4_pf_withdraw(struct mlx4_core *core);

/* vf.c */
extern const struct mlx4_role mlx4_vf_role;

int mlx4_vf_caps_read(struct mlx4_core *core);
int mlx4_vf_counters_start(struct mlx4_core *core);
int mlx4_vf_ask_for(struct mlx4_core *core, enum mlx4_resource_kind kind, u32 count,
		    enum mlx4_qpn_use use, u32 *first);
void mlx4_vf_give_back(struct mlx4_core *core, enum mlx4_resource_kind kind, u32 first, u32 count);

/* vf_cache.c */
int mlx4_vf_cache_start(struct mlx4_core *core);
void mlx4_vf_cache_stop(struct mlx4_core *core);
int mlx4_vf_get(struct mlx4_core *core, enum mlx4_resource_kind kind, u32 count,
		enum mlx4_qpn_use use, u32 *first);
void mlx4_vf_put(struct mlx4_core *core, enum mlx4_resource_kind kind, u32 first, u32 count);

/* vf_rdma.c */
int mlx4_vf_narrow_rdma(struct mlx4_core *core, struct mlx4_rdma_caps *caps);
int mlx4_vf_proxy_get(struct mlx4_core_port *port, unsigned int which, u32 *qpn);
void mlx4_vf_proxy_put(struct mlx4_core *core, u32 qpn);
int mlx4_vf_set_member(struct mlx4_core *core, const struct mlx4_membership *membership, bool join);

/* vf_channel.c */
int mlx4_vf_channel_start(struct mlx4_core *core);
void mlx4_vf_channel_stop(struct mlx4_core *core);
int mlx4_vf_connect(struct mlx4_core *core);
void mlx4_vf_disconnect(struct mlx4_core *core);
int mlx4_vf_execute(struct mlx4_core *core, const struct mlx4_cmd *cmd);
void mlx4_vf_abort(struct mlx4_core *core);
void mlx4_vf_silence(struct mlx4_core *core);
const char *mlx4_vf_fault(struct mlx4_core *core);

#endif
