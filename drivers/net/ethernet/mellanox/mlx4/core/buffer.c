// SPDX-License-Identifier: GPL-2.0
/* The memory of a queue in single pages, and runs of translation entries. */
#include <linux/dma-mapping.h>
#include <linux/mlx4/verbs.h>

#include "core.h"

int mlx4_mtt_create(struct mlx4_card *card, struct mlx4_mtt *mtt, u32 count, u8 page_shift)
{
	struct mlx4_core *core = to_core(card);

	if (!count || count > core->resources[MLX4_RESOURCE_MTT].total)
		return -ENOMEM;
	mtt->count = count;
	mtt->page_shift = page_shift;
	return core->role->get(core, MLX4_RESOURCE_MTT, count, MLX4_QPN_PLAIN, &mtt->first);
}
EXPORT_SYMBOL_GPL(mlx4_mtt_create);

void mlx4_mtt_destroy(struct mlx4_card *card, const struct mlx4_mtt *mtt)
{
	to_core(card)->role->put(to_core(card), MLX4_RESOURCE_MTT, mtt->first, mtt->count);
}
EXPORT_SYMBOL_GPL(mlx4_mtt_destroy);

int mlx4_mtt_fill(struct mlx4_card *card, const struct mlx4_mtt *mtt, u32 from,
		  const dma_addr_t *pages, u32 count)
{
	if (WARN_ON(from + count > mtt->count))
		return -EINVAL;
	return to_core(card)->role->write_mtt(to_core(card), mtt->first + from, pages, count);
}
EXPORT_SYMBOL_GPL(mlx4_mtt_fill);

static int pages_alloc(struct device *dev, struct mlx4_buffer *buffer)
{
	buffer->pages = kvzalloc_objs(*buffer->pages, buffer->mtt.count);
	buffer->dma = kvzalloc_objs(*buffer->dma, buffer->mtt.count);
	if (!buffer->pages || !buffer->dma)
		return -ENOMEM;

	for (u32 i = 0; i < buffer->mtt.count; i++) {
		buffer->pages[i] = dma_alloc_coherent(dev, PAGE_SIZE, &buffer->dma[i], GFP_KERNEL);
		if (!buffer->pages[i])
			return -ENOMEM;
	}
	return 0;
}

int mlx4_buffer_create(struct mlx4_card *card, struct mlx4_buffer *buffer, size_t size)
{
	int err;

	err = mlx4_mtt_create(card, &buffer->mtt, DIV_ROUND_UP(size, PAGE_SIZE), PAGE_SHIFT);
	if (err)
		return err;
	err = pages_alloc(&card->pdev->dev, buffer) ?:
	      mlx4_mtt_fill(card, &buffer->mtt, 0, buffer->dma, buffer->mtt.count);
	if (err)
		mlx4_buffer_destroy(card, buffer);
	return err;
}
EXPORT_SYMBOL_GPL(mlx4_buffer_create);

void mlx4_buffer_destroy(struct mlx4_card *card, struct mlx4_buffer *buffer)
{
	mlx4_mtt_destroy(card, &buffer->mtt);
	for (u32 i = 0; buffer->pages && i < buffer->mtt.count && buffer->pages[i]; i++)
		dma_free_coherent(&card->pdev->dev, PAGE_SIZE, buffer->pages[i], buffer->dma[i]);
	kvfree(buffer->pages);
	kvfree(buffer->dma);
}
EXPORT_SYMBOL_GPL(mlx4_buffer_destroy);

void mlx4_buffer_mark_empty(struct mlx4_buffer *buffer)
{
	for (u32 i = 0; i < buffer->mtt.count; i++)
		memset(buffer->pages[i], MLX4_EMPTY_ENTRY_BYTE, PAGE_SIZE);
}
EXPORT_SYMBOL_GPL(mlx4_buffer_mark_empty);
