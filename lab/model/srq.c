// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues: a list of WQEs, each of which names the next. */
#include "card.h"

enum {
	SRQC_LOG_SIZE	= 0x00,
	SRQC_LOG_STRIDE	= 0x04,
	SRQC_XRC_DOMAIN	= 0x06,
	SRQC_CQ		= 0x08,
	SRQC_BUFFER	= 0x10,
	SRQC_PD		= 0x18,
	SRQC_LIMIT	= 0x1c,
	SRQC_TAKEN	= 0x22,
	SRQC_RECORD	= 0x28,
};

#define WQE_NEXT	2

/* Only an SRQ for XRC has a CQ. */
static enum cx_status find_cq(struct cx_card *card, struct cx_srq *srq, u32 number, u8 function)
{
	if (!number)
		return CX_OK;
	srq->cq = cx_object_require(card, CX_CQ, number);
	return srq->cq ? cx_object_check_owner(card, &srq->cq->object, function) :
			 CX_BAD_RESOURCE_STATE;
}

enum cx_status cx_sw2hw_srq(struct cx_card *card, struct cx_command *cmd)
{
	struct cx_srq srq = {
		.size = BIT(cmd->in[SRQC_LOG_SIZE] & 0xf),
		.stride = CX_SEGMENT_SIZE << (cmd->in[SRQC_LOG_STRIDE] & 7),
		.pd = get24(cmd->in + SRQC_PD),
		.xrc_domain = get16(cmd->in + SRQC_XRC_DOMAIN),
	};
	enum cx_status status;

	if (srq.size > BIT(CX_LOG_MAX_WQES) || srq.stride > CX_MAX_RECEIVE_WQE)
		return cx_violation(card, RULE_BAD_PARAMETER, "%u entries of %u bytes", srq.size,
				    srq.stride);
	status = find_cq(card, &srq, get24(cmd->in + SRQC_CQ), cmd->function) ?:
		 cx_object_prepare(card, &srq.object, CX_SRQ, cmd, cmd->in, CX_SRQC_LEN) ?:
		 cx_ring_open(card, &srq.object, cmd->in + SRQC_BUFFER, srq.size * srq.stride);
	if (status)
		return status;
	if (srq.cq)
		srq.cq->object.users++;
	cx_object_add(card, &srq.object, sizeof(srq));
	return CX_OK;
}

enum cx_status cx_query_srq(struct cx_card *card, struct cx_command *cmd)
{
	struct cx_srq *srq = cx_object_require(card, CX_SRQ, cmd->in_modifier);

	if (!srq)
		return CX_BAD_RESOURCE_STATE;
	memcpy(cmd->out, srq->object.context, CX_SRQC_LEN);
	put16(cmd->out + SRQC_TAKEN, srq->taken);
	return CX_OK;
}

enum cx_status cx_hw2sw_srq(struct cx_card *card, struct cx_command *cmd)
{
	struct cx_srq *srq = cx_object_find(card, CX_SRQ, cmd->in_modifier);
	enum cx_status status = cx_query_srq(card, cmd) ?:
				cx_object_check_unused(card, &srq->object);

	if (status)
		return status;
	if (srq->cq)
		srq->cq->object.users--;
	cx_object_remove(card, &srq->object);
	return CX_OK;
}

static void set_limit(struct cx_card *card, struct cx_srq *srq, u16 limit)
{
	u8 context[CX_QPC_SIZE];

	memcpy(context, srq->object.context, sizeof(context));
	put16(context + SRQC_LIMIT, limit);
	cx_object_update(card, &srq->object, context);
}

enum cx_status cx_arm_srq(struct cx_card *card, struct cx_command *cmd)
{
	struct cx_srq *srq = cx_object_require(card, CX_SRQ, cmd->in_modifier);

	if (!srq)
		return CX_BAD_RESOURCE_STATE;
	set_limit(card, srq, cmd->in_param);
	return CX_OK;
}

/* One entry always stays with the host, as the end of the list. */
u32 cx_srq_available(struct cx_card *card, struct cx_srq *srq)
{
	u8 record[4];
	u16 count;

	if (!cx_dma_read(card, srq->object.function,
			 get64(srq->object.context + SRQC_RECORD) & ~3ULL, record, sizeof(record)))
		return 0;
	count = get32(record) - srq->taken;
	if (count < srq->size)
		return count;
	cx_violation(card, RULE_RQ_OVERRUN, "SRQ %#x: %u WQEs posted to a list of %u",
		     srq->object.number, count, srq->size);
	return 0;
}

bool cx_srq_take(struct cx_card *card, struct cx_srq *srq, struct cx_buffer *buffer)
{
	u32 available = cx_srq_available(card, srq), next;
	u8 wqe[CX_MAX_RECEIVE_WQE];

	if (!available ||
	    !cx_ring_read(card, &srq->object, srq->head * srq->stride, wqe, srq->stride))
		return false;
	next = get16(wqe + WQE_NEXT);
	if (next >= srq->size || next == srq->head) {
		cx_violation(card, RULE_SRQ_LIST, "SRQ %#x: entry %#x leads to %#x",
			     srq->object.number, srq->head, next);
		cx_object_event(card, &srq->object, CX_EVENT_SRQ_FATAL);
		return false;
	}
	buffer->size = srq->stride - CX_SEGMENT_SIZE;
	buffer->index = srq->head;
	buffer->pd = srq->pd;
	memcpy(buffer->bytes, wqe + CX_SEGMENT_SIZE, buffer->size);
	srq->head = next;
	srq->taken++;
	if (available - 1 < get16(srq->object.context + SRQC_LIMIT)) {
		set_limit(card, srq, 0);
		cx_object_event(card, &srq->object, CX_EVENT_SRQ_LIMIT);
	}
	return true;
}
