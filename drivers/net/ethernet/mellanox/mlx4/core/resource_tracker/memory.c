// SPDX-License-Identifier: GPL-2.0
/* A VF's memory regions. */
#include "tracker.h"

static int region_check(struct mlx4_function *function, struct mlx4_object *mpt,
			const struct mlx4_mpt_entry *entry)
{
	u32 slots = function->core->profile.tables[MLX4_TABLE_MPT].entries;
	u64 offset = (u64)be32_to_cpu(entry->mtt_offset_high) << 32 |
		     be32_to_cpu(entry->mtt_offset_low);
	u32 owner = be32_get_bits(entry->domain, PD_OWNER);
	u32 flags = be32_to_cpu(entry->flags);
	int err;

	if (be32_to_cpu(entry->index) % slots != mpt->first)
		return -EINVAL;
	/* Windows are bound by work requests, which the PF does not see. */
	if (!(flags & MPT_REGION) || (be32_to_cpu(entry->domain) & MPT_FAST_REG &&
				      flags & MPT_BINDABLE))
		return -EPERM;
	if (owner && owner != function->number + 1)
		return -EPERM;
	if (flags & MPT_PHYSICAL)
		return 0;

	err = mlx4_object_need_entries(function, mpt, offset, be32_to_cpu(entry->mtt_count));
	/* A free region gets its pages from a work request. */
	if (err || FIELD_GET(MPT_STATUS, flags) == MPT_FREE)
		return err;
	return mlx4_object_need_pages(function, mpt, offset, be32_to_cpu(entry->page_shift),
				      be64_to_cpu(entry->start), be64_to_cpu(entry->length));
}

int mlx4_serve_create_mpt(struct mlx4_request *request)
{
	struct mlx4_object *mpt = request->object;
	struct mlx4_mpt_entry *entry = request->in;
	int err;

	err = region_check(request->function, mpt, entry);
	entry->qp = 0;
	entry->domain &= ~cpu_to_be32(PD_OWNER);
	return mlx4_object_hand_over(request, mpt, err,
				     &(struct mlx4_cmd){ .in = MLX4_BOX(*entry) });
}

/* To change a region, stock's driver takes it from the card and then reads it. */
int mlx4_serve_query_mpt(struct mlx4_request *request)
{
	const struct mlx4_object *mpt = request->object;
	size_t room;

	if (mpt->state == MLX4_OBJECT_ACTIVE)
		return mlx4_serve_query(request);
	if (!mpt->was_active)
		return -EINVAL;

	memcpy(request->out, mlx4_icm_entry(&request->core->tables[MLX4_TABLE_MPT], mpt->first,
					    &room), sizeof(struct mlx4_mpt_entry));
	return 0;
}
