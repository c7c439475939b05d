// SPDX-License-Identifier: GPL-2.0
/* Gather and scatter lists, in send WQEs and in receive WQEs. */
#include "card.h"

#define INLINE		BIT(31)
#define INLINE_HEADER	4
/* What a pointer's count of zero stands for. */
#define TWO_GIB		BIT(31)

struct piece {
	struct cx_access access;
	const u8 *bytes;	/* if it is inline */
};

struct cx_list cx_wqe_list(const struct cx_qp *qp, const struct cx_wqe *wqe, u32 at)
{
	return (struct cx_list){ wqe->bytes, at, wqe->size, cx_qp_pd(qp) };
}

struct cx_list cx_buffer_list(const struct cx_buffer *buffer)
{
	return (struct cx_list){ buffer->bytes, 0, buffer->size, buffer->pd, .receives = true };
}

/* Takes the first piece off the list. */
static bool next_piece(struct cx_list *list, bool write, struct piece *piece)
{
	struct cx_segment segment;

	if (list->at >= list->end)
		return false;
	segment = cx_segment_at(list->bytes + list->at);
	if (list->receives && segment.key == CX_PADDING_KEY)
		return false;
	if (!list->receives && segment.len & INLINE) {
		*piece = (struct piece){
			.access.len = segment.len & ~INLINE,
			.bytes = list->bytes + list->at + INLINE_HEADER,
		};
		list->at += round_up(INLINE_HEADER + piece->access.len, CX_SEGMENT_SIZE);
		return true;
	}
	*piece = (struct piece){ .access = {
		.key = segment.key, .pd = list->pd, .right = write ? CX_LOCAL_WRITE : CX_LOCAL_READ,
		.address = segment.address, .len = segment.len ?: TWO_GIB,
	} };
	list->at += CX_SEGMENT_SIZE;
	return true;
}

static enum cx_syndrome check_inline(struct cx_card *card, const struct cx_qp *qp,
				     const struct cx_list *list, const struct piece *piece,
				     bool write)
{
	u32 start = piece->bytes - list->bytes, len = piece->access.len;

	if (start % CX_BLOCK_SIZE + len > CX_BLOCK_SIZE) {
		cx_violation(card, RULE_INLINE_CROSSING, "QP %#x: %u bytes from byte %u of a WQE",
			     qp->object.number, len, start - INLINE_HEADER);
		return CX_OPERATION_ERROR;
	}
	if (start + len > list->end || (write && len))
		return cx_wqe_invalid(card, qp, "misplaced inline data of length", len);
	return CX_SUCCESS;
}

enum cx_syndrome cx_list_measure(struct cx_card *card, const struct cx_qp *qp,
				 const struct cx_list *list, bool write, u64 *len)
{
	struct cx_list rest = *list;
	bool any_inline = false;
	struct piece piece;

	for (*len = 0; next_piece(&rest, write, &piece); *len += piece.access.len) {
		if (piece.bytes) {
			if (check_inline(card, qp, list, &piece, write))
				return CX_OPERATION_ERROR;
			any_inline = true;
		} else if (piece.access.len > BIT(CX_LOG_MAX_MESSAGE)) {
			cx_wqe_invalid(card, qp, "a byte count of", piece.access.len % TWO_GIB);
			return CX_LENGTH_ERROR;
		} else if (!cx_key_permits(card, qp, &piece.access)) {
			return CX_PROTECTION_ERROR;
		}
	}
	card->counters.inline_sends += any_inline;
	return CX_SUCCESS;
}

/* One of @in and @out is NULL. Keys are checked only for the bytes that move. */
static enum cx_syndrome transfer(struct cx_card *card, const struct cx_qp *qp, struct cx_list list,
				 u64 offset, u8 *in, const u8 *out, u32 len)
{
	struct piece piece;
	u32 done = 0;

	while ((offset || done < len) && next_piece(&list, !in, &piece)) {
		struct cx_access *part = &piece.access;
		u64 skip = min(offset, part->len);

		offset -= skip;
		part->address += skip;
		part->len = min(part->len - skip, len - done);
		if (!part->len)
			continue;
		if (piece.bytes)
			memcpy(in + done, piece.bytes + skip, part->len);
		else if (in ? !cx_key_read(card, qp, part, in + done) :
			      !cx_key_write(card, qp, part, out + done))
			return CX_PROTECTION_ERROR;
		done += part->len;
	}
	return offset || done < len ? CX_LENGTH_ERROR : CX_SUCCESS;
}

enum cx_syndrome cx_list_read(struct cx_card *card, const struct cx_qp *qp,
			      const struct cx_list *list, u64 offset, u8 *data, u32 len)
{
	return transfer(card, qp, *list, offset, data, NULL, len);
}

enum cx_syndrome cx_list_write(struct cx_card *card, const struct cx_qp *qp,
			       const struct cx_list *list, u64 offset, const u8 *data, u32 len)
{
	return transfer(card, qp, *list, offset, NULL, data, len);
}
