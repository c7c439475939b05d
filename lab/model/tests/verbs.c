// SPDX-License-Identifier: GPL-2.0
/* RDMA for the least driver. */
#include "verbs.h"

#define SQ_STRIDE	128
#define RQ_OFFSET	(SQ_BLOCKS * SQ_STRIDE)
#define FIRST_PSN	0xfffffd	/* so that every test crosses the wrap */
#define VLAN_SLOT	2
#define MAC_SLOT	1

struct end near, far;
struct queue srq;

u64 mac_of(u32 port)
{
	return OWN_MAC - 1 + port;
}

void put_gid(u8 *gid, u32 port, u32 index)
{
	put64(gid, index == GID_IPV4 ? 0 : 0xfe80ULL << 48);
	put64(gid + 8, (index == GID_IPV4 ? 0xffff0a000000 : 0) + port);
}

static void make_end(struct end *end, u32 port)
{
	*end = (struct end){ .port = port };
	end->region = make_region(MPT + port, ANY_ACCESS);
	prepare_cq(&end->cq, RECEIVE_CQN + port);
	CHECK_EQ(create(SW2HW_CQ, end->cq.number), 0);
}

static void start_card(struct cx_properties properties)
{
	put32(map_tables(properties) + 0x14, 0x9);	/* checks ports, and sums IPoIB */
	machine.cabled = true;
	CHECK_EQ(command_in(INIT_HCA, 0, 0), 0);
	make_objects();
	CHECK_EQ(command(CONF_SPECIAL_QP, 0, SPECIAL_QPS, 0), 0);
	make_end(&near, 1);
	make_end(&far, 2);
}

static void open_ports(void)
{
	CHECK_EQ(command(INIT_PORT, 0, 1, 0), 0);
	CHECK_EQ(command(INIT_PORT, 0, 2, 0), 0);
	CHECK_EQ(command(MAP_EQ, 0, EQN, ~0ULL), 0);
}

void start_roce(void)
{
	u8 *in;

	start_card((struct cx_properties){});
	for (u32 port = 1; port <= 2; port++) {
		put64(new_inbox() + 8 * MAC_SLOT, BIT(63) | mac_of(port));
		CHECK_EQ(command_in(SET_PORT, 1, 0x200 | port), 0);
		put32(new_inbox() + 4 * VLAN_SLOT, BIT(31) | VLAN_ID);
		CHECK_EQ(command_in(SET_PORT, 1, 0x300 | port), 0);
		in = new_inbox();
		for (u32 index = GID_V1; index <= GID_IPV6; index++, in += 32) {
			put_gid(in, port, index);
			in[0x1a] = index == GID_IPV6;
			in[0x1b] = index == GID_V1 ? 0 : 2;
		}
		CHECK_EQ(command_in(SET_PORT, 1, 0xd00 | port), 0);
	}
	in = new_inbox();
	in[3] = BIT(3);
	put16(in + 0x16, 4791);
	CHECK_EQ(command_in(CONFIG_DEV, 0, 0), 0);
	open_ports();
}

void start_infiniband(const char *model)
{
	start_card((struct cx_properties){ .model = (char *)model, .port_type = { "ib", "ib" } });
	open_ports();
}

u16 ask_agent(u32 port, u8 class, u8 method, u16 attribute, u32 modifier, const u8 *data)
{
	u8 *mad = new_inbox();

	put32(mad, 1 << 24 | class << 16 | 1 << 8 | method);
	put16(mad + 16, attribute);
	put32(mad + 20, modifier);
	if (data)
		memcpy(mad + 64, data, 64);
	CHECK_EQ(command_in(MAD_IFC, 3, port), 0);
	return get16(outbox() + 4);
}

u8 *port_info(u32 port)
{
	static u8 info[64];

	CHECK_EQ(ask_agent(port, 1, 1, 0x15, 0, NULL), 0);
	memcpy(info, outbox() + 64, sizeof(info));
	info[32] &= 0xf0;
	info[33] = 0;
	return info;
}

void activate(void)
{
	for (u32 state = 3; state <= 4; state++) {
		for (u32 port = 1; port <= 2; port++) {
			u8 *info = port_info(port);

			put16(info + 16, port);
			info[32] = state;
			CHECK_EQ(ask_agent(port, 1, 2, 0x15, 0, info), 0);
		}
	}
	while (poll_eq())
		arm_eq();
}

u8 *prepare_region(struct region *region, u32 number, u32 rights)
{
	u8 *entry = new_inbox();

	region->key = number << 8;
	region->memory = allocate(REGION_PAGES * PAGE);
	region->mtt = driver.tables + MTT_TABLE + 8 * driver.next_mtt;
	for (u32 page = 0; page < REGION_PAGES; page++)
		put64(at(region->mtt + 8 * page),
		      region->memory + (REGION_PAGES - 1 - page) * PAGE + 1);
	put32(entry, 0xf0020100 | rights);
	put32(entry + 0x08, number);
	put32(entry + 0x0c, 3 << 24 | PD);
	put64(entry + 0x10, REGION_START);
	put64(entry + 0x18, REGION_SIZE);
	put64(entry + 0x2c, 8 * driver.next_mtt);
	put32(entry + 0x38, 12);
	driver.next_mtt += REGION_PAGES;
	return entry;
}

struct region make_region(u32 number, u32 rights)
{
	struct region region;

	prepare_region(&region, number, rights);
	CHECK_EQ(create(SW2HW_MPT, number), 0);
	return region;
}

u8 *byte_of(const struct region *region, u32 offset)
{
	offset += REGION_START % PAGE;
	return at(region->memory + (REGION_PAGES - 1 - offset / PAGE) * PAGE + offset % PAGE);
}

void fill(const struct region *region, u32 offset, u32 len)
{
	while (len--)
		*byte_of(region, offset++) = 1 + random_below(255);
}

bool same(const struct region *a, u32 in_a, const struct region *b, u32 in_b, u32 len)
{
	while (len && *byte_of(a, in_a++) == *byte_of(b, in_b++))
		len--;
	return !len;
}

/* The part that a path and an address vector share. */
static void put_route(u8 *route, u32 to_port, struct options options)
{
	route[0x05] = options.infiniband ? 0 : 0x80 | MAC_SLOT;
	put16(route + 0x06, options.infiniband ? to_port : 0);
	route[0x09] = options.gid;
	route[0x0b] = 64;
	put_gid(route + 0x10, to_port, options.gid);
}

static void describe(u8 *context, const struct end *end, struct options options)
{
	bool shared = options.shared && end == &far;

	put32(context, options.service << 16 | 3 << 11);
	put32(context + 0x04, PD);
	context[0x08] = options.service == UD || options.service == MLX ? 5 << 5 | 17 : 3 << 5 | 30;
	context[0x09] = __builtin_ctz(RQ_SIZE) << 3 | 1;
	context[0x0a] = 0x80 | __builtin_ctz(SQ_BLOCKS) << 3 | 3;
	context[0x0b] = (options.gid == GID_V1 ? 0 : 0x80) | options.privileged << 4;
	put32(context + 0x0c, UAR);
	put32(context + 0x14, SEND_QPN + 3 - end->port);
	put_route(context + 0x18, 3 - end->port, options);
	context[0x18] = options.tagged << 6;
	context[0x20] = 10 << 3 | (!options.infiniband && options.service != MLX);
	context[0x38] = 0x83 | (end->port - 1) << 6 | options.priority << 3;
	context[0x39] = VLAN_SLOT;
	put48(context + 0x3e, mac_of(3 - end->port));
	put32(context + 0x70, RETRIES << 16 | options.rnr_retries << 13 | options.privileged << 11);
	put32(context + 0x78, FIRST_PSN);
	put32(context + 0x7c, end->cq.number);
	put32(context + 0x90, 0xe000);
	put32(context + 0x94, 14 << 24 | FIRST_PSN);	/* a rest of 1.28 ms */
	put32(context + 0x98, 9);			/* the XRC domain */
	put32(context + 0x9c, end->cq.number);
	put32(context + 0xa8, QKEY);
	put32(context + 0xac, shared && options.service != XRC ? BIT(24) | SRQN : 0);
}

u8 *describe_qp(const struct end *end, struct options options)
{
	u8 *context = new_inbox() + 8;

	describe(context, end, options);
	return context;
}

void init_qp(struct end *end, u32 number, struct options options)
{
	describe(prepare_qp(&end->qp, number, false), end, options);
	for (u32 i = 0; i < SQ_BLOCKS; i++)
		put32(at(end->qp.buffer + i * SQ_STRIDE), BIT(31));
	end->received = 0;
	CHECK_EQ(create(RST2INIT_QP, number), 0);
}

void ready_qp(struct end *end, u32 number, struct options options)
{
	init_qp(end, number, options);
	CHECK_EQ(command_in(INIT2RTR_QP, 0, number), 0);
	CHECK_EQ(command_in(RTR2RTS_QP, 0, number), 0);
}

void connect(struct options options)
{
	CHECK_EQ(command(TORST_QP, 2, SEND_QPN + 1, 0), 0);
	CHECK_EQ(command(TORST_QP, 2, SEND_QPN + 2, 0), 0);
	ready_qp(&near, SEND_QPN + 1, options);
	ready_qp(&far, SEND_QPN + 2, options);
	while (poll_cq(&near.cq) || poll_cq(&far.cq) || poll_eq())
		arm_eq();
	machine.frames = 0;
}

void make_srq(u32 cqn, u16 xrc_domain)
{
	u8 *context = prepare_srq(&srq, SRQN);

	context[0x04] = 1;
	put16(context + 0x06, xrc_domain);
	put32(context + 0x08, cqn);
	put32(context + 0x18, PD);
	put64(context + 0x28, srq.record);
	/* A list in no simple order: 0, 5, 10, 15, 4... */
	for (u32 i = 0; i < RQ_SIZE; i++)
		put16(at(srq.buffer + i * RQ_STRIDE + 2), (i + 5) % RQ_SIZE);
	CHECK_EQ(create(SW2HW_SRQ, SRQN), 0);
}

u8 state_of(const struct end *end)
{
	CHECK_EQ(command(QUERY_QP, 0, end->qp.number, 0), 0);
	return outbox()[8] >> 4;
}

struct wqe remote_wqe(u8 opcode, u32 key, u32 offset)
{
	struct wqe wqe = new_wqe(opcode, SIGNAL);

	put64(wqe.bytes + 0x10, REGION_START + offset);
	put32(wqe.bytes + 0x18, key);
	wqe.size = 0x20;
	return wqe;
}

struct wqe datagram_wqe(const struct end *from, struct options options, u32 qpn, u32 qkey)
{
	struct wqe wqe = new_wqe(SEND, SIGNAL);
	u8 *vector = wqe.bytes + 0x10;

	put32(vector, options.tagged << 29 | from->port << 24 | PD);
	put_route(vector, 3 - from->port, options);
	put32(vector + 0x0c, (u32)options.priority << 29);
	put32(vector + 0x20, qpn);
	put32(vector + 0x24, qkey);
	put16(vector + 0x28, options.priority << 13 | VLAN_ID);
	put48(vector + 0x2a, mac_of(3 - from->port));
	wqe.size = 0x40;
	return wqe;
}

static void put_local(u8 *segment, const struct region *region, u32 offset, u32 len)
{
	put32(segment, len);
	put32(segment + 4, region->key);
	put64(segment + 8, REGION_START + offset);
}

void add_local(struct wqe *wqe, const struct region *region, u32 offset, u32 len)
{
	put_local(wqe->bytes + wqe->size, region, offset, len);
	wqe->size += 16;
}

void post_send(struct end *end, struct wqe *wqe)
{
	wqe->bytes[0] = end->qp.index & SQ_BLOCKS ? 0x80 : 0;
	wqe->bytes[7] = wqe->size / 16;
	for (u32 done = 0; done < wqe->size; done += SQ_STRIDE)
		memcpy(at(end->qp.buffer + end->qp.index++ % SQ_BLOCKS * SQ_STRIDE),
		       wqe->bytes + done, SQ_STRIDE);
	write_uar(UAR, 0x14, 4, end->qp.number << 8);
}

void post_transfer(u8 opcode, u32 offset, u32 len)
{
	struct wqe wqe = opcode == SEND || opcode == SEND_IMMEDIATE ? new_wqe(opcode, SIGNAL) :
			 remote_wqe(opcode, far.region.key, offset);

	put32(wqe.bytes + 12, 0xfeedf00d);
	if (len)
		add_local(&wqe, &near.region, offset, len);
	post_send(&near, &wqe);
}

void post_receive(struct end *end, u32 offset, u32 len)
{
	u8 *wqe = at(end->qp.buffer + RQ_OFFSET + end->received++ % RQ_SIZE * RQ_STRIDE);

	put_local(wqe, &end->region, offset, len);
	put64(wqe + 16, 0x100);
	put32(at(end->qp.record), end->received);
}

void post_shared(u32 offset, u32 len)
{
	put_local(at(srq.buffer + 5 * srq.index++ % RQ_SIZE * RQ_STRIDE + 16), &far.region, offset,
		  len);
	put32(at(srq.record), srq.index);
}

const u8 *completion(struct end *end, u8 syndrome)
{
	const u8 *cqe = poll_cq(&end->cq);

	CHECK(cqe);
	CHECK_EQ((cqe[31] & 0x1f) == 0x1e ? cqe[0x1b] : 0, syndrome);
	put32(at(end->cq.record), end->cq.index);
	return cqe;
}

const u8 *event(u8 type)
{
	const u8 *eqe = poll_eq();

	CHECK(eqe);
	CHECK_EQ(eqe[1], type);
	arm_eq();
	return eqe;
}

u32 diagnostic(u32 port, u32 offset)
{
	CHECK_EQ(command(DIAG_RPRT, 2, port, 0), 0);
	return get32(outbox() + offset);
}
