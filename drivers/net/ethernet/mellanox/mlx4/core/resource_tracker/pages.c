// SPDX-License-Identifier: GPL-2.0
/* A VF's translation entries. The card reads every address in them as one of the VF's own,
 * so the IOMMU confines it.
 */
#include "tracker.h"

#define PAGES_AT_ONCE	32
#define MAX_PAGE_SHIFT	31

/* Gives the entries from @first on that lie together in ICM, which are at most @count. */
static __be64 *entries_at(struct mlx4_core *core, u32 first, u32 *count)
{
	size_t room;
	__be64 *entries = mlx4_icm_entry(&core->tables[MLX4_TABLE_MTT], first, &room);

	*count = min_t(size_t, *count, room / sizeof(*entries));
	cond_resched();
	return entries;
}

/* They still hold the addresses of their last owner. */
void mlx4_pages_clear(struct mlx4_core *core, const struct mlx4_object *mtt)
{
	for (u32 done = 0, now; done < mtt->count; done += now) {
		__be64 *entries;

		now = mtt->count - done;
		entries = entries_at(core, mtt->first + done, &now);
		memset(entries, 0, now * sizeof(*entries));
	}
}

static bool pages_are_written(struct mlx4_core *core, u32 first, u32 count, unsigned int shift)
{
	for (u32 done = 0, now; done < count; done += now) {
		const __be64 *entries;

		now = count - done;
		entries = entries_at(core, first + done, &now);
		for (u32 i = 0; i < now; i++)
			if ((be64_to_cpu(entries[i]) & (BIT_ULL(shift) - 1)) != MTT_PRESENT)
				return false;
	}
	return true;
}

static const struct mlx4_object *run_find(struct mlx4_function *function, u64 first, u64 count)
{
	const struct mlx4_object *mtt;

	if (first > U32_MAX)
		return NULL;
	mtt = mlx4_object_find(function, MLX4_RESOURCE_MTT, first, MLX4_OBJECT_MAPPED);
	return mtt && count <= mtt->count - (first - mtt->first) ? mtt : NULL;
}

int mlx4_serve_write_mtt(struct mlx4_request *request)
{
	const struct mlx4_write_mtt *in = request->in;
	u64 first = be64_to_cpu(in->first);
	const struct mlx4_object *mtt;
	u32 count = request->in_mod;

	mtt = run_find(request->function, first, count);
	if (!mtt || count > MLX4_MTTS_PER_WRITE)
		return -EINVAL;
	/* They were checked when the card got them. */
	if (mtt->users)
		return -EBUSY;

	for (u32 done = 0; done < count; done += PAGES_AT_ONCE) {
		u32 now = min(count - done, PAGES_AT_ONCE);
		dma_addr_t pages[PAGES_AT_ONCE];

		for (u32 i = 0; i < now; i++)
			pages[i] = be64_to_cpu(in->pages[done + i]);
		mlx4_resource_write_mtt(request->core, first + done, pages, now);
	}
	return 0;
}

/* @offset is in bytes, into the card's table. The entries may hold anything. */
int mlx4_object_need_entries(struct mlx4_function *function, struct mlx4_object *object, u64 offset,
			     u64 count)
{
	if (offset % sizeof(u64) || !run_find(function, offset / sizeof(u64), count))
		return -EINVAL;
	return mlx4_object_need(function, object, MLX4_NEEDS_PAGES, offset / sizeof(u64));
}

/* For @size bytes, which begin within the first page where the low bits of @start say. */
int mlx4_object_need_pages(struct mlx4_function *function, struct mlx4_object *object, u64 offset,
			   u32 shift, u64 start, u64 size)
{
	struct mlx4_core *core = function->core;
	u64 count;
	int err;

	if (shift > MAX_PAGE_SHIFT || BIT_ULL(shift) < core->fw_caps.min_page_size ||
	    size > S64_MAX)
		return -EINVAL;
	count = size ? DIV_ROUND_UP(start % BIT_ULL(shift) + size, BIT_ULL(shift)) : 0;
	err = mlx4_object_need_entries(function, object, offset, count);
	if (err)
		return err;
	return pages_are_written(core, offset / sizeof(u64), count, shift) ? 0 : -EINVAL;
}

int mlx4_object_need_ring(struct mlx4_function *function, struct mlx4_object *object,
			  const struct mlx4_fw_pages *pages, u32 start, u64 size)
{
	u32 shift = MLX4_PAGE_SHIFT + FIELD_GET(PAGES_LOG_SIZE, pages->log_page_size);
	u64 offset = (u64)pages->mtt_offset_high << 32 | be32_to_cpu(pages->mtt_offset_low);

	return mlx4_object_need_pages(function, object, offset, shift, start, size);
}
