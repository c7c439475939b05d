// SPDX-License-Identifier: GPL-2.0
/* UD, multicast, and the packets that a driver builds for QP0 and QP1. */
#include "verbs.h"

static void send_datagram(struct options options, u32 qkey, u32 len)
{
	struct wqe wqe = datagram_wqe(&near, options, far.qp.number, qkey);

	add_local(&wqe, &near.region, 0, len);
	post_send(&near, &wqe);
}

TEST(a_datagram_brings_its_header_source_and_tag)
{
	start_roce();
	fill(&near.region, 0, 333);
	for (u32 round = 0; round < 24; round++) {
		struct options options = { UD, round % 3, round / 3 % 2, round % 8 };
		const u8 *cqe, *grh = byte_of(&far.region, 0);

		connect(options);
		post_receive(&far, 0, 40 + 333);
		send_datagram(options, round % 2 ? QKEY : BIT(31), 333);
		cqe = completion(&far, 0);
		CHECK_EQ(get32(cqe), (options.tagged ? BIT(29) : 0) | far.qp.number);
		CHECK_EQ(get32(cqe + 8), BIT(31) | near.qp.number);
		CHECK_EQ(get16(cqe + 0x0c), options.tagged ? options.priority << 13 | VLAN_ID : 0);
		CHECK_EQ(get48(cqe + 0x0e), mac_of(1));
		CHECK_EQ(get32(cqe + 0x14), 40 + 333);
		CHECK_EQ(options.gid == GID_IPV4 ? grh[20] : grh[0],
			 options.gid == GID_IPV4 ? 0x45 : 0x60);
		CHECK_EQ(grh[39], 2);
		CHECK(same(&near.region, 0, &far.region, 40, 333));
	}
}

TEST(a_datagram_needs_the_q_key_a_buffer_and_room)
{
	struct options options = { UD };

	start_roce();
	connect(options);
	send_datagram(options, QKEY, 10);
	CHECK_EQ(diagnostic(0, 0x118), 1);
	post_receive(&far, 0, 49);
	send_datagram(options, QKEY + 1, 10);
	CHECK_EQ(get16(port_info(2) + 48), 1);
	send_datagram(options, QKEY, 10);
	completion(&far, LENGTH_ERROR);
	CHECK_EQ(state_of(&far), STATE_RTS);

	connect(options);
	send_datagram(options, QKEY, 4097);
	completion(&near, LENGTH_ERROR);
	send_datagram(options, QKEY, 10);
	completion(&near, FLUSHED);
	CHECK_EQ(state_of(&near), STATE_SQE);
}

TEST(an_address_vector_must_suit_its_qp)
{
	struct options options = { UD, .privileged = true };
	struct wqe wqe;

	start_roce();
	for (u32 byte = 0; byte <= 3; byte += 3) {
		connect(options);
		wqe = datagram_wqe(&near, options, far.qp.number, QKEY);
		wqe.bytes[0x10 + byte]++;
		TRIPS("bad_path", post_send(&near, &wqe));
		completion(&near, OPERATION_ERROR);
	}
	connect(options);
	wqe = datagram_wqe(&near, options, 0xffffff, QKEY);
	wqe.bytes[0x20] = 0xff;
	TRIPS("bad_path", post_send(&near, &wqe));
}

static void join(const u8 *gid, u32 near_flags)
{
	u8 *entry;
	u32 bucket;

	memcpy(new_inbox(), gid, 16);
	CHECK_EQ(command_in(MGID_HASH, 0, 0), 0);
	bucket = driver.out_param;
	entry = new_inbox();
	put32(entry + 4, 2);
	memcpy(entry + 16, gid, 16);
	put32(entry + 32, near_flags | near.qp.number);
	put32(entry + 36, far.qp.number);
	CHECK_EQ(command_in(WRITE_MCG, 0, bucket), 0);
}

TEST(multicast_reaches_each_member_once_and_the_sender_if_it_likes)
{
	static const u8 group[16] = { 0xff, 0x0e, [15] = 9 };

	for (u32 round = 0; round < 4; round++) {
		struct options options = { UD, .infiniband = round & 1 };
		bool deaf = round & 2;
		struct wqe wqe;

		if (options.infiniband) {
			start_infiniband(NULL);
			activate();
		} else {
			start_roce();
		}
		connect(options);
		join(group, deaf ? BIT(30) : 0);
		wqe = datagram_wqe(&near, options, 0xffffff, QKEY);
		wqe.bytes[11] = 0;
		wqe.bytes[0x15] = 0x80;
		put16(wqe.bytes + 0x16, 0xc001);
		memcpy(wqe.bytes + 0x20, group, 16);
		put48(wqe.bytes + 0x3a, 0x333300000009);
		for (u32 i = 0; i < 2; i++) {
			post_receive(&near, 0, 40);
			post_receive(&far, 0, 40);
		}
		post_send(&near, &wqe);
		completion(&far, 0);
		CHECK_EQ(!poll_cq(&near.cq), deaf);
		CHECK(!poll_cq(&far.cq) && !poll_cq(&near.cq));
	}
}

/* Takes a datagram off the wire, to be sent again as a driver's own work. */
static struct wqe prebuilt_wqe(struct options options, u32 qpn)
{
	struct wqe wqe;

	options.service = UD;
	connect(options);
	wqe = datagram_wqe(&near, options, qpn, QKEY);
	add_local(&wqe, &near.region, 0, 256);
	post_send(&near, &wqe);
	completion(&near, 0);
	memset(machine.frame[0] + machine.frame_len[0] - 4, 0, 4);
	wqe = new_wqe(SEND, SIGNAL);
	add_pointer(&wqe, machine.frame[0], machine.frame_len[0]);
	return wqe;
}

TEST(qp1_sends_the_drivers_frame_with_an_icrc)
{
	struct options options = { MLX, GID_IPV4 };
	struct wqe wqe;

	start_roce();
	fill(&near.region, 0, 256);
	wqe = prebuilt_wqe(options, 1);
	ready_qp(&near, SEND_QPN + 5, options);
	ready_qp(&far, SPECIAL_QPS + 3, options);
	post_receive(&far, 0, 296);
	post_send(&near, &wqe);
	completion(&near, 0);
	CHECK_EQ(get24(completion(&far, 0)), SPECIAL_QPS + 3);
	CHECK(same(&near.region, 0, &far.region, 40, 256));

	put32(wqe.bytes + 16, get32(wqe.bytes + 16) - 4);
	TRIPS("wqe_invalid", post_send(&near, &wqe));
	put32(wqe.bytes + 16, get32(wqe.bytes + 16) + 4);
	ready_qp(&near, SPECIAL_QPS + 2, (struct options){ MLX, GID_V1 });
	TRIPS("roce_mode", post_send(&near, &wqe));
}

TEST(qp0_works_before_the_port_is_active_and_only_on_lane_15)
{
	struct options options = { MLX, .infiniband = true };
	u8 packet[8 + 12 + 8 + 256 + 4] = { 0xf0, 2, 0xff, 0xff, 0, 72, 0xff, 0xff, 0x64 };
	struct wqe wqe = new_wqe(SEND, SIGNAL);

	start_infiniband(NULL);
	ready_qp(&near, SPECIAL_QPS, options);
	ready_qp(&far, SPECIAL_QPS + 1, options);
	post_receive(&far, 0, 296);
	add_pointer(&wqe, packet, sizeof(packet));
	wqe.bytes[9] = 3;
	put16(wqe.bytes + 12, 0xffff);
	post_send(&near, &wqe);
	CHECK_EQ(get16(completion(&far, 0) + 0x0e), 0xffff);
	wqe.bytes[9] = 1;
	TRIPS("wqe_invalid", post_send(&near, &wqe));
}

TEST(ipoib_has_segmentation_and_checksums)
{
	static const u8 headers[44] = {
		0x08, 0x00, 0, 0, 0x45, [12] = 64, 6, [16] = 10, 0, 0, 1, 10, 0, 0, 2, [36] = 0x50,
	};
	struct options options = { UD, .infiniband = true, .privileged = true };
	struct wqe wqe;

	start_infiniband(NULL);
	activate();
	connect(options);
	fill(&near.region, 0, 2500);
	wqe = datagram_wqe(&near, options, far.qp.number, QKEY);
	wqe.bytes[3] = OPCODE_LSO;
	wqe.bytes[11] |= CHECKSUMS;
	put32(wqe.bytes + 0x40, 2000 << 16 | sizeof(headers));
	memcpy(wqe.bytes + 0x44, headers, sizeof(headers));
	wqe.size = 0x70;
	add_local(&wqe, &near.region, 0, 2500);
	post_receive(&far, 0, 3000);
	post_receive(&far, 3000, 3000);
	post_send(&near, &wqe);
	for (u32 i = 0; i < 2; i++) {
		const u8 *cqe = completion(&far, 0);
		u32 len = i ? 500 : 2000;

		CHECK_EQ(get32(cqe + 0x14), 40 + 44 + len);
		CHECK_EQ(get16(cqe + 0x10), 0x1440);
		CHECK_EQ(get16(cqe + 0x1a), 0xffff);
		CHECK_EQ(get32(byte_of(&far.region, 3000 * i + 40)), 0x08000000);
		CHECK(same(&near.region, 2000 * i, &far.region, 3000 * i + 84, len));
	}
}
