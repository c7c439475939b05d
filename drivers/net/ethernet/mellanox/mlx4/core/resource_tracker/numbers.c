// SPDX-License-Identifier: GPL-2.0
/* Giving a VF numbers and the ICM behind them, within its quota. */
#include <linux/log2.h>

#include "tracker.h"

#define MAX_QPN_ALIGN	SZ_64K

#define ONE_STEP	BIT(MLX4_STEP_BOTH)
#define TWO_STEPS	(BIT(MLX4_STEP_RESERVE) | BIT(MLX4_STEP_MAP))
/* They have no ICM, and drivers differ in what they call the one step. */
#define NUMBER_ONLY	(BIT(MLX4_STEP_RESERVE) | BIT(MLX4_STEP_BOTH))

static const struct wire_kind {
	enum mlx4_resource_kind kind;
	unsigned int steps;
} wire_kinds[] = {
	[MLX4_WIRE_QP]		= { MLX4_RESOURCE_QP, TWO_STEPS },
	[MLX4_WIRE_CQ]		= { MLX4_RESOURCE_CQ, ONE_STEP },
	[MLX4_WIRE_SRQ]		= { MLX4_RESOURCE_SRQ, ONE_STEP },
	[MLX4_WIRE_XRCD]	= { MLX4_RESOURCE_XRCD, NUMBER_ONLY },
	[MLX4_WIRE_MPT]		= { MLX4_RESOURCE_MPT, TWO_STEPS },
	[MLX4_WIRE_MTT]		= { MLX4_RESOURCE_MTT, ONE_STEP },
	[MLX4_WIRE_COUNTER]	= { MLX4_RESOURCE_COUNTER, NUMBER_ONLY },
};

static const struct wire_kind *wire_kind_of(const struct mlx4_request *request)
{
	u32 kind = FIELD_GET(RESOURCE_KIND, request->in_mod);

	if (kind >= ARRAY_SIZE(wire_kinds) || !(wire_kinds[kind].steps & BIT(request->op_mod)))
		return NULL;
	return &wire_kinds[kind];
}

/* These are the function's from the start, so it only maps them. */
bool mlx4_qpn_is_proxy(const struct mlx4_function *function, u32 qpn)
{
	return in_range(qpn, mlx4_proxy_qpn(function->core, function->number), 2 * MLX4_MAX_PORTS);
}

static bool is_from_pool(const struct mlx4_function *function, const struct mlx4_object *object)
{
	return object->kind != MLX4_RESOURCE_EQ &&
	       !(object->kind == MLX4_RESOURCE_QP && mlx4_qpn_is_proxy(function, object->first));
}

static void numbers_return(struct mlx4_function *function, enum mlx4_resource_kind kind, u32 first,
			   u32 count)
{
	mlx4_resource_unreserve(function->core, kind, first, count);
	mlx4_quota_refund(function, kind, count);
}

static void object_unmap(struct mlx4_function *function, struct mlx4_object *object)
{
	if (object->rules)
		mlx4_rules_remove(function, object);
	mlx4_resource_unmap(function->core, object->kind, object->first, object->count);
	object->state = MLX4_OBJECT_RESERVED;
	object->was_active = false;
}

/* The card does not have it, and nothing needs it. */
void mlx4_object_release(struct mlx4_function *function, struct mlx4_object *object)
{
	struct mlx4_object was;

	if (object->state == MLX4_OBJECT_MAPPED)
		object_unmap(function, object);
	if (object->kind == MLX4_RESOURCE_COUNTER)
		mlx4_counter_retire(function, object);

	/* Events find their owner by this entry, so it goes before the number is free. */
	was = *object;
	mlx4_object_remove(function, object);
	if (is_from_pool(function, &was))
		numbers_return(function, was.kind, was.first, was.count);
}

static void number_release(struct mlx4_function *function, enum mlx4_resource_kind kind, u32 number)
{
	mlx4_object_release(function, mlx4_object_find(function, kind, number, MLX4_OBJECT_ANY));
	cond_resched();
}

/* Each QP of a range is an object, because drivers give them back one by one too. */
int mlx4_numbers_reserve(struct mlx4_function *function, enum mlx4_resource_kind kind, u32 count,
			 u32 align, enum mlx4_qpn_use use, u32 *first)
{
	u32 each = kind == MLX4_RESOURCE_QP ? 1 : count;
	int err;

	err = mlx4_quota_charge(function, kind, count);
	if (err)
		return err;
	err = mlx4_resource_reserve(function->core, kind, count, align, use, first);
	if (err) {
		mlx4_quota_refund(function, kind, count);
		return err;
	}

	for (u32 done = 0; done < count; done += each) {
		err = PTR_ERR_OR_ZERO(mlx4_object_add(function, kind, *first + done, each));
		if (err) {
			numbers_return(function, kind, *first + done, count - done);
			while (done--)
				number_release(function, kind, *first + done);
			return err;
		}
		cond_resched();
	}
	return 0;
}

static int qpns_reserve(struct mlx4_function *function, u64 wish, u32 *first)
{
	u32 count = FIELD_GET(RESERVE_COUNT, wish), align = FIELD_GET(RESERVE_ALIGN, wish);
	enum mlx4_qpn_use use = MLX4_QPN_PLAIN;

	if (!count || align > MAX_QPN_ALIGN)
		return -EINVAL;
	if (wish & RESERVE_FOR_BLUEFLAME)
		use = MLX4_QPN_SEND;
	else if (wish & RESERVE_FOR_STEERING && count == 1 && align <= 1)
		use = MLX4_QPN_STEERED;
	return mlx4_numbers_reserve(function, MLX4_RESOURCE_QP, count,
				    roundup_pow_of_two(align ?: 1), use, first);
}

static int reserve(struct mlx4_request *request, enum mlx4_resource_kind kind, u32 *first)
{
	u32 order = kind == MLX4_RESOURCE_MTT ? lower_32_bits(request->in_param) : 0;
	int err;

	if (kind == MLX4_RESOURCE_QP)
		return qpns_reserve(request->function, request->in_param, first);
	if (order >= BITS_PER_TYPE(order) - 1)
		return -EINVAL;
	err = mlx4_numbers_reserve(request->function, kind, BIT(order), 0, MLX4_QPN_PLAIN, first);
	return err == -ENOSPC && kind == MLX4_RESOURCE_COUNTER ? -ENOENT : err;
}

static int map(struct mlx4_function *function, enum mlx4_resource_kind kind, u32 number,
	       bool keep_on_error)
{
	struct mlx4_object *object = mlx4_object_find(function, kind, number, MLX4_OBJECT_RESERVED);
	int err;

	if (!object && kind == MLX4_RESOURCE_QP && mlx4_qpn_is_proxy(function, number))
		object = mlx4_object_add(function, kind, number, 1);
	if (IS_ERR_OR_NULL(object))
		return object ? PTR_ERR(object) : -EINVAL;

	err = mlx4_resource_map(function->core, kind, object->first, object->count);
	if (err) {
		if (!keep_on_error)
			mlx4_object_release(function, object);
		return err;
	}
	object->state = MLX4_OBJECT_MAPPED;
	if (kind == MLX4_RESOURCE_MTT)
		mlx4_pages_clear(function->core, object);
	return 0;
}

int mlx4_serve_allocate(struct mlx4_request *request)
{
	u32 kind = FIELD_GET(RESOURCE_KIND, request->in_mod);
	const struct wire_kind *wire = wire_kind_of(request);
	u32 first;
	int err;

	if (kind == MLX4_WIRE_MAC || kind == MLX4_WIRE_VLAN)
		return mlx4_serve_table_entry(request, true);
	if (!wire)
		return -EINVAL;
	if (request->op_mod == MLX4_STEP_MAP)
		return map(request->function, wire->kind, lower_32_bits(request->in_param), true);

	err = reserve(request, wire->kind, &first);
	if (!err && wire->steps == ONE_STEP)
		err = map(request->function, wire->kind, first, false);
	if (!err)
		request->out_param = first;
	return err;
}

static int unmap(struct mlx4_function *function, enum mlx4_resource_kind kind, u32 number)
{
	struct mlx4_object *object = mlx4_object_find(function, kind, number, MLX4_OBJECT_MAPPED);

	if (!object)
		return -EINVAL;
	/* The card would read the context of an RSS QP's target. */
	if (object->users)
		return -EBUSY;
	object_unmap(function, object);
	return 0;
}

/* All or nothing. */
static int release(struct mlx4_function *function, const struct wire_kind *wire, u32 first,
		   u32 objects, u64 each)
{
	unsigned int state = wire->steps == ONE_STEP ? MLX4_OBJECT_MAPPED : MLX4_OBJECT_RESERVED;

	for (u32 i = 0; i < objects; i++) {
		struct mlx4_object *object;

		object = mlx4_object_find(function, wire->kind, first + i, state);
		if (!object || object->first != first + i || object->count != each)
			return -EINVAL;
		if (object->users)
			return -EBUSY;
	}
	for (u32 i = 0; i < objects; i++)
		number_release(function, wire->kind, first + i);
	return objects ? 0 : -EINVAL;
}

int mlx4_serve_free(struct mlx4_request *request)
{
	u32 kind = FIELD_GET(RESOURCE_KIND, request->in_mod);
	u32 extent = FIELD_GET(RELEASE_EXTENT, request->in_param);
	const struct wire_kind *wire = wire_kind_of(request);
	u32 first = lower_32_bits(request->in_param);

	if (kind == MLX4_WIRE_MAC || kind == MLX4_WIRE_VLAN)
		return mlx4_serve_table_entry(request, false);
	if (!wire)
		return -EINVAL;
	if (kind == MLX4_WIRE_QP)
		first &= ~MLX4_QPN_XRC_TARGET;
	if (request->op_mod == MLX4_STEP_MAP)
		return unmap(request->function, wire->kind, first);
	if (kind == MLX4_WIRE_COUNTER && first == request->core->fw_caps.sink_counter)
		return 0;
	if (kind == MLX4_WIRE_MTT)
		return release(request->function, wire, first, 1, BIT_ULL(min(extent, 63)));
	return release(request->function, wire, first, kind == MLX4_WIRE_QP ? extent : 1, 1);
}
