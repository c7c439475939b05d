// SPDX-License-Identifier: GPL-2.0
/* A VF's EQs, CQs and shared receive queues. */
#include "tracker.h"

#define SRQ_STRIDE_UNIT		16
#define SRQ_PAGE_OFFSET_UNIT	64

int mlx4_serve_create_eq(struct mlx4_request *request)
{
	struct mlx4_function *function = request->function;
	const struct mlx4_eq_context *in = request->in;
	struct mlx4_eq_context context = {
		.flags = (in->flags & cpu_to_be32(EQ_COLLAPSED | EQ_IGNORE_OVERRUN)) |
			 be32_encode_bits(EQ_ARMED, EQ_STATE),
		.log_entries = in->log_entries & EQ_LOG_ENTRIES,
		.usecs = in->usecs,
		.events = in->events,
		.interrupt = in->interrupt & cpu_to_be32(EQ_INTERRUPT),
		.pages = in->pages,
	};
	u64 size = (u64)request->core->profile.eqe.stride << context.log_entries;
	struct mlx4_cmd cmd = { .in = MLX4_BOX(context) };
	struct mlx4_object *eq;
	int err;

	if (request->in_mod < function->eqs.reserved || request->in_mod >= function->eqs.max ||
	    be32_to_cpu(context.interrupt) >= function->vectors)
		return -EINVAL;
	eq = mlx4_object_add(function, MLX4_RESOURCE_EQ, request->in_mod, 1);
	if (IS_ERR(eq))
		return PTR_ERR(eq);

	err = mlx4_object_need_ring(function, eq, &context.pages, 0, size);
	err = mlx4_object_hand_over(request, eq, err, &cmd);
	if (err)
		mlx4_object_remove(function, eq);
	return err;
}

static int cq_need_ring(struct mlx4_function *function, struct mlx4_object *cq,
			const struct mlx4_cq_context *context)
{
	u64 entries = BIT_ULL(be32_get_bits(context->size_and_uar, CQ_LOG_ENTRIES));

	if (entries > function->core->card.caps.max_cq_entries)
		return -EINVAL;
	return mlx4_object_need_ring(function, cq, &context->pages,
				     be16_to_cpu(context->page_offset),
				     entries * function->core->profile.cqe.stride);
}

int mlx4_serve_create_cq(struct mlx4_request *request)
{
	struct mlx4_function *function = request->function;
	const struct mlx4_cq_context *in = request->in;
	struct mlx4_cq_context context = {
		.flags = in->flags & cpu_to_be32(CQ_COLLAPSED | CQ_IGNORE_OVERRUN),
		.page_offset = in->page_offset & cpu_to_be16(CQ_PAGE_OFFSET),
		.size_and_uar = in->size_and_uar,
		.usecs = in->usecs,
		.frames = in->frames,
		.eqn = in->eqn,
		.pages = in->pages,
		.record = in->record,
	};
	struct mlx4_cmd cmd = { .op_mod = request->op_mod, .in = MLX4_BOX(context) };
	struct mlx4_object *cq = request->object;
	int err;

	if (request->op_mod > (request->core->fw_caps.host_fills_cq ? CQ_FILLED_BY_HOST : 0) ||
	    !mlx4_uar_takes_queues(request->core, be32_get_bits(context.size_and_uar, CQ_UAR)) ||
	    !IS_ALIGNED(be64_to_cpu(context.record), sizeof(u64)))
		return -EINVAL;
	err = cq_need_ring(function, cq, &context) ?:
	      mlx4_object_need(function, cq, MLX4_NEEDS_EQ, context.eqn);
	return mlx4_object_hand_over(request, cq, err, &cmd);
}

static int cq_resize(struct mlx4_request *request, struct mlx4_object *cq)
{
	const struct mlx4_cq_context *in = request->in;
	struct mlx4_cq_context context = {
		.page_offset = in->page_offset & cpu_to_be16(CQ_PAGE_OFFSET),
		.size_and_uar = in->size_and_uar & cpu_to_be32(CQ_LOG_ENTRIES),
		.pages = in->pages,
	};
	struct mlx4_object trial = {};
	int err;

	err = cq_need_ring(request->function, &trial, &context) ?:
	      mlx4_run_for(request, .op_mod = CQ_MODIFY_SIZE, .in_mod = cq->first,
			   .in = MLX4_BOX(context));
	if (!err)
		swap(cq->needs[MLX4_NEEDS_PAGES], trial.needs[MLX4_NEEDS_PAGES]);
	mlx4_object_drop_needs(&trial);
	return err;
}

int mlx4_serve_modify_cq(struct mlx4_request *request)
{
	const struct mlx4_cq_context *in = request->in;
	struct mlx4_cq_context context = { .usecs = in->usecs, .frames = in->frames };
	struct mlx4_object *cq = request->object;

	if (request->op_mod > CQ_MODIFY_MODERATION)
		return -EINVAL;
	if (request->op_mod == CQ_MODIFY_SIZE)
		return cq_resize(request, cq);
	return mlx4_run_for(request, .op_mod = CQ_MODIFY_MODERATION, .in_mod = cq->first,
			    .in = MLX4_BOX(context));
}

static int srq_check(struct mlx4_function *function, struct mlx4_object *srq,
		     struct mlx4_srq_context *context)
{
	u32 cqn = be32_get_bits(context->offset_and_cqn, MLX4_NUMBER);
	u32 start = be32_get_bits(context->offset_and_cqn, SRQ_PAGE_OFFSET_64) *
		    SRQ_PAGE_OFFSET_UNIT;
	u32 entries = BIT(be32_get_bits(context->size_and_number, SRQ_LOG_ENTRIES));
	u32 stride = SRQ_STRIDE_UNIT << FIELD_GET(SRQ_LOG_STRIDE_16, context->log_stride_16);
	int err;

	if (be32_get_bits(context->size_and_number, MLX4_NUMBER) != srq->first ||
	    stride > function->core->fw_caps.max_recv_wqe_size ||
	    entries > function->core->fw_caps.max_srq_entries)
		return -EINVAL;
	err = mlx4_object_need_ring(function, srq, &context->pages, start, entries * stride);
	if (!cqn)
		context->xrcd = cpu_to_be16(function->core->fw_caps.reserved_xrcds);
	if (err || !cqn)
		return err;
	/* Under XRC it has a CQ and a domain of its own. */
	return mlx4_object_need(function, srq, MLX4_NEEDS_RECV_CQ, cqn) ?:
	       mlx4_object_need(function, srq, MLX4_NEEDS_XRCD, be16_to_cpu(context->xrcd));
}

int mlx4_serve_create_srq(struct mlx4_request *request)
{
	struct mlx4_srq_context *context = request->in;
	struct mlx4_object *srq = request->object;

	context->pdn &= cpu_to_be32(PD_NUMBER);
	return mlx4_object_hand_over(request, srq, srq_check(request->function, srq, context),
				     &(struct mlx4_cmd){ .in = MLX4_BOX(*context) });
}

int mlx4_serve_arm_srq(struct mlx4_request *request)
{
	return mlx4_run_for(request, .in_mod = request->object->first,
			    .in_param = lower_16_bits(request->in_param));
}
