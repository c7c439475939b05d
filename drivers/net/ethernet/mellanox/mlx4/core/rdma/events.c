// SPDX-License-Identifier: GPL-2.0
/* Events about the QPs, SRQs and ports of RDMA. All of it runs in an interrupt. */
#include "../core.h"
#include "../fw/eqe.h"
#include "../fw/rdma.h"

static u32 queue_number(const struct mlx4_eqe *eqe)
{
	return be32_get_bits(eqe->queue.number, MLX4_EQE_NUMBER);
}

static bool qp_event(struct mlx4_core *core, const struct mlx4_eqe *eqe, enum mlx4_qp_event event)
{
	struct mlx4_qp *qp = xa_load(&core->qps, queue_number(eqe) & ~MLX4_QPN_XRC_TARGET);

	if (!qp || !qp->on_event)
		return false;
	qp->on_event(qp, event);
	return true;
}

static bool srq_event(struct mlx4_core *core, const struct mlx4_eqe *eqe)
{
	struct mlx4_srq *srq = xa_load(&core->srqs, queue_number(eqe));

	if (srq)
		srq->on_event(srq, eqe->type == MLX4_EQE_SRQ_FATAL);
	return srq;
}

static unsigned int port_changes(const struct mlx4_eqe *eqe)
{
	u32 info = be32_to_cpu(eqe->management.changes);

	switch (eqe->subtype) {
	case MLX4_EQE_PORT_INFO:
		return (info & MLX4_EQE_NEW_LID ? MLX4_CHANGED_LID : 0) |
		       (info & MLX4_EQE_NEW_PREFIX ? MLX4_CHANGED_GIDS : 0) |
		       (info & MLX4_EQE_REREGISTER ? MLX4_CHANGED_MANAGER : 0);
	case MLX4_EQE_GUID_TABLE:
		return MLX4_CHANGED_GIDS;
	case MLX4_EQE_PKEY_TABLE:
		return MLX4_CHANGED_PKEYS;
	case MLX4_EQE_LANE_TABLE:
		return MLX4_CHANGED_LANES;
	default:
		return 0;
	}
}

static void port_event(struct mlx4_core *core, const struct mlx4_eqe *eqe)
{
	struct mlx4_port_change change = { .what = port_changes(eqe) };

	if (!change.what || !in_range(eqe->management.port, 1, core->card.num_ports))
		return;
	change.port = core->card.ports[eqe->management.port - 1];
	atomic_notifier_call_chain(&core->card.events, MLX4_EVENT_PORT_CHANGE, &change);
}

bool mlx4_rdma_event_deliver(struct mlx4_core *core, const struct mlx4_eqe *eqe)
{
	switch (eqe->type) {
	case MLX4_EQE_PATH_MIGRATED:
		return qp_event(core, eqe, MLX4_QP_MIGRATED);
	case MLX4_EQE_MIGRATION_FAILED:
		return qp_event(core, eqe, MLX4_QP_MIGRATION_FAILED);
	case MLX4_EQE_CONNECTED:
		return qp_event(core, eqe, MLX4_QP_CONNECTED);
	case MLX4_EQE_SEND_QUEUE_DRAINED:
		return qp_event(core, eqe, MLX4_QP_SENDS_DRAINED);
	case MLX4_EQE_SRQ_LAST_WQE:
		return qp_event(core, eqe, MLX4_QP_LAST_RECEIVE);
	case MLX4_EQE_QP_FATAL:
		return qp_event(core, eqe, MLX4_QP_FAILED);
	case MLX4_EQE_QP_BAD_REQUEST:
		return qp_event(core, eqe, MLX4_QP_BAD_REQUEST);
	case MLX4_EQE_QP_BAD_ACCESS:
		return qp_event(core, eqe, MLX4_QP_BAD_ACCESS);
	case MLX4_EQE_SRQ_FATAL:
	case MLX4_EQE_SRQ_LIMIT:
		return srq_event(core, eqe);
	case MLX4_EQE_PORT_MANAGEMENT:
		port_event(core, eqe);
		return true;
	default:
		return false;
	}
}
