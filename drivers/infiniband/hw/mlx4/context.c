// SPDX-License-Identifier: GPL-2.0
/* A program's hold on the device, and the pages of the card that it maps. */
#include "ib.h"

/* Offsets for mmap(), in pages. */
enum {
	PAGE_DOORBELLS,
	PAGE_BLUEFLAME,
	PAGE_CLOCK = 3,
};

static int context_answer(struct mlx4_ib_dev *dev, struct ib_udata *udata)
{
	struct mlx4_ib_alloc_ucontext_resp_v3 old = {
		.qp_tab_size = dev->caps.qp_table_size,
		.bf_reg_size = dev->caps.blueflame_size,
		.bf_regs_per_page = dev->caps.blueflames_per_page,
	};
	struct mlx4_ib_alloc_ucontext_resp new = {
		.dev_caps = MLX4_USER_DEV_CAP_LARGE_CQE,
		.qp_tab_size = old.qp_tab_size,
		.bf_reg_size = old.bf_reg_size,
		.bf_regs_per_page = old.bf_regs_per_page,
		.cqe_size = dev->card->caps.cqe_stride,
	};

	if (dev->ib.ops.uverbs_abi_ver == MLX4_IB_UVERBS_ABI_VERSION)
		return ib_respond_udata(udata, new);
	return ib_respond_udata(udata, old);
}

static int mlx4_ib_context_create(struct ib_ucontext *ibcontext, struct ib_udata *udata)
{
	struct mlx4_ib_context *context = to_context(ibcontext);
	struct mlx4_ib_dev *dev = to_dev(ibcontext->device);
	int err;

	if (READ_ONCE(dev->dead))
		return -EIO;
	err = context_answer(dev, udata) ?: mlx4_uar_create(dev->card, &context->uar);
	if (err)
		return err;
	mutex_init(&context->lock);
	xa_init(&context->record_pages);
	atomic_inc(&dev->programs);
	return 0;
}

static void mlx4_ib_context_destroy(struct ib_ucontext *ibcontext)
{
	struct mlx4_ib_dev *dev = to_dev(ibcontext->device);

	mlx4_uar_destroy(dev->card, &to_context(ibcontext)->uar);
	atomic_dec(&dev->programs);
}

/* With this, the RDMA core takes the device from programs and does not wait for them. */
static void mlx4_ib_context_orphan(struct ib_ucontext *ibcontext)
{
}

static int mlx4_ib_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma)
{
	const struct mlx4_uar *uar = &to_context(ibcontext)->uar;
	phys_addr_t address = 0;
	pgprot_t protection;

	if (vma->vm_pgoff == PAGE_DOORBELLS) {
		address = uar->doorbells;
	} else if (vma->vm_pgoff == PAGE_BLUEFLAME) {
		address = uar->blueflame;
	} else if (vma->vm_pgoff == PAGE_CLOCK) {
		if (vma->vm_flags & (VM_WRITE | VM_EXEC))
			return -EPERM;
		vm_flags_clear(vma, VM_MAYWRITE);
		address = to_dev(ibcontext->device)->caps.clock;
	}
	if (!address)
		return -EINVAL;

	protection = vma->vm_pgoff == PAGE_BLUEFLAME ? pgprot_writecombine(vma->vm_page_prot) :
						       pgprot_noncached(vma->vm_page_prot);
	return rdma_user_mmap_io(ibcontext, vma, PHYS_PFN(address), PAGE_SIZE, protection, NULL);
}

const struct ib_device_ops mlx4_ib_context_ops = {
	.alloc_ucontext = mlx4_ib_context_create,
	.dealloc_ucontext = mlx4_ib_context_destroy,
	.disassociate_ucontext = mlx4_ib_context_orphan,
	.mmap = mlx4_ib_mmap,
	INIT_RDMA_OBJ_SIZE(ib_ucontext, mlx4_ib_context, ib),
};
