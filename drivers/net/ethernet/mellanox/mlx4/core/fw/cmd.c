// SPDX-License-Identifier: GPL-2.0
/* What all commands share, whichever transport carries them: statuses and failure. */
#include "../core.h"
#include "../trace.h"
#include "cmd.h"

struct mlx4_status {
	u8 code;
	int err;
	const char *text;
};

static const struct mlx4_status statuses[] = {
	{ 0x01, -EIO,		"internal error" },
	{ 0x02, -EOPNOTSUPP,	"not supported" },
	{ 0x03, -EINVAL,	"bad parameter" },
	{ 0x04, -ENXIO,		"wrong state of the card" },
	{ 0x05, -EINVAL,	"reserved or unallocated object" },
	{ 0x06, -EBUSY,		"object is busy" },
	{ 0x08, -ENOSPC,	"over a limit" },
	{ 0x09, -EINVAL,	"wrong state of the object" },
	{ 0x0a, -EINVAL,	"index out of range" },
	{ 0x0b, -EIO,		"damaged firmware image" },
	{ 0x0c, -ENOMEM,	"context memory is not mapped" },
	{ 0x0d, -EPERM,		"not permitted" },
	{ 0x10, -EINVAL,	"wrong state of the QP" },
	{ 0x21, -EBUSY,		"windows are bound to the region" },
	{ 0x40, -ENOSPC,	"does not fit" },
	{ 0x50, -EACCES,	"not the card's primary function" },
};

static const struct mlx4_status *status_find(u8 code)
{
	static const struct mlx4_status unknown = { .err = -EIO, .text = "unknown status" };

	for (size_t i = 0; i < ARRAY_SIZE(statuses); i++)
		if (statuses[i].code == code)
			return &statuses[i];
	return &unknown;
}

u8 mlx4_cmd_status(int err)
{
	if (!err)
		return 0;
	/* Stock's VFs know no other way to be told of these two. */
	if (err == -EPERM)
		err = -EOPNOTSUPP;
	if (err == -ENOMEM)
		err = -ENOSPC;
	for (size_t i = 0; i < ARRAY_SIZE(statuses); i++)
		if (statuses[i].err == err)
			return statuses[i].code;
	return statuses[0].code;
}

void mlx4_cmd_fill_inbox(const struct mlx4_cmd *cmd, void *mailbox)
{
	memset(mailbox, 0, MLX4_MAILBOX_SIZE);
	if (cmd->encode)
		cmd->encode(mailbox, cmd->in.iov_base);
	else
		memcpy(mailbox, cmd->in.iov_base, cmd->in.iov_len);
}

void mlx4_cmd_read_outbox(const struct mlx4_cmd *cmd, const void *mailbox)
{
	if (cmd->decode)
		cmd->decode(mailbox, cmd->out.iov_base);
	else
		memcpy(cmd->out.iov_base, mailbox, cmd->out.iov_len);
}

static int cmd_refused(struct mlx4_core *core, const struct mlx4_cmd *cmd, u8 code)
{
	const struct mlx4_status *status = status_find(code);

	if (cmd->policy != MLX4_CMD_QUIET)
		dev_err_ratelimited(core->dev, "firmware refused command %#x (%u, %#x): %s (%#x)\n",
				    cmd->opcode, cmd->op_mod, cmd->in_mod, status->text, code);
	if (cmd->policy == MLX4_CMD_TEARDOWN)
		mlx4_card_fail(core, "it kept hold of an object");
	return status->err;
}

int mlx4_cmd_run(struct mlx4_core *core, const struct mlx4_cmd *cmd)
{
	int status = -EIO;

	might_sleep();
	if (!READ_ONCE(core->failed) && !pci_channel_offline(core->card.pdev))
		status = core->role->execute(core, cmd);
	trace_mlx4_command(core, cmd, status);
	if (status >= 0)
		return status ? cmd_refused(core, cmd, status) : 0;

	if (status == -ETIMEDOUT) {
		if (cmd->policy == MLX4_CMD_TRIAL)
			return status;
		dev_err(core->dev, "command %#x timed out\n", cmd->opcode);
	}
	/* Also when it had failed before: this waits until the card is quiet. */
	mlx4_card_fail(core, NULL);
	return -EIO;
}
