// SPDX-License-Identifier: GPL-2.0
/* RC, UC and XRC: moving data, the frames that carry it, loss, and errors. */
#include "verbs.h"

static const struct options plain = { RC };

static u32 bytes_of(const u8 *cqe)
{
	return get32(cqe + 0x14);
}

/* Waits out any number of time-outs. */
static void transfer_and_check(u8 opcode, u32 offset, u32 len)
{
	fill(opcode == READ ? &far.region : &near.region, offset, len);
	if (opcode == SEND || opcode == WRITE_IMMEDIATE)
		post_receive(&far, offset, len + 1);
	post_transfer(opcode, offset, len);
	pass_time(SEC);
	CHECK_EQ(completion(&near, 0)[31] & 0x5f, 0x40 | opcode);
	if (opcode == SEND || opcode == WRITE_IMMEDIATE)
		CHECK_EQ(bytes_of(completion(&far, 0)), len);
	CHECK(!poll_cq(&far.cq));
	CHECK(same(&near.region, offset, &far.region, offset, len));
}

TEST(any_transfer_arrives_whole_over_any_framing_and_despite_loss)
{
	static const u8 opcodes[] = { SEND, WRITE, WRITE_IMMEDIATE, READ };

	start_roce();
	for (u32 round = 0; round < 12; round++) {
		connect((struct options){ RC, round % 3, round & 1, round % 8 });
		for (u32 i = 0; i < 40; i++) {
			u32 len = i % 4 ? random_below(9000) : random_below(4) * PATH_MTU;

			machine.losses = i % 2 ? BIT(random_below(12)) | BIT(random_below(12)) : 0;
			transfer_and_check(opcodes[random_below(4)], random_below(9000), len);
		}
	}
	CHECK(diagnostic(2, 0x100) && diagnostic(1, 0x104));	/* out of sequence */
	CHECK(diagnostic(2, 0x130) && diagnostic(1, 0x134));	/* duplicates and time-outs */
}

TEST(a_message_is_cut_at_the_path_mtu)
{
	static const u8 opcodes[] = { 0x06, 0x07, 0x09, 0x11 };
	static const u32 lens[] = { 16 + PATH_MTU, PATH_MTU, 4 + 8, 4 };
	const u8 *cqe;

	start_roce();
	connect((struct options){ RC, GID_V1, true, 5 });
	post_receive(&far, 0, 1);
	post_transfer(WRITE_IMMEDIATE, 0, 2 * PATH_MTU + 5);
	CHECK_EQ(machine.frames, 4);
	for (u32 i = 0; i < 4; i++) {
		const u8 *frame = machine.frame[i], *bth = frame + 18 + 40;

		CHECK_EQ(get48(frame + 12), 0x8100a0008915 | VLAN_ID << 16);
		CHECK_EQ(bth[0], opcodes[i]);
		CHECK_EQ(get24(bth + 8), 0xfffffd + min(i, 2));
		CHECK_EQ(machine.frame_len[i], 18 + 40 + 12 + lens[i] + 4);
	}
	cqe = completion(&far, 0);
	CHECK_EQ(get32(cqe), BIT(29) | far.qp.number);
	CHECK_EQ(get32(cqe + 4), 0xfeedf00d);
	CHECK_EQ(get16(cqe + 0x0c), 5 << 13 | VLAN_ID);
}

TEST(the_icrc_guards_all_but_what_a_router_changes)
{
	u8 frame[MAX_FRAME];
	u32 len;

	start_roce();
	connect((struct options){ RC, GID_IPV6 });
	machine.losses = 1;
	post_transfer(WRITE, 0, 100);
	len = machine.frame_len[0];
	memcpy(frame, machine.frame[0], len);
	frame[len - 10] ^= 1;
	cx_wire_receive(machine.card, 2, frame, len);
	CHECK_EQ(labctl_value("counters", "port2_drop_bad_packet"), 1);
	CHECK(!poll_cq(&near.cq));

	frame[len - 10] ^= 1;
	frame[14 + 1] ^= 0x30;		/* ECN */
	frame[14 + 7]--;		/* the hop limit */
	cx_wire_receive(machine.card, 2, frame, len);
	completion(&near, 0);
}

static u64 atomic(u8 opcode, u64 before, u64 operand, u64 compare, u64 swap_mask, u64 compare_mask)
{
	struct wqe wqe = remote_wqe(opcode, far.region.key, 8);
	u64 operands[] = { operand, compare, swap_mask, compare_mask }, after;

	for (u32 i = 0; i < (opcode == MASKED_COMPARE_SWAP ? 4 : 2); i++, wqe.size += 8)
		put64(wqe.bytes + wqe.size, operands[i]);
	add_local(&wqe, &near.region, 0, 8);
	memcpy(byte_of(&far.region, 8), &before, 8);
	post_send(&near, &wqe);
	pass_time(SEC);
	completion(&near, 0);
	CHECK(!memcmp(byte_of(&near.region, 0), &before, 8));
	memcpy(&after, byte_of(&far.region, 8), 8);
	return after;
}

TEST(atomics_work_in_the_hosts_byte_order_and_only_once)
{
	start_roce();
	connect(plain);
	CHECK_EQ(atomic(FETCH_ADD, 0xff, 1, 0, 0, 0), 0x100);
	CHECK_EQ(atomic(COMPARE_SWAP, 7, 9, 7, 0, 0), 9);
	CHECK_EQ(atomic(COMPARE_SWAP, 7, 9, 8, 0, 0), 7);
	CHECK_EQ(atomic(MASKED_FETCH_ADD, 0x01ff, 0x0102, 0x80, 0, 0), 0x0201);
	CHECK_EQ(atomic(MASKED_COMPARE_SWAP, 0x1234, 0xabcd, 0x9934, 0xff00, 0xff), 0xab34);
	CHECK_EQ(atomic(MASKED_COMPARE_SWAP, 0x1234, 0xabcd, 0x1235, 0xff00, 0xff), 0x1234);
	machine.losses = 2;
	CHECK_EQ(atomic(FETCH_ADD, 5, 5, 0, 0, 0), 10);
}

TEST(a_silent_peer_ends_in_a_retry_error_and_a_flush)
{
	start_roce();
	connect(plain);
	machine.losses = ~0ULL;
	post_receive(&near, 0, 10);
	post_transfer(WRITE, 0, 10);
	post_transfer(WRITE, 0, 10);
	pass_time((RETRIES + 1) * TIMEOUT - 1);
	CHECK(!poll_cq(&near.cq));
	pass_time(1);
	CHECK_EQ(machine.frames, RETRIES + 1);
	completion(&near, RETRIES_EXCEEDED);
	completion(&near, FLUSHED);
	completion(&near, FLUSHED);
	CHECK_EQ(state_of(&near), STATE_ERROR);
	CHECK_EQ(diagnostic(0, 0x5c), 1);

	post_transfer(WRITE, 0, 10);
	CHECK(completion(&near, FLUSHED)[31] & 0x40);
	post_receive(&near, 0, 10);
	pass_time(100 * MSEC);
	CHECK(!(completion(&near, FLUSHED)[31] & 0x40));
}

TEST(a_sender_waits_for_a_receiver_that_is_not_ready)
{
	start_roce();
	connect((struct options){ RC, .rnr_retries = 7 });
	post_transfer(SEND, 0, 3000);
	pass_time(20 * 1280 * USEC);
	CHECK_EQ(diagnostic(1, 0x6c), 21);
	post_receive(&far, 0, 3000);
	pass_time(1280 * USEC);
	completion(&near, 0);

	connect((struct options){ RC, .rnr_retries = 2 });
	post_transfer(SEND, 0, 1);
	pass_time(SEC);
	completion(&near, RNR_EXCEEDED);
	CHECK_EQ(machine.frames, 2 * 3);
	CHECK_EQ(state_of(&far), STATE_RTS);
}

TEST(a_message_too_long_for_its_buffer_stops_both_ends)
{
	start_roce();
	connect(plain);
	post_receive(&far, 0, 1500);
	post_receive(&far, 0, 1500);
	post_transfer(SEND, 0, 1501);
	completion(&near, REMOTE_INVALID);
	completion(&far, LENGTH_ERROR);
	completion(&far, FLUSHED);
	CHECK(!poll_eq());
}

TEST(a_qp_refuses_what_it_is_not_enabled_for)
{
	start_roce();
	connect(plain);
	put32(new_inbox(), BIT(3));		/* no writing, and the rest as it was */
	CHECK_EQ(command_in(RTS2RTS_QP, 0, far.qp.number), 0);
	transfer_and_check(READ, 0, 10);
	post_transfer(WRITE, 0, 10);
	completion(&near, REMOTE_ACCESS);
	CHECK_EQ(get32(event(0x11) + 4), far.qp.number);

	connect(plain);
	post_send(&near, &(struct wqe){ .bytes = { [3] = FETCH_ADD, [11] = SIGNAL }, .size = 48 });
	completion(&near, LENGTH_ERROR);
}

TEST(uc_loses_a_broken_message_and_keeps_its_buffer)
{
	start_roce();
	connect((struct options){ UC });
	fill(&near.region, 0, 4000);
	post_receive(&far, 0, 4000);
	machine.losses = 2;
	post_transfer(SEND, 0, 4000);
	completion(&near, 0);
	CHECK(!poll_cq(&far.cq));
	post_transfer(SEND, 100, 3000);
	completion(&near, 0);
	CHECK_EQ(bytes_of(completion(&far, 0)), 3000);
	CHECK(same(&near.region, 100, &far.region, 0, 3000));
	CHECK_EQ(machine.frames, 4 + 3);

	post_transfer(READ, 0, 10);
	completion(&near, OPERATION_ERROR);
	CHECK_EQ(state_of(&near), STATE_SQE);
	new_inbox();
	CHECK_EQ(command_in(SQERR2RTS_QP, 0, near.qp.number), 0);
	transfer_and_check(WRITE, 0, 2000);
}

TEST(an_srq_follows_its_list_and_reports_its_limit)
{
	start_roce();
	make_srq(0, 0);
	connect((struct options){ RC, .shared = true });
	for (u32 i = 0; i < 4; i++)
		post_shared(100 * i, 100);
	CHECK_EQ(command(ARM_SRQ, 0, SRQN, 2), 0);
	fill(&near.region, 0, 400);
	for (u32 i = 0; i < 4; i++) {
		post_transfer(SEND, 100 * i, 100);
		CHECK_EQ(get16(completion(&far, 0) + 0x18), 5 * i);
		if (i == 2)
			CHECK_EQ(get32(event(0x14) + 4), SRQN);
		CHECK(!poll_eq());
	}
	CHECK(same(&near.region, 0, &far.region, 0, 400));

	post_shared(0, 100);
	put16(at(srq.buffer + 4 * RQ_STRIDE + 2), RQ_SIZE);
	TRIPS("srq_list", post_transfer(SEND, 0, 1));
	event(0x12);
	CHECK_EQ(command(TOERR_QP, 0, far.qp.number, 0), 0);
	event(0x13);
}

static void send_to_srq(u32 number)
{
	struct wqe wqe = new_wqe(SEND, SIGNAL);

	put_be(wqe.bytes + 8, 3, number);
	add_local(&wqe, &near.region, 0, 10);
	post_send(&near, &wqe);
}

TEST(xrc_delivers_to_the_named_srq_of_its_own_domain)
{
	const u8 *cqe;

	start_roce();
	make_srq(RECEIVE_CQN, 9);
	connect((struct options){ XRC });
	post_shared(0, 10);
	send_to_srq(SRQN);
	completion(&near, 0);
	cqe = poll_cq(&driver.receive_cq);
	CHECK_EQ(get24(cqe + 8), SRQN);
	TRIPS("object_in_use", command(HW2SW_CQ, 1, RECEIVE_CQN, 0));

	CHECK_EQ(command(HW2SW_SRQ, 1, SRQN, 0), 0);
	make_srq(RECEIVE_CQN, 10);
	post_shared(0, 10);
	send_to_srq(SRQN);
	completion(&near, REMOTE_ACCESS);
}

TEST(draining_ends_with_the_wqe_in_flight)
{
	start_roce();
	connect(plain);
	machine.losses = 1;
	post_transfer(WRITE, 0, 10);
	post_transfer(WRITE, 0, 10);
	CHECK_EQ(command(RTS2SQD_QP, 0, BIT(31) | near.qp.number, 0), 0);
	CHECK_EQ(state_of(&near), STATE_DRAINING);
	CHECK(!poll_eq());
	pass_time(SEC);
	event(0x03);
	completion(&near, 0);
	CHECK(!poll_cq(&near.cq));
	CHECK_EQ(state_of(&near), STATE_SQD);
	new_inbox();
	CHECK_EQ(command_in(SQD2RTS_QP, 0, near.qp.number), 0);
	completion(&near, 0);
}

TEST(the_first_packet_to_a_qp_that_cannot_send_yet_is_an_event)
{
	start_roce();
	ready_qp(&near, SEND_QPN + 1, plain);
	init_qp(&far, SEND_QPN + 2, plain);
	CHECK_EQ(command_in(INIT2INIT_QP, 0, far.qp.number), 0);
	CHECK_EQ(command_in(INIT2RTR_QP, 0, far.qp.number), 0);
	transfer_and_check(WRITE, 0, 3000);
	event(0x02);
	CHECK(!poll_eq());
}

TEST(only_a_solicited_message_wakes_a_cq_armed_for_one)
{
	u64 request = 1 << 28 | 1 << 24;
	struct wqe wqe = new_wqe(SEND, SOLICITED);

	start_roce();
	connect(plain);
	put32(at(far.cq.record + 4), request);
	write_uar(UAR, 0x20, 8, (request | far.cq.number) << 32);
	transfer_and_check(SEND, 0, 10);
	CHECK(!poll_eq());
	post_receive(&far, 0, 10);
	post_send(&near, &wqe);
	CHECK_EQ(get32(event(0x00) + 4), far.cq.number);
}

TEST(a_resized_cq_goes_on_counting_in_its_new_ring)
{
	struct queue old, resized;

	start_roce();
	connect(plain);
	for (u32 i = 0; i < 5; i++)
		post_transfer(WRITE, 0, 1);
	prepare_cq(&resized, 0)[0x0c] = 2;
	CHECK_EQ(command_in(MODIFY_CQ, 0, near.cq.number), 0x40);
	prepare_cq(&resized, 0)[0x0c] = 3;
	CHECK_EQ(command_in(MODIFY_CQ, 0, near.cq.number), 0);
	old = near.cq;
	CHECK_EQ(at(old.buffer + 5 * 32)[31], 0x16);
	for (u32 index = 6; index < 6 + 8; index++)
		CHECK_EQ(at(resized.buffer + index % 8 * 32)[31] >> 7, !(index & 8));

	put32(at(old.record), 6);
	for (u32 index = 6; index < 6 + 8; index++) {
		post_transfer(WRITE, 0, 1);
		CHECK_EQ(at(resized.buffer + index % 8 * 32)[31], (index & 8) << 4 | 0x40 | WRITE);
	}
	/* A program's overflow is no fault of the driver. */
	post_transfer(WRITE, 0, 1);
	event(0x04);
}

TEST(a_path_must_agree_with_the_ports_tables)
{
	static const struct {
		const char *rule;
		u8 offset, value;
	} faults[] = {
		{ "bad_path", 0x1d, 0x85 }, { "bad_path", 0x21, 9 }, { "bad_path", 0x39, 9 },
		{ "bad_path", 0x20, 0 }, { "roce_mode", 0x0b, 0x80 }, { "bad_parameter", 0x08, 30 },
		{ "bad_parameter", 0x91, 0x20 },
	};
	struct options options = { RC, GID_V1, true };
	u8 *in;

	start_roce();
	init_qp(&near, SEND_QPN, options);
	for (u32 i = 0; i < ARRAY_SIZE(faults); i++) {
		describe_qp(&near, options)[faults[i].offset] = faults[i].value;
		TRIPS(faults[i].rule, command_in(INIT2RTR_QP, 0, SEND_QPN));
	}
	in = new_inbox();
	put_gid(in, 1, GID_IPV6);
	in[0x1b] = 2;
	TRIPS("roce_mode", command_in(SET_PORT, 1, 0xd01));
}

TEST(the_port_map_moves_a_qps_frames_to_the_other_port)
{
	u8 *in;

	start_roce();
	connect(plain);
	put64(new_inbox(), 2ULL << 32 | 2);
	CHECK_EQ(command_in(VIRT_PORT_MAP, 1, 0), 0);
	post_transfer(WRITE, 0, 10);
	CHECK_EQ(labctl_value("counters", "port2_tx_frames"), 1);
	CHECK_EQ(labctl_value("counters", "port1_tx_frames"), 0);

	/* The frame comes to port 1, which is given the far end's addresses as in a bond. */
	in = new_inbox();
	put64(in + 8, BIT(63) | mac_of(1));
	put64(in + 16, BIT(63) | mac_of(2));
	CHECK_EQ(command_in(SET_PORT, 1, 0x201), 0);
	put_gid(new_inbox(), 1, GID_V1);
	put_gid(at(driver.in_mailbox + 16), 2, GID_V1);
	CHECK_EQ(command_in(SET_PORT, 1, 0x501), 0);
	fill(&near.region, 0, 10);
	pass_time(TIMEOUT);
	CHECK_EQ(labctl_value("counters", "port1_drop_qp_state"), 1);
	in = new_inbox();
	put32(in, BIT(18));
	put32(in + 0x18, BIT(15));
	CHECK_EQ(command_in(CONFIG_DEV, 0, 0), 0);
	pass_time(TIMEOUT);
	CHECK(same(&near.region, 0, &far.region, 0, 10));
	completion(&near, 0);
}
