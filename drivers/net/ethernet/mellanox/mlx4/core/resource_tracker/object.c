// SPDX-License-Identifier: GPL-2.0
/* The life that all of a VF's objects share: found, handed to the card, and taken back. */
#include "tracker.h"

/* In an order in which nothing goes before what needs it. */
static const struct family {
	enum mlx4_resource_kind kind;
	enum mlx4_opcode destroy;
	u8 destroy_op_mod;
} families[] = {
	{ MLX4_RESOURCE_QP,	MLX4_OP_2RST_QP,   QP_RESET_FROM_ANY_STATE },
	{ MLX4_RESOURCE_SRQ,	MLX4_OP_HW2SW_SRQ, MLX4_WITHOUT_CONTEXT },
	{ MLX4_RESOURCE_CQ,	MLX4_OP_HW2SW_CQ,  MLX4_WITHOUT_CONTEXT },
	{ MLX4_RESOURCE_MPT,	MLX4_OP_HW2SW_MPT, MLX4_WITHOUT_CONTEXT },
	{ MLX4_RESOURCE_EQ,	MLX4_OP_HW2SW_EQ,  MLX4_WITHOUT_CONTEXT },
	{ MLX4_RESOURCE_MTT },
	{ MLX4_RESOURCE_XRCD },
	{ MLX4_RESOURCE_COUNTER },
};

static const struct family *family_of(enum mlx4_resource_kind kind)
{
	const struct family *family = families;

	while (family->kind != kind)
		family++;
	return family;
}

struct mlx4_object *mlx4_object_add(struct mlx4_function *function, enum mlx4_resource_kind kind,
				    u32 first, u32 count)
{
	struct mlx4_object *object = kzalloc_obj(*object);
	int err;

	if (!object)
		return ERR_PTR(-ENOMEM);
	object->kind = kind;
	object->state = MLX4_OBJECT_RESERVED;
	object->first = first;
	object->count = count;
	err = xa_insert(&function->objects[kind], first + count - 1, object, GFP_KERNEL);
	if (!err)
		return object;
	kfree(object);
	return ERR_PTR(err);
}

void mlx4_object_remove(struct mlx4_function *function, struct mlx4_object *object)
{
	xa_erase(&function->objects[object->kind], object->first + object->count - 1);
	kfree(object);
}

/* Gives NULL unless the function has an object that covers @number, in one of @states. */
struct mlx4_object *mlx4_object_find(struct mlx4_function *function, enum mlx4_resource_kind kind,
				     u32 number, unsigned int states)
{
	u32 wanted = kind == MLX4_RESOURCE_QP ? number & ~MLX4_QPN_XRC_TARGET : number;
	unsigned long last = wanted;
	struct mlx4_object *object = xa_find(&function->objects[kind], &last, U32_MAX, XA_PRESENT);

	lockdep_assert_held(&function->lock);
	return object && object->first <= wanted && object->state & states ? object : NULL;
}

static void need_drop(struct mlx4_object *object, enum mlx4_need need)
{
	if (object->needs[need])
		object->needs[need]->users--;
	object->needs[need] = NULL;
}

void mlx4_object_drop_needs(struct mlx4_object *object)
{
	for (unsigned int need = 0; need < MLX4_NEEDS; need++)
		need_drop(object, need);
}

int mlx4_object_need(struct mlx4_function *function, struct mlx4_object *object,
		     enum mlx4_need need, u32 number)
{
	static const struct {
		enum mlx4_resource_kind kind;
		enum mlx4_object_state state;
	} wanted[MLX4_NEEDS] = {
		[MLX4_NEEDS_PAGES]	= { MLX4_RESOURCE_MTT, MLX4_OBJECT_MAPPED },
		[MLX4_NEEDS_EQ]		= { MLX4_RESOURCE_EQ, MLX4_OBJECT_ACTIVE },
		[MLX4_NEEDS_SEND_CQ]	= { MLX4_RESOURCE_CQ, MLX4_OBJECT_ACTIVE },
		[MLX4_NEEDS_RECV_CQ]	= { MLX4_RESOURCE_CQ, MLX4_OBJECT_ACTIVE },
		[MLX4_NEEDS_SRQ]	= { MLX4_RESOURCE_SRQ, MLX4_OBJECT_ACTIVE },
		[MLX4_NEEDS_XRCD]	= { MLX4_RESOURCE_XRCD, MLX4_OBJECT_RESERVED },
		[MLX4_NEEDS_COUNTER]	= { MLX4_RESOURCE_COUNTER, MLX4_OBJECT_RESERVED },
	};
	struct mlx4_object *other = mlx4_object_find(function, wanted[need].kind, number,
						     wanted[need].state);

	if (!other)
		return -EINVAL;
	need_drop(object, need);
	object->needs[need] = other;
	other->users++;
	return 0;
}

static u32 number_in_card(const struct mlx4_object *object)
{
	return object->qp ? object->qp->qpn : object->first;
}

/* Ends a creation whose checks gave @err. After an error the object needs nothing. */
int mlx4_object_hand_over(struct mlx4_request *request, struct mlx4_object *object, int err,
			  struct mlx4_cmd *cmd)
{
	cmd->in_mod = number_in_card(object);
	cmd->owner = request->function->number;
	err = err ?: mlx4_request_run(request, cmd);
	if (err)
		mlx4_object_drop_needs(object);
	else
		object->state = MLX4_OBJECT_ACTIVE;
	return err;
}

/* EQs are the only objects whose numbers mean nothing without their function's. */
static u8 owner_in_command(const struct mlx4_function *function, const struct mlx4_object *object)
{
	return object->kind == MLX4_RESOURCE_EQ ? function->number : 0;
}

int mlx4_object_take_back(struct mlx4_function *function, struct mlx4_object *object,
			  enum mlx4_cmd_policy policy)
{
	const struct family *family = family_of(object->kind);
	int err;

	err = mlx4_run(function->core, family->destroy, .policy = policy,
		       .in_mod = number_in_card(object), .op_mod = family->destroy_op_mod,
		       .owner = owner_in_command(function, object));
	if (err && policy != MLX4_CMD_TEARDOWN)
		return err;
	mlx4_active_qp_free(function, object);
	mlx4_object_drop_needs(object);
	object->state = MLX4_OBJECT_MAPPED;
	object->was_active = true;
	return 0;
}

void mlx4_objects_reclaim(struct mlx4_function *function)
{
	struct mlx4_object *object;
	unsigned long last;

	mlx4_rules_remove(function, NULL);
	function->extended_counters = false;
	/* First, because they need other QPs. */
	xa_for_each(&function->objects[MLX4_RESOURCE_QP], last, object)
		if (object->qp && object->qp->spreads)
			mlx4_object_take_back(function, object, MLX4_CMD_TEARDOWN);

	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		xa_for_each(&function->objects[families[i].kind], last, object) {
			if (object->state == MLX4_OBJECT_ACTIVE)
				mlx4_object_take_back(function, object, MLX4_CMD_TEARDOWN);
			mlx4_object_release(function, object);
			cond_resched();
		}
	}
}

int mlx4_serve_destroy(struct mlx4_request *request)
{
	struct mlx4_object *object = request->object;
	int err;

	if (object->users)
		return -EBUSY;
	err = mlx4_object_take_back(request->function, object, MLX4_CMD_QUIET);
	if (!err && object->kind == MLX4_RESOURCE_EQ)
		mlx4_object_release(request->function, object);
	return err;
}

int mlx4_serve_query(struct mlx4_request *request)
{
	return mlx4_run_for(request, .in_mod = number_in_card(request->object),
			    .owner = owner_in_command(request->function, request->object),
			    .out = MLX4_BOX_FOR(request->out, MLX4_MAILBOX_SIZE));
}
