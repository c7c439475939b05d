// SPDX-License-Identifier: GPL-2.0
/* Doorbells. BAR 2 holds the user access regions (UARs), then a BlueFlame page for each. */
#include "core.h"

#define UAR_BAR			2

#define UAR_SEND_DOORBELL	0x14
#define UAR_CQ_DOORBELL		0x20
#define UAR_EQ_DOORBELLS	0x800

#define NO_SLOT			U32_MAX

static size_t uar_offset(struct mlx4_core *core, u32 uar)
{
	size_t offset = (size_t)uar << (MLX4_PAGE_SHIFT + core->profile.log_uar_pages);

	/* A VF's BAR may be smaller than its range of numbers, which then wraps. */
	return offset % core->uars.size;
}

static void __iomem *uar_page(struct mlx4_core *core, u32 uar)
{
	return core->uars.pages + uar_offset(core, uar);
}

phys_addr_t mlx4_uar_address(struct mlx4_core *core, u32 uar)
{
	return pci_resource_start(core->card.pdev, UAR_BAR) + uar_offset(core, uar);
}

void __iomem *mlx4_uar_send_doorbell(struct mlx4_core *core, u32 uar)
{
	return uar_page(core, uar) + UAR_SEND_DOORBELL;
}

void __iomem *mlx4_uar_eq_doorbell(struct mlx4_core *core, u32 eqn)
{
	return uar_page(core, eqn / MLX4_EQS_PER_UAR) + UAR_EQ_DOORBELLS +
	       eqn % MLX4_EQS_PER_UAR * sizeof(u64);
}

void __iomem *mlx4_uar_cq_doorbell(struct mlx4_core *core)
{
	return uar_page(core, core->uars.own) + UAR_CQ_DOORBELL;
}

static bool blueflame_get(struct mlx4_core *core, struct mlx4_doorbell *doorbell)
{
	const struct mlx4_fw_caps *caps = &core->fw_caps;
	struct mlx4_uars *uars = &core->uars;

	guard(mutex)(&uars->lock);
	for (unsigned int page = 0; page < MLX4_BLUEFLAME_PAGES; page++) {
		unsigned long *used = &uars->blueflame[page].used;
		u32 *uar = &uars->blueflame[page].uar;
		u32 index = find_first_zero_bit(used, caps->blueflame_per_page);

		if (index == caps->blueflame_per_page)
			continue;
		if (!*uar && mlx4_number_get(core, MLX4_RESOURCE_UAR, uar))
			return false;

		__set_bit(index, used);
		doorbell->uar = *uar;
		doorbell->slot = page * BITS_PER_LONG + index;
		doorbell->blueflame = uars->blueflame_pages + *uar * MLX4_PAGE_SIZE +
				      index * caps->blueflame_size;
		doorbell->blueflame_size = caps->blueflame_size / 2;
		return true;
	}
	return false;
}

void mlx4_doorbell_get(struct mlx4_card *card, struct mlx4_doorbell *doorbell)
{
	struct mlx4_core *core = to_core(card);

	if (!core->uars.blueflame_pages || !blueflame_get(core, doorbell))
		*doorbell = (struct mlx4_doorbell){ .uar = core->uars.own, .slot = NO_SLOT };
	doorbell->send = mlx4_uar_send_doorbell(core, doorbell->uar);
}
EXPORT_SYMBOL_GPL(mlx4_doorbell_get);

void mlx4_doorbell_put(struct mlx4_card *card, struct mlx4_doorbell *doorbell)
{
	struct mlx4_uars *uars = &to_core(card)->uars;

	guard(mutex)(&uars->lock);
	if (doorbell->slot != NO_SLOT)
		__clear_bit(doorbell->slot % BITS_PER_LONG,
			    &uars->blueflame[doorbell->slot / BITS_PER_LONG].used);
}
EXPORT_SYMBOL_GPL(mlx4_doorbell_put);

int mlx4_uars_start(struct mlx4_core *core)
{
	struct mlx4_bar_range range = { .bar = UAR_BAR };
	struct mlx4_uars *uars = &core->uars;
	struct pci_dev *pdev = core->card.pdev;
	int err;

	range.size = min(core->fw_caps.uar.max * MLX4_PAGE_SIZE << core->profile.log_uar_pages,
			 pci_resource_len(pdev, UAR_BAR));
	uars->size = range.size;
	uars->pages = mlx4_bar_range_map(core, &range);
	if (!uars->pages)
		return -ENODEV;
	err = mlx4_number_get(core, MLX4_RESOURCE_UAR, &uars->own);
	if (err) {
		iounmap(uars->pages);
		return err;
	}

	uars->blueflame_pages = NULL;
	if (core->card.caps.blueflame && pci_resource_len(pdev, UAR_BAR) / 2 >= range.size)
		uars->blueflame_pages = ioremap_wc(pci_resource_start(pdev, UAR_BAR) + range.size,
						   range.size);
	core->card.caps.blueflame = uars->blueflame_pages;
	return 0;
}

void mlx4_uars_stop(struct mlx4_core *core)
{
	struct mlx4_uars *uars = &core->uars;

	for (unsigned int page = 0; page < MLX4_BLUEFLAME_PAGES; page++)
		if (uars->blueflame[page].uar)
			mlx4_number_put(core, MLX4_RESOURCE_UAR, uars->blueflame[page].uar);
	memset(uars->blueflame, 0, sizeof(uars->blueflame));
	mlx4_number_put(core, MLX4_RESOURCE_UAR, uars->own);
	if (uars->blueflame_pages)
		iounmap(uars->blueflame_pages);
	iounmap(uars->pages);
}
