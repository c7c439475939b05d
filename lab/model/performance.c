// SPDX-License-Identifier: GPL-2.0
/* The performance management agent: the counters of an InfiniBand port. */
#include "card.h"

enum {
	CLASS_PORT_INFO		= 0x0001,
	PORT_COUNTERS		= 0x0012,
	EXTENDED_COUNTERS	= 0x001d,
};

#define PORT_SELECT		1
#define COUNTER_SELECT		2
#define HAS_EXTENDED_COUNTERS	BIT(9)
#define RESPONSE_TIME		18

static const struct {
	u16 attribute;
	u8 select_bit;
	u8 offset;
	u8 len;
	enum cx_subnet_count count;
} counters[] = {
	{ PORT_COUNTERS, 2, 7, 1, CX_LINK_DOWNS },
	{ PORT_COUNTERS, 3, 8, 2, CX_RECEIVE_ERRORS },
	{ PORT_COUNTERS, 6, 14, 2, CX_SEND_DISCARDS },
	{ PORT_COUNTERS, 12, 24, 4, CX_DWORDS + CX_TX },
	{ PORT_COUNTERS, 13, 28, 4, CX_DWORDS + CX_RX },
	{ PORT_COUNTERS, 14, 32, 4, CX_PACKETS + CX_TX },
	{ PORT_COUNTERS, 15, 36, 4, CX_PACKETS + CX_RX },
	{ EXTENDED_COUNTERS, 0, 8, 8, CX_DWORDS + CX_TX },
	{ EXTENDED_COUNTERS, 1, 16, 8, CX_DWORDS + CX_RX },
	{ EXTENDED_COUNTERS, 2, 24, 8, CX_PACKETS + CX_TX },
	{ EXTENDED_COUNTERS, 3, 32, 8, CX_PACKETS + CX_RX },
	{ EXTENDED_COUNTERS, 4, 40, 8, CX_UNICAST_PACKETS + CX_TX },
	{ EXTENDED_COUNTERS, 5, 48, 8, CX_UNICAST_PACKETS + CX_RX },
	{ EXTENDED_COUNTERS, 6, 56, 8, CX_MULTICAST_PACKETS + CX_TX },
	{ EXTENDED_COUNTERS, 7, 64, 8, CX_MULTICAST_PACKETS + CX_RX },
};

void cx_subnet_count(struct cx_port *port, u32 direction, u32 len, bool multicast)
{
	u64 *counts = port->state.subnet.counts + direction;

	counts[CX_DWORDS] += len / 4;
	counts[CX_PACKETS]++;
	counts[multicast ? CX_MULTICAST_PACKETS : CX_UNICAST_PACKETS]++;
}

/* A Set clears the counters that it selects. A counter that is full stays so. */
enum cx_mad_status cx_performance_mad(struct cx_card *card, const u8 *in, u8 *data)
{
	struct cx_port *port = cx_port(card, in[MAD_DATA + PORT_SELECT]);
	u16 attribute = get16(in + MAD_ATTRIBUTE);
	u16 cleared = in[MAD_METHOD] == MAD_SET ? get16(in + MAD_DATA + COUNTER_SELECT) : 0;

	if (attribute == CLASS_PORT_INFO) {
		put32(data, 1 << 24 | 1 << 16 | HAS_EXTENDED_COUNTERS);
		put32(data + 4, RESPONSE_TIME);
		return MAD_DONE;
	}
	if (attribute != PORT_COUNTERS && attribute != EXTENDED_COUNTERS)
		return MAD_UNSUPPORTED;
	if (!port)
		return MAD_BAD_VALUE;
	memcpy(data, in + MAD_DATA, COUNTER_SELECT + 2);
	for (u32 i = 0; i < ARRAY_SIZE(counters); i++) {
		u64 *count = &port->state.subnet.counts[counters[i].count];

		if (counters[i].attribute != attribute)
			continue;
		if (cleared & BIT(counters[i].select_bit))
			*count = 0;
		put_be(data + counters[i].offset, counters[i].len,
		       min(*count, ~0ULL >> (64 - 8 * counters[i].len)));
	}
	return MAD_DONE;
}
