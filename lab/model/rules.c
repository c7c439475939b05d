// SPDX-License-Identifier: GPL-2.0
/* Names and reports of violations. */
#include <stdarg.h>

#include "card.h"

/* One fault on the data path repeats for every frame. */
#define REPORTS_PER_RULE	10

static const struct {
	const char *name;
	enum cx_status status;
} rules[CX_RULES] = {
	[RULE_UNKNOWN_REGISTER] = { "unknown_register" },
	[RULE_NOT_OWNER] = { "not_owner" },
	[RULE_OWNERSHIP_WAIT] = { "ownership_wait" },
	[RULE_RESET_UNLOCKED] = { "reset_unlocked" },
	[RULE_RESET_WAIT] = { "reset_wait" },
	[RULE_RESET_SKIPPED] = { "reset_skipped", CX_BAD_SYSTEM_STATE },
	[RULE_CONFIG_GATEWAY] = { "config_gateway" },
	[RULE_SEMAPHORE_HELD] = { "semaphore_held" },
	[RULE_INTX_CLEAR] = { "intx_clear" },
	[RULE_DMA_FAILED] = { "dma_failed", CX_INTERNAL_ERROR },
	[RULE_BUS_MASTER_OFF] = { "bus_master_off", CX_INTERNAL_ERROR },
	[RULE_NOT_MODELLED] = { "not_modelled", CX_BAD_OPCODE },
	[RULE_REGISTER_WIDTH] = { "register_width" },
	[RULE_HCR_BUSY] = { "hcr_busy" },
	[RULE_HCR_TOGGLE] = { "hcr_toggle" },
	[RULE_HCR_ORDER] = { "hcr_order" },
	[RULE_TOO_MANY_COMMANDS] = { "too_many_commands" },
	[RULE_NO_COMMAND_EQ] = { "no_command_eq" },
	[RULE_UNKNOWN_COMMAND] = { "unknown_command", CX_BAD_OPCODE },
	[RULE_NO_CAPABILITY] = { "no_capability", CX_BAD_OPCODE },
	[RULE_COMMAND_ORDER] = { "command_order", CX_BAD_SYSTEM_STATE },
	[RULE_BAD_PARAMETER] = { "bad_parameter" },
	[RULE_MAP_ALIGNMENT] = { "map_alignment" },
	[RULE_AREA_SIZE] = { "area_size" },
	[RULE_TABLE_LAYOUT] = { "table_layout" },
	[RULE_ICM_UNMAPPED] = { "icm_unmapped", CX_ICM_ERROR },
	[RULE_ICM_REMAPPED] = { "icm_remapped" },
	[RULE_ICM_IN_USE] = { "icm_in_use", CX_RESOURCE_BUSY },
	[RULE_LENT_MEMORY_CHANGED] = { "lent_memory_changed", CX_INTERNAL_ERROR },
	[RULE_MTT_INVALID] = { "mtt_invalid" },
	[RULE_MTT_CHANGED] = { "mtt_changed" },
	[RULE_BAD_KEY] = { "bad_key" },
	[RULE_MPT_NOT_SYNCED] = { "mpt_not_synced" },
	[RULE_PAGE_LIST] = { "page_list" },
	[RULE_BAD_NUMBER] = { "bad_number", CX_BAD_RESOURCE },
	[RULE_OBJECT_STATE] = { "object_state", CX_BAD_RESOURCE_STATE },
	[RULE_OBJECT_IN_USE] = { "object_in_use", CX_RESOURCE_BUSY },
	[RULE_OBJECTS_LEFT] = { "objects_left" },
	[RULE_EQ_MAPPED] = { "eq_mapped", CX_RESOURCE_BUSY },
	[RULE_EQ_OVERRUN] = { "eq_overrun" },
	[RULE_CQ_OVERRUN] = { "cq_overrun" },
	[RULE_CONSUMER_INDEX] = { "consumer_index" },
	[RULE_CQ_RECORD_ALIGNMENT] = { "cq_record_alignment" },
	[RULE_CQ_NOT_FILLED] = { "cq_not_filled" },
	[RULE_CQ_ARM_RECORD] = { "cq_arm_record" },
	[RULE_CQ_ARM_SEQUENCE] = { "cq_arm_sequence" },
	[RULE_QP_STATE] = { "qp_state", CX_BAD_QP_STATE },
	[RULE_QP_ATTACHED] = { "qp_attached" },
	[RULE_WRONG_UAR] = { "wrong_uar" },
	[RULE_BAD_PATH] = { "bad_path" },
	[RULE_ROCE_MODE] = { "roce_mode" },
	[RULE_FOREIGN_OBJECT] = { "foreign_object", CX_BAD_RESOURCE },
	[RULE_VFS_AFTER_RESET] = { "vfs_after_reset", CX_BAD_SYSTEM_STATE },
	[RULE_SQ_HEADROOM] = { "sq_headroom" },
	[RULE_STALE_STAMP] = { "stale_stamp" },
	[RULE_WQE_INVALID] = { "wqe_invalid" },
	[RULE_INLINE_CROSSING] = { "inline_crossing" },
	[RULE_INLINE_SHORT] = { "inline_short" },
	[RULE_LSO_REREAD] = { "lso_reread" },
	[RULE_BLUEFLAME_COPY] = { "blueflame_copy" },
	[RULE_BLUEFLAME_BUFFER] = { "blueflame_buffer" },
	[RULE_BLUEFLAME_QPN] = { "blueflame_qpn" },
	[RULE_RQ_OVERRUN] = { "rq_overrun" },
	[RULE_RECEIVE_LIST] = { "receive_list" },
	[RULE_RECEIVE_SHORT] = { "receive_short" },
	[RULE_SRQ_LIST] = { "srq_list" },
	[RULE_GROUP_ENTRY] = { "group_entry" },
	[RULE_PAUSE_AND_PFC] = { "pause_and_pfc" },
	[RULE_SCHEDULER_RATE] = { "scheduler_rate" },
};

const char *cx_rule_name(enum cx_rule rule)
{
	return rules[rule].name;
}

enum cx_status cx_violation(struct cx_card *card, enum cx_rule rule, const char *format, ...)
{
	const char *command = card->hcr.executing;
	char detail[256];
	va_list args;
	int used;

	card->counters.violations++;
	cx_trace(card, NULL, 0, "violation %s", rules[rule].name);
	if (card->violations[rule]++ < REPORTS_PER_RULE) {
		used = snprintf(detail, sizeof(detail), "card %u: %s%s", card->config.index,
				command ? command : "", command ? ": " : "");
		va_start(args, format);
		vsnprintf(detail + used, sizeof(detail) - used, format, args);
		va_end(args);
		card->ops->violation(card->host, rules[rule].name, detail);
	}
	return rules[rule].status ? rules[rule].status : CX_BAD_PARAMETER;
}

void cx_qp_blame(struct cx_card *card, const struct cx_qp *qp, enum cx_rule rule,
		 const char *format, ...)
{
	char detail[200];
	va_list args;

	if (qp->service != CX_SERVICE_MLX && !(qp->object.context[QPC_RLKEY] & QPC_PRIVILEGED))
		return;
	va_start(args, format);
	vsnprintf(detail, sizeof(detail), format, args);
	va_end(args);
	cx_violation(card, rule, "QP %#x: %s", qp->object.number, detail);
}
