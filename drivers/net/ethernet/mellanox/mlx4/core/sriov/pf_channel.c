// SPDX-License-Identifier: GPL-2.0
/* The PF's end of the channels. Each VF has its own work item, so none waits for another. */
#include "../resource_tracker/tracker.h"

static struct mlx4_channel __iomem *channel_of(struct mlx4_function *function)
{
	return &function->pf->channels[function->number];
}

/* VFs of an earlier start may still run, and find out by the mark. */
void mlx4_channels_init(struct mlx4_pf *pf)
{
	for (unsigned int i = 0; i < pf->count; i++) {
		iowrite32be(0, &pf->channels[i].message);
		iowrite32be(i && pf->has_served ? CHANNEL_BROKEN : 0, &pf->channels[i].reply);
	}
}

static void channel_break(struct mlx4_channel __iomem *channel)
{
	iowrite32be(ioread32be(&channel->reply) | CHANNEL_BROKEN, &channel->reply);
}

void mlx4_channels_break(struct mlx4_pf *pf)
{
	for (unsigned int i = 1; i < pf->count; i++)
		channel_break(&pf->channels[i]);
}

/* Takes back all that the function has. Its policy stays. */
void mlx4_function_reset(struct mlx4_function *function)
{
	lockdep_assert_held(&function->lock);
	memset16(function->event_eqs, MLX4_NO_EQ, ARRAY_SIZE(function->event_eqs));
	function->command_events = 0;
	mlx4_objects_reclaim(function);
	for (struct mlx4_vport *vport = NULL; mlx4_next_vport(function, &vport);) {
		mlx4_vport_deactivate(vport);
		mlx4_share_leave(vport);
	}
	function->expected = MLX4_MESSAGE_RESET;
}

/* Has the VF's driver start again. */
void mlx4_function_disconnect(struct mlx4_function *function)
{
	mlx4_function_reset(function);
	if (!READ_ONCE(function->core->failed))
		channel_break(channel_of(function));
}

static int function_connect(struct mlx4_function *function)
{
	struct mlx4_core *core = function->core;
	int err = 0;

	function->vectors = mlx4_function_vectors(function);
	/* The PF's range serves if the card does not tell the VF's. */
	function->eqs = core->fw_caps.eq;
	if (core->fw_caps.system_eqs)
		mlx4_fw_query_eq_range(core, function->number, &function->eqs);
	for (struct mlx4_vport *vport = NULL; !err && mlx4_next_vport(function, &vport);)
		err = mlx4_vport_activate(vport);
	return err;
}

/* Gives the reply without its toggle, or a negative errno. */
static int message_serve(struct mlx4_function *function, u8 kind, u16 value, bool *wants_event)
{
	if (kind == MLX4_MESSAGE_RESET) {
		mlx4_function_reset(function);
		function->expected = MLX4_MESSAGE_FIRST_ADDRESS_PART;
		return FIELD_PREP(CHANNEL_REVISION, CHANNEL_OUR_REVISION) |
		       FIELD_PREP(CHANNEL_VERSION, CHANNEL_OUR_VERSION);
	}
	if (kind != function->expected)
		return -EPROTO;
	if (kind == MLX4_MESSAGE_COMMAND)
		return mlx4_function_serve_command(function, wants_event);

	function->command_address = function->command_address << BITS_PER_TYPE(value) | value;
	function->expected++;
	return kind == MLX4_MESSAGE_LAST_ADDRESS_PART ? function_connect(function) : 0;
}

static void channel_serve(struct mlx4_function *function)
{
	struct mlx4_channel __iomem *channel = channel_of(function);
	bool wants_event = false;
	u32 message;
	int reply;

	guard(mutex)(&function->lock);
	mlx4_function_finish_reset(function);
	if (READ_ONCE(function->core->failed))
		return;
	message = ioread32be(&channel->message);
	if (!((message ^ ioread32be(&channel->reply)) & CHANNEL_TOGGLE))
		return;

	reply = message_serve(function, FIELD_GET(CHANNEL_KIND, message),
			      FIELD_GET(CHANNEL_VALUE, message), &wants_event);
	if (reply < 0) {
		mlx4_function_complain(function, "must start again after message %#x: %pe\n",
				       message, ERR_PTR(reply));
		mlx4_function_reset(function);
		reply = CHANNEL_BROKEN;
	}
	/* Either reset has wiped the channel, and nobody waits for this any more. */
	if (READ_ONCE(function->core->failed) || test_bit(MLX4_NEWS_RESET, &function->news))
		return;
	iowrite32be((message & CHANNEL_TOGGLE) | reply, &channel->reply);
	if (wants_event)
		mlx4_function_tell_done(function);
}

void mlx4_function_message_work(struct work_struct *work)
{
	struct mlx4_function *function = container_of(work, struct mlx4_function, message_work);
	struct mlx4_pf *pf = function->pf;

	channel_serve(function);
	if (atomic_dec_and_test(&pf->busy))
		mod_delayed_work(pf->queue, &pf->arm_work, 0);
}

/* The card sends one event for each arming, and at once if a message still waits.
 * So it is armed when all have been served, or after a tick if one of them is slow.
 */
void mlx4_channels_wake(struct mlx4_pf *pf, const struct mlx4_eqe *eqe)
{
	set_bit(0, &pf->needs_arming);
	queue_delayed_work(pf->queue, &pf->arm_work, 2);
	for (unsigned int i = 1; i < pf->count; i++) {
		if (!(be32_to_cpu(eqe->requests.functions[i / 32]) & BIT(i % 32)))
			continue;
		atomic_inc(&pf->busy);
		if (!queue_work(pf->queue, &pf->functions[i]->message_work))
			atomic_dec(&pf->busy);
	}
}

void mlx4_channels_arm_work(struct work_struct *work)
{
	struct mlx4_pf *pf = container_of(work, struct mlx4_pf, arm_work.work);

	if (test_and_clear_bit(0, &pf->needs_arming) && mlx4_fw_arm_channels(pf->core))
		mlx4_card_request_restart(&pf->core->card, "it no longer tells of VFs' requests");
}
