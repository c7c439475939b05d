// SPDX-License-Identifier: GPL-2.0
/* The receiving half of RC, XRC and UC: checking requests, carrying them out and answering. */
#include "card.h"

#define ATOMIC_SIZE	8
#define HALF_THE_PSNS	0x800000

/* In QPC_REMOTE_RIGHTS. */
#define ALLOW_READ	BIT(7)
#define ALLOW_WRITE	BIT(6)
#define ALLOW_ATOMIC	BIT(5)

/* The handlers below return this, or the syndrome of a NAK. */
#define DONE		0

struct request {
	struct cx_card *card;
	struct cx_qp *qp;
	const struct cx_rdma_packet *packet;
	struct cx_srq *srq;
	u32 pd;
	bool reported;		/* by an error completion, so that no event is due */
};

u64 cx_get_host64(const struct cx_card *card, const u8 *bytes)
{
	u64 value = get64(bytes);

	return cx_hca_flag(card, CX_HCA_BIG_ENDIAN) ? value : __builtin_bswap64(value);
}

void cx_put_host64(const struct cx_card *card, u8 *bytes, u64 value)
{
	put64(bytes, cx_hca_flag(card, CX_HCA_BIG_ENDIAN) ? value : __builtin_bswap64(value));
}

static void respond(const struct request *request, struct cx_rdma_packet *response, u8 syndrome)
{
	response->field[CX_ACK_SYNDROME] = syndrome;
	response->field[CX_MSN] = request->qp->responder.msn;
	cx_fabric_send_to_peer(request->card, request->qp, response);
}

static void acknowledge(const struct request *request, u32 psn, u8 syndrome)
{
	struct cx_rdma_packet response = {
		.operation = CX_OP_ACKNOWLEDGE, .traits = CX_FIRST | CX_LAST, .psn = psn,
	};

	if (request->qp->service != CX_SERVICE_UC)
		respond(request, &response, syndrome);
}

static bool allows(const struct request *request, u8 right)
{
	return request->qp->object.context[QPC_REMOTE_RIGHTS] & right;
}

static struct cx_access access_for(const struct request *request, u64 len, u32 right)
{
	return (struct cx_access){
		.key = request->packet->field[CX_REMOTE_KEY], .pd = request->pd, .right = right,
		.address = request->packet->field[CX_REMOTE_ADDRESS], .len = len,
	};
}

/* A request for no bytes needs no key. */
static bool permitted(const struct request *request, const struct cx_access *access)
{
	return !access->len || cx_key_permits(request->card, request->qp, access);
}

/* On UC, a message that was cut short leaves its buffer to the next. */
static u8 need_buffer(const struct request *request)
{
	struct cx_qp *qp = request->qp;
	struct cx_responder *responder = &qp->responder;

	if (!responder->has_buffer)
		responder->has_buffer = cx_buffer_take(request->card, qp, request->srq,
						       &responder->buffer);
	if (responder->has_buffer)
		return DONE;
	return CX_NAK_NOT_READY | (qp->object.context[QPC_RNR_TIMER] & 0x1f);
}

static void complete(const struct request *request)
{
	struct cx_qp *qp = request->qp;
	u8 cqe[CX_ENTRY_SIZE] = {};

	put32(cqe + CQE_REMOTE_QPN, get24(qp->object.context + QPC_REMOTE_QPN));
	put32(cqe + CQE_BYTES, qp->responder.offset);
	qp->responder.has_buffer = false;
	cx_receive_complete(request->card, qp, &qp->responder.buffer, request->packet, cqe);
}

static u8 fail_buffer(struct request *request, enum cx_syndrome syndrome, u8 nak)
{
	request->qp->responder.has_buffer = false;
	request->reported = true;
	cx_buffer_fail(request->card, request->qp, &request->qp->responder.buffer, syndrome);
	return nak;
}

static u8 take_send(struct request *request)
{
	const struct cx_rdma_packet *packet = request->packet;
	struct cx_responder *responder = &request->qp->responder;
	u8 nak = need_buffer(request);
	enum cx_syndrome syndrome;
	struct cx_list list;

	if (nak)
		return nak;
	list = cx_buffer_list(&responder->buffer);
	syndrome = cx_list_write(request->card, request->qp, &list, responder->offset,
				 packet->payload, packet->len);
	if (syndrome)
		return fail_buffer(request, syndrome,
				   syndrome == CX_LENGTH_ERROR ? CX_NAK_INVALID : CX_NAK_OPERATION);
	if (packet->traits & CX_INVALIDATE &&
	    !cx_key_invalidate(request->card, request->qp, request->pd,
			       packet->field[CX_IMMEDIATE_OR_KEY]))
		return fail_buffer(request, CX_LOCAL_ACCESS_ERROR, CX_NAK_ACCESS);
	responder->offset += packet->len;
	if (packet->traits & CX_LAST)
		complete(request);
	return DONE;
}

static u8 take_write(struct request *request)
{
	const struct cx_rdma_packet *packet = request->packet;
	struct cx_responder *responder = &request->qp->responder;
	struct cx_access part;
	u64 left;

	if (packet->traits & CX_FIRST) {
		responder->target = access_for(request, packet->field[CX_DMA_LENGTH],
					       CX_REMOTE_WRITE);
		if (!allows(request, ALLOW_WRITE) || !permitted(request, &responder->target))
			return CX_NAK_ACCESS;
	}
	left = responder->target.len - responder->offset;
	if (packet->traits & CX_LAST ? packet->len != left : packet->len >= left)
		return CX_NAK_INVALID;
	if (packet->traits & CX_IMMEDIATE && need_buffer(request))
		return need_buffer(request);

	part = responder->target;
	part.address += responder->offset;
	part.len = packet->len;
	if (part.len && !cx_key_write(request->card, request->qp, &part, packet->payload))
		return CX_NAK_ACCESS;
	responder->offset += packet->len;
	if (packet->traits & CX_IMMEDIATE)
		complete(request);
	return DONE;
}

static u8 take_read(struct request *request)
{
	struct cx_qp *qp = request->qp;
	u64 len = request->packet->field[CX_DMA_LENGTH];
	struct cx_access access = access_for(request, len, CX_REMOTE_READ);
	u32 packets = cx_packets_for(qp, len);
	u8 payload[CX_MAX_PATH_MTU];

	if (len > cx_max_message(qp))
		return CX_NAK_INVALID;
	if (!allows(request, ALLOW_READ) || !permitted(request, &access))
		return CX_NAK_ACCESS;
	for (u32 number = 0; number < packets; number++) {
		struct cx_rdma_packet response = {
			.operation = CX_OP_READ_DATA,
			.traits = (number ? 0 : CX_FIRST) | (number + 1 < packets ? 0 : CX_LAST),
			.psn = request->packet->psn + number,
			.payload = payload,
			.len = min(len, cx_path_mtu(qp)),
		};

		access.len = response.len;
		if (access.len && !cx_key_read(request->card, qp, &access, payload))
			return CX_NAK_OPERATION;
		respond(request, &response, CX_ACK);
		access.address += response.len;
		len -= response.len;
	}
	return DONE;
}

static u64 atomic_result(const struct cx_rdma_packet *packet, u64 old)
{
	u64 operand = packet->field[CX_SWAP_OR_ADD], compare = packet->field[CX_COMPARE];
	u64 swap_mask = packet->field[CX_SWAP_MASK];

	switch (packet->operation) {
	case CX_OP_COMPARE_SWAP:
		return old == compare ? operand : old;
	case CX_OP_MASKED_COMPARE_SWAP:
		return (old ^ compare) & packet->field[CX_COMPARE_MASK] ? old :
		       (old & ~swap_mask) | (operand & swap_mask);
	case CX_OP_MASKED_FETCH_ADD:
		/* The top bit of each field is added apart, so that nothing carries out of it. */
		return ((old & ~compare) + (operand & ~compare)) ^ ((old ^ operand) & compare);
	default:
		return old + operand;
	}
}

static void report_atomic(const struct request *request)
{
	struct cx_rdma_packet response = {
		.operation = CX_OP_ATOMIC_RESULT, .traits = CX_FIRST | CX_LAST,
		.psn = request->packet->psn,
		.field[CX_ORIGINAL] = request->qp->responder.atomic_original,
	};

	respond(request, &response, CX_ACK);
}

static u8 take_atomic(struct request *request)
{
	struct cx_access access = access_for(request, ATOMIC_SIZE, CX_REMOTE_ATOMIC);
	struct cx_responder *responder = &request->qp->responder;
	struct cx_card *card = request->card;
	u8 bytes[ATOMIC_SIZE];

	if (access.address % ATOMIC_SIZE)
		return CX_NAK_INVALID;
	if (!allows(request, ALLOW_ATOMIC) || !cx_key_read(card, request->qp, &access, bytes))
		return CX_NAK_ACCESS;
	responder->has_atomic = true;
	responder->atomic_psn = request->packet->psn;
	responder->atomic_original = cx_get_host64(card, bytes);
	cx_put_host64(card, bytes, atomic_result(request->packet, responder->atomic_original));
	if (!cx_key_write(card, request->qp, &access, bytes))
		return CX_NAK_OPERATION;
	report_atomic(request);
	return DONE;
}

/* Under XRC the request names an SRQ, which stands for the receiving process. */
static u8 find_srq(struct request *request)
{
	struct cx_qp *qp = request->qp;
	struct cx_srq *srq;

	if (qp->service != CX_SERVICE_XRC)
		return DONE;
	srq = cx_object_find(request->card, CX_SRQ, request->packet->field[CX_SRQN] & 0xffffff);
	if (!srq || !srq->cq || srq->object.function != qp->object.function ||
	    srq->xrc_domain != get16(qp->object.context + QPC_XRC_DOMAIN))
		return CX_NAK_ACCESS;
	request->srq = srq;
	request->pd = srq->pd;
	return DONE;
}

static bool is_well_formed(const struct cx_qp *qp, const struct cx_rdma_packet *packet)
{
	const struct cx_responder *responder = &qp->responder;
	bool writes = packet->operation == CX_OP_WRITE;
	u32 mtu = cx_path_mtu(qp);

	if (packet->traits & CX_FIRST ? responder->in_message :
					!responder->in_message || responder->writing != writes)
		return false;
	if (packet->operation > CX_OP_WRITE)
		return !packet->len && qp->service != CX_SERVICE_UC;
	return packet->traits & CX_LAST ? packet->len <= mtu : packet->len == mtu;
}

static u8 carry_out(struct request *request)
{
	switch (request->packet->operation) {
	case CX_OP_SEND:
		return take_send(request);
	case CX_OP_WRITE:
		return take_write(request);
	case CX_OP_READ:
		return take_read(request);
	default:
		return take_atomic(request);
	}
}

/* UC has no way to object, and only loses the message, unless its own buffer is at fault. */
static void refuse(const struct request *request, u8 nak)
{
	struct cx_card *card = request->card;
	struct cx_qp *qp = request->qp;

	if (qp->service == CX_SERVICE_UC && !request->reported) {
		qp->responder.in_message = false;
		return;
	}
	acknowledge(request, request->packet->psn, nak);
	if (nak < CX_NAK_SEQUENCE) {
		cx_diagnose(card, qp, CX_DIAG_RNR_SENT);
		qp->responder.has_objected = true;
		return;
	}
	if (nak != CX_NAK_OPERATION)
		cx_diagnose(card, qp, nak == CX_NAK_ACCESS ? CX_DIAG_ACCESS_REFUSED :
							     CX_DIAG_INVALID_REQUESTS);
	if (!request->reported)
		cx_object_event(card, &qp->object, nak == CX_NAK_ACCESS ? CX_EVENT_ACCESS_ERROR :
				nak == CX_NAK_INVALID ? CX_EVENT_INVALID_REQUEST :
				CX_EVENT_QP_FATAL);
	cx_qp_fail(card, qp);
}

static void take_in_order(struct request *request)
{
	const struct cx_rdma_packet *packet = request->packet;
	struct cx_responder *responder = &request->qp->responder;
	bool last = packet->traits & CX_LAST;
	u8 nak = is_well_formed(request->qp, packet) ? find_srq(request) : CX_NAK_INVALID;

	if (packet->traits & CX_FIRST)
		responder->offset = 0;
	responder->has_objected = false;
	responder->msn += last;
	nak = nak ?: carry_out(request);
	if (nak) {
		responder->msn -= last;
		refuse(request, nak);
		return;
	}
	responder->in_message = !last;
	responder->writing = packet->operation == CX_OP_WRITE;
	responder->psn += packet->operation != CX_OP_READ ? 1 :
			  cx_packets_for(request->qp, packet->field[CX_DMA_LENGTH]);
	if (packet->wants_ack && packet->operation <= CX_OP_WRITE)
		acknowledge(request, packet->psn, CX_ACK);
}

/* The response was lost. Only a read is carried out again. */
static void take_duplicate(struct request *request)
{
	const struct cx_rdma_packet *packet = request->packet;
	struct cx_responder *responder = &request->qp->responder;
	u8 nak;

	cx_diagnose(request->card, request->qp, CX_DIAG_DUPLICATES);
	if (packet->operation == CX_OP_READ) {
		nak = find_srq(request) ?: take_read(request);
		if (nak)
			refuse(request, nak);
	} else if (cx_is_atomic(packet->operation)) {
		if (responder->has_atomic && responder->atomic_psn == packet->psn)
			report_atomic(request);
	} else if (packet->wants_ack) {
		acknowledge(request, responder->psn - 1, CX_ACK);
	}
}

void cx_responder_receive(struct cx_card *card, struct cx_qp *qp,
			  const struct cx_rdma_packet *packet)
{
	struct request request = { card, qp, packet, qp->srq, cx_qp_pd(qp) };
	struct cx_responder *responder = &qp->responder;
	u32 ahead = (packet->psn - responder->psn) & CX_PSN_MASK;

	if (qp->state == CX_QP_RTR && !responder->established)
		cx_object_event(card, &qp->object, CX_EVENT_ESTABLISHED);
	responder->established = true;

	if (qp->service == CX_SERVICE_UC) {
		if (ahead || packet->traits & CX_FIRST)
			responder->in_message = false;
		responder->psn = packet->psn;
		take_in_order(&request);
	} else if (!ahead) {
		take_in_order(&request);
	} else if (ahead >= HALF_THE_PSNS) {
		take_duplicate(&request);
	} else if (!responder->has_objected) {
		cx_diagnose(card, qp, CX_DIAG_OUT_OF_SEQUENCE);
		responder->has_objected = true;
		acknowledge(&request, responder->psn, CX_NAK_SEQUENCE);
	}
}
