// SPDX-License-Identifier: GPL-2.0
/* A VF's QPs: their states, and the objects that their contexts name. */
#include "tracker.h"

/* The top bit of in_mod asks for an event when the send queue has drained. */
#define DRAIN_EVENT		BIT(31)
#define QUEUE_STRIDE_UNIT	16
#define PAGE_OFFSET_UNIT	64
#define MAX_MTU			5
/* With this a QP could talk to any QP1, past the relay. */
#define MANAGEMENT_QKEY		0x80010000

#define ANY_STATE	(MLX4_PHASE_INIT | MLX4_PHASE_RECEIVING | MLX4_PHASE_SENDING | \
			 MLX4_PHASE_DRAINED | MLX4_PHASE_BROKEN)

/* The card may also break a QP by itself, and then refuses what follows. */
static const struct transition {
	enum mlx4_opcode opcode;
	unsigned int from;
	enum mlx4_qp_phase to;		/* 0 for no change */
} transitions[] = {
	{ MLX4_OP_INIT2INIT_QP,	MLX4_PHASE_INIT },
	{ MLX4_OP_INIT2RTR_QP,	MLX4_PHASE_INIT,		MLX4_PHASE_RECEIVING },
	{ MLX4_OP_RTR2RTS_QP,	MLX4_PHASE_RECEIVING,	MLX4_PHASE_SENDING },
	{ MLX4_OP_RTS2RTS_QP,	MLX4_PHASE_SENDING },
	{ MLX4_OP_SQERR2RTS_QP,	MLX4_PHASE_SENDING | MLX4_PHASE_DRAINED, MLX4_PHASE_SENDING },
	{ MLX4_OP_RTS2SQD_QP,	MLX4_PHASE_SENDING,	MLX4_PHASE_DRAINED },
	{ MLX4_OP_SQD2SQD_QP,	MLX4_PHASE_DRAINED },
	{ MLX4_OP_SQD2RTS_QP,	MLX4_PHASE_DRAINED,	MLX4_PHASE_SENDING },
	{ MLX4_OP_2ERR_QP,	ANY_STATE,		MLX4_PHASE_BROKEN },
};

static void targets_count(struct mlx4_function *function, const struct mlx4_active_qp *active,
			  int change)
{
	for (size_t run = 0; run < ARRAY_SIZE(active->targets); run++)
		for (u32 i = 0; i < active->targets[run].count; i++)
			mlx4_object_find(function, MLX4_RESOURCE_QP, active->targets[run].first + i,
					 MLX4_OBJECT_ANY)->users += change;
}

/* The relay keeps a tunnel for each proxy that runs. */
static void proxy_note(struct mlx4_function *function, const struct mlx4_object *qp, bool runs)
{
	u32 offset = qp->first - mlx4_proxy_qpn(function->core, function->number);
	struct mlx4_vport *vport = &function->vports[offset % MLX4_MAX_PORTS];

	if (qp->qp->proxy && vport->port)
		mlx4_vport_set_proxy(vport, offset / MLX4_MAX_PORTS, runs);
}

void mlx4_active_qp_free(struct mlx4_function *function, struct mlx4_object *qp)
{
	if (!qp->qp)
		return;
	if (qp->qp->spreads)
		targets_count(function, qp->qp, -1);
	proxy_note(function, qp, false);
	kfree(qp->qp);
	qp->qp = NULL;
	qp->vport = NULL;
}

/* Else a VF could have its frames delivered to another function. */
static int targets_need(struct mlx4_function *function, struct mlx4_object *qp,
			const struct mlx4_qp_rss *rss)
{
	u32 count = BIT(be32_get_bits(rss->queues, RSS_LOG_QUEUES));
	bool udp = rss->fields & (RSS_UDP_IPV4 | RSS_UDP_IPV6);
	struct mlx4_qpn_run targets[] = {
		{ be32_get_bits(rss->queues, MLX4_NUMBER), count },
		{ be32_get_bits(rss->default_qpn, MLX4_NUMBER), 1 },
		{ be32_get_bits(rss->udp_first_qpn, MLX4_NUMBER), udp ? count : 0 },
	};

	if (count > function->core->card.caps.max_rss_queues || rss->toeplitz > 1)
		return -EINVAL;
	for (size_t run = 0; run < ARRAY_SIZE(targets); run++) {
		for (u32 i = 0; i < targets[run].count; i++)
			if (!IS_ALIGNED(targets[run].first, targets[run].count) ||
			    !mlx4_object_find(function, MLX4_RESOURCE_QP, targets[run].first + i,
					      MLX4_OBJECT_MAPPED | MLX4_OBJECT_ACTIVE))
				return -EINVAL;
	}
	memcpy(qp->qp->targets, targets, sizeof(targets));
	qp->qp->rss = *rss;
	qp->qp->spreads = true;
	targets_count(function, qp->qp, 1);
	return 0;
}

static bool run_is_on(struct mlx4_function *function, const struct mlx4_qpn_run *run,
		      const struct mlx4_vport *vport)
{
	for (u32 i = 0; i < run->count; i++) {
		const struct mlx4_object *target;

		target = mlx4_object_find(function, MLX4_RESOURCE_QP, run->first + i,
					  MLX4_OBJECT_ANY);
		if (target->vport && target->vport != vport)
			return false;
	}
	return true;
}

/* It is the target that filters VLANs, by the policy of its own port. */
static bool targets_stay_on_port(struct mlx4_function *function)
{
	const struct mlx4_object *qp;
	unsigned long qpn;

	xa_for_each(&function->objects[MLX4_RESOURCE_QP], qpn, qp)
		for (size_t run = 0; qp->vport && run < ARRAY_SIZE(qp->qp->targets); run++)
			if (!run_is_on(function, &qp->qp->targets[run], qp->vport))
				return false;
	return true;
}

static u32 queue_entries(u8 geometry)
{
	return BIT(FIELD_GET(QUEUE_LOG_ENTRIES, geometry));
}

static u32 queue_stride(u8 geometry)
{
	return QUEUE_STRIDE_UNIT << FIELD_GET(QUEUE_LOG_STRIDE_16, geometry);
}

static int ring_need(struct mlx4_function *function, struct mlx4_object *qp,
		     const struct mlx4_qp_context *context, bool receives)
{
	u32 start = be32_get_bits(context->recv_params, QP_PAGE_OFFSET_64) * PAGE_OFFSET_UNIT;
	u8 send = context->send_geometry, recv = context->recv_geometry;
	u32 size = queue_entries(send) * queue_stride(send);
	const struct mlx4_core *core = function->core;
	u8 service = qp->qp->service;

	/* Drivers give a send queue that no WQE would fit to some QPs that never send. */
	if (queue_entries(send) > core->card.caps.max_queue_entries ||
	    (queue_stride(send) < MLX4_SEND_BLOCK_SIZE && service != QP_SERVICE_XRC &&
	     service != QP_SERVICE_UD))
		return -EINVAL;

	/* An Ethernet QP that only sends has no memory behind the smallest receive queue. */
	if (receives && (recv || service != QP_SERVICE_RAW)) {
		if (queue_entries(recv) > core->card.caps.max_queue_entries ||
		    queue_stride(recv) > core->fw_caps.max_recv_wqe_size)
			return -EINVAL;
		size += queue_entries(recv) * queue_stride(recv);
	}
	return mlx4_object_need_ring(function, qp, &context->pages, start, size);
}

static int needs_take(struct mlx4_function *function, struct mlx4_object *qp,
		      const struct mlx4_qp_context *context)
{
	bool has_srq = be32_to_cpu(context->srq) & QP_HAS_SRQ;
	bool spreads = be32_to_cpu(context->flags) & QP_RSS;
	u32 xrcd = be32_to_cpu(context->xrcd);
	bool receives = !has_srq && !spreads && qp->qp->service != QP_SERVICE_XRC;
	int err;

	err = ring_need(function, qp, context, receives) ?:
	      mlx4_object_need(function, qp, MLX4_NEEDS_SEND_CQ, be32_to_cpu(context->send_cqn)) ?:
	      mlx4_object_need(function, qp, MLX4_NEEDS_RECV_CQ, be32_to_cpu(context->recv_cqn));
	if (!err && has_srq)
		err = mlx4_object_need(function, qp, MLX4_NEEDS_SRQ,
				       be32_get_bits(context->srq, MLX4_NUMBER));
	if (!err && xrcd)
		err = mlx4_object_need(function, qp, MLX4_NEEDS_XRCD, xrcd);
	if (!err && spreads)
		err = targets_need(function, qp, &context->rss);
	return err;
}

static __be32 number_of(const struct mlx4_object *object)
{
	return cpu_to_be32(object ? object->first : 0);
}

static int transport_police(struct mlx4_request *request, struct mlx4_object *qp,
			    struct mlx4_qp_context *context)
{
	const struct mlx4_fw_caps *caps = &request->core->fw_caps;
	u8 mtu = FIELD_GET(QP_MTU, context->message_size);
	struct mlx4_active_qp *active = qp->qp;

	if (active->proxy)
		context->qkey = cpu_to_be32(MLX4_TUNNEL_QKEYS + qp->first -
					    mlx4_proxy_qpn(request->core, 0));
	else if (be32_to_cpu(context->qkey) >= MLX4_TUNNEL_QKEYS ||
		 be32_to_cpu(context->qkey) == MANAGEMENT_QKEY)
		return -EPERM;
	if (active->service == QP_SERVICE_RAW)
		return 0;

	/* The card would keep more reads in the next QP's part of its table. */
	if (be32_get_bits(context->recv_params, QP_LOG_READS) > MLX4_LOG_READS_PER_QP)
		return -EINVAL;

	/* The vendor's VFs leave this to their PF. */
	if (request->opcode == MLX4_OP_RTR2RTS_QP && caps->roce_v2 && !context->roce_entropy)
		context->roce_entropy = mlx4_fw_connection_entropy(active->qpn, active->remote_qpn);
	if (request->opcode != MLX4_OP_INIT2RTR_QP)
		return 0;

	active->remote_qpn = be32_get_bits(context->remote_qpn, MLX4_NUMBER);
	active->roce_v2 = context->key_flags & QP_ROCE_V2;
	if (!in_range(mtu, 1, MAX_MTU) || (active->roce_v2 && !caps->roce_v2) ||
	    FIELD_GET(QP_LOG_MESSAGE, context->message_size) > ilog2(caps->max_message_size))
		return -EINVAL;
	return 0;
}

/* Whichever fields the card reads at this transition, it finds checked values in them. */
static int context_police(struct mlx4_request *request, struct mlx4_object *qp)
{
	struct mlx4_qp_context *context = &((struct mlx4_modify_qp *)request->in)->context;
	const struct mlx4_object *srq = qp->needs[MLX4_NEEDS_SRQ];
	const struct mlx4_active_qp *active = qp->qp;
	int err;

	if (context->rate_limit ||
	    (be32_to_cpu(context->eth_params) & QP_KEEP_FCS && !request->core->card.caps.keep_fcs))
		return -EPERM;

	be32p_replace_bits(&context->flags, active->service, QP_SERVICE);
	context->pdn &= cpu_to_be32(PD_NUMBER);
	context->uar = cpu_to_be32(active->uar);
	context->qpn = cpu_to_be32(active->qpn);
	context->send_cqn = number_of(qp->needs[MLX4_NEEDS_SEND_CQ]);
	context->recv_cqn = number_of(qp->needs[MLX4_NEEDS_RECV_CQ]);
	context->xrcd = number_of(qp->needs[MLX4_NEEDS_XRCD]);
	context->srq = number_of(srq) | be32_encode_bits(!!srq, QP_HAS_SRQ);
	context->send_geometry = active->send_geometry;
	context->recv_geometry = active->recv_geometry;
	context->recv_params &= ~cpu_to_be32(QP_PAGE_OFFSET_64 | QP_FIXED_PORT);
	context->recv_params |= active->page_offset;
	context->pages = active->pages;
	be32p_replace_bits(&context->flags, active->spreads, QP_RSS);
	if (active->spreads)
		context->rss = active->rss;

	err = transport_police(request, qp, context) ?: mlx4_path_police(request, qp);
	if (!err && request->opcode == MLX4_OP_INIT2RTR_QP && (active->spreads || qp->users))
		err = targets_stay_on_port(request->function) ? 0 : -EINVAL;
	return err;
}

static bool service_is_allowed(struct mlx4_function *function, u32 qpn, u8 service)
{
	if (mlx4_qpn_is_proxy(function, qpn))
		return service == QP_SERVICE_UD;
	return service == QP_SERVICE_RC || service == QP_SERVICE_UC || service == QP_SERVICE_UD ||
	       service == QP_SERVICE_XRC || service == QP_SERVICE_RAW;
}

static int qp_create(struct mlx4_request *request, u32 qpn)
{
	struct mlx4_function *function = request->function;
	struct mlx4_modify_qp *in = request->in;
	u8 service = be32_get_bits(in->context.flags, QP_SERVICE);
	u32 uar = be32_get_bits(in->context.uar, MLX4_NUMBER);
	struct mlx4_object *qp;
	int err;

	qp = mlx4_object_find(function, MLX4_RESOURCE_QP, qpn, MLX4_OBJECT_MAPPED);
	if (!qp || (qpn != qp->first && service != QP_SERVICE_XRC) ||
	    !mlx4_uar_takes_queues(request->core, uar))
		return -EINVAL;
	if (!service_is_allowed(function, qp->first, service))
		return -EPERM;
	qp->qp = kmalloc_obj(*qp->qp);
	if (!qp->qp)
		return -ENOMEM;

	*qp->qp = (struct mlx4_active_qp) {
		.state = MLX4_PHASE_INIT,
		.qpn = qpn,
		.uar = uar,
		.service = service,
		.proxy = mlx4_qpn_is_proxy(function, qp->first),
		.send_geometry = in->context.send_geometry,
		.recv_geometry = in->context.recv_geometry,
		.page_offset = in->context.recv_params & cpu_to_be32(QP_PAGE_OFFSET_64),
		.pages = in->context.pages,
	};
	err = needs_take(function, qp, &in->context) ?: context_police(request, qp);
	err = mlx4_object_hand_over(request, qp, err, &(struct mlx4_cmd){ .in = MLX4_BOX(*in) });
	if (err)
		mlx4_active_qp_free(function, qp);
	else if (qp->rules)
		mlx4_rules_sync(function);
	return err;
}

static int qp_advance(struct mlx4_request *request, struct mlx4_object *qp)
{
	struct mlx4_cmd cmd = { .in_mod = qp->qp->qpn };
	struct mlx4_vport *vport = qp->vport;
	struct mlx4_active_qp before = *qp->qp;
	int err = 0;

	if (request->opcode == MLX4_OP_RTS2SQD_QP)
		cmd.in_mod |= request->in_mod & DRAIN_EVENT;
	if (request->in) {
		cmd.in = MLX4_BOX_FOR(request->in, sizeof(struct mlx4_modify_qp));
		err = context_police(request, qp);
	}
	err = err ?: mlx4_request_run(request, &cmd);
	if (err) {
		qp->vport = vport;
		*qp->qp = before;
	}
	return err;
}

int mlx4_serve_modify_qp(struct mlx4_request *request)
{
	const struct transition *transition = transitions;
	u32 qpn = request->in_mod & ~DRAIN_EVENT;
	struct mlx4_object *qp;
	int err;

	if (request->opcode == MLX4_OP_RST2INIT_QP)
		return qp_create(request, qpn);

	while (transition->opcode != request->opcode)
		transition++;
	qp = mlx4_object_find(request->function, MLX4_RESOURCE_QP, qpn, MLX4_OBJECT_ACTIVE);
	if (!qp || !(qp->qp->state & transition->from))
		return -EINVAL;
	err = qp_advance(request, qp);
	if (err)
		return err;

	qp->qp->state = transition->to ?: qp->qp->state;
	if (request->opcode == MLX4_OP_INIT2RTR_QP)
		proxy_note(request->function, qp, true);
	if (qp->rules)
		mlx4_rules_sync(request->function);
	return 0;
}

int mlx4_serve_reset_qp(struct mlx4_request *request)
{
	struct mlx4_function *function = request->function;
	struct mlx4_object *qp = request->object;

	/* Its rules leave the card first, and come back if it runs again. */
	qp->vport = NULL;
	qp->qp->state = MLX4_PHASE_BROKEN;
	if (qp->rules)
		mlx4_rules_sync(function);
	return mlx4_object_take_back(function, qp, MLX4_CMD_TEARDOWN);
}

int mlx4_serve_query_qp(struct mlx4_request *request)
{
	struct mlx4_modify_qp *out = request->out;
	int err = mlx4_serve_query(request);

	if (!err)
		mlx4_paths_show(request->object, &out->context);
	return err;
}
