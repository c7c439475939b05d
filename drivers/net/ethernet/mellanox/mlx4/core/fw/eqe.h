/* SPDX-License-Identifier: GPL-2.0 */
/* An entry of an event queue. */
#ifndef MLX4_FW_EQE_H
#define MLX4_FW_EQE_H

#include "cmd.h"

enum mlx4_eqe_type {
	MLX4_EQE_COMPLETION		= 0x00,
	MLX4_EQE_PATH_MIGRATED		= 0x01,
	MLX4_EQE_CONNECTED		= 0x02,
	MLX4_EQE_SEND_QUEUE_DRAINED	= 0x03,
	MLX4_EQE_CQ_ERROR		= 0x04,
	MLX4_EQE_QP_FATAL		= 0x05,
	MLX4_EQE_EEC_FATAL		= 0x06,
	MLX4_EQE_MIGRATION_FAILED	= 0x07,
	MLX4_EQE_LINK			= 0x09,
	MLX4_EQE_COMMAND		= 0x0a,
	MLX4_EQE_ECC			= 0x0e,
	MLX4_EQE_QP_BAD_REQUEST		= 0x10,
	MLX4_EQE_QP_BAD_ACCESS		= 0x11,
	MLX4_EQE_SRQ_FATAL		= 0x12,
	MLX4_EQE_SRQ_LAST_WQE		= 0x13,
	MLX4_EQE_SRQ_LIMIT		= 0x14,
	MLX4_EQE_VF_REQUEST		= 0x18,
	MLX4_EQE_FIRMWARE_REQUEST	= 0x1a,
	MLX4_EQE_WARNING		= 0x1b,
	MLX4_EQE_VF_RESET		= 0x1c,
	MLX4_EQE_PORT_MANAGEMENT	= 0x1d,
	MLX4_EQE_CABLE			= 0x3e,
};

#define MLX4_EQE_TYPES			64

#define MLX4_EQE_LINK_DOWN		1
#define MLX4_EQE_LINK_UP		4
#define MLX4_EQE_WARNING_HEAT		0
#define MLX4_EQE_CABLE_BAD		1
#define MLX4_EQE_CABLE_UNSUPPORTED	2
#define MLX4_EQE_CQ_OVERRUN		1
#define MLX4_EQE_GUID_TABLE		0x14
#define MLX4_EQE_PORT_INFO		0x15
#define MLX4_EQE_PKEY_TABLE		0x16
#define MLX4_EQE_LANE_TABLE		0x17

struct mlx4_eqe {
	u8 reserved_00;
	u8 type;
	u8 reserved_02;
	u8 subtype;
	union {
		struct {
			__be32 number;
#define MLX4_EQE_NUMBER		GENMASK(23, 0)
			u8 reserved_08[7];
			u8 syndrome;
		} queue;
		struct {
			u8 reserved_04[2];
			__be16 token;
			u8 reserved_08[7];
			u8 status;
			__be32 out_param_high;
			__be32 out_param_low;
		} command;
		struct {
			u8 reserved_04[8];
			__be32 port;
#define MLX4_EQE_PORT		GENMASK(31, 28)
		} link;
		struct {
			__be16 celsius;
			__be16 threshold;
		} heat;
		struct {
			u8 reserved_04[3];
			u8 port;
		} cable;
		struct {
			u8 reserved_04[4];
			__be32 functions[4];	/* bit n of word w is function 32w + n */
		} requests;
		struct {
			u8 reserved_04[3];
			u8 port;
			u8 reserved_08[4];
			__be32 changes;
#define MLX4_EQE_NEW_PREFIX	BIT(1)
#define MLX4_EQE_NEW_LID	BIT(2)
#define MLX4_EQE_REREGISTER	BIT(3)
		} management;
		__be32 function;
	};
	u8 reserved_18[7];
	u8 owner;
#define MLX4_EQE_LAP		BIT(7)
};

MLX4_AT(mlx4_eqe, command.status, 0x0f);
MLX4_AT(mlx4_eqe, link.port, 0x0c);
MLX4_AT(mlx4_eqe, management.changes, 0x0c);
MLX4_SIZE(mlx4_eqe, MLX4_ENTRY_SIZE);

#endif
