// SPDX-License-Identifier: GPL-2.0
/* The path of a VF's QP: its port, counter, source address and VLAN. The card enforces
 * a VF's policy through these fields.
 */
#include <linux/if_link.h>

#include "tracker.h"

#define BLOCK_TX	(PATH_TX_NO_TAGGED | PATH_TX_NO_PRIO_TAGGED | PATH_TX_NO_UNTAGGED)
#define BLOCK_RX	(PATH_RX_NO_TAGGED | PATH_RX_NO_PRIO_TAGGED | PATH_RX_NO_UNTAGGED)

#define POLICY_FIELDS	(UPDATE_FORCE_VLAN | UPDATE_CTAG | UPDATE_STAG | UPDATE_VLAN_SLOT | \
			 UPDATE_HIDE_TAG | UPDATE_FORCE_PRIORITY | UPDATE_SCHEDULE | \
			 UPDATE_FORCE_RX_VLAN)

static u8 blocked_frames(const struct mlx4_vf_policy *policy)
{
	if (!policy->vlan)
		return PATH_TX_NO_TAGGED | PATH_RX_NO_TAGGED;
	/* Under an 802.1ad tag, the VF's own tag travels as payload. */
	return PATH_TX_NO_TAGGED | PATH_RX_NO_PRIO_TAGGED | PATH_RX_NO_UNTAGGED |
	       (policy->stag ? PATH_TX_NO_PRIO_TAGGED : 0);
}

static void vlan_force(const struct mlx4_vport *vport, struct mlx4_qp_context *context)
{
	const struct mlx4_vf_policy *policy = &vport->active;
	struct mlx4_qp_path *path = &context->path;

	path->flags &= ~(PATH_STAG | PATH_CTAG);
	path->flags |= PATH_HIDE_TAG | (policy->stag ? PATH_STAG : PATH_CTAG);
	path->control = (path->control & PATH_OWN_MEANS_COUNTER) | blocked_frames(policy);
	path->vlan_slot = vport->vlan_slot;
	path->force |= FORCE_PRIORITY | FORCE_VLAN;
	path->force_rx |= FORCE_RX_VLAN;
	u8p_replace_bits(&path->schedule, policy->qos, SCHEDULE_PRIORITY);
	context->eth_params &= ~cpu_to_be32(QP_KEEP_VLAN);
}

static bool is_proxy(const struct mlx4_object *qp)
{
	return mlx4_qpn_is_proxy(qp->vport->function, qp->first);
}

/* Writes the path that the VF wants, with its policy on top. */
static void path_enforce(const struct mlx4_object *qp, struct mlx4_qp_context *context)
{
	const struct mlx4_vport *vport = qp->vport;
	const struct mlx4_vf_policy *policy = &vport->active;

	context->path = qp->qp->path;
	context->eth_params = qp->qp->eth_params;
	context->qos_vport = mlx4_policy_limits_rate(policy) ? vport->function->number : 0;

	/* A proxy QP cannot have a VLAN, and nobody relays what it sends. */
	if (mlx4_policy_forces_vlan(policy) && is_proxy(qp))
		context->path.control |= BLOCK_TX;
	else if (mlx4_policy_forces_vlan(policy))
		vlan_force(vport, context);
	if (policy->link_state == IFLA_VF_LINK_STATE_DISABLE &&
	    vport->function->core->fw_caps.update_qp)
		context->path.control |= BLOCK_TX | BLOCK_RX;
	if (policy->spoof_check) {
		context->path.force |= FORCE_SOURCE_MAC;
		u8p_replace_bits(&context->path.source, vport->mac_slot, PATH_MAC_SLOT);
	}
}

/* A VF with one port calls it port 1, or sometimes by its true number. */
static struct mlx4_vport *path_vport(struct mlx4_function *function, struct mlx4_qp_path *path)
{
	bool second = path->schedule & SCHEDULE_SECOND_PORT;
	struct mlx4_vport *vport = mlx4_vport_of(function, min(1 + second, function->num_ports));

	u8p_replace_bits(&path->schedule, mlx4_vport_port(vport) == 2, SCHEDULE_SECOND_PORT);
	return vport;
}

static bool holds_mac_slot(const struct mlx4_vport *vport, const struct mlx4_qp_path *path)
{
	return vport->holds[MLX4_PORT_MACS][FIELD_GET(PATH_MAC_SLOT, path->source)];
}

/* An RDMA QP takes its source addresses from the port's tables. */
static int sources_check(struct mlx4_vport *vport, u8 service, struct mlx4_qp_path *path)
{
	u8 first, gids = mlx4_share_gids(vport, &first);

	if (service == QP_SERVICE_RAW)
		return 0;
	if (!holds_mac_slot(vport, path) || (service != QP_SERVICE_UD && path->gid_index >= gids))
		return -EINVAL;
	path->gid_index = service == QP_SERVICE_UD ? PATH_FORCE_GID | first :
						     first + path->gid_index;
	return 0;
}

static int path_adopt(struct mlx4_function *function, struct mlx4_object *qp,
		      const struct mlx4_qp_context *context)
{
	struct mlx4_qp_path path = context->path;
	struct mlx4_vport *vport = path_vport(function, &path);
	int counter;

	/* No management packets are relayed, so a VF has no use for an InfiniBand port. */
	if (vport->port->type != MLX4_PORT_ETH)
		return -EPERM;
	if ((qp->vport && qp->vport != vport) || sources_check(vport, qp->qp->service, &path))
		return -EINVAL;

	counter = qp->vport ? qp->qp->path.counter : mlx4_counter_choose(vport, qp, path.counter);
	if (counter < 0)
		return counter;
	if (counter == function->core->fw_caps.sink_counter) {
		/* Other functions count there too, and their multicast is not this one's own. */
		path.flags &= ~PATH_DROP_OWN_MULTICAST;
		path.control &= ~PATH_OWN_MEANS_COUNTER;
	}
	path.counter = counter;
	path.pkey_index = 0;

	if (!qp->vport)
		qp->qp->eth_params = context->eth_params;
	qp->vport = vport;
	qp->qp->path = path;
	return 0;
}

static int qp_update(struct mlx4_object *qp, u64 fields, u64 path_fields)
{
	struct mlx4_update_qp in = {
		.fields = cpu_to_be64(fields),
		.path_fields = cpu_to_be64(path_fields),
	};
	struct mlx4_qp_path *path = &in.context.path;

	path_enforce(qp, &in.context);
	*path = (struct mlx4_qp_path) {
		.flags = path->flags,
		.control = path->control,
		.source = path_fields & UPDATE_MAC_SLOT ? path->source : 0,
		.schedule = path->schedule,
		.vlan_slot = path->vlan_slot,
		.force = path->force,
		.force_rx = path->force_rx,
	};
	return mlx4_run(qp->vport->function->core, MLX4_OP_UPDATE_QP, .policy = MLX4_CMD_QUIET,
			.in_mod = qp->first, .in = MLX4_BOX(in));
}

/* The VF may have asked to keep tags when it created the QP. */
static int stripping_force(struct mlx4_object *qp, struct mlx4_modify_qp *in)
{
	const struct mlx4_fw_caps *caps = &qp->vport->function->core->fw_caps;
	u8 service = qp->qp->service;

	if (!mlx4_policy_forces_vlan(&qp->vport->active) || is_proxy(qp) ||
	    (service != QP_SERVICE_RAW && service != QP_SERVICE_UD))
		return 0;
	if (caps->strips_at_rtr)
		in->optional |= cpu_to_be32(OPTIONAL_KEEP_VLAN);
	else if (caps->update_qp)
		return qp_update(qp, UPDATE_KEEP_VLAN, 0);
	return 0;
}

int mlx4_path_police(struct mlx4_request *request, struct mlx4_object *qp)
{
	bool starts = request->opcode == MLX4_OP_INIT2RTR_QP;
	struct mlx4_modify_qp *in = request->in;
	struct mlx4_qp_context *context = &in->context;
	u32 optional = be32_to_cpu(in->optional);
	int err;

	/* The card would switch to it by itself, past the policy. */
	if (optional & OPTIONAL_ALTERNATE_PATH)
		return -EPERM;

	if (!starts && !qp->vport) {
		path_vport(request->function, &context->path);
		context->path.pkey_index = 0;
		context->qos_vport = 0;
		if (!mlx4_object_find(request->function, MLX4_RESOURCE_COUNTER,
				      context->path.counter, MLX4_OBJECT_ANY))
			context->path.counter = request->core->fw_caps.sink_counter;
		return 0;
	}

	/* The card then reads no path, and real ones are known to be sent only the VF's own. */
	if (!starts && !optional) {
		context->path = qp->qp->path;
		context->qos_vport = 0;
		return 0;
	}

	if (starts || optional & OPTIONAL_PATH) {
		err = path_adopt(request->function, qp, context);
		if (err)
			return err;
	}
	path_enforce(qp, context);
	return starts ? stripping_force(qp, in) : 0;
}

/* Puts a changed policy into force on the QPs that run. */
int mlx4_paths_update(struct mlx4_vport *vport)
{
	const struct mlx4_fw_caps *caps = &vport->function->core->fw_caps;
	u64 fields = UPDATE_KEEP_VLAN | (caps->vf_rates ? UPDATE_QOS_VPORT : 0);
	struct mlx4_object *qp;
	unsigned long qpn;

	if (!caps->update_qp)
		return 0;
	xa_for_each(&vport->function->objects[MLX4_RESOURCE_QP], qpn, qp) {
		int err;

		if (qp->vport != vport || qp->qp->spreads || qp->qp->state == MLX4_QP_BROKEN)
			continue;
		err = qp_update(qp, fields, POLICY_FIELDS |
				(qp->qp->service == QP_SERVICE_RC ? 0 : UPDATE_BLOCKING));
		if (err)
			return err;
	}
	return 0;
}

int mlx4_serve_update_qp(struct mlx4_request *request)
{
	const struct mlx4_fw_caps *caps = &request->core->fw_caps;
	const struct mlx4_update_qp *in = request->in;
	u64 allowed = UPDATE_MAC_SLOT | (caps->loopback_check ? UPDATE_OWN_MULTICAST : 0);
	u64 path_fields = be64_to_cpu(in->path_fields);
	struct mlx4_qp_path path;
	struct mlx4_object *qp;
	int err;

	if (!caps->update_qp || in->fields || in->alternate_path_fields || path_fields & ~allowed)
		return -EPERM;
	qp = mlx4_object_find(request->function, MLX4_RESOURCE_QP, request->in_mod,
			      MLX4_OBJECT_ACTIVE);
	if (!qp || !qp->vport ||
	    (path_fields & UPDATE_MAC_SLOT && !holds_mac_slot(qp->vport, &in->context.path)))
		return -EINVAL;

	path = qp->qp->path;
	if (path_fields & UPDATE_MAC_SLOT)
		path.source = in->context.path.source & PATH_MAC_SLOT;
	if (path_fields & UPDATE_OWN_MULTICAST && path.counter != caps->sink_counter)
		u8p_replace_bits(&path.flags, !!(in->context.path.flags & PATH_DROP_OWN_MULTICAST),
				 PATH_DROP_OWN_MULTICAST);
	swap(qp->qp->path, path);
	err = qp_update(qp, 0, path_fields);
	if (err)
		qp->qp->path = path;
	return err;
}
