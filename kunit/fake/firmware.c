// SPDX-License-Identifier: GPL-2.0
/* The command transport of the fake. */
#include <kunit/device.h>
#include <linux/dma-mapping.h>

#include "fake.h"

#define SEED	0x6d6c7834

void fake_put(u8 *box, const struct fake_field *fields)
{
	for (; fields && fields->size; fields++)
		for (unsigned int i = 0; i < fields->size; i++)
			box[fields->offset + i] = fields->value >> 8 * (fields->size - 1 - i);
}

static struct fake_call *record(struct fake *fake, const struct mlx4_cmd *cmd)
{
	struct fake_call *call = &fake->log[min(fake->calls, FAKE_LOG)];

	fake->calls++;
	fake->counts[cmd->opcode]++;
	call->opcode = cmd->opcode;
	call->op_mod = cmd->op_mod;
	call->in_mod = cmd->in_mod;
	call->in_param = cmd->in_param;
	call->has_inbox = cmd->in.iov_len;
	call->has_outbox = cmd->out.iov_len;
	if (call->has_inbox) {
		/* A real mailbox still holds the command before. */
		memset(call->inbox, 0x5a, sizeof(call->inbox));
		mlx4_cmd_fill_inbox(cmd, call->inbox);
	}
	return call;
}

static int status_for(struct fake *fake, u16 opcode)
{
	if (!fake->refusal.countdown || (fake->refusal.opcode && fake->refusal.opcode != opcode))
		return 0;
	return --fake->refusal.countdown ? 0 : fake->refusal.status;
}

static struct fake_reply *reply_for(struct fake *fake, u16 opcode)
{
	struct fake_reply *reply;

	list_for_each_entry(reply, &fake->replies, node) {
		if (reply->opcode == opcode) {
			list_del(&reply->node);
			return reply;
		}
	}
	memset(&fake->blank, 0, sizeof(fake->blank));
	return &fake->blank;
}

static int execute(struct mlx4_core *core, const struct mlx4_cmd *cmd)
{
	struct fake *fake = container_of(core, struct fake, core);
	const struct fake_call *call = record(fake, cmd);
	int status = status_for(fake, cmd->opcode);
	struct fake_reply *reply;

	if (status && !fake->refusal.takes_effect)
		return status;
	reply = reply_for(fake, cmd->opcode);
	if (fake->answer)
		fake->answer(fake, call, reply);
	if (fake->watch)
		fake->watch(fake->test);
	if (!status && call->has_outbox)
		mlx4_cmd_read_outbox(cmd, reply->outbox);
	if (!status && cmd->out_param)
		*cmd->out_param = reply->out_param;
	return status;
}

/* Commands finish at once, so none is ever under way. */
static void abort_commands(struct mlx4_core *core)
{
}

static void silence(struct mlx4_core *core)
{
	container_of(core, struct fake, core)->silenced++;
}

static const struct mlx4_role fake_role = {
	.owns_ports = true,
	.execute = execute,
	.abort = abort_commands,
	.silence = silence,
	.fault = mlx4_error_buffer_fault,
	.get = mlx4_resource_get,
	.put = mlx4_resource_put,
	.write_mtt = mlx4_resource_write_mtt,
	.configure = mlx4_port_write_settings,
	.set_open = mlx4_port_set_open,
	.table_get = mlx4_port_table_get,
	.table_put = mlx4_port_table_put,
	.b0_attach = mlx4_b0_attach,
	.b0_detach = mlx4_b0_detach,
};

static void fake_free(void *data)
{
	struct fake *fake = data;

	mlx4_params = fake->saved_params;
	mlx4_congestion_free(&fake->core);
	kvfree(fake);
}

int fake_init(struct kunit *test)
{
	struct device *dev = kunit_device_register(test, "card");
	struct fake *fake;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, dev);
	KUNIT_ASSERT_EQ(test, dma_set_mask_and_coherent(dev, DMA_BIT_MASK(64)), 0);
	fake = kvzalloc_obj(*fake);
	KUNIT_ASSERT_NOT_NULL(test, fake);
	fake->saved_params = mlx4_params;
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, fake_free, fake), 0);

	test->priv = fake;
	fake->test = test;
	INIT_LIST_HEAD(&fake->replies);
	prandom_seed_state(&fake->random, SEED);
	fake->pdev.dev.init_name = FAKE_ADDRESS;
	fake->pdev.device = PCI_DEVICE_ID_MELLANOX_CONNECTX3_PRO;
	fake->pdev.error_state = pci_channel_io_normal;
	mlx4_core_init(&fake->core, &fake->pdev);
	fake->core.dev = dev;
	fake->core.role = &fake_role;
	disable_delayed_work(&fake->core.restart_work);
	return 0;
}

void *fake_alloc(struct kunit *test, size_t size)
{
	void *memory = kunit_kzalloc(test, size, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, memory);
	return memory;
}
EXPORT_SYMBOL_GPL(fake_alloc);

struct fake_reply *fake_reply(struct kunit *test, u16 opcode, const struct fake_field *outbox)
{
	struct fake_reply *reply = fake_alloc(test, sizeof(*reply));

	reply->opcode = opcode;
	fake_put(reply->outbox, outbox);
	list_add_tail(&reply->node, &fake_of(test)->replies);
	return reply;
}

void fake_refuse(struct kunit *test, u16 opcode, unsigned int nth, int status)
{
	struct fake *fake = fake_of(test);

	fake->refusal.opcode = opcode;
	fake->refusal.countdown = nth;
	fake->refusal.status = status;
}
EXPORT_SYMBOL_GPL(fake_refuse);

bool fake_refused(struct kunit *test)
{
	bool happened = !fake_of(test)->refusal.countdown;

	fake_of(test)->refusal.countdown = 0;
	return happened;
}

unsigned int fake_count(struct kunit *test, u16 opcode)
{
	return opcode == ANY_OPCODE ? fake_of(test)->calls : fake_of(test)->counts[opcode];
}
EXPORT_SYMBOL_GPL(fake_count);

const struct fake_call *fake_call(struct kunit *test, unsigned int index)
{
	KUNIT_ASSERT_LT_MSG(test, index, min(fake_of(test)->calls, FAKE_LOG), "no such command");
	return &fake_of(test)->log[index];
}

static void expect_inbox(struct kunit *test, int line, const struct fake_call *call,
			 const struct fake_command *wanted)
{
	u8 *inbox = fake_alloc(test, MLX4_MAILBOX_SIZE);

	fake_put(inbox, wanted->inbox);
	fake_put(inbox, wanted->but);
	for (unsigned int at = 0; at < MLX4_MAILBOX_SIZE; at += sizeof(u32))
		if (memcmp(call->inbox + at, inbox + at, sizeof(u32)))
			KUNIT_FAIL(test, "line %d: the word at %#x is %4phN, not %4phN", line, at,
				   call->inbox + at, inbox + at);
	kunit_kfree(test, inbox);
}

void fake_expect(struct kunit *test, int line, const struct fake_command *wanted)
{
	struct fake *fake = fake_of(test);
	const struct fake_call *call;

	KUNIT_ASSERT_LT_MSG(test, fake->checked, fake->calls, "line %d: nothing was sent", line);
	call = fake_call(test, fake->checked++);
	if (call->opcode != wanted->opcode || call->op_mod != wanted->op_mod ||
	    call->in_mod != wanted->in_mod || call->in_param != wanted->in_param ||
	    call->has_inbox != !!wanted->inbox || call->has_outbox != wanted->outbox)
		KUNIT_FAIL(test,
			   "line %d: got %#x, op_mod %u, in_mod %#x, in_param %#llx, boxes %d/%d",
			   line, call->opcode, call->op_mod, call->in_mod, call->in_param,
			   call->has_inbox, call->has_outbox);
	else if (wanted->inbox)
		expect_inbox(test, line, call, wanted);
}

void fake_forget(struct kunit *test)
{
	struct fake *fake = fake_of(test);

	if (!fake)
		return;
	if (fake->checked)
		KUNIT_EXPECT_EQ_MSG(test, fake->calls, fake->checked, "more commands were sent");
	fake->calls = 0;
	fake->checked = 0;
	memset(fake->counts, 0, sizeof(fake->counts));
}
EXPORT_SYMBOL_GPL(fake_forget);
