// SPDX-License-Identifier: GPL-2.0
/* What a VF is told of the card and its ports. */
#include <linux/log2.h>

#include "pf.h"

#define KEY_FUNCTION	GENMASK(15, 8)
/* In Mb/s. Below it, a queue can wait for seconds while the VF's others send. */
#define MIN_WATCHED_RATE	10

int mlx4_serve_query_firmware(struct mlx4_request *request)
{
	mlx4_fw_query_for_vf(request->core, request->out);
	return 0;
}

int mlx4_serve_query_caps(struct mlx4_request *request)
{
	return mlx4_fw_query_caps_for_vf(request->core, request->function->num_ports, request->out);
}

int mlx4_serve_query_config(struct mlx4_request *request)
{
	if (request->op_mod != CONFIG_DEV_QUERY || !request->core->fw_caps.config_dev)
		return -EPERM;
	return mlx4_run_for(request, .op_mod = CONFIG_DEV_QUERY,
			    .out = MLX4_BOX_FOR(request->out, MLX4_QUERY_SIZE));
}

static u32 demands(const struct mlx4_profile *profile)
{
	u32 stride = max(profile->cqe.stride, profile->eqe.stride);

	return FIELD_PREP(DEMAND_WIDE_ENTRIES, stride > MLX4_ENTRY_SIZE) |
	       FIELD_PREP(DEMAND_ENTRY_STRIDE, stride > 2 * MLX4_ENTRY_SIZE) |
	       FIELD_PREP(DEMAND_STATIC_RULES, profile->static_rules);
}

static int function_describe(struct mlx4_request *request)
{
	const struct mlx4_table_layout *tables = request->core->profile.tables;
	const struct mlx4_quota *quotas = request->function->pf->quotas;
	struct mlx4_function_caps *out = request->out;
	struct mlx4_fw_limit eq = request->function->eqs;

	if (eq.max && !(request->in_mod & ASK_ANY_EQ_COUNT))
		eq.max = rounddown_pow_of_two(eq.max);

	*out = (struct mlx4_function_caps) {
		.flags = FUNCTION_ETHERNET | FUNCTION_RDMA | FUNCTION_HAS_QUOTAS |
			 FUNCTION_HAS_KEY | FUNCTION_HAS_EXTRAS,
		.ports = request->function->num_ports,
		.demands = cpu_to_be32(demands(&request->core->profile)),
		.max_eqs = cpu_to_be32(eq.max),
		.reserved_eqs = cpu_to_be32(eq.reserved),
		.reserved_key = cpu_to_be32(request->core->fw_caps.reserved_key +
					    FIELD_PREP(KEY_FUNCTION, request->function->number)),
		.extras = cpu_to_be32(RESERVE_FOR_BLUEFLAME | RESERVE_FOR_STEERING |
				      FIELD_PREP(EXTRA_TYPED_GIDS, request->core->fw_caps.roce_v2)),
		.totals.qps = cpu_to_be32(tables[MLX4_TABLE_QP].entries),
		.totals.cqs = cpu_to_be32(tables[MLX4_TABLE_CQ].entries),
		.totals.srqs = cpu_to_be32(tables[MLX4_TABLE_SRQ].entries),
		.totals.mpts = cpu_to_be32(tables[MLX4_TABLE_MPT].entries),
		.totals.mtts = cpu_to_be32(tables[MLX4_TABLE_MTT].entries),
		.totals.groups = cpu_to_be32(tables[MLX4_TABLE_GROUP].entries),
		.quotas.qps = cpu_to_be32(quotas[MLX4_RESOURCE_QP].limit),
		.quotas.cqs = cpu_to_be32(quotas[MLX4_RESOURCE_CQ].limit),
		.quotas.srqs = cpu_to_be32(quotas[MLX4_RESOURCE_SRQ].limit),
		.quotas.mpts = cpu_to_be32(quotas[MLX4_RESOURCE_MPT].limit),
		.quotas.mtts = cpu_to_be32(quotas[MLX4_RESOURCE_MTT].limit),
		.quotas.groups = cpu_to_be32(quotas[MLX4_QUOTA_RULES].limit),
	};
	return 0;
}

static int vport_describe(struct mlx4_request *request)
{
	struct mlx4_vport *vport = mlx4_vport_of(request->function, request->in_mod);
	struct mlx4_function_port *out = request->out;

	if (!vport)
		return -EINVAL;

	out->port = mlx4_vport_own_number(vport);
	out->flags = PORT_HAS_GUID;
	out->guid = cpu_to_be64(vport->port->public.guid);
	out->offloads = FIELD_PREP(PORT_FORCED_STAG, vport->active.stag) |
			FIELD_PREP(PORT_INSERTS_STAGS, vport->port->inserts_stags);
	for (unsigned int qp = 0; qp < ARRAY_SIZE(out->special_qpns); qp++) {
		struct mlx4_proxy proxy = mlx4_vport_proxy(vport, qp);

		out->special_qpns[qp].proxy = cpu_to_be32(proxy.qpn);
		out->special_qpns[qp].tunnel = cpu_to_be32(proxy.tunnel_qpn);
	}
	return 0;
}

int mlx4_serve_query_function(struct mlx4_request *request)
{
	if (request->op_mod == FUNCTION_CAPS_OF_PORT)
		return vport_describe(request);
	return request->op_mod ? -EINVAL : function_describe(request);
}

int mlx4_serve_query_port(struct mlx4_request *request)
{
	struct mlx4_vport *vport = request->vport;
	u8 first_gid;
	struct mlx4_port_view view = {
		.type = vport->port->type,
		.mac = vport->mac,
		.link_state = vport->active.link_state,
		.gids = vport->port->type == MLX4_PORT_ETH ? mlx4_share_gids(vport, &first_gid) : 1,
	};

	return mlx4_fw_query_port_for_vf(request->core, mlx4_vport_port(vport), &view,
					 request->out);
}

static enum mlx4_excuse vport_excuse(struct mlx4_vport *vport)
{
	enum mlx4_excuse excuse = mlx4_excuse_since(vport->port, &vport->signs);

	if (excuse == MLX4_PORT_IS_PAUSED)
		return excuse;
	if (!READ_ONCE(vport->port->link_up) ||
	    (mlx4_policy_limits_rate(&vport->active) && vport->active.max_rate < MIN_WATCHED_RATE))
		return MLX4_MAY_BE_HELD;
	/* Whether its neighbours send is not the VF's business. */
	return excuse == MLX4_PORT_IS_SILENT ? MLX4_NO_EXCUSE : excuse;
}

/* The port's counters are the PF's, and drivers expect zeros in their place. */
int mlx4_serve_port_counters(struct mlx4_request *request)
{
	if (mlx4_fw_wants_excuse(request->in_mod) && mlx4_vport_is_ethernet(request->vport))
		mlx4_fw_encode_excuse(request->out, vport_excuse(request->vport));
	return 0;
}

int mlx4_serve_query_register(struct mlx4_request *request)
{
	int port = mlx4_fw_decode_link_query(request->in);
	struct mlx4_vport *vport;

	if (port < 0 || !request->core->card.caps.link_modes)
		return -EPERM;
	vport = mlx4_vport_of(request->function, port);
	if (!vport)
		return -EINVAL;
	return mlx4_fw_query_link_modes_for_vf(request->core, mlx4_vport_port(vport), port,
					       request->out);
}
