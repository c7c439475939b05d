/* SPDX-License-Identifier: GPL-2.0 */
/* What a PF keeps about the functions that share its card. It is itself function 0. */
#ifndef MLX4_PF_H
#define MLX4_PF_H

#include <linux/kfifo.h>
#include <linux/mlx4/sriov.h>
#include <linux/ratelimit.h>

#include "../fw/contexts.h"
#include "../fw/rdma.h"
#include "../fw/sriov.h"
#include "sriov.h"

#define MLX4_NO_EQ		U16_MAX

/* Quotas are kept for each kind of resource, and for these. */
enum {
	MLX4_QUOTA_RULES = MLX4_RESOURCE_KINDS,
	MLX4_QUOTA_TABLES,	/* one for each table of each port */
	MLX4_QUOTAS = MLX4_QUOTA_TABLES + MLX4_MAX_PORTS * MLX4_PORT_TABLES
};

struct mlx4_quota {
	u32 guaranteed;		/* to each function */
	u32 limit;		/* of each function */
	u32 spare;		/* what is left beyond the guarantees */
};

/* The units of the two counts in an element of mlx4_vport.holds. What the policy holds comes
 * out of the VF's share too, but the VF cannot free it.
 */
#define MLX4_HOLD_OWN		BIT(0)
#define MLX4_HOLD_POLICY	BIT(30)

/* One function's end of one port. */
struct mlx4_vport {
	struct mlx4_function *function;
	struct mlx4_core_port *port;	/* NULL if the function does not have it */

	/* These outlive restarts. Changing either of the first two takes both locks. */
	struct mlx4_vf_policy policy;
	u8 mac[ETH_ALEN];		/* as the VF was told when it started */
	struct mlx4_traffic past;	/* of counters that it has given up */

	/* The policy as the card enforces it, while the VF is connected. */
	struct mlx4_vf_policy active;
	u8 mac_slot;			/* with @active.spoof_check */
	u8 vlan_slot;			/* with a forced VLAN */

	struct mlx4_wire_signs signs;	/* when the VF last asked for an excuse */

	/* Under the PF's lock. */
	u32 holds[MLX4_PORT_TABLES][MLX4_PORT_TABLE_SIZE];	/* by slot */
	u16 mtu, max_frame;		/* as asked for */
	struct mlx4_traffic shown;	/* to the administrator, the last time */
	bool open;
	struct mlx4_vf_subnet subnet;	/* outlives restarts */
	u32 proxies[2];			/* their serial numbers */
	bool manages;
	bool on_subnet;			/* the relay has made its InfiniBand port active */

	atomic_t changes;		/* MLX4_CHANGED_ bits that the VF has yet to hear of */
};

struct mlx4_function {
	struct mlx4_pf *pf;
	struct mlx4_core *core;
	u8 number;
	u8 first_port;			/* the one that it knows as port 1 */
	u8 num_ports;
	bool probed;			/* by this driver, on the host */
	u32 used[MLX4_QUOTAS];		/* under the PF's quota lock */

	struct mutex lock;		/* guards all that follows */
	struct mlx4_vport vports[MLX4_MAX_PORTS];	/* by physical port */
	enum mlx4_message expected;	/* besides a reset */
	u64 command_address;
	struct mlx4_fw_limit eqs;
	u32 vectors;			/* of MSI-X */
	struct xarray objects[MLX4_RESOURCE_KINDS];	/* by their last number */
	struct xarray rules;
	struct ratelimit_state complaints;
	bool extended_counters;		/* it has asked for them in that form */

	u16 event_eqs[MLX4_EQE_TYPES];
	u16 command_events;

	/* From the interrupt. */
	struct work_struct message_work;
	struct work_struct event_work;
	unsigned long news;
	DECLARE_KFIFO(events, struct mlx4_eqe, 64);
};

/* Bits of mlx4_function.news. Below them is one for each port whose link has changed. */
#define MLX4_NEWS_RESET		MLX4_MAX_PORTS

struct mlx4_shared_port {
	struct mlx4_port_settings settings;	/* as the card has them */
	unsigned int rate_limiters;
	struct mlx4_gid gids[MLX4_GID_TABLE_SIZE];
};

struct mlx4_pf {
	struct mlx4_core *core;
	struct mlx4_vf_plan plan;
	int error;			/* why the card runs without its VFs */
	bool has_served;

	struct mlx4_channel __iomem *channels;
	struct workqueue_struct *queue;
	atomic_t busy;			/* functions whose message waits or is being served */
	unsigned long needs_arming;
	struct delayed_work arm_work;

	struct mutex quota_lock;	/* guards @quotas, and what each function has used */
	struct mlx4_quota quotas[MLX4_QUOTAS];
	struct mutex lock;		/* guards the next two; nests inside a function's */
	struct mlx4_shared_port ports[MLX4_MAX_PORTS];
	u32 proxies_started;

	unsigned int count;
	struct mlx4_function *functions[] __counted_by(count);
};

/* A VF's command, copied once. A handler checks it and builds the card's from it. */
struct mlx4_request {
	struct mlx4_function *function;
	struct mlx4_core *core;
	enum mlx4_opcode opcode;
	u8 op_mod;
	u32 in_mod;
	u64 in_param;
	u64 out_param;		/* as the VF sent it, and then as it gets it back */
	/* Each is NULL unless the table of commands asks for it. */
	struct mlx4_vport *vport;
	struct mlx4_object *object;
	void *in;
	void *out;		/* zeroed */
};

/* A command on a VF's behalf, which the card may well refuse. */
#define mlx4_run_for(request, ...) \
	mlx4_request_run(request, &(struct mlx4_cmd){ __VA_ARGS__ })

static inline unsigned int mlx4_plan_total(const struct mlx4_vf_plan *plan)
{
	return plan->counts[MLX4_VFS_ON_PORT_1] + plan->counts[MLX4_VFS_ON_PORT_2] +
	       plan->counts[MLX4_VFS_ON_BOTH];
}

/* Steps through the ports that a function has, starting from NULL. */
static inline bool mlx4_next_vport(struct mlx4_function *function, struct mlx4_vport **vport)
{
	struct mlx4_vport *first = &function->vports[function->first_port - 1];

	*vport = *vport ? *vport + 1 : first;
	return *vport < first + function->num_ports;
}

/* By the function's own numbering. Gives NULL for a port that it does not have. */
static inline struct mlx4_vport *mlx4_vport_of(struct mlx4_function *function, u32 port)
{
	if (!in_range(port, 1, function->num_ports))
		return NULL;
	return &function->vports[function->first_port - 1 + port - 1];
}

static inline u8 mlx4_vport_port(const struct mlx4_vport *vport)
{
	return vport->port->public.number;
}

static inline u8 mlx4_vport_own_number(const struct mlx4_vport *vport)
{
	return mlx4_vport_port(vport) - vport->function->first_port + 1;
}

static inline bool mlx4_vport_is_ethernet(const struct mlx4_vport *vport)
{
	return vport->port->type == MLX4_PORT_ETH;
}

static inline struct mlx4_shared_port *mlx4_shared_of(const struct mlx4_core_port *port)
{
	return &port->core->pf->ports[port->public.number - 1];
}

/* For a function that has the port. */
static inline struct mlx4_vport *mlx4_vport_at(struct mlx4_port *port, u8 function)
{
	return &to_core(port->card)->pf->functions[function]->vports[port->number - 1];
}

static inline bool mlx4_policy_forces_vlan(const struct mlx4_vf_policy *policy)
{
	return policy->vlan || policy->qos;
}

static inline bool mlx4_policy_limits_rate(const struct mlx4_vf_policy *policy)
{
	return policy->max_rate && policy->vlan && !policy->qos;
}

/* enable.c */
u32 mlx4_function_vectors(const struct mlx4_function *function);

/* pf.c */
struct mlx4_pf *mlx4_pf_alloc(struct mlx4_core *core, const struct mlx4_vf_plan *plan);
void mlx4_pf_free(struct mlx4_pf *pf);

/* pf_channel.c */
void mlx4_channels_init(struct mlx4_pf *pf);
void mlx4_channels_break(struct mlx4_pf *pf);
void mlx4_channels_wake(struct mlx4_pf *pf, const struct mlx4_eqe *eqe);
void mlx4_channels_arm_work(struct work_struct *work);
void mlx4_function_message_work(struct work_struct *work);
void mlx4_function_reset(struct mlx4_function *function);
void mlx4_function_disconnect(struct mlx4_function *function);

/* dispatch.c */
int mlx4_function_serve_command(struct mlx4_function *function, bool *wants_event);
int mlx4_request_run(const struct mlx4_request *request, struct mlx4_cmd *cmd);
__printf(2, 3) void mlx4_function_complain(struct mlx4_function *function, const char *format, ...);

/* events.c */
bool mlx4_pf_forward(struct mlx4_core *core, const struct mlx4_eqe *eqe);
void mlx4_function_event_work(struct work_struct *work);
void mlx4_function_finish_reset(struct mlx4_function *function);
void mlx4_function_tell_done(struct mlx4_function *function);
void mlx4_vport_tell_link(struct mlx4_vport *vport);
int mlx4_serve_map_events(struct mlx4_request *request);

/* quota.c */
void mlx4_quotas_init(struct mlx4_pf *pf);
unsigned int mlx4_table_quota(const struct mlx4_vport *vport, enum mlx4_port_table_id id);
int mlx4_quota_charge(struct mlx4_function *function, unsigned int which, u32 count);
void mlx4_quota_refund(struct mlx4_function *function, unsigned int which, u32 count);

/* share.c */
bool mlx4_next_sharer(struct mlx4_core_port *port, struct mlx4_vport **vport);
int mlx4_share_configure(struct mlx4_vport *vport, const struct mlx4_port_settings *settings);
int mlx4_share_set_open(struct mlx4_vport *vport, bool open);
int mlx4_share_hold(struct mlx4_vport *vport, enum mlx4_port_table_id id, u64 value, u32 hold);
int mlx4_share_drop(struct mlx4_vport *vport, enum mlx4_port_table_id id, u64 value, u32 hold);
bool mlx4_share_holds_mac(struct mlx4_vport *vport, const u8 *addr);
void mlx4_share_leave(struct mlx4_vport *vport);
int mlx4_serve_set_port(struct mlx4_request *request);
int mlx4_serve_open_or_close(struct mlx4_request *request);

/* vport.c */
void mlx4_vport_addr(const struct mlx4_vport *vport, u8 *addr);
void mlx4_rates_start(struct mlx4_pf *pf);
int mlx4_vport_activate(struct mlx4_vport *vport);
void mlx4_vport_deactivate(struct mlx4_vport *vport);

/* queries.c */
int mlx4_serve_query_firmware(struct mlx4_request *request);
int mlx4_serve_query_caps(struct mlx4_request *request);
int mlx4_serve_query_function(struct mlx4_request *request);
int mlx4_serve_query_port(struct mlx4_request *request);
int mlx4_serve_port_counters(struct mlx4_request *request);
int mlx4_serve_query_config(struct mlx4_request *request);
int mlx4_serve_query_register(struct mlx4_request *request);

/* gids.c */
u8 mlx4_share_gids(const struct mlx4_vport *vport, u8 *first);
int mlx4_share_write_gids(struct mlx4_vport *vport, const struct mlx4_gid *wanted);
void mlx4_share_clear_gids(struct mlx4_vport *vport);

/* subnet.c */
void mlx4_vport_announce(struct mlx4_vport *vport);
struct mlx4_proxy mlx4_vport_proxy(const struct mlx4_vport *vport, unsigned int which);
void mlx4_vport_set_proxy(struct mlx4_vport *vport, unsigned int which, bool runs);
u8 mlx4_vport_pkey_slot(struct mlx4_vport *vport, unsigned int index);
int mlx4_serve_management_packet(struct mlx4_request *request);

#endif
