// SPDX-License-Identifier: GPL-2.0
/* Receive queues, filters and steering. */
#include "frames.h"
#include "packet.h"

#define OTHER_MAC	0x020000000042ULL
#define GROUP_MAC	0x01005e000001ULL

static struct frame *frame_to(u64 mac)
{
	struct frame *frame = make_frame(4, UDP, 58);

	put48(frame->bytes, mac);
	return frame;
}

/* The QP that got the frame, or 0. */
static u32 receiver_of(const struct frame *frame)
{
	const u8 *cqe;

	arrive(frame);
	cqe = poll_cq(&driver.receive_cq);
	return cqe ? get24(cqe) : 0;
}

static void add_receiver(u32 qpn, u32 params)
{
	put32(prepare_qp(&driver.rq, qpn, false) + 0xc0, params);
	make_ready(&driver.rq);
	post_buffers(&driver.rq, RQ_SIZE);
}

TEST(a_frame_is_scattered)
{
	struct frame *frame = make_frame(4, UDP, 1000);
	u64 second;
	u8 *wqe;

	start();
	post_buffers(&driver.rq, 1);
	wqe = receive_wqe(&driver.rq, 0);
	second = allocate(1000);
	put32(wqe, 100);
	put64(wqe + 16, 1000ULL << 32 | KEY);
	put64(wqe + 24, second);
	arrive(frame);
	CHECK(!memcmp(received_data(poll_cq(&driver.receive_cq)), frame->bytes, 100));
	CHECK(!memcmp(at(second), frame->bytes + 100, frame->len - 100));
}

TEST(receive_lists_that_are_wrong)
{
	const u8 *cqe;

	start();
	post_buffers(&driver.rq, 3);
	put32(receive_wqe(&driver.rq, 0), 99);
	TRIPS("receive_short", arrive(frame_to(OWN_MAC)));
	cqe = poll_cq(&driver.receive_cq);
	CHECK_EQ(cqe[31], 0x1e);
	CHECK(get32(cqe + 0x14) > MAX_FRAME);
	put32(receive_wqe(&driver.rq, 1) + 20, 0);
	TRIPS("receive_list", arrive(frame_to(OWN_MAC)));
	put64(receive_wqe(&driver.rq, 2) + 8, MEMORY_SIZE);
	TRIPS("dma_failed", arrive(frame_to(OWN_MAC)));
	post_buffers(&driver.rq, RQ_SIZE + 1);
	TRIPS("rq_overrun", arrive(frame_to(OWN_MAC)));
}

TEST(the_error_state_flushes_buffers)
{
	start();
	post_buffers(&driver.rq, 2);
	CHECK_EQ(command(TOERR_QP, 0, RECEIVE_QPN, 0), 0);
	CHECK_EQ(poll_cq(&driver.receive_cq)[27], 5);
	CHECK_EQ(poll_cq(&driver.receive_cq)[27], 5);
	CHECK_EQ(receiver_of(frame_to(OWN_MAC)), 0);
}

TEST(tags_are_stripped_and_the_fcs_is_dropped_unless_asked)
{
	struct frame *frame = frame_to(OWN_MAC);
	const u8 *cqe;
	u8 fcs[4];

	start();
	post_buffers(&driver.rq, 1);
	add_receiver(65, BIT(30) | BIT(29));
	attach(OWN_MAC, 65);
	add_tag(frame, 0x2005);
	arrive(frame);
	cqe = poll_cq(&driver.receive_cq);
	CHECK_EQ(get32(cqe), BIT(29) | RECEIVE_QPN);
	CHECK_EQ(get16(cqe + 0x0c), 0x2005);
	CHECK_EQ(get32(cqe + 0x14), 100);
	cqe = poll_cq(&driver.receive_cq);
	CHECK_EQ(get32(cqe), BIT(29) | 65);
	CHECK_EQ(get32(cqe + 0x14), 108);
	cx_put_fcs(fcs, frame->bytes, 104);
	CHECK(!memcmp(received_data(cqe), frame->bytes, 104));
	CHECK(!memcmp(received_data(cqe) + 104, fcs, 4));
}

static void make_promiscuous(u32 qpn)
{
	u8 *entry = new_inbox();

	put32(entry + 4, BIT(30) | 1);
	put32(entry + 32, qpn);
	CHECK_EQ(command_in(WRITE_MCG, 1, 1 << 16 | 2), 0);
}

TEST(the_default_entry_gets_only_what_matches_no_other)
{
	start();
	post_buffers(&driver.rq, 1);
	add_receiver(65, 0);
	CHECK_EQ(receiver_of(frame_to(OTHER_MAC)), 0);
	make_promiscuous(65);
	CHECK_EQ(receiver_of(frame_to(OWN_MAC)), RECEIVE_QPN);
	CHECK_EQ(receiver_of(frame_to(OTHER_MAC)), 65);
	CHECK_EQ(receiver_of(frame_to(GROUP_MAC)), 0);
}

TEST(a_chain_of_groups)
{
	u32 bucket;
	u8 *entry;

	start();
	post_buffers(&driver.rq, 1);
	bucket = 0;
	while (!command(READ_MCG, 0, bucket, 0) && !get24(outbox() + 4))
		bucket++;
	entry = memcpy(new_inbox(), outbox(), 1024);
	CHECK_EQ(command_in(WRITE_MCG, 0, 40), 0);
	entry[31] ^= 1;
	put32(entry, 40 << 6);
	CHECK_EQ(command_in(WRITE_MCG, 0, bucket), 0);
	CHECK_EQ(receiver_of(frame_to(OWN_MAC)), RECEIVE_QPN);

	TRIPS("group_entry", command_in(WRITE_MCG, 0, 40));
	put32(entry, 3 << 6);
	TRIPS("group_entry", command_in(WRITE_MCG, 0, 41));
	put64(entry, 249);
	TRIPS("group_entry", command_in(WRITE_MCG, 0, 41));
}

TEST(the_vlan_filter)
{
	struct frame *frame = frame_to(OWN_MAC);

	start();
	post_buffers(&driver.rq, 8);
	add_tag(frame, 33);
	CHECK(receiver_of(frame));
	put32(new_inbox() + 126 * 4, BIT(2));
	CHECK_EQ(command_in(SET_VLAN_FLTR, 0, 1), 0);
	CHECK(!receiver_of(frame));
	put16(frame->bytes + 14, 0xe000 | 34);
	CHECK(receiver_of(frame));
	put16(frame->bytes + 14, 35);
	make_promiscuous(RECEIVE_QPN);
	CHECK(receiver_of(frame));
}

TEST(the_multicast_filter)
{
	start();
	post_buffers(&driver.rq, 8);
	attach(GROUP_MAC, RECEIVE_QPN);
	CHECK(receiver_of(frame_to(GROUP_MAC)));
	command(SET_MCAST_FLTR, 2, 1, 0);
	CHECK(!receiver_of(frame_to(GROUP_MAC)));
	command(SET_MCAST_FLTR, 0, 1, GROUP_MAC);
	CHECK(receiver_of(frame_to(GROUP_MAC)));
	command(SET_MCAST_FLTR, 0, 1, BIT(63));
	CHECK(!receiver_of(frame_to(GROUP_MAC)));
	CHECK_EQ(labctl_value("counters", "port1_drop_mcast_filter"), 2);
}

TEST(rss_spreads_by_the_hash_that_it_reports)
{
	struct queue indirection;
	u8 key[40], *context;

	start();
	for (u32 qpn = 68; qpn < 72; qpn++)
		add_receiver(qpn, 0);
	context = prepare_qp(&indirection, 65, false);
	put32(context, 7 << 16 | BIT(13));
	put32(context + 0x3c, 2 << 24 | 68);
	put32(context + 0x40, 69);
	put16(context + 0x46, 0x0130);
	random_bytes(key, sizeof(key));
	memcpy(context + 0x48, key, sizeof(key));
	make_ready(&indirection);
	attach(OTHER_MAC, 65);

	for (u32 round = 0; round < 14; round++) {
		struct frame *frame = make_frame(4, round % 2 ? TCP : UDP, 20);
		u32 hash = cx_toeplitz(key, frame->bytes + 26, round % 2 ? 12 : 8);

		put48(frame->bytes, OTHER_MAC);
		CHECK_EQ(receiver_of(frame), 68 + hash % 4);
		CHECK_EQ(get32(at(driver.receive_cq.buffer + 32 * round + 4)), hash);
		put16(frame->bytes + 12, 0x88b5);
		if (round == 13)
			CHECK_EQ(receiver_of(frame), 69);
	}
}

TEST(a0_steers_by_the_slot_in_the_mac_table)
{
	u8 *in = map_tables((struct cx_properties){ .steering = "a0" });

	TRIPS("no_capability", command_in(INIT_HCA, 0, 0));
	in[0xd8] = 0;
	init_hca();
	add_receiver(128, 0);
	add_receiver(130, 0);
	put64(new_inbox() + 16, BIT(63) | OWN_MAC);
	CHECK_EQ(command_in(SET_PORT, 1, 0x201), 0);
	in = new_inbox();
	put32(in, 128);
	in[5] = 7;
	put32(in + 0x18, BIT(31) | 128);
	CHECK_EQ(command_in(SET_PORT, 1, 0x101), 0);
	CHECK_EQ(receiver_of(frame_to(OWN_MAC)), 130);
	CHECK_EQ(receiver_of(frame_to(GROUP_MAC)), 128);
	CHECK_EQ(receiver_of(frame_to(OTHER_MAC)), 0);
}

static void start_flow_steering(u8 high_rate)
{
	u8 *in = map_tables((struct cx_properties){});

	put32(in + 0x14, BIT(6));
	memcpy(in + 0x1d0, in + 0xc0, 0x1c);
	in[0x1e8] = high_rate << 6;
	init_hca();
	add_receiver(64, 0);
	add_receiver(65, 0);
}

/* For OWN_MAC, and for one UDP port if that is not 0. */
static u8 attach_flow(u16 priority, u32 qpn, u16 udp_port)
{
	u8 *rule = new_inbox();

	put16(rule, priority);
	rule[7] = 1;
	put32(rule + 8, qpn);
	put32(rule + 16, 12 << 24 | 0xe001);
	put48(rule + 26, OWN_MAC);
	put48(rule + 34, ~0ULL);
	put32(rule + 64, 6 << 24 | 0xe006);
	put16(rule + 74, udp_port);
	put16(rule + 78, 0xffff);
	return command_in(FLOW_ATTACH, 0, udp_port ? 22 : 16);
}

TEST(the_flow_with_the_lowest_priority_number_wins)
{
	struct frame *frame = frame_to(OWN_MAC);
	u64 id;

	start_flow_steering(0);
	CHECK_EQ(attach_flow(0x5000, 64, 0), 0);
	CHECK_EQ(attach_flow(0x2000, 65, 53), 0);
	id = driver.out_param;
	put16(frame->bytes + frame->l4 + 2, 54);
	CHECK_EQ(receiver_of(frame), 64);
	put16(frame->bytes + frame->l4 + 2, 53);
	CHECK_EQ(receiver_of(frame), 65);
	CHECK_EQ(command(FLOW_DETACH, 0, 0, id), 0);
	CHECK_EQ(receiver_of(frame), 64);
	TRIPS("object_state", command(FLOW_DETACH, 0, 0, id));
	TRIPS("qp_attached", command(TORST_QP, 2, 64, 0));
}

TEST(static_high_rate_steering_takes_only_addresses)
{
	start_flow_steering(2);
	CHECK_EQ(attach_flow(0x5000, 64, 0), 0);
	CHECK_EQ(attach_flow(0x2000, 65, 53), 4);
}

TEST(a_flow_rule_overrides_the_multicast_filter)
{
	start_flow_steering(0);
	CHECK_EQ(command(SET_MCAST_FLTR, 2, 1, 0), 0);
	CHECK_EQ(attach_flow(0x5000, 64, 0), 0);
	CHECK_EQ(receiver_of(frame_to(GROUP_MAC)), 0);
	put48(at(driver.in_mailbox + 26), GROUP_MAC);
	CHECK_EQ(command_in(FLOW_ATTACH, 0, 16), 0);
	CHECK_EQ(receiver_of(frame_to(GROUP_MAC)), 64);
}

TEST(a_sniffer_gets_a_copy_of_its_kind_of_frame)
{
	start_flow_steering(0);
	CHECK_EQ(attach_flow(0x5000, 64, 0), 0);
	put64(new_inbox(), 6ULL << 40 | 1);
	put32(at(driver.in_mailbox + 8), 65);
	CHECK_EQ(command_in(FLOW_ATTACH, 0, 4), 0);
	CHECK_EQ(receiver_of(frame_to(GROUP_MAC)), 0);
	CHECK_EQ(receiver_of(frame_to(OWN_MAC)), 65);
	CHECK_EQ(get24(poll_cq(&driver.receive_cq)), 64);
}
