// SPDX-License-Identifier: GPL-2.0
/* A port's receive filter, in each steering mode. */
#include "kunit/fake/fake.h"

/* Sets of addresses are masks: bits 0 to 7 are unicast, and bits 8 to 19 multicast. */
#define ADDRESSES	20
#define UNICASTS	GENMASK(7, 0)
#define MULTICASTS	GENMASK(19, 8)
#define BROADCAST	BIT(ADDRESSES)
#define PROMISC		BIT(30)
#define ALLMULTI	BIT(31)

#define OLD_QP		10
#define NEW_QP		20

static void address_of(unsigned int n, u8 *addr)
{
	const u8 bytes[ETH_ALEN] = { BIT(n) & UNICASTS ? 2 : 1, 0, 0, 0, n, n % 5 };

	memcpy(addr, bytes, ETH_ALEN);
	if (n == ADDRESSES)
		memset(addr, 0xff, ETH_ALEN);
}

static int open_port(struct kunit *test, u32 qpn)
{
	u8 addr[ETH_ALEN];

	address_of(0, addr);
	return mlx4_port_open(fake_port(test, 1), addr, qpn);
}

static int set_addr(struct kunit *test, unsigned int n)
{
	u8 addr[ETH_ALEN];

	address_of(n, addr);
	return mlx4_filter_set_addr(fake_port(test, 1), addr);
}

static int set_mode(struct kunit *test, unsigned long wanted)
{
	struct mlx4_filter_mode *mode = fake_alloc(test, struct_size(mode, addrs, ADDRESSES));
	unsigned int n;
	int err;

	mode->promisc = wanted & PROMISC;
	mode->allmulti = wanted & ALLMULTI;
	for_each_set_bit(n, &wanted, ADDRESSES)
		address_of(n, mode->addrs[mode->count++]);
	fake_forget(test);
	err = mlx4_filter_set_mode(fake_port(test, 1), mode);
	kunit_kfree(test, mode);
	return err;
}

/* Under B0: the addresses whose frames would reach any of @qps. */
static unsigned long reaching(struct kunit *test, u64 qps)
{
	unsigned long set = 0;
	u8 addr[ETH_ALEN];

	for (unsigned int n = 0; n <= ADDRESSES; n++) {
		address_of(n, addr);
		__assign_bit(n, &set, fake_groups_lookup(test, 1, addr) & qps);
	}
	return set;
}

static unsigned int macs_held(struct kunit *test)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < MLX4_PORT_TABLE_SIZE; i++)
		count += fake_core(test)->ports[0].tables[MLX4_PORT_MACS].slots[i].users;
	return count;
}

/* Four unicast addresses fit, and eight multicast ones with the broadcast address. */
static int init(struct kunit *test)
{
	fake_init_pro(test);
	fake_start_groups(test);
	fake_core(test)->ports[0].tables[MLX4_PORT_MACS].end = 4;
	return 0;
}

static void close_port(struct kunit *test)
{
	fake_forget(test);
	fake_of(test)->watch = NULL;
	mlx4_port_close(fake_port(test, 1));
	KUNIT_EXPECT_EQ(test, macs_held(test), 0);
	if (!fake_core(test)->failed)
		KUNIT_EXPECT_EQ(test, reaching(test, U64_MAX), 0);
}

static void an_open_that_fails_leaves_nothing(struct kunit *test)
{
	unsigned int nth = 0;
	int err;

	do {
		fake_forget(test);
		fake_refuse(test, ANY_OPCODE, ++nth, BAD_PARAMETER);
		err = open_port(test, OLD_QP);
		KUNIT_EXPECT_EQ(test, reaching(test, U64_MAX), err ? 0 : BIT(0) | BROADCAST);
		KUNIT_EXPECT_EQ(test, macs_held(test), !err);
		/* The second command opens the port. */
		KUNIT_EXPECT_EQ(test, fake_count(test, MLX4_OP_CLOSE_PORT), err && nth > 2);
	} while (err && nth < 100);
	KUNIT_EXPECT_GT(test, nth, 8);
	close_port(test);
}

static void only_differences_are_sent(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, open_port(test, OLD_QP), 0);
	KUNIT_EXPECT_EQ(test, set_mode(test, BIT(1) | BIT(8) | BIT(9) | ALLMULTI), 0);
	KUNIT_EXPECT_EQ(test, set_mode(test, BIT(1) | BIT(8) | BIT(9) | ALLMULTI), 0);
	KUNIT_EXPECT_EQ(test, fake_count(test, ANY_OPCODE), 0);

	KUNIT_EXPECT_EQ(test, set_mode(test, BIT(1) | BIT(8) | BIT(12) | ALLMULTI), 0);
	KUNIT_EXPECT_EQ(test, fake_count(test, MLX4_OP_WRITE_MCG), 2);
	KUNIT_EXPECT_EQ(test, fake_count(test, MLX4_OP_SET_PORT), 0);
	close_port(test);
}

/* What must come in: all of a kind, where its table is too small. */
static unsigned long let_in(unsigned long wanted, unsigned int own)
{
	unsigned long set = (wanted & (UNICASTS | MULTICASTS)) | BIT(own) | BROADCAST;

	if (wanted & PROMISC || hweight_long(set & UNICASTS) > 4)
		set |= UNICASTS;
	if (wanted & (PROMISC | ALLMULTI) || hweight_long(set & MULTICASTS) > 7)
		set |= MULTICASTS;
	return set;
}

static void exactly_what_is_wanted_comes_in(struct kunit *test)
{
	unsigned int own = 0, qpn = OLD_QP;

	KUNIT_ASSERT_EQ(test, open_port(test, qpn), 0);
	for (int step = 0; step < 120; step++) {
		unsigned long wanted = fake_random(test, BIT(ADDRESSES));

		wanted |= fake_random(test, 8) ? 0 : PROMISC;
		wanted |= fake_random(test, 8) ? 0 : ALLMULTI;
		if (!fake_random(test, 4)) {
			own = fake_random(test, 8);
			KUNIT_ASSERT_EQ(test, set_addr(test, own), 0);
		}
		KUNIT_ASSERT_EQ(test, set_mode(test, wanted), 0);
		if (!fake_random(test, 4)) {
			qpn = 1 + fake_random(test, 3);
			KUNIT_ASSERT_EQ(test, mlx4_filter_move(fake_port(test, 1), qpn), 0);
		}
		KUNIT_ASSERT_EQ_MSG(test, reaching(test, BIT(qpn)), let_in(wanted, own),
				    "step %d wants %#lx", step, wanted);
		KUNIT_ASSERT_EQ(test, reaching(test, ~BIT(qpn)), 0);
	}
	close_port(test);
}

static void an_address_without_a_rule_still_comes_in(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, open_port(test, OLD_QP), 0);
	fake_refuse(test, MLX4_OP_MGID_HASH, 2, BAD_PARAMETER);
	KUNIT_EXPECT_EQ(test, set_mode(test, BIT(8) | BIT(9) | BIT(10)), -EINVAL);
	KUNIT_EXPECT_EQ(test, reaching(test, BIT(OLD_QP)), let_in(ALLMULTI, 0));

	KUNIT_EXPECT_EQ(test, set_mode(test, BIT(8) | BIT(9) | BIT(10)), 0);
	KUNIT_EXPECT_EQ(test, reaching(test, BIT(OLD_QP)), let_in(BIT(8) | BIT(9) | BIT(10), 0));
	close_port(test);
}

static void a_refused_address_leaves_the_old_one(struct kunit *test)
{
	/* With room for both, and without. */
	static const unsigned long others[] = { 0, GENMASK(3, 1) };

	KUNIT_ASSERT_EQ(test, open_port(test, OLD_QP), 0);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		KUNIT_ASSERT_EQ(test, set_mode(test, others[i]), 0);
		fake_refuse(test, MLX4_OP_MGID_HASH, 1, BAD_PARAMETER);
		KUNIT_EXPECT_EQ(test, set_addr(test, 7), -EINVAL);
		KUNIT_EXPECT_EQ(test, reaching(test, U64_MAX), let_in(others[i], 0));
		KUNIT_EXPECT_EQ(test, macs_held(test), 1 + hweight_long(others[i]));
	}
	close_port(test);
}

#define MOVED	(BIT(1) | BIT(5) | BIT(10) | BIT(11))

static const struct move {
	const char *name;
	unsigned long mode;
} moves[] = {
	{ "addresses only", MOVED },
	{ "all multicast", MOVED | ALLMULTI },
	{ "promiscuous", MOVED | PROMISC },
};

KUNIT_ARRAY_PARAM_DESC(moves, moves, name);

static void expect_nothing_lost(struct kunit *test)
{
	const struct move *move = test->param_value;

	KUNIT_ASSERT_EQ(test, reaching(test, BIT(OLD_QP) | BIT(NEW_QP)), let_in(move->mode, 0));
}

static void a_move_loses_no_frame_and_fails_as_a_whole(struct kunit *test)
{
	const struct move *move = test->param_value;
	unsigned int nth = 0, undone = 0;
	bool refused;

	do {
		int err;

		fake_restart_groups(test);
		KUNIT_ASSERT_EQ(test, open_port(test, OLD_QP) ?: set_mode(test, move->mode), 0);
		fake_of(test)->watch = expect_nothing_lost;
		fake_refuse(test, ANY_OPCODE, ++nth, BAD_PARAMETER);
		err = mlx4_filter_move(fake_port(test, 1), NEW_QP);
		refused = fake_refused(test);
		undone += !!err;

		/* Once the old QP is being left, only a reset can make it let go. */
		KUNIT_EXPECT_EQ(test, fake_core(test)->failed, refused && !err);
		if (!fake_core(test)->failed)
			KUNIT_EXPECT_EQ(test, reaching(test, BIT(err ? NEW_QP : OLD_QP)), 0);
		KUNIT_EXPECT_EQ(test, macs_held(test), 3);
		close_port(test);
	} while (refused);
	KUNIT_EXPECT_GT(test, undone, 9);
}

static void a_move_to_the_same_qp_changes_nothing(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, open_port(test, OLD_QP) ?: set_mode(test, MOVED), 0);
	KUNIT_EXPECT_EQ(test, mlx4_filter_move(fake_port(test, 1), OLD_QP), 0);
	KUNIT_EXPECT_EQ(test, reaching(test, BIT(OLD_QP)), let_in(MOVED, 0));
	close_port(test);
}

struct rules {
	u64 last_id;
	u32 qpn_of[64];		/* 0 once it is detached */
};

static void note_rule(struct fake *fake, const struct fake_call *call, struct fake_reply *reply)
{
	struct rules *rules = fake->memory;

	if (call->opcode == MLX4_OP_ATTACH_RULE) {
		reply->out_param = ++rules->last_id;
		rules->qpn_of[rules->last_id % 64] = get_unaligned_be32(call->inbox + 8);
	} else if (call->opcode == MLX4_OP_DETACH_RULE) {
		KUNIT_EXPECT_NE(fake->test, rules->qpn_of[call->in_param % 64], 0);
		rules->qpn_of[call->in_param % 64] = 0;
	}
}

static unsigned int rules_for(struct kunit *test, u32 qpn)
{
	const struct rules *rules = fake_of(test)->memory;
	unsigned int count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(rules->qpn_of); i++)
		count += rules->qpn_of[i] == qpn;
	return count;
}

static void managed_rules_are_detached_by_their_own_ids(struct kunit *test)
{
	struct mlx4_port *port = fake_port(test, 1);

	fake_core(test)->profile.steering = MLX4_STEERING_MANAGED;
	fake_of(test)->memory = fake_alloc(test, sizeof(struct rules));
	fake_of(test)->answer = note_rule;
	KUNIT_ASSERT_EQ(test, open_port(test, OLD_QP), 0);
	/* The promiscuous rule stands for all multicast too. */
	KUNIT_EXPECT_EQ(test, set_mode(test, BIT(8) | PROMISC | ALLMULTI), 0);

	for (unsigned int nth = 1; nth <= 4; nth++) {
		fake_refuse(test, MLX4_OP_ATTACH_RULE, nth, OVER_A_LIMIT);
		KUNIT_EXPECT_EQ(test, mlx4_filter_move(port, NEW_QP), -ENOSPC);
		KUNIT_EXPECT_EQ(test, rules_for(test, OLD_QP), 4);
		KUNIT_EXPECT_EQ(test, rules_for(test, NEW_QP), 0);
	}
	KUNIT_EXPECT_EQ(test, mlx4_filter_move(port, NEW_QP), 0);
	KUNIT_EXPECT_EQ(test, rules_for(test, OLD_QP), 0);
	KUNIT_EXPECT_EQ(test, rules_for(test, NEW_QP), 4);
	mlx4_port_close(port);
	KUNIT_EXPECT_EQ(test, rules_for(test, NEW_QP), 0);
}

static void open_a0(struct kunit *test)
{
	fake_core(test)->profile.steering = MLX4_STEERING_A0;
	KUNIT_ASSERT_EQ(test, open_port(test, 128) ?: set_mode(test, 0), 0);
}

static void expect_a0_steering(struct kunit *test, bool promisc)
{
	EXPECT_SENT(test, MLX4_OP_SET_PORT, .op_mod = 1, .in_mod = 0x101,
		    .inbox = FIELDS({ 0x00, 4, 128 }, { 0x05, 1, 2 }, { 0x0f, 1, 1 },
				    { 0x14, 4, (u32)promisc << 31 | 128 },
				    { 0x18, 4, 0x40000080 }));
}

static void expect_list(struct kunit *test, u8 op_mod, u64 in_param)
{
	EXPECT_SENT(test, MLX4_OP_SET_MCAST_FLTR, .op_mod = op_mod, .in_mod = 1,
		    .in_param = in_param);
}

static void a0_takes_a_second_address_by_being_promiscuous(struct kunit *test)
{
	open_a0(test);
	KUNIT_EXPECT_EQ(test, set_mode(test, BIT(1)), 0);
	expect_a0_steering(test, true);
	expect_list(test, 1, 0);
	KUNIT_EXPECT_EQ(test, set_mode(test, BIT(0)), 0);
	expect_a0_steering(test, false);
	expect_list(test, 1, 0);
	expect_list(test, 0, 0x8000ffffffffffff);
	expect_list(test, 2, 0);
	close_port(test);
}

static void the_a0_multicast_list_is_open_while_it_changes(struct kunit *test)
{
	open_a0(test);
	KUNIT_EXPECT_EQ(test, set_mode(test, BIT(8)), 0);
	expect_list(test, 1, 0);
	expect_list(test, 0, 0x010000000803);
	expect_list(test, 2, 0);
	KUNIT_EXPECT_EQ(test, set_mode(test, BIT(8)), 0);
	KUNIT_EXPECT_EQ(test, fake_count(test, ANY_OPCODE), 0);

	KUNIT_EXPECT_EQ(test, set_mode(test, 0), 0);
	expect_list(test, 1, 0);
	expect_list(test, 0, 0x8000ffffffffffff);
	expect_list(test, 2, 0);
	KUNIT_EXPECT_EQ(test, set_mode(test, ALLMULTI), 0);
	expect_list(test, 1, 0);

	fake_refuse(test, ANY_OPCODE, 2, BAD_PARAMETER);
	KUNIT_EXPECT_EQ(test, set_mode(test, 0), -EINVAL);
	expect_list(test, 1, 0);
	expect_list(test, 0, 0x8000ffffffffffff);
	KUNIT_EXPECT_EQ(test, set_mode(test, 0), 0);
	KUNIT_EXPECT_EQ(test, fake_count(test, ANY_OPCODE), 3);
	close_port(test);
}

/* Gives how many VLANs the last command let in. */
static unsigned int vlans_sent(struct kunit *test)
{
	const struct fake_call *call = fake_call(test, fake_count(test, ANY_OPCODE) - 1);

	KUNIT_EXPECT_EQ(test, call->opcode, MLX4_OP_SET_VLAN_FLTR);
	return memweight(call->inbox, MLX4_MAILBOX_SIZE);
}

static void a_promiscuous_port_lets_every_vlan_in(struct kunit *test)
{
	unsigned long *vlans = fake_alloc(test, VLAN_N_VID / 8);
	struct mlx4_port *port = fake_port(test, 1);

	KUNIT_ASSERT_EQ(test, open_port(test, OLD_QP), 0);
	bitmap_set(vlans, 1, 4094);
	fake_refuse(test, MLX4_OP_SET_VLAN_FLTR, 1, BAD_PARAMETER);
	KUNIT_EXPECT_EQ(test, mlx4_filter_set_vlans(port, vlans), -EINVAL);
	fake_forget(test);
	KUNIT_EXPECT_EQ(test, mlx4_filter_set_vlans(port, vlans), 0);
	KUNIT_EXPECT_EQ(test, vlans_sent(test), 4094);
	KUNIT_EXPECT_EQ(test, set_mode(test, PROMISC), 0);
	KUNIT_EXPECT_EQ(test, vlans_sent(test), 4096);

	fake_forget(test);
	bitmap_clear(vlans, 10, 4000);
	KUNIT_EXPECT_EQ(test, mlx4_filter_set_vlans(port, vlans), 0);
	KUNIT_EXPECT_EQ(test, fake_count(test, ANY_OPCODE), 0);
	KUNIT_EXPECT_EQ(test, set_mode(test, 0), 0);
	KUNIT_EXPECT_EQ(test, vlans_sent(test), 94);
	close_port(test);
}

FAKE_SUITE(mlx4_core_filter, init,
	   KUNIT_CASE(an_open_that_fails_leaves_nothing),
	   KUNIT_CASE(only_differences_are_sent),
	   KUNIT_CASE(exactly_what_is_wanted_comes_in),
	   KUNIT_CASE(an_address_without_a_rule_still_comes_in),
	   KUNIT_CASE(a_refused_address_leaves_the_old_one),
	   KUNIT_CASE_PARAM(a_move_loses_no_frame_and_fails_as_a_whole, moves_gen_params),
	   KUNIT_CASE(a_move_to_the_same_qp_changes_nothing),
	   KUNIT_CASE(managed_rules_are_detached_by_their_own_ids),
	   KUNIT_CASE(a0_takes_a_second_address_by_being_promiscuous),
	   KUNIT_CASE(the_a0_multicast_list_is_open_while_it_changes),
	   KUNIT_CASE(a_promiscuous_port_lets_every_vlan_in));
