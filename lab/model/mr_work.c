// SPDX-License-Identifier: GPL-2.0
/* Work requests that change a key: fast registration, binding a window, and invalidation. */
#include "mr.h"

enum {
	WQE_RIGHTS		= 0x10,

	REGISTER_KEY		= 0x14,
	REGISTER_PAGE_LIST	= 0x18,
	REGISTER_START		= 0x20,
	REGISTER_LENGTH		= 0x28,
	REGISTER_PAGE_SHIFT	= 0x34,
	REGISTER_END		= 0x40,

	BIND_FLAGS		= 0x14,
	BIND_WINDOW_KEY		= 0x18,
	BIND_REGION_KEY		= 0x1c,
	BIND_START		= 0x20,
	BIND_LENGTH		= 0x28,
	BIND_END		= 0x30,

	INVALIDATE_KEY		= 0x18,
	INVALIDATE_END		= 0x30,
};

#define RIGHTS_SHIFT		17	/* from their place in an MPT entry to that in a WQE */
#define REMOTE_RIGHTS		(CX_REMOTE_READ | CX_REMOTE_WRITE | CX_REMOTE_ATOMIC)
#define ALL_RIGHTS		(CX_LOCAL_READ | CX_LOCAL_WRITE | REMOTE_RIGHTS)
#define BIND_TYPE_2		BIT(31)
#define BIND_ZERO_BASED		BIT(30)
#define QP_REGISTERS_FAST	BIT(3)	/* in QPC_RNR_RETRIES */
#define PAGE_LIST_ALIGNMENT	64
#define MAX_LISTED_PAGES	511

static struct cx_mpt *own_entry(struct cx_card *card, const struct cx_qp *qp, u32 pd, u32 key)
{
	struct cx_mpt *mpt = cx_mpt_of_key(card, key);

	return mpt && mpt->object.function == qp->object.function &&
	       get24(mpt->object.context + MPT_PD) == pd ? mpt : NULL;
}

static void validate(struct cx_card *card, struct cx_mpt *mpt, const struct cx_access *grant,
		     u32 qpn_field)
{
	u8 entry[CX_QPC_SIZE];

	memcpy(entry, mpt->object.context, sizeof(entry));
	put32(entry + MPT_FLAGS, (get32(entry + MPT_FLAGS) & ~ALL_RIGHTS) | grant->right);
	cx_mpt_set_status(entry, MPT_VALID);
	put32(entry + MPT_QPN, qpn_field);
	put32(entry + MPT_KEY, cx_key_index(grant->key));
	put64(entry + MPT_START, grant->address);
	put64(entry + MPT_LENGTH, grant->len);
	cx_object_update(card, &mpt->object, entry);
}

static bool load_pages(struct cx_card *card, struct cx_qp *qp, struct cx_mpt *mpt,
		       const struct cx_access *grant, const u8 *wqe)
{
	u64 list = get64(wqe + REGISTER_PAGE_LIST), pages;
	u32 shift = get32(wqe + REGISTER_PAGE_SHIFT);
	u8 entries[MAX_LISTED_PAGES * CX_MTT_SIZE];

	if (shift < CX_MIN_PAGE_SHIFT || shift > CX_MAX_PAGE_SHIFT || grant->len >= BIT(63)) {
		cx_wqe_invalid(card, qp, "registering pages of 2 to the power", shift);
		return false;
	}
	pages = grant->len ? div_round_up(grant->address % BIT(shift) + grant->len, BIT(shift)) : 0;
	if (list % PAGE_LIST_ALIGNMENT || pages > min(mpt->object.ring.pages, MAX_LISTED_PAGES)) {
		cx_violation(card, RULE_PAGE_LIST, "QP %#x: %llu pages at %#llx, with room for %u",
			     qp->object.number, pages, list, mpt->object.ring.pages);
		return false;
	}
	return cx_dma_read(card, qp->object.function, list, entries, pages * CX_MTT_SIZE) &&
	       !cx_ring_store(card, &mpt->object, shift, entries, pages);
}

static enum cx_syndrome register_fast(struct cx_card *card, struct cx_qp *qp, const u8 *wqe)
{
	struct cx_access grant = {
		.key = get32(wqe + REGISTER_KEY),
		.right = get32(wqe + WQE_RIGHTS) >> RIGHTS_SHIFT & ALL_RIGHTS,
		.address = get64(wqe + REGISTER_START), .len = get64(wqe + REGISTER_LENGTH),
	};
	struct cx_mpt *mpt = own_entry(card, qp, cx_qp_pd(qp), grant.key);
	u32 needed = MPT_REGISTERS_FAST | (grant.right & REMOTE_RIGHTS ? MPT_FAST_REMOTE : 0);

	if (!(qp->object.context[QPC_RNR_RETRIES] & QP_REGISTERS_FAST))
		return cx_wqe_invalid(card, qp, "the context forbids opcode", CX_WQE_REGISTER);
	if (!mpt || (cx_mpt_field(mpt, MPT_PD) & needed) != needed) {
		cx_qp_blame(card, qp, RULE_BAD_KEY, "key %#x is not for fast registration",
			    grant.key);
		return CX_BIND_ERROR;
	}
	if (cx_mpt_status(mpt->object.context) != MPT_FREE ||
	    !load_pages(card, qp, mpt, &grant, wqe))
		return CX_BIND_ERROR;
	validate(card, mpt, &grant, 0);
	return CX_SUCCESS;
}

/* A window of type 1 can be bound again at will, and a length of zero unbinds it. */
static enum cx_syndrome bind(struct cx_card *card, struct cx_qp *qp, const u8 *wqe)
{
	u32 flags = get32(wqe + BIND_FLAGS);
	bool type_2 = flags & BIND_TYPE_2;
	struct cx_access grant = {
		.key = get32(wqe + BIND_WINDOW_KEY),
		.right = get32(wqe + WQE_RIGHTS) >> RIGHTS_SHIFT & REMOTE_RIGHTS,
		.address = flags & BIND_ZERO_BASED ? 0 : get64(wqe + BIND_START),
		.len = get64(wqe + BIND_LENGTH),
	};
	struct cx_access within = {
		.key = get32(wqe + BIND_REGION_KEY), .pd = cx_qp_pd(qp),
		.right = CX_BIND | (grant.right & ~CX_REMOTE_READ ? CX_LOCAL_WRITE : 0),
		.address = get64(wqe + BIND_START), .len = grant.len,
	};
	struct cx_mpt *window = own_entry(card, qp, within.pd, grant.key);

	if (!window || cx_mpt_field(window, MPT_FLAGS) & MPT_REGION ||
	    !(cx_mpt_field(window, MPT_QPN) & MPT_TIED_TO_QP) == type_2 ||
	    (type_2 && cx_mpt_status(window->object.context) != MPT_FREE) ||
	    (!type_2 && flags & BIND_ZERO_BASED) ||
	    ((grant.len || type_2) && !cx_key_permits(card, qp, &within)))
		return CX_BIND_ERROR;
	cx_mpt_unbind(window);
	if (grant.len) {
		window->region = cx_mpt_of_key(card, within.key);
		window->region->object.users++;
		window->region_address = within.address;
	}
	validate(card, window, &grant, type_2 ? qp->object.number << 8 | MPT_TIED_TO_QP : 0);
	return CX_SUCCESS;
}

bool cx_key_invalidate(struct cx_card *card, const struct cx_qp *qp, u32 pd, u32 key)
{
	struct cx_mpt *mpt = own_entry(card, qp, pd, key);
	u8 entry[CX_QPC_SIZE];

	if (!mpt || !(cx_mpt_field(mpt, MPT_PD) & MPT_INVALIDATES) || mpt->object.users)
		return false;
	if (cx_mpt_status(mpt->object.context) == MPT_FREE)
		return true;
	if (cx_mpt_field(mpt, MPT_KEY) != cx_key_index(key))
		return false;
	memcpy(entry, mpt->object.context, sizeof(entry));
	cx_mpt_set_status(entry, MPT_FREE);
	cx_object_update(card, &mpt->object, entry);
	cx_mpt_unbind(mpt);
	return true;
}

enum cx_syndrome cx_key_work(struct cx_card *card, struct cx_qp *qp, const struct cx_wqe *wqe)
{
	u32 size = wqe->opcode == CX_WQE_REGISTER ? REGISTER_END :
		   wqe->opcode == CX_WQE_BIND ? BIND_END : INVALIDATE_END;

	if (wqe->size < size)
		return cx_wqe_invalid(card, qp, "this request in a WQE of size", wqe->size);
	if (wqe->opcode == CX_WQE_REGISTER)
		return register_fast(card, qp, wqe->bytes);
	if (wqe->opcode == CX_WQE_BIND)
		return bind(card, qp, wqe->bytes);
	return cx_key_invalidate(card, qp, cx_qp_pd(qp), get32(wqe->bytes + INVALIDATE_KEY)) ?
	       CX_SUCCESS : CX_BIND_ERROR;
}
