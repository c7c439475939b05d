/* SPDX-License-Identifier: GPL-2.0 */
/* RDMA for the least driver: a card with its ports cabled together, and a QP on each. */
#ifndef TEST_VERBS_H
#define TEST_VERBS_H

#include "driver.h"

enum { RC = 0, UC = 1, UD = 3, XRC = 6, MLX = 7 };
enum { GID_V1, GID_IPV4, GID_IPV6 };

enum {
	SEND_INVALIDATE = 0x01, WRITE = 0x08, WRITE_IMMEDIATE = 0x09, SEND = 0x0a,
	SEND_IMMEDIATE = 0x0b, READ = 0x10, COMPARE_SWAP = 0x11, FETCH_ADD = 0x12,
	MASKED_COMPARE_SWAP = 0x14, MASKED_FETCH_ADD = 0x15, BIND = 0x18, REGISTER = 0x19,
	INVALIDATE = 0x1b,
};

enum {
	LENGTH_ERROR = 0x01, OPERATION_ERROR = 0x02, PROTECTION_ERROR = 0x04, FLUSHED = 0x05,
	BIND_ERROR = 0x06, REMOTE_INVALID = 0x12, REMOTE_ACCESS = 0x13, REMOTE_OPERATION = 0x14,
	RETRIES_EXCEEDED = 0x15, RNR_EXCEEDED = 0x16,
};

enum { STATE_RTS = 3, STATE_SQE = 4, STATE_SQD = 5, STATE_ERROR = 6, STATE_DRAINING = 7 };

/* In an MPT entry. */
enum {
	LOCAL = 0x0c00, MAY_READ = 0x1000, MAY_WRITE = 0x2000, MAY_ATOMIC = 0x4000,
	MAY_BIND = 0x8000, ANY_ACCESS = 0xfc00,
};

#define REGION_PAGES	8
#define REGION_SIZE	((REGION_PAGES - 1) * PAGE)
#define REGION_START	0x7f0000000100ULL
#define PATH_MTU	1024
#define TIMEOUT		(4096ULL << 10)
#define RETRIES		2
#define QKEY		0x11112222
#define VLAN_ID		100
#define SRQN		70
#define SPECIAL_QPS	512
#define SOLICITED	0x02

/* Its pages lie in memory last first. */
struct region {
	u32 key;
	u64 memory;
	u64 mtt;
};

struct end {
	u32 port;
	struct queue qp, cq;
	u32 received;		/* receive WQEs posted */
	struct region region;
};

struct options {
	u8 service;
	u8 gid;
	bool tagged;
	u8 priority;
	bool privileged;
	bool infiniband;
	bool shared;		/* the far end receives into the SRQ */
	u8 rnr_retries;
};

extern struct end near, far;
extern struct queue srq;

u64 mac_of(u32 port);
void put_gid(u8 *gid, u32 port, u32 index);
/* Both make a region and a CQ for each end. An InfiniBand link is left in state Init. */
void start_roce(void);
void start_infiniband(const char *model);
/* Gives each port its number as its LID. */
void activate(void);

/* Leaves the entry in the input mailbox. */
u8 *prepare_region(struct region *region, u32 number, u32 rights);
struct region make_region(u32 number, u32 rights);
u8 *byte_of(const struct region *region, u32 offset);
void fill(const struct region *region, u32 offset, u32 len);
bool same(const struct region *a, u32 in_a, const struct region *b, u32 in_b, u32 len);

/* Fills the mailbox for any transition, and returns the context. */
u8 *describe_qp(const struct end *end, struct options options);
void init_qp(struct end *end, u32 number, struct options options);
void ready_qp(struct end *end, u32 number, struct options options);
void connect(struct options options);
void make_srq(u32 cqn, u16 xrc_domain);
u8 state_of(const struct end *end);

struct wqe remote_wqe(u8 opcode, u32 key, u32 offset);
struct wqe datagram_wqe(const struct end *from, struct options options, u32 qpn, u32 qkey);
void add_local(struct wqe *wqe, const struct region *region, u32 offset, u32 len);
void post_send(struct end *end, struct wqe *wqe);
/* From the near end's region, or into it, at the same offset as at the far end. */
void post_transfer(u8 opcode, u32 offset, u32 len);
void post_receive(struct end *end, u32 offset, u32 len);
void post_shared(u32 offset, u32 len);

/* The next completion, which must be there and must have this syndrome. */
const u8 *completion(struct end *end, u8 syndrome);
/* The next event, which must be of this type. */
const u8 *event(u8 type);
u32 diagnostic(u32 port, u32 offset);

/* Sends a MAD to the firmware, and returns the answer's status. The answer is in the outbox. */
u16 ask_agent(u32 port, u8 class, u8 method, u16 attribute, u32 modifier, const u8 *data);
/* A copy of PortInfo, that asks for no change. */
u8 *port_info(u32 port);

#endif
