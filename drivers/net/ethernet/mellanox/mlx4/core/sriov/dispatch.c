// SPDX-License-Identifier: GPL-2.0
/* Every command that a VF may send, with the handler that checks it. The rest are denied. */
#include "../resource_tracker/tracker.h"

/* What a handler is given. The VF is refused if its in_mod names what it does not have. */
#define MAPPED	MLX4_OBJECT_MAPPED	/* the object that in_mod names, in such a state */
#define ACTIVE	MLX4_OBJECT_ACTIVE
#define PORT	BIT(8)			/* the port in the low byte of in_mod */
#define IN	BIT(9)			/* the mailboxes that are copied */
#define OUT	BIT(10)

static int serve_nothing(struct mlx4_request *request)
{
	return 0;
}

/* The card gets nothing of the VF's but the opcode. */
static int serve_plain(struct mlx4_request *request)
{
	size_t size = request->out ? MLX4_MAILBOX_SIZE : 0;

	return mlx4_run_for(request, .out = MLX4_BOX_FOR(request->out, size));
}

static const struct permitted_command {
	enum mlx4_opcode opcode;
	unsigned int takes;
	int (*serve)(struct mlx4_request *request);
	enum mlx4_resource_kind kind;	/* of the object */
} permitted[] = {
	{ MLX4_OP_QUERY_FW,		OUT,		mlx4_serve_query_firmware },
	{ MLX4_OP_QUERY_HCA,		OUT,		serve_plain },
	{ MLX4_OP_QUERY_ADAPTER,	OUT,		serve_plain },
	{ MLX4_OP_QUERY_DEV_CAP,	OUT,		mlx4_serve_query_caps },
	{ MLX4_OP_QUERY_FUNC_CAP,	OUT,		mlx4_serve_query_function },
	{ MLX4_OP_CONFIG_DEV,		OUT,		mlx4_serve_query_config },
	{ MLX4_OP_NOP,			0,		serve_nothing },
	{ MLX4_OP_HEALTH_CHECK,		0,		serve_nothing },

	{ MLX4_OP_QUERY_PORT,		OUT | PORT,	mlx4_serve_query_port },
	{ MLX4_OP_ACCESS_REG,		IN | OUT,	mlx4_serve_query_register },
	{ MLX4_OP_MAD_IFC,		IN | OUT | PORT, mlx4_serve_management_packet },
	{ MLX4_OP_SET_PORT,		IN | PORT,	mlx4_serve_set_port },
	{ MLX4_OP_INIT_PORT,		0,		mlx4_serve_open_or_close },
	{ MLX4_OP_CLOSE_PORT,		0,		mlx4_serve_open_or_close },
	{ MLX4_OP_DUMP_ETH_STATS,	OUT | PORT,	mlx4_serve_port_counters },
	/* The port's filters are the PF's. Drivers expect success. */
	{ MLX4_OP_SET_VLAN_FLTR,	PORT,		serve_nothing },
	{ MLX4_OP_SET_MCAST_FLTR,	PORT,		serve_nothing },

	{ MLX4_OP_ALLOC_RES,		0,		mlx4_serve_allocate },
	{ MLX4_OP_FREE_RES,		0,		mlx4_serve_free },
	{ MLX4_OP_QUERY_IF_STAT,	OUT,		mlx4_serve_query_counter },
	{ MLX4_OP_SET_IF_STAT,		0,		mlx4_serve_counter_mode },
	{ MLX4_OP_WRITE_MTT,		IN,		mlx4_serve_write_mtt },
	{ MLX4_OP_SYNC_TPT,		0,		serve_plain },
	{ MLX4_OP_SW2HW_MPT,		IN | MAPPED,	mlx4_serve_create_mpt,	MLX4_RESOURCE_MPT },
	{ MLX4_OP_HW2SW_MPT,		ACTIVE,		mlx4_serve_destroy,	MLX4_RESOURCE_MPT },
	{ MLX4_OP_QUERY_MPT,		OUT | MAPPED | ACTIVE,
							mlx4_serve_query_mpt, MLX4_RESOURCE_MPT },

	{ MLX4_OP_SW2HW_EQ,		IN,		mlx4_serve_create_eq },
	{ MLX4_OP_HW2SW_EQ,		ACTIVE,		mlx4_serve_destroy,	MLX4_RESOURCE_EQ },
	{ MLX4_OP_QUERY_EQ,		OUT | ACTIVE,	mlx4_serve_query,	MLX4_RESOURCE_EQ },
	{ MLX4_OP_MAP_EQ,		0,		mlx4_serve_map_events },
	{ MLX4_OP_SW2HW_CQ,		IN | MAPPED,	mlx4_serve_create_cq,	MLX4_RESOURCE_CQ },
	{ MLX4_OP_HW2SW_CQ,		ACTIVE,		mlx4_serve_destroy,	MLX4_RESOURCE_CQ },
	{ MLX4_OP_QUERY_CQ,		OUT | ACTIVE,	mlx4_serve_query,	MLX4_RESOURCE_CQ },
	{ MLX4_OP_MODIFY_CQ,		IN | ACTIVE,	mlx4_serve_modify_cq,	MLX4_RESOURCE_CQ },
	{ MLX4_OP_SW2HW_SRQ,		IN | MAPPED,	mlx4_serve_create_srq,	MLX4_RESOURCE_SRQ },
	{ MLX4_OP_HW2SW_SRQ,		ACTIVE,		mlx4_serve_destroy,	MLX4_RESOURCE_SRQ },
	{ MLX4_OP_QUERY_SRQ,		OUT | ACTIVE,	mlx4_serve_query,	MLX4_RESOURCE_SRQ },
	{ MLX4_OP_ARM_SRQ,		ACTIVE,		mlx4_serve_arm_srq,	MLX4_RESOURCE_SRQ },

	{ MLX4_OP_RST2INIT_QP,		IN,		mlx4_serve_modify_qp },
	{ MLX4_OP_INIT2INIT_QP,		IN,		mlx4_serve_modify_qp },
	{ MLX4_OP_INIT2RTR_QP,		IN,		mlx4_serve_modify_qp },
	{ MLX4_OP_RTR2RTS_QP,		IN,		mlx4_serve_modify_qp },
	{ MLX4_OP_RTS2RTS_QP,		IN,		mlx4_serve_modify_qp },
	{ MLX4_OP_SQERR2RTS_QP,		IN,		mlx4_serve_modify_qp },
	{ MLX4_OP_SQD2SQD_QP,		IN,		mlx4_serve_modify_qp },
	{ MLX4_OP_SQD2RTS_QP,		IN,		mlx4_serve_modify_qp },
	{ MLX4_OP_RTS2SQD_QP,		0,		mlx4_serve_modify_qp },
	{ MLX4_OP_2ERR_QP,		0,		mlx4_serve_modify_qp },
	{ MLX4_OP_2RST_QP,		ACTIVE,		mlx4_serve_reset_qp,	MLX4_RESOURCE_QP },
	{ MLX4_OP_QUERY_QP,		OUT | ACTIVE,	mlx4_serve_query_qp,	MLX4_RESOURCE_QP },
	{ MLX4_OP_UPDATE_QP,		IN,		mlx4_serve_update_qp },

	{ MLX4_OP_QP_ATTACH,		IN,		mlx4_serve_group },
	{ MLX4_OP_PROMISC,		0,		mlx4_serve_promisc },
	{ MLX4_OP_ATTACH_RULE,		IN,		mlx4_serve_attach_rule },
	{ MLX4_OP_DETACH_RULE,		0,		mlx4_serve_detach_rule },
};

static const struct permitted_command *permitted_find(u16 opcode)
{
	for (size_t i = 0; i < ARRAY_SIZE(permitted); i++)
		if (permitted[i].opcode == opcode)
			return &permitted[i];
	return NULL;
}

/* Each VF has its own allowance, so that none can flood the log or silence another. */
void mlx4_function_complain(struct mlx4_function *function, const char *format, ...)
{
	struct va_format text = { .fmt = format };
	va_list args;

	if (!__ratelimit(&function->complaints))
		return;
	va_start(args, format);
	text.va = &args;
	dev_warn(function->core->dev, "VF %u %pV", function->number - 1, &text);
	va_end(args);
}

/* Runs @cmd with the request's opcode. */
int mlx4_request_run(const struct mlx4_request *request, struct mlx4_cmd *cmd)
{
	cmd->opcode = request->opcode;
	cmd->policy = MLX4_CMD_QUIET;
	return mlx4_cmd_run(request->core, cmd);
}

static int subject_find(struct mlx4_request *request, const struct permitted_command *entry)
{
	if (entry->takes & PORT) {
		request->vport = mlx4_vport_of(request->function, request->in_mod & U8_MAX);
		return request->vport ? 0 : -EINVAL;
	}
	if (!(entry->takes & MLX4_OBJECT_ANY))
		return 0;
	request->object = mlx4_object_find(request->function, entry->kind, request->in_mod,
					   entry->takes & MLX4_OBJECT_ANY);
	return request->object ? 0 : -EINVAL;
}

/* Sets the command's status. An error tells that the VF could not be given its answer. */
static int request_serve(struct mlx4_request *request, struct mlx4_vf_command *command)
{
	void *mailboxes __free(kfree) = NULL;
	const struct permitted_command *entry = permitted_find(request->opcode);
	struct mlx4_function *function = request->function;
	u64 out_address = request->out_param;
	int err = entry ? 0 : -EPERM;

	if (!err && entry->takes & (IN | OUT)) {
		mailboxes = kcalloc(2, MLX4_MAILBOX_SIZE, GFP_KERNEL);
		request->in = mailboxes;
		request->out = mailboxes + MLX4_MAILBOX_SIZE;
		err = mailboxes ? 0 : -ENOMEM;
	}
	/* Drivers put a function number in the low byte of the address. */
	if (!err && entry->takes & IN)
		err = mlx4_fw_copy_from_vf(request->core, function->number,
					   request->in_param & ~(u64)U8_MAX, request->in,
					   MLX4_MAILBOX_SIZE);
	if (!err)
		err = subject_find(request, entry) ?: entry->serve(request);

	command->status = mlx4_cmd_status(err == -ENOENT ? -EINVAL : err);
	command->out_param = cpu_to_be64(request->out_param);
	/* Drivers ask for more counters than there are, and do without. */
	if (err && err != -ENOENT)
		mlx4_function_complain(function, "was refused command %#x (%u, %#x): %pe\n",
				       request->opcode, request->op_mod, request->in_mod,
				       ERR_PTR(err));
	if (err || !(entry->takes & OUT))
		return 0;
	return mlx4_fw_copy_to_vf(request->core, function->number, out_address, request->out,
				  MLX4_MAILBOX_SIZE);
}

int mlx4_function_serve_command(struct mlx4_function *function, bool *wants_event)
{
	struct mlx4_core *core = function->core;
	struct mlx4_vf_command command;
	struct mlx4_request request;
	int err;

	err = mlx4_fw_copy_from_vf(core, function->number, function->command_address, &command,
				   sizeof(command));
	if (err)
		return err;

	request = (struct mlx4_request) {
		.function = function,
		.core = core,
		.opcode = be16_get_bits(command.operation, VF_COMMAND_OPCODE),
		.op_mod = be16_get_bits(command.operation, VF_COMMAND_OP_MOD),
		.in_mod = be32_to_cpu(command.in_mod),
		.in_param = be64_to_cpu(command.in_param),
		.out_param = be64_to_cpu(command.out_param),
	};
	*wants_event = command.flags & VF_COMMAND_WANTS_EVENT;
	return request_serve(&request, &command) ?:
	       mlx4_fw_copy_to_vf(core, function->number, function->command_address, &command,
				  sizeof(command));
}
