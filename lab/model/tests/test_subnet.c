// SPDX-License-Identifier: GPL-2.0
/* InfiniBand ports: their agents, states, partitions and paths. */
#include "verbs.h"

enum { SUBNET = 1, PERFORMANCE = 4 };
enum { GET = 1, SET = 2 };
enum { GUID_INFO = 0x14, PORT_INFO = 0x15, PKEY_TABLE = 0x16, SL_TO_VL = 0x17 };

static const struct options reliable = { RC, .infiniband = true };

static u8 phase_of(u32 port)
{
	CHECK_EQ(ask_agent(port, SUBNET, GET, PORT_INFO, 0, NULL), 0);
	return outbox()[64 + 32] & 0xf;
}

static u16 set_phase(u32 port, u8 phase)
{
	u8 *info = port_info(port);

	info[32] = phase;
	return ask_agent(port, SUBNET, SET, PORT_INFO, 0, info);
}

TEST(a_port_becomes_active_step_by_step_and_only_then_says_so)
{
	start_infiniband(NULL);
	CHECK_EQ(phase_of(1), 2);
	CHECK_EQ(set_phase(1, 4), 0x1c);
	CHECK_EQ(set_phase(1, 3), 0);
	CHECK(!poll_eq());
	CHECK_EQ(set_phase(1, 4), 0);
	CHECK_EQ(event(0x09)[3], 4);
	CHECK_EQ(labctl("inject link-down 2"), CX_REPLY_DONE);
	CHECK_EQ(event(0x09)[3], 1);
	CHECK_EQ(phase_of(1), 1);
	CHECK_EQ(labctl("inject link-up 2"), CX_REPLY_DONE);
	CHECK_EQ(phase_of(1), 2);
}

TEST(changes_by_the_manager_are_events_where_the_firmware_has_them)
{
	u8 *info, table[64] = { 0xff, 0xff, [10] = 0x80, 0x05 };
	const u8 *eqe;

	start_infiniband(NULL);
	info = port_info(2);
	put32(info + 16, 7 << 16 | 3);
	info[51] = 0x80;
	CHECK_EQ(ask_agent(2, SUBNET, SET, PORT_INFO, 0, info), 0);
	eqe = event(0x1d);
	CHECK_EQ(get64(eqe + 4), 0x0000000200030007);
	CHECK_EQ(get32(eqe + 12), 0x0d);
	CHECK_EQ(ask_agent(1, SUBNET, SET, PKEY_TABLE, 0, table), 0);
	CHECK_EQ(get64(event(0x1d) + 8), BIT(5));
	CHECK_EQ(ask_agent(1, SUBNET, SET, GUID_INFO, 5, table), 0);
	CHECK_EQ(get64(event(0x1d) + 8), 1ULL << 32 | 3 << 8);
	CHECK_EQ(ask_agent(1, SUBNET, GET, PKEY_TABLE, 4, NULL), 0x1c);

	start_infiniband("cx2");
	CHECK_EQ(ask_agent(1, SUBNET, SET, PKEY_TABLE, 0, table), 0);
	CHECK(!poll_eq());
}

TEST(an_m_key_keeps_other_managers_out)
{
	u8 *info;

	start_infiniband(NULL);
	info = port_info(1);
	put64(info, 77);
	CHECK_EQ(ask_agent(1, SUBNET, SET, PORT_INFO, 0, info), 0);
	CHECK_EQ(command_in(MAD_IFC, 0, 1), 0x30);
	CHECK_EQ(get16(port_info(1) + 44), 1);
	CHECK_EQ(ask_agent(1, SUBNET, SET, PORT_INFO, 0, info), 0);
	put64(at(driver.in_mailbox + 24), 77);
	CHECK_EQ(command_in(MAD_IFC, 0, 1), 0);
}

TEST(data_needs_an_active_link_and_is_counted)
{
	u8 select[64] = { 0, 1, 0xff, 0xff };

	start_infiniband(NULL);
	connect(reliable);
	fill(&near.region, 0, 2000);
	post_transfer(WRITE, 0, 2000);
	CHECK_EQ(machine.frames, 0);
	activate();
	pass_time(TIMEOUT);
	completion(&near, 0);
	CHECK(same(&near.region, 0, &far.region, 0, 2000));
	CHECK_EQ(get64(machine.frame[0]), 0x00020002010a0001);

	CHECK_EQ(ask_agent(1, PERFORMANCE, GET, 0x12, 0, select), 0);
	CHECK_EQ(get16(outbox() + 64 + 14), 2);
	CHECK_EQ(get32(outbox() + 64 + 24), (2000 + 2 * 24 + 16) / 4);
	CHECK_EQ(get64(outbox() + 64 + 32), 2ULL << 32 | 1);
	CHECK_EQ(ask_agent(1, PERFORMANCE, SET, 0x1d, 0, select), 0);
	CHECK_EQ(get64(outbox() + 64 + 24), 0);
}

TEST(two_limited_members_cannot_talk_and_the_manager_hears_of_it)
{
	u8 limited[64] = { 0x7f, 0xff };
	struct end manager;
	const u8 *notice;

	start_infiniband(NULL);
	activate();
	connect(reliable);
	manager = far;
	ready_qp(&manager, SPECIAL_QPS + 1, (struct options){ MLX, .infiniband = true });
	post_receive(&manager, 0, 296);
	CHECK_EQ(ask_agent(1, SUBNET, SET, PKEY_TABLE, 0, limited), 0);
	post_transfer(WRITE, 0, 10);
	completion(&near, 0);

	CHECK_EQ(ask_agent(2, SUBNET, SET, PKEY_TABLE, 0, limited), 0);
	post_transfer(WRITE, 0, 10);
	CHECK(!poll_cq(&near.cq));
	CHECK_EQ(get16(port_info(2) + 46), 1);
	CHECK_EQ(get16(completion(&far, 0) + 0x0e), 0);
	notice = byte_of(&far.region, 40);
	CHECK_EQ(notice[3], 5);
	CHECK_EQ(get16(notice + 64 + 4), 257);
}

TEST(a_large_mtu_leaves_room_for_fewer_lanes)
{
	start_infiniband(NULL);
	put32(new_inbox(), 3 << 21 | 5 << 12 | 8 << 4);
	CHECK_EQ(command_in(SET_PORT, 0, 1), 8);
	put64(new_inbox(), (3ULL << 21 | 5 << 12 | 4 << 4) << 32 | 0x4a);
	CHECK_EQ(command_in(SET_PORT, 0, 1), 0);
	CHECK_EQ(port_info(1)[37] >> 4, 3);
	CHECK_EQ(port_info(1)[43] >> 4, 3);
	CHECK_EQ(get32(port_info(1) + 20), 0x4a);
	put32(new_inbox(), BIT(21) | 3 << 4);
	TRIPS("bad_parameter", command_in(SET_PORT, 0, 1));
}

/* The other path differs in its SL. */
static void load_alternate(const struct end *end)
{
	u8 *context = describe_qp(end, reliable);

	memcpy(context + 0x44, context + 0x18, 0x2c);
	context[0x44 + 0x20] |= 1 << 2;
	context[0x02] = 1 << 3;
	put32(context - 8, BIT(10) | BIT(0));
	CHECK_EQ(command_in(RTS2RTS_QP, 0, end->qp.number), 0);
}

TEST(an_armed_connection_migrates_when_its_path_fails)
{
	u8 lanes[64] = { 0xf0 };

	start_infiniband(NULL);
	activate();
	connect(reliable);
	load_alternate(&near);
	load_alternate(&far);
	post_transfer(WRITE, 0, 10);
	completion(&near, 0);
	CHECK_EQ(ask_agent(1, SUBNET, SET, SL_TO_VL, 0, lanes), 0);
	post_transfer(WRITE, 0, 10);
	pass_time(SEC);
	completion(&near, 0);
	CHECK_EQ(get32(event(0x01) + 4), near.qp.number);
	CHECK_EQ(get32(event(0x01) + 4), far.qp.number);
	CHECK_EQ(machine.frame[machine.frames - 1][1] >> 4, 1);
}
