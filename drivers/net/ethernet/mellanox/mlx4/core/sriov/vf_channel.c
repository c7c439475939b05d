// SPDX-License-Identifier: GPL-2.0
/* The command transport of a VF: its channel to the PF. It polls, which spares the PF
 * a command for each event, and there is only ever one command under way.
 */
#include <linux/dma-mapping.h>
#include <linux/iopoll.h>

#include "../fw/sriov.h"
#include "sriov.h"

#define CHANNEL_BAR		2
#define POLLED_TOKEN		0xffff

#define POLL_INTERVAL_US	20
#define IDLE_POLL_INTERVAL_US	(10 * USEC_PER_MSEC)
#define SETTLE_TIMEOUT_US	(5 * USEC_PER_SEC)
#define MESSAGE_TIMEOUT_US	(10 * USEC_PER_SEC)
#define ONLINE_TIMEOUT_US	(30 * USEC_PER_SEC)
#define COMMAND_TIMEOUT_US	(70 * USEC_PER_SEC)

struct channel_registers {
	struct mlx4_channel channel;
	__be32 abilities;
#define CAN_RESET		BIT(30)
	__be32 state;
#define STATE_RESET_ASKED	BIT(16)
#define STATE_OFFLINE		BIT(9)
#define STATE_RESET_DONE	BIT(8)
};

/* What the PF has the card copy from and to. */
struct channel_pages {
	u8 in[MLX4_MAILBOX_SIZE];
	u8 out[MLX4_MAILBOX_SIZE];
	struct mlx4_vf_command command;
};

struct mlx4_vf_channel {
	struct channel_registers __iomem *registers;
	struct mutex lock;	/* guards the channel, @toggle and @pages */
	bool toggle;		/* as last written */
	struct channel_pages *pages;
	dma_addr_t dma;
};

#define PAGE_ADDRESS(channel, member)	((channel)->dma + offsetof(struct channel_pages, member))

/* Gives the reply without its toggle, -EAGAIN while there is none, or -EIO. */
static int reply_read(struct mlx4_core *core, u32 message)
{
	struct mlx4_channel __iomem *channel = &core->vf_channel->registers->channel;
	u32 reply = ioread32be(&channel->reply);

	/* A PF that restarts wipes the message, and would never answer. */
	if (PCI_POSSIBLE_ERROR(reply) || READ_ONCE(core->failed) ||
	    (message & CHANNEL_TOGGLE && !ioread32be(&channel->message)))
		return -EIO;
	/* One that has stopped answers nothing before it is greeted again. */
	if (reply & CHANNEL_BROKEN && FIELD_GET(CHANNEL_KIND, message) != MLX4_MESSAGE_RESET)
		return -EIO;
	return (reply ^ message) & CHANNEL_TOGGLE ? -EAGAIN : reply & ~CHANNEL_TOGGLE;
}

static int message_send(struct mlx4_core *core, enum mlx4_message kind, u16 value, u64 timeout_us)
{
	struct mlx4_vf_channel *channel = core->vf_channel;
	u32 message;
	int reply;

	lockdep_assert_held(&channel->lock);
	if (READ_ONCE(core->failed))
		return -EIO;

	channel->toggle = !channel->toggle;
	message = FIELD_PREP(CHANNEL_TOGGLE, channel->toggle) | FIELD_PREP(CHANNEL_KIND, kind) |
		  FIELD_PREP(CHANNEL_VALUE, value);
	iowrite32be(message, &channel->registers->channel.message);
	if (read_poll_timeout(reply_read, reply, reply != -EAGAIN, POLL_INTERVAL_US, timeout_us,
			      false, core, message))
		return -ETIMEDOUT;
	return reply >= 0 && reply & CHANNEL_BROKEN ? -EIO : reply;
}

int mlx4_vf_execute(struct mlx4_core *core, const struct mlx4_cmd *cmd)
{
	struct mlx4_vf_channel *channel = core->vf_channel;
	struct channel_pages *pages = channel->pages;
	int reply;

	guard(mutex)(&channel->lock);
	if (cmd->in.iov_len)
		mlx4_cmd_fill_inbox(cmd, pages->in);
	memset(pages->out, 0, cmd->out.iov_len);
	pages->command = (struct mlx4_vf_command) {
		.in_param = cpu_to_be64(cmd->in.iov_len ? PAGE_ADDRESS(channel, in) :
							  cmd->in_param),
		.in_mod = cpu_to_be32(cmd->in_mod),
		.out_param = cpu_to_be64(cmd->out.iov_len ? PAGE_ADDRESS(channel, out) : 0),
		.token = cpu_to_be16(POLLED_TOKEN),
		.operation = be16_encode_bits(cmd->op_mod, VF_COMMAND_OP_MOD) |
			     be16_encode_bits(cmd->opcode, VF_COMMAND_OPCODE),
	};

	reply = message_send(core, MLX4_MESSAGE_COMMAND, 0, COMMAND_TIMEOUT_US);
	if (reply < 0) {
		/* The PF may yet use the pages, so no other command may. */
		WRITE_ONCE(core->failed, true);
		return reply;
	}
	if (pages->command.status)
		return pages->command.status;
	if (cmd->out.iov_len)
		mlx4_cmd_read_outbox(cmd, pages->out);
	if (cmd->out_param)
		*cmd->out_param = be64_to_cpu(pages->command.out_param);
	return 0;
}

/* The command under way sees the failure by itself, and this waits until it has. */
void mlx4_vf_abort(struct mlx4_core *core)
{
	guard(mutex)(&core->vf_channel->lock);
}

static bool reset_is_pending(u32 state)
{
	return !(state & STATE_RESET_ASKED) != !(state & STATE_RESET_DONE);
}

/* The firmware resets a VF that asks, without the PF's help. Older firmware cannot. */
void mlx4_vf_silence(struct mlx4_core *core)
{
	struct channel_registers __iomem *registers = core->vf_channel->registers;
	u32 state = ioread32be(&registers->state);

	if (!pci_channel_offline(core->card.pdev) && !PCI_POSSIBLE_ERROR(state) &&
	    !reset_is_pending(state) && ioread32be(&registers->abilities) & CAN_RESET) {
		iowrite32be(~state & STATE_RESET_ASKED, &registers->state);
		readx_poll_timeout(ioread32be, &registers->state, state, !reset_is_pending(state),
				   IDLE_POLL_INTERVAL_US, MESSAGE_TIMEOUT_US);
	}
	mlx4_dma_cut_off(core);
}

const char *mlx4_vf_fault(struct mlx4_core *core)
{
	u32 reply = ioread32be(&core->vf_channel->registers->channel.reply);

	if (PCI_POSSIBLE_ERROR(reply))
		return "it is gone from the bus";
	return reply & CHANNEL_BROKEN ? "its PF has restarted" : NULL;
}

static bool is_idle(struct mlx4_channel __iomem *channel)
{
	return !((ioread32be(&channel->message) ^ ioread32be(&channel->reply)) & CHANNEL_TOGGLE);
}

/* Whoever had the function before may have left a message. */
static int channel_settle(struct mlx4_core *core)
{
	struct channel_registers __iomem *registers = core->vf_channel->registers;
	u32 state;
	bool idle;

	if (readx_poll_timeout(ioread32be, &registers->state, state,
			       !(state & STATE_OFFLINE) || READ_ONCE(core->stop_wanted) ||
			       pci_dev_is_disconnected(core->card.pdev),
			       IDLE_POLL_INTERVAL_US, ONLINE_TIMEOUT_US) || state & STATE_OFFLINE)
		return -ENODEV;

	if (readx_poll_timeout(is_idle, &registers->channel, idle, idle, IDLE_POLL_INTERVAL_US,
			       SETTLE_TIMEOUT_US)) {
		iowrite32be(0, &registers->channel.reply);
		iowrite32be(0, &registers->channel.message);
	}
	core->vf_channel->toggle = ioread32be(&registers->channel.message) & CHANNEL_TOGGLE;
	return 0;
}

static int address_send(struct mlx4_core *core)
{
	u64 address = PAGE_ADDRESS(core->vf_channel, command);
	int reply = 0;

	for (int part = MLX4_MESSAGE_FIRST_ADDRESS_PART;
	     reply >= 0 && part <= MLX4_MESSAGE_LAST_ADDRESS_PART; part++) {
		address = rol64(address, BITS_PER_TYPE(u16));
		reply = message_send(core, part, address, MESSAGE_TIMEOUT_US);
	}
	return min(reply, 0);
}

int mlx4_vf_connect(struct mlx4_core *core)
{
	int reply;

	guard(mutex)(&core->vf_channel->lock);
	reply = channel_settle(core);
	if (reply)
		return reply;

	/* This reset also meets a request for a restart that came during the wait for the PF. */
	WRITE_ONCE(core->restart_reason, NULL);
	reply = message_send(core, MLX4_MESSAGE_RESET, 0, MESSAGE_TIMEOUT_US);
	/* Stock's PF answers without a revision while it still cleans up after a reset. */
	if (reply == -ETIMEDOUT || reply == -EIO || !reply)
		return -EPROBE_DEFER;
	if (reply < 0)
		return reply;
	if (FIELD_GET(CHANNEL_REVISION, reply) != CHANNEL_OUR_REVISION)
		return -EPROTONOSUPPORT;

	/* Only now is it certain that nothing of an earlier start still runs. */
	pci_set_master(core->card.pdev);
	return address_send(core);
}

void mlx4_vf_disconnect(struct mlx4_core *core)
{
	guard(mutex)(&core->vf_channel->lock);
	message_send(core, MLX4_MESSAGE_RESET, 0, MESSAGE_TIMEOUT_US);
	mlx4_dma_cut_off(core);
}

void mlx4_vf_channel_stop(struct mlx4_core *core)
{
	struct mlx4_vf_channel *channel = core->vf_channel;

	if (channel->pages)
		dma_free_coherent(core->dev, sizeof(*channel->pages), channel->pages, channel->dma);
	if (channel->registers)
		iounmap(channel->registers);
	kfree(channel);
	core->vf_channel = NULL;
}

int mlx4_vf_channel_start(struct mlx4_core *core)
{
	const struct mlx4_bar_range range = { .bar = CHANNEL_BAR, .size = MLX4_PAGE_SIZE };
	struct mlx4_vf_channel *channel = kzalloc_obj(*channel);

	if (!channel)
		return -ENOMEM;
	core->vf_channel = channel;
	mutex_init(&channel->lock);
	channel->registers = mlx4_bar_range_map(core, &range);
	channel->pages = dma_alloc_coherent(core->dev, sizeof(*channel->pages), &channel->dma,
					    GFP_KERNEL);
	if (channel->registers && channel->pages)
		return 0;
	mlx4_vf_channel_stop(core);
	return -ENOMEM;
}
