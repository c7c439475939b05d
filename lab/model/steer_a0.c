// SPDX-License-Identifier: GPL-2.0
/* A0 steering: the QP number is worked out from the address's slot in the MAC table. */
#include "card.h"

enum {
	CALCULATION_BASE	= 0x00,
	CALCULATION_LOG_MACS	= 0x05,
	CALCULATION_PROMISCUOUS	= 0x14,
	CALCULATION_MULTICAST	= 0x18,
};

#define PROMISCUOUS_ON	0x80
#define MULTICAST_ON	0xc0

/*
 * The stock driver gives a base that already holds its slot, or with one ring
 * any number at all. Only an OR suits both.
 */
static u32 qpn_of_slot(const struct cx_port *port, u32 slot)
{
	const u8 *calculation = port->state.qpn_calculation;

	return get24(calculation + CALCULATION_BASE) |
	       (slot & (BIT(calculation[CALCULATION_LOG_MACS] & 7) - 1));
}

static bool configured(const struct cx_port *port)
{
	return get24(port->state.qpn_calculation + CALCULATION_BASE);
}

static void match(struct cx_card *card, struct cx_port *port, const struct cx_packet *packet,
		  struct cx_targets *targets)
{
	for (u32 slot = 0; slot < CX_TABLE_ENTRIES && configured(port); slot++) {
		if (packet->destination && cx_port_mac_entry(port, slot) == packet->destination) {
			cx_targets_add(targets, qpn_of_slot(port, slot));
			return;
		}
	}
}

/* 0 if there is none. */
static u32 default_qpn(const struct cx_port *port, enum cx_cast cast)
{
	const u8 *field = port->state.qpn_calculation +
			  (cast == CX_UNICAST ? CALCULATION_PROMISCUOUS : CALCULATION_MULTICAST);

	return field[0] & (cast == CX_UNICAST ? PROMISCUOUS_ON : MULTICAST_ON) ? get24(field) : 0;
}

static void match_default(struct cx_card *card, struct cx_port *port, enum cx_cast cast,
			  struct cx_targets *targets)
{
	if (default_qpn(port, cast))
		cx_targets_add(targets, default_qpn(port, cast));
}

/* Nothing can be detached in this mode, so every claim lingers. */
static void each_claim(struct cx_card *card, struct cx_port *port,
		       void (*visit)(void *context, const struct cx_claim *claim), void *context)
{
	for (u32 slot = 0; slot < CX_TABLE_ENTRIES && configured(port); slot++) {
		struct cx_claim claim = {
			.qpn = qpn_of_slot(port, slot),
			.address = cx_port_mac_entry(port, slot),
			.lingers = true,
		};

		if (claim.address)
			visit(context, &claim);
	}
	for (u32 cast = 0; cast < CX_CASTS; cast++) {
		struct cx_claim claim = { .qpn = default_qpn(port, cast), .lingers = true };

		claim.by_default[cast] = true;
		if (claim.qpn)
			visit(context, &claim);
	}
}

const struct cx_steering_ops cx_a0_steering = { match, match_default, cx_groups_match, each_claim };
