/* SPDX-License-Identifier: GPL-2.0 */
/* SR-IOV: the functions, the channel between them, and what the PF imposes on a VF's QPs. */
#ifndef CX_FUNCTION_H
#define CX_FUNCTION_H

#include "port.h"
#include "work.h"

#define CX_FUNCTIONS	128

/* The dwords at the start of a VF's BAR. The PF sees the first two of each function. */
enum {
	CHANNEL_REQUEST,
	CHANNEL_REPLY,
	CHANNEL_CAPABILITIES,
	CHANNEL_FLAGS,
	CHANNEL_WORDS
};

/* For labctl. No reset clears them. */
struct cx_function_counters {
	u64 requests;
	u64 resets;
	u64 interrupts;
	u64 dma_faults;
	u64 frames[CX_DIRECTIONS];
};

struct cx_function {
	u32 channel[CHANNEL_CAPABILITIES];
	bool reset_toggle;
	struct cx_function_counters counters;
};

/* What the running firmware knows of the functions. */
struct cx_sriov {
	bool online;		/* since the channel was first armed */
	bool armed;
	u32 unreported[CX_FUNCTIONS / 32];
	bool awaits_cleanup[CX_FUNCTIONS];
	u32 working_objects[CX_FUNCTIONS];
};

/* function.c */
enum cx_status cx_function_check(struct cx_card *card, u32 function);
/* One more than the function's highest EQ number. Each counts from CX_RESERVED_EQS. */
u32 cx_function_eqs(const struct cx_card *card, u8 function);
u32 cx_function_vectors(const struct cx_card *card, u8 function);
u32 cx_function_objects(const struct cx_card *card, u8 function, enum cx_kind kind);
enum cx_status cx_query_func(struct cx_card *card, struct cx_command *cmd);
enum cx_status cx_access_mem(struct cx_card *card, struct cx_command *cmd);
enum cx_status cx_inform_flr_done(struct cx_card *card, struct cx_command *cmd);

/* channel.c */
void cx_channels_reset(struct cx_card *card);
bool cx_is_channel(u8 function, u32 offset);
u32 cx_channel_read(struct cx_card *card, u8 function, u32 offset);
void cx_channel_write(struct cx_card *card, u8 function, u32 offset, u32 value);
enum cx_status cx_arm_comm_channel(struct cx_card *card, struct cx_command *cmd);

/* policy.c */
enum cx_status cx_policy_check(struct cx_card *card, const struct cx_qp *qp, const u8 *context);
/*
 * Returns why the QP may not send the frame, or CX_DROPS. The frame has room for
 * one more tag, and @tag_inserted says that its outer one came from the WQE.
 */
enum cx_drop cx_policy_send(const struct cx_qp *qp, u8 *frame, size_t *len, bool tag_inserted);
bool cx_policy_admits(const struct cx_qp *qp, const struct cx_packet *packet);
/* Whether the frame starts with the kind of tag that the QP looks for. */
bool cx_policy_sees_tag(const struct cx_qp *qp, const u8 *frame, size_t len);

/* shaper.c */
enum cx_status cx_allocate_vpp(struct cx_card *card, struct cx_command *cmd);
enum cx_status cx_query_vpp(struct cx_card *card, struct cx_command *cmd);
enum cx_status cx_set_vport_qos(struct cx_card *card, struct cx_command *cmd);
enum cx_status cx_query_vport_qos(struct cx_card *card, struct cx_command *cmd);
/* In Mb/s, or 0 for none. */
u32 cx_shaper_rate(const struct cx_qp *qp);
void cx_shaper_charge(struct cx_card *card, struct cx_qp *qp, size_t len);
/* Whether the QP must wait. It is then resumed in its turn. */
bool cx_shaper_holds(struct cx_card *card, struct cx_qp *qp);

#endif
