/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The least driver that can bring the card up. It knows the card only through
 * registers and memory, and spells out its own offsets.
 */
#ifndef TEST_DRIVER_H
#define TEST_DRIVER_H

#include "harness.h"

enum {
	QUERY_DEV_CAP = 0x3, QUERY_FW = 0x4, INIT_HCA = 0x7, CLOSE_HCA = 0x8, INIT_PORT = 0x9,
	CLOSE_PORT = 0xa, SET_PORT = 0xc, SW2HW_MPT = 0xd, HW2SW_MPT = 0xf, MAP_EQ = 0x12,
	SW2HW_EQ = 0x13, HW2SW_EQ = 0x14, SW2HW_CQ = 0x16, HW2SW_CQ = 0x17, RST2INIT_QP = 0x19,
	INIT2RTR_QP = 0x1a, RTR2RTS_QP = 0x1b, TOERR_QP = 0x1e, TORST_QP = 0x21, READ_MCG = 0x25,
	WRITE_MCG = 0x26, MGID_HASH = 0x27, MODIFY_CQ = 0x2c, NOP = 0x31, ACCESS_REG = 0x3b,
	QUERY_PORT = 0x43, SET_VLAN_FLTR = 0x47, SET_MCAST_FLTR = 0x48, DUMP_ETH_STATS = 0x49,
	QUERY_IF_STAT = 0x54, FLOW_ATTACH = 0x65, FLOW_DETACH = 0x66, CONGESTION_CTRL = 0x68,
	QUERY_MPT = 0xe, ACCESS_MEM = 0x2e, QUERY_FUNC = 0x56, ARM_COMM_CHANNEL = 0x57,
	GEN_EQE = 0x58, INFORM_FLR_DONE = 0x5b, UPDATE_QP = 0x61, ALLOCATE_VPP = 0x80,
	SET_VPORT_QOS = 0x81, SW2HW_SRQ = 0x35, HW2SW_SRQ = 0x36, QUERY_SRQ = 0x37, ARM_SRQ = 0x40,
	RTS2RTS_QP = 0x1c, SQERR2RTS_QP = 0x1d, RTS2SQD_QP = 0x1f, SQD2RTS_QP = 0x20,
	SQD2SQD_QP = 0x38, SYNC_TPT = 0x2f, INIT2INIT_QP = 0x2d, QUERY_QP = 0x22,
	CONF_SPECIAL_QP = 0x23, MAD_IFC = 0x24, DIAG_RPRT = 0x30, CONFIG_DEV = 0x3a,
	SET_NODE = 0x5a, VIRT_PORT_MAP = 0x5c,
	RUN_FW = 0xff6, UNMAP_ICM = 0xff9, MAP_ICM = 0xffa, UNMAP_ICM_AUX = 0xffb,
	MAP_ICM_AUX = 0xffc, SET_ICM_SIZE = 0xffd, UNMAP_FA = 0xffe, MAP_FA = 0xfff,
};

#define HCR		0x80680
#define HCR_STATUS	0x80698
#define OWNER		0x8069c
#define RESET		0xf0010
#define SEMAPHORE	0xf03fc
#define GO		BIT(23)
#define BY_EVENT	BIT(22)
#define TOGGLE		BIT(21)

#define PAGE		4096
/* Every table but the cMPT, mapped as one block. */
#define TABLES		BIT(32)
#define TABLES_SIZE	0x100000
#define QPC_TABLE	0x00000
#define MTT_TABLE	0x40000
#define EQC_TABLE	0xe0000

#define UAR		128
#define MPT		300
#define KEY		(MPT << 8)
#define PD		5
#define EQN		28
#define EQ_SIZE		16
#define VECTOR		3
#define SEND_CQN	128
#define RECEIVE_CQN	129
#define CQ_SIZE		128
#define SEND_QPN	256
#define RECEIVE_QPN	64
#define SQ_BLOCKS	64
#define RQ_SIZE		16
#define RQ_STRIDE	32
#define BUFFER_SIZE	2048
#define OWN_MAC		0x0002c9c30001ULL

/* In the control segment. */
#define SIGNAL		0x0c
#define CHECKSUMS	0x30
#define OPCODE_SEND	0x0a
#define OPCODE_LSO	0x0e
#define REREAD		0x40

struct queue {
	u32 number;
	u64 buffer;
	u64 record;
	u64 mtt;	/* the bus address of its MTT entry */
	u32 index;
};

struct driver {
	bool toggle;
	u64 in_mailbox;
	u64 out_mailbox;
	u64 out_param;
	u64 firmware_area;
	u64 tables;
	u32 next_mtt;
	struct queue eq, send_cq, receive_cq, sq, rq;
};

extern struct driver driver;
/* How many VFs reset_card() enables. */
extern u32 vfs_before_reset;

u32 read_register(u32 offset);
void write_register(u32 offset, u32 value);
void write_uar(u32 uar, u32 offset, u32 len, u64 value);
/* The input mailbox, cleared. */
u8 *new_inbox(void);
u8 *outbox(void);
void post(u32 last_word, u64 in_param, u32 in_modifier);
/* Polls, and returns the status. */
u8 command(u16 opcode, u8 op_modifier, u32 in_modifier, u64 in_param);
/* The same, with the input mailbox. */
u8 command_in(u16 opcode, u8 op_modifier, u32 in_modifier);
/* And for machine.function. */
u8 create(u16 opcode, u32 number);
u8 map_block(u16 opcode, u64 icm, u64 address, u32 log_pages);

/* Each of these includes those before it. */
void reset_card(struct cx_properties properties);
void run_firmware(struct cx_properties properties);
/* Leaves INIT_HCA's parameters, for B0 steering, in the mailbox that it returns. */
u8 *map_tables(struct cx_properties properties);
/* And these go on from there: an MPT, an EQ, two CQs, and port 1 with its link up. */
void init_hca(void);
/* All of that, with a send QP and a receive QP that OWN_MAC is steered to. */
void start(void);

/* The MPT, the EQ and the CQs again, for machine.function. */
void make_objects(void);
/* That function's number for the MPT, CQ or QP that the PF has under @number. */
u32 own(u32 number);

/* These fill the input mailbox and leave the command to the caller. */
u8 *prepare_eq(struct queue *eq, u32 number);
u8 *prepare_cq(struct queue *cq, u32 number);
u8 *prepare_srq(struct queue *srq, u32 number);
/* Returns the context within the mailbox. */
u8 *prepare_qp(struct queue *qp, u32 number, bool sends);
void make_ready(const struct queue *qp);

u8 set_port(u16 mtu, u8 pause, u8 pfc);
void attach(u64 mac, u32 qpn);

/* The next entry of a CQ or of the EQ, or NULL. The card is not told that it was taken. */
const u8 *poll_cq(struct queue *cq);
const u8 *poll_eq(void);
void arm_cq(const struct queue *cq, u32 sequence);
void arm_eq(void);

/* A WQE that is being built: the control segment, and what has been added to it. */
struct wqe {
	u8 bytes[512];
	u32 size;
};

struct wqe new_wqe(u8 opcode, u8 flags);
void add_pointer(struct wqe *wqe, const u8 *data, u32 len);
void add_inline(struct wqe *wqe, const u8 *data, u32 len);
u8 *send_block(u32 index);
/* Writes the WQE to the queue, which also sets its size and owner bit. */
void enqueue(struct wqe *wqe);
void ring_doorbell(void);
void send_wqe(struct wqe *wqe);
void send_frame(const u8 *frame, u32 len, u8 flags);
/* Stamps blocks that are free again, as of the lap that @first is in. */
void stamp(u32 first, u32 count);

u8 *receive_wqe(const struct queue *rq, u32 index);
void post_buffers(struct queue *rq, u32 count);
const u8 *received_data(const u8 *cqe);

#endif
