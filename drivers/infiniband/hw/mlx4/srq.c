// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues. */
#include "ib.h"

#define MIN_STRIDE	(2 * MLX4_WQE_UNIT)

static struct mlx4_wqe_shared *entry_at(const struct mlx4_ib_srq *srq, u32 index)
{
	return mlx4_buffer_at(&srq->memory.buffer, (size_t)index << srq->shift);
}

static void srq_event(struct mlx4_srq *hw, bool broken)
{
	struct ib_srq *ibsrq = &container_of(hw, struct mlx4_ib_srq, hw)->ib;
	struct ib_event event = {
		.device = ibsrq->device,
		.event = broken ? IB_EVENT_SRQ_ERR : IB_EVENT_SRQ_LIMIT_REACHED,
		.element.srq = ibsrq,
	};

	if (ibsrq->event_handler)
		ibsrq->event_handler(&event, ibsrq->srq_context);
}

static int program_memory_take(struct mlx4_ib_srq *srq, size_t size, struct ib_udata *udata)
{
	struct mlx4_ib_create_srq request;

	/* No driver gives an SRQ larger pages. */
	return ib_copy_validate_udata_in(udata, request, db_addr) ?:
	       mlx4_ib_memory_pin(to_dev(srq->ib.device), &srq->memory, request.buf_addr, size,
				  PAGE_SIZE) ?:
	       mlx4_ib_memory_pin_record(context_of(udata), &srq->memory, request.db_addr,
					 sizeof(__be32));
}

static int kernel_memory_take(struct mlx4_ib_srq *srq, size_t size)
{
	u32 segments = BIT(srq->shift) / MLX4_WQE_UNIT - 1;
	int err;

	srq->wr_ids = kvzalloc_objs(*srq->wr_ids, srq->entries);
	if (!srq->wr_ids)
		return -ENOMEM;
	err = mlx4_ib_memory_alloc(to_dev(srq->ib.device), &srq->memory, size, true);
	if (err)
		return err;

	for (u32 i = 0; i < srq->entries; i++) {
		struct mlx4_wqe_shared *entry = entry_at(srq, i);

		entry->next = cpu_to_be16((i + 1) % srq->entries);
		for (u32 j = 0; j < segments; j++)
			entry->data[j].key = cpu_to_be32(MLX4_WQE_KEY_END_OF_LIST);
	}
	srq->last_free = srq->entries - 1;
	return 0;
}

static void srq_free(struct mlx4_ib_srq *srq)
{
	mlx4_ib_memory_free(to_dev(srq->ib.device), &srq->memory);
	kvfree(srq->wr_ids);
}

static int mlx4_ib_srq_destroy(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	mlx4_srq_stop(card_of(ibsrq->device), &to_srq(ibsrq)->hw);
	srq_free(to_srq(ibsrq));
	return 0;
}

static int srq_start(struct mlx4_ib_srq *srq, const struct ib_srq_init_attr *init)
{
	struct mlx4_ib_dev *dev = to_dev(srq->ib.device);
	struct mlx4_srq_attr attr = {
		.pdn = to_pd(srq->ib.pd)->pdn,
		.entries = srq->entries,
		.stride = BIT(srq->shift),
		.xrcd = dev->caps.no_xrcd,
		.mtt = srq->memory.buffer.mtt,
		.record = srq->memory.record_dma,
	};

	if (init->srq_type == IB_SRQT_XRC) {
		attr.cqn = to_cq(init->ext.cq)->hw.cqn;
		attr.xrcd = to_xrcd(init->ext.xrc.xrcd)->number;
	}
	srq->hw.on_event = srq_event;
	return mlx4_srq_start(dev->card, &srq->hw, &attr);
}

static int mlx4_ib_srq_create(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
			      struct ib_udata *udata)
{
	const struct ib_device_attr *limits = &ibsrq->device->attrs;
	struct mlx4_ib_create_srq_resp response = {};
	struct mlx4_ib_srq *srq = to_srq(ibsrq);
	size_t size;
	int err;

	if (init->srq_type != IB_SRQT_BASIC && (init->srq_type != IB_SRQT_XRC || !udata))
		return -EOPNOTSUPP;
	if (init->attr.max_wr > limits->max_srq_wr || init->attr.max_sge > limits->max_srq_sge)
		return -EINVAL;

	spin_lock_init(&srq->lock);
	/* The card follows the list to its end, so that entry is never posted. */
	srq->entries = roundup_pow_of_two(init->attr.max_wr + 1);
	srq->max_sge = init->attr.max_sge;
	srq->shift = order_base_2(max_t(u32, (1 + srq->max_sge) * MLX4_WQE_UNIT, MIN_STRIDE));
	size = (size_t)srq->entries << srq->shift;
	err = udata ? program_memory_take(srq, size, udata) : kernel_memory_take(srq, size);
	err = err ?: srq_start(srq, init);
	if (err) {
		srq_free(srq);
		return err;
	}

	init->attr.max_wr = srq->entries - 1;
	ibsrq->ext.xrc.srq_num = srq->hw.srqn;
	response.srqn = srq->hw.srqn;
	err = udata ? ib_respond_udata(udata, response) : 0;
	if (err)
		mlx4_ib_srq_destroy(ibsrq, udata);
	return err;
}

static int mlx4_ib_srq_modify(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
			      enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	struct mlx4_ib_srq *srq = to_srq(ibsrq);

	if (mask & ~IB_SRQ_LIMIT || (mask && attr->srq_limit >= srq->entries))
		return -EINVAL;
	return mask ? mlx4_srq_set_limit(card_of(ibsrq->device), &srq->hw, attr->srq_limit) : 0;
}

static int mlx4_ib_srq_query(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct mlx4_ib_srq *srq = to_srq(ibsrq);
	u16 limit;
	int err;

	err = mlx4_srq_read_limit(card_of(ibsrq->device), &srq->hw, &limit);
	if (err)
		return err;
	attr->max_wr = srq->entries - 1;
	attr->max_sge = srq->max_sge;
	attr->srq_limit = limit;
	return 0;
}

static int post_one(struct mlx4_ib_srq *srq, const struct ib_recv_wr *wr)
{
	struct mlx4_wqe_shared *entry = entry_at(srq, srq->first_free);

	if (unlikely((u32)wr->num_sge > srq->max_sge))
		return -EINVAL;
	if (unlikely(srq->first_free == srq->last_free))
		return -ENOMEM;
	mlx4_ib_scatter(entry->data, wr, srq->max_sge);
	srq->wr_ids[srq->first_free] = wr->wr_id;
	srq->first_free = be16_to_cpu(entry->next);
	srq->posted++;
	return 0;
}

static int mlx4_ib_srq_post(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			    const struct ib_recv_wr **bad_wr)
{
	struct mlx4_ib_srq *srq = to_srq(ibsrq);
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&srq->lock, flags);
	while (wr && !(err = post_one(srq, wr)))
		wr = wr->next;
	if (unlikely(err))
		*bad_wr = wr;
	/* The card reads the entries as soon as the record counts them. */
	dma_wmb();
	WRITE_ONCE(*srq->memory.record, cpu_to_be32(srq->posted));
	spin_unlock_irqrestore(&srq->lock, flags);
	return err;
}

/* Frees an entry, and gives its request's id. Interrupts are off. */
u64 mlx4_ib_srq_complete(struct mlx4_ib_srq *srq, u16 index)
{
	u64 wr_id;

	index &= srq->entries - 1;
	spin_lock(&srq->lock);
	wr_id = srq->wr_ids[index];
	entry_at(srq, srq->last_free)->next = cpu_to_be16(index);
	srq->last_free = index;
	spin_unlock(&srq->lock);
	return wr_id;
}

const struct ib_device_ops mlx4_ib_srq_ops = {
	.create_srq = mlx4_ib_srq_create,
	.modify_srq = mlx4_ib_srq_modify,
	.query_srq = mlx4_ib_srq_query,
	.destroy_srq = mlx4_ib_srq_destroy,
	.post_srq_recv = mlx4_ib_srq_post,
	INIT_RDMA_OBJ_SIZE(ib_srq, mlx4_ib_srq, ib),
};
