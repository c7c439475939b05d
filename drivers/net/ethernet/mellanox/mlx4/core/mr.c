// SPDX-License-Identifier: GPL-2.0
/* Protection domains, and the memory keys that are valid within one. */
#include "core.h"

int mlx4_pd_create(struct mlx4_card *card, u32 *pdn)
{
	return mlx4_number_get(to_core(card), MLX4_RESOURCE_PD, pdn);
}
EXPORT_SYMBOL_GPL(mlx4_pd_create);

void mlx4_pd_destroy(struct mlx4_card *card, u32 pdn)
{
	mlx4_number_put(to_core(card), MLX4_RESOURCE_PD, pdn);
}
EXPORT_SYMBOL_GPL(mlx4_pd_destroy);

int mlx4_dma_key_create(struct mlx4_card *card, u32 pdn, u32 *key)
{
	struct mlx4_core *core = to_core(card);
	u32 index;
	int err;

	err = mlx4_number_get(core, MLX4_RESOURCE_MPT, &index);
	if (err)
		return err;
	err = mlx4_fw_create_dma_mpt(core, index, pdn);
	if (err)
		mlx4_number_put(core, MLX4_RESOURCE_MPT, index);
	else
		*key = rol32(index, MLX4_KEY_ROTATION);
	return err;
}
EXPORT_SYMBOL_GPL(mlx4_dma_key_create);

void mlx4_dma_key_destroy(struct mlx4_card *card, u32 key)
{
	u32 index = ror32(key, MLX4_KEY_ROTATION);

	mlx4_fw_destroy_mpt(to_core(card), index);
	mlx4_number_put(to_core(card), MLX4_RESOURCE_MPT, index);
}
EXPORT_SYMBOL_GPL(mlx4_dma_key_destroy);
