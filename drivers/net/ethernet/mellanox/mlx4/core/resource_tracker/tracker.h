/* SPDX-License-Identifier: GPL-2.0 */
/* What each VF has in the card. An object is looked up only among its owner's, so a VF
 * cannot name another's. All of this runs under the function's lock.
 */
#ifndef MLX4_TRACKER_H
#define MLX4_TRACKER_H

#include "../sriov/pf.h"

enum mlx4_object_state {
	MLX4_OBJECT_RESERVED	= BIT(0),	/* only a number */
	MLX4_OBJECT_MAPPED	= BIT(1),	/* with ICM behind it */
	MLX4_OBJECT_ACTIVE	= BIT(2),	/* in the card's hands */
};

#define MLX4_OBJECT_ANY		(MLX4_OBJECT_RESERVED | MLX4_OBJECT_MAPPED | MLX4_OBJECT_ACTIVE)

/* What an active object can depend on. */
enum mlx4_need {
	MLX4_NEEDS_PAGES,
	MLX4_NEEDS_EQ,
	MLX4_NEEDS_SEND_CQ,
	MLX4_NEEDS_RECV_CQ,
	MLX4_NEEDS_SRQ,
	MLX4_NEEDS_XRCD,
	MLX4_NEEDS_COUNTER,
	MLX4_NEEDS
};

struct mlx4_object {
	enum mlx4_resource_kind kind;
	enum mlx4_object_state state;
	u32 first;
	u32 count;		/* 1 but for MTTs */
	u32 users;		/* objects that need it */
	u32 rules;		/* that steer to it */
	bool was_active;	/* so its context in ICM is no earlier owner's */
	struct mlx4_vport *vport;	/* of a QP or a counter, once it is known */
	struct mlx4_active_qp *qp;
	struct mlx4_object *needs[MLX4_NEEDS];
};

enum mlx4_qp_phase {
	MLX4_PHASE_INIT		= BIT(0),
	MLX4_PHASE_RECEIVING	= BIT(1),
	MLX4_PHASE_SENDING		= BIT(2),
	MLX4_PHASE_DRAINED		= BIT(3),
	MLX4_PHASE_BROKEN		= BIT(4),
};

struct mlx4_qpn_run {
	u32 first;
	u32 count;
};

/* What was checked when a QP was handed over. Later commands get the same values. */
struct mlx4_active_qp {
	enum mlx4_qp_phase state;
	u32 qpn;		/* as the card knows it, which marks an XRC target */
	u32 remote_qpn;
	u32 uar;
	u8 service;
	u8 pkey_index;		/* in the VF's own table */
	bool proxy;		/* for QP0 or QP1 */
	bool roce_v2;
	bool spreads;		/* by RSS, over @targets */
	struct mlx4_qpn_run targets[3];
	struct mlx4_qp_rss rss;
	struct mlx4_qp_path path;	/* as the VF wants it, on the QP's vport */
	__be32 eth_params;
	u8 recv_geometry, send_geometry;
	__be32 page_offset;
	struct mlx4_fw_pages pages;
};

/* A VF numbers its doorbell pages itself. The first ones are those of EQs. */
static inline bool mlx4_uar_takes_queues(const struct mlx4_core *core, u32 uar)
{
	return uar >= MLX4_EQ_UARS && uar < core->fw_caps.uar.max;
}

/* object.c */
struct mlx4_object *mlx4_object_add(struct mlx4_function *function, enum mlx4_resource_kind kind,
				    u32 first, u32 count);
void mlx4_object_remove(struct mlx4_function *function, struct mlx4_object *object);
struct mlx4_object *mlx4_object_find(struct mlx4_function *function, enum mlx4_resource_kind kind,
				     u32 number, unsigned int states);
int mlx4_object_need(struct mlx4_function *function, struct mlx4_object *object,
		     enum mlx4_need need, u32 number);
void mlx4_object_drop_needs(struct mlx4_object *object);
int mlx4_object_hand_over(struct mlx4_request *request, struct mlx4_object *object, int err,
			  struct mlx4_cmd *cmd);
int mlx4_object_take_back(struct mlx4_function *function, struct mlx4_object *object,
			  enum mlx4_cmd_policy policy);
void mlx4_objects_reclaim(struct mlx4_function *function);
int mlx4_serve_destroy(struct mlx4_request *request);
int mlx4_serve_query(struct mlx4_request *request);

/* numbers.c */
bool mlx4_qpn_is_proxy(const struct mlx4_function *function, u32 qpn);
int mlx4_numbers_reserve(struct mlx4_function *function, enum mlx4_resource_kind kind, u32 count,
			 u32 align, enum mlx4_qpn_use use, u32 *first);
void mlx4_object_release(struct mlx4_function *function, struct mlx4_object *object);
int mlx4_serve_allocate(struct mlx4_request *request);
int mlx4_serve_free(struct mlx4_request *request);

/* addresses.c */
int mlx4_serve_table_entry(struct mlx4_request *request, bool get);

/* counters.c */
int mlx4_counter_choose(struct mlx4_vport *vport, struct mlx4_object *qp, u8 wish);
void mlx4_counter_retire(struct mlx4_function *function, struct mlx4_object *counter);
void mlx4_counters_sum(struct mlx4_vport *vport, struct mlx4_traffic *sum);
int mlx4_serve_query_counter(struct mlx4_request *request);
int mlx4_serve_counter_mode(struct mlx4_request *request);

/* pages.c */
void mlx4_pages_clear(struct mlx4_core *core, const struct mlx4_object *mtt);
int mlx4_object_need_entries(struct mlx4_function *function, struct mlx4_object *object, u64 offset,
			     u64 count);
int mlx4_object_need_pages(struct mlx4_function *function, struct mlx4_object *object, u64 offset,
			   u32 shift, u64 start, u64 size);
int mlx4_object_need_ring(struct mlx4_function *function, struct mlx4_object *object,
			  const struct mlx4_fw_pages *pages, u32 start, u64 size);
int mlx4_serve_write_mtt(struct mlx4_request *request);

/* memory.c */
int mlx4_serve_create_mpt(struct mlx4_request *request);
int mlx4_serve_query_mpt(struct mlx4_request *request);

/* queues.c */
int mlx4_serve_create_eq(struct mlx4_request *request);
int mlx4_serve_create_cq(struct mlx4_request *request);
int mlx4_serve_modify_cq(struct mlx4_request *request);
int mlx4_serve_create_srq(struct mlx4_request *request);
int mlx4_serve_arm_srq(struct mlx4_request *request);

/* qp.c */
void mlx4_active_qp_free(struct mlx4_function *function, struct mlx4_object *qp);
int mlx4_serve_modify_qp(struct mlx4_request *request);
int mlx4_serve_reset_qp(struct mlx4_request *request);
int mlx4_serve_query_qp(struct mlx4_request *request);

/* path.c */
int mlx4_path_police(struct mlx4_request *request, struct mlx4_object *qp);
int mlx4_paths_update(struct mlx4_vport *vport);
void mlx4_paths_show(const struct mlx4_object *qp, struct mlx4_qp_context *context);
int mlx4_serve_update_qp(struct mlx4_request *request);

/* steering.c */
void mlx4_rules_sync(struct mlx4_function *function);
void mlx4_rules_remove(struct mlx4_function *function, const struct mlx4_object *qp);
void mlx4_rules_remove_addr(struct mlx4_vport *vport, const u8 *addr);
int mlx4_serve_group(struct mlx4_request *request);
int mlx4_serve_promisc(struct mlx4_request *request);
int mlx4_serve_attach_rule(struct mlx4_request *request);
int mlx4_serve_detach_rule(struct mlx4_request *request);

#endif
