// SPDX-License-Identifier: GPL-2.0
/* BAR 2: doorbells in the first half, and BlueFlame buffers in the second. */
#include "card.h"

#define UAR_SEND		0x14
#define UAR_CQ			0x20
#define UAR_EQ			0x800
#define EQS_PER_UAR		4
#define EQ_DOORBELL_SPACING	8

/* In the second dword of a WQE these bits of the QP number ask for a VLAN tag. */
#define QPN_VLAN_BITS		0xc0

struct blueflame_register {
	u8 function;
	u8 buffer[2][CX_BLUEFLAME_BUFFER];
	u32 filled[2];
	u32 last_half;
	u64 last_qp;
};

/* Each function has its own pages, numbered alike. */
bool cx_uar_reaches(struct cx_card *card, u8 function, u32 uar, const struct cx_object *queue,
		    u32 own_uar)
{
	if (function == queue->function && uar == own_uar)
		return !queue->halted;
	cx_violation(card, RULE_WRONG_UAR, "%s %#x is on UAR %u of function %u, not %u of %u",
		     cx_kind_name(queue->kind), queue->number, own_uar, queue->function, uar,
		     function);
	return false;
}

/* The QP that a doorbell is for, if it is one that can send. */
static struct cx_qp *rung_qp(struct cx_card *card, u8 function, u32 uar, u32 qpn)
{
	struct cx_qp *qp = cx_object_find(card, CX_QP, qpn);

	/* A doorbell may lose a race with 2RST_QP, but the card still reads the context. */
	if (!qp)
		cx_object_check_number(card, CX_QP, qpn);
	else if (!cx_uar_reaches(card, function, uar, &qp->object, qp->uar))
		return NULL;
	else if (qp->state < CX_QP_RTS)
		cx_qp_blame(card, qp, RULE_QP_STATE, "a doorbell before it is ready");
	else
		return qp;
	return NULL;
}

static void blueflame_send(struct cx_card *card, struct blueflame_register *reg, u32 uar, u32 half)
{
	const u8 *wqe = reg->buffer[half];
	u32 qpn = get32(wqe + 4) >> 8;
	struct cx_qp *qp = rung_qp(card, reg->function, uar, qpn);

	if (!qp)
		return;
	if (reg->last_qp == qp->serial && reg->last_half == half)
		cx_violation(card, RULE_BLUEFLAME_BUFFER, "QP %#x used one buffer twice running",
			     qpn);
	reg->last_qp = qp->serial;
	reg->last_half = half;
	if (qp->ethernet && qpn & QPN_VLAN_BITS)
		cx_violation(card, RULE_BLUEFLAME_QPN, "QP %#x has bit 6 or 7 set", qpn);
	card->counters.blueflame_sends++;
	cx_send_blueflame(card, qp, wqe);
}

static void blueflame_write(struct cx_card *card, u8 function, u32 offset, u32 len, u64 value)
{
	u64 number = (u64)function << 32 | offset / (2 * CX_BLUEFLAME_BUFFER);
	u32 half = offset / CX_BLUEFLAME_BUFFER % 2;
	struct blueflame_register *reg = cx_map_get(&card->hca.blueflame, number);
	u32 at = offset % CX_BLUEFLAME_BUFFER, size;

	if (!reg) {
		reg = cx_alloc(sizeof(*reg));
		reg->function = function;
		cx_map_set(&card->hca.blueflame, number, reg);
	}
	if (at != reg->filled[half] || at + len > CX_BLUEFLAME_BUFFER) {
		cx_violation(card, RULE_BLUEFLAME_COPY, "write at byte %u of a buffer holding %u",
			     at, reg->filled[half]);
		reg->filled[half] = 0;
		if (at)
			return;
	}
	put_be(reg->buffer[half] + at, len, value);
	reg->filled[half] += len;
	if (reg->filled[half] % CX_BLOCK_SIZE)
		return;

	size = cx_wqe_size(reg->buffer[half]);
	if (size > CX_BLUEFLAME_BUFFER) {
		cx_violation(card, RULE_BLUEFLAME_COPY, "a WQE of %u bytes does not fit", size);
		reg->filled[half] = 0;
	} else if (reg->filled[half] >= size) {
		reg->filled[half] = 0;
		blueflame_send(card, reg, offset / CX_PAGE_SIZE, half);
	}
}

static void send_doorbell(struct cx_card *card, u8 function, u32 uar, u32 value)
{
	struct cx_qp *qp = rung_qp(card, function, uar, value >> 8);

	card->counters.doorbells++;
	if (qp)
		cx_send_doorbell(card, qp);
}

void cx_uar_write(struct cx_card *card, u8 function, u32 offset, u32 len, u64 value)
{
	u32 uar = offset / CX_PAGE_SIZE, at = offset % CX_PAGE_SIZE;
	u32 eq = (at - UAR_EQ) / EQ_DOORBELL_SPACING;

	/* Senders and interrupt handlers may still be at work when the card is reset. */
	if (card->phase != CX_PHASE_RUNNING || card->fatal)
		return;
	/* And a VF may go on for long after, until it learns that it has lost everything. */
	if (function != CX_PF && !card->hca.sriov.working_objects[function])
		return;

	if (uar >= CX_UAR_PAGES)
		blueflame_write(card, function, offset - CX_UAR_PAGES * CX_PAGE_SIZE, len, value);
	else if (len != (at == UAR_CQ ? 8 : 4))
		cx_violation(card, RULE_REGISTER_WIDTH, "%u bytes at UAR + %#x", len, at);
	else if (at == UAR_SEND)
		send_doorbell(card, function, uar, value);
	else if (at == UAR_CQ)
		cx_cq_doorbell(card, function, uar, value);
	else if (eq < EQS_PER_UAR && at % EQ_DOORBELL_SPACING == 0)
		cx_eq_doorbell(card, function, uar * EQS_PER_UAR + eq, value);
	else
		cx_violation(card, RULE_UNKNOWN_REGISTER, "write to UAR %u + %#x", uar, at);
}

enum cx_status cx_uar_check(struct cx_card *card, u32 uar)
{
	if (uar >= CX_RESERVED_UARS && uar < card->hca.uars)
		return CX_OK;
	return cx_violation(card, RULE_BAD_NUMBER, "UAR %u is outside %u to %u", uar,
			    CX_RESERVED_UARS, card->hca.uars - 1);
}
