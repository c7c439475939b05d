/* SPDX-License-Identifier: GPL-2.0 */
/* The core's view of a card. */
#ifndef MLX4_CORE_H
#define MLX4_CORE_H

#include <linux/mlx4/relay.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "clock.h"
#include "eq.h"
#include "fw/fw.h"
#include "icm.h"
#include "pool.h"
#include "report.h"
#include "steer.h"

struct mlx4_cmd;

/* params.c */
struct mlx4_params {
	int debug_level;
	int restart_on_error;
	int msi_x;
	int group_entry;	/* log2 of its size; at most 0 for managed steering */
	int log_macs;
	int log_mtt_unit;
	int ethernet_only;
	bool wide_entries;
	bool qos;
};

/* VFs are numbered in this order. */
enum mlx4_vf_group {
	MLX4_VFS_ON_PORT_1,
	MLX4_VFS_ON_PORT_2,
	MLX4_VFS_ON_BOTH,
	MLX4_VF_GROUPS
};

struct mlx4_vf_plan {
	u8 counts[MLX4_VF_GROUPS];
	u8 probed[MLX4_VF_GROUPS];	/* how many of each this driver takes */
};

extern struct mlx4_params mlx4_params;
extern atomic_t mlx4_cards_switched;	/* to device-managed steering, by devlink */

int mlx4_params_check(void);
enum mlx4_port_type mlx4_param_port_type(const struct pci_dev *pdev, u8 port);
struct mlx4_vf_plan mlx4_param_vfs(const struct pci_dev *pdev);

enum mlx4_roce_mode {
	MLX4_ROCE_V1,
	MLX4_ROCE_V2,
	MLX4_ROCE_BOTH,
};

enum mlx4_roce_mode mlx4_param_roce_mode(const struct pci_dev *pdev);
bool mlx4_param_datagrams_v2(const struct pci_dev *pdev);

/* option.c */
#define MLX4_OPTION_SIZE	512
#define MLX4_OPTION_VALUES	3

struct mlx4_option {
	const char *name;
	const char *form;	/* for the message about a bad one */
	unsigned int max_values;
	int min, max;
	char text[MLX4_OPTION_SIZE];
};

/* Gives how many values the option has for @pdev. With NULL, it only checks the text. */
int mlx4_option_read(const struct mlx4_option *option, const struct pci_dev *pdev,
		     int values[MLX4_OPTION_VALUES]);

enum mlx4_role_id {
	MLX4_ROLE_NATIVE	= BIT(0),
	MLX4_ROLE_PF		= BIT(1),
	MLX4_ROLE_VF		= BIT(2),
};

/* One step in starting a card. A start that fails undoes its own part; a stop cannot fail.
 * With -ERESTART, a start asks to begin again from the top, where the role is chosen.
 */
struct mlx4_stage {
	const char *name;
	unsigned int roles;
	int (*start)(struct mlx4_core *core);
	void (*stop)(struct mlx4_core *core);
};

/* roles.c */
extern const struct mlx4_stage mlx4_stages[];
extern const unsigned int mlx4_num_stages;
extern const unsigned int mlx4_first_port_stage;	/* from here on, port types matter */

const struct mlx4_role *mlx4_role_choose(const struct mlx4_core *core);

enum mlx4_resource_kind {
	MLX4_RESOURCE_UAR,
	MLX4_RESOURCE_PD,
	MLX4_RESOURCE_MTT,
	MLX4_RESOURCE_MPT,
	MLX4_RESOURCE_EQ,
	MLX4_RESOURCE_CQ,
	MLX4_RESOURCE_SRQ,
	MLX4_RESOURCE_QP,
	MLX4_RESOURCE_XRCD,
	MLX4_RESOURCE_COUNTER,
	MLX4_RESOURCE_KINDS
};

/* All that depends on which function of the card this is. */
struct mlx4_role {
	enum mlx4_role_id id;
	bool shares_ports;
	bool owns_ports;

	/* The command transport. @execute gives the firmware's status or a negative errno.
	 * @abort ends the commands under way, and @silence all access to host memory.
	 * @fault tells how the card has failed, if it has. Without @use_events, it polls.
	 */
	int (*execute)(struct mlx4_core *core, const struct mlx4_cmd *cmd);
	void (*abort)(struct mlx4_core *core);
	void (*silence)(struct mlx4_core *core);
	const char *(*fault)(struct mlx4_core *core);
	void (*use_events)(struct mlx4_core *core, bool events);
	/* Optional. What becomes of a start that has no MSI-X, in place of using INTx. */
	int (*without_msix)(struct mlx4_core *core);
	/* Optional. Sees each event first, and gives true if it was only for other functions. */
	bool (*forward)(struct mlx4_core *core, const struct mlx4_eqe *eqe);

	/* The resource provider. A number comes with the ICM behind it. */
	int (*get)(struct mlx4_core *core, enum mlx4_resource_kind kind, u32 count,
		   enum mlx4_qpn_use use, u32 *first);
	void (*put)(struct mlx4_core *core, enum mlx4_resource_kind kind, u32 first, u32 count);
	int (*write_mtt)(struct mlx4_core *core, u32 first, const dma_addr_t *pages, u32 count);

	/* The way to a port. */
	int (*configure)(struct mlx4_core_port *port, const struct mlx4_port_settings *settings);
	int (*set_open)(struct mlx4_core_port *port, bool open);
	int (*table_get)(struct mlx4_core_port *port, enum mlx4_port_table_id id, u64 value);
	void (*table_put)(struct mlx4_core_port *port, enum mlx4_port_table_id id, u64 value);
	int (*b0_attach)(struct mlx4_core_port *port, const struct mlx4_rule *rule);
	void (*b0_detach)(struct mlx4_core_port *port, const struct mlx4_rule *rule);

	/* RDMA. Each is optional, and stands in for what a function with the whole card does. */
	int (*narrow_rdma)(struct mlx4_core *core, struct mlx4_rdma_caps *caps);
	int (*write_gids)(struct mlx4_core_port *port, const struct mlx4_gid *gids);
	int (*special_get)(struct mlx4_core_port *port, unsigned int which, u32 *qpn);
	void (*special_put)(struct mlx4_core *core, u32 qpn);
	int (*set_member)(struct mlx4_core *core, const struct mlx4_membership *membership,
			  bool join);
};

struct mlx4_resource {
	struct mutex lock;	/* guards the pool and the ICM tables behind it */
	struct mlx4_pool pool;
	u32 total;		/* that can be handed out */
	u32 quota;		/* how many of them a VF may have, or 0 */
};

struct mlx4_port_table {
	struct mlx4_port_slot slots[MLX4_PORT_TABLE_SIZE];
	u32 first, end;
};

/* Counts that tell why a queue does not move. */
struct mlx4_wire_signs {
	u64 pauses;
	u64 sent;
};

struct mlx4_core_port {
	struct mlx4_port public;
	struct mlx4_core *core;
	struct mlx4_client *netdev;
	bool registered;	/* with devlink */

	/* Settings. The devlink lock guards the first four. */
	enum mlx4_port_type type;
	enum mlx4_port_type requested_type;	/* may have to wait for the other port */
	bool automatic;
	u16 ib_mtu;
	struct mlx4_tuning *tuning;	/* this and the classes are under the congestion lock */
	struct mlx4_classes classes;
	bool has_classes;
	__be16 vxlan_port;	/* under the lock of the port tables */
	u32 link_modes;		/* that the user chose, or 0 */
	bool link_forced;

	/* Made anew at each start. */
	enum mlx4_port_type supported_types;
	bool link_up;
	bool ignores_fcs;
	bool inserts_stags;
	bool heeds_pauses;	/* global or by priority */
	struct mlx4_wire_signs signs;	/* when its netdev last asked for an excuse */
	u16 pkeys;		/* places in its table of P_Keys */
	u32 proxy_qpns[2], tunnel_qpns[2];	/* of a VF */
	u8 counter;
	struct mlx4_port_table tables[MLX4_PORT_TABLES];
	struct mlx4_filter filter;
};

#define MLX4_BLUEFLAME_PAGES	64

struct mlx4_uars {
	void __iomem *pages;
	void __iomem *blueflame_pages;
	size_t size;		/* of each */
	u32 own;		/* for CQs, and for send queues without BlueFlame */
	struct mutex lock;	/* guards @blueflame */
	struct {
		u32 uar;	/* 0 until it is needed */
		unsigned long used;
	} blueflame[MLX4_BLUEFLAME_PAGES];
};

/* What a reset wipes and the card needs back. */
struct mlx4_pci_config {
	u32 header[PCI_STD_HEADER_SIZEOF / sizeof(u32)];
	u16 device_control;
	u16 link_control;
};

/* What devlink can set for one card. Each starts from the module parameter of that meaning. */
struct mlx4_switches {
	int restart_on_error;	/* below 0 while it follows the module's */
	bool restart_at_probe;	/* which devlink then shows as the value for a reload */
	u8 log_macs;
	bool wide_entries;
	bool snapshots;
};

#define MLX4_REGISTERS_SIZE	SZ_1M

struct mlx4_core {
	/* From probe to remove. */
	struct mlx4_card card;
	struct device *dev;
	void __iomem *registers;
	struct mlx4_pci_config pci_config;
	struct dentry *answers;
	bool is_vf;
	bool always_senses;	/* older cards can sense a port without saying so */
	struct mlx4_core_port ports[MLX4_MAX_PORTS];
	struct mlx4_client *tuning;
	struct mlx4_client *rdma;
	struct xarray cqs;
	struct xarray srqs;
	struct xarray qps;
	struct mutex port_tables_lock;	/* guards the tables of both ports */
	struct mutex congestion_lock;	/* guards @congestion_ready too */
	bool congestion_ready;
	struct delayed_work sense_work;
	struct work_struct sideband_work;
	atomic_t sideband_requests;
	struct mlx4_clock clock;
	struct device *hwmon;
	struct mlx4_switches switches;
	struct mlx4_reports reports;

	/* The life cycle, under the devlink lock. */
	const struct mlx4_role *role;
	struct mlx4_pf *pf;	/* for as long as there are to be VFs */
	struct mlx4_pf *admitting;	/* the same, while VFs on this host may probe */
	bool has_vf_ports;
	bool has_params;
	u8 vf_ports;		/* the devlink parameter */
	int steering_wish;	/* another, in place of log_num_mgm_entry_size unless it is 0 */
	unsigned int stages_done;
	bool should_run;
	bool stop_wanted;	/* set before the lock is had, so that a start does not linger */
	bool owns_card;
	bool setting_lost;	/* by this start */
	bool is_second_start;	/* because of that */
	unsigned int failed_restarts;
	struct delayed_work restart_work;
	struct delayed_work attach_work;
	struct delayed_work thaw_work;
	unsigned long thaw_deadline;	/* under the device's lock */

	/* Failure, until the next start. */
	struct mutex failure_lock;	/* guards @silenced, @fault_noted and @error_buffer */
	bool fault_noted;
	bool failed;
	bool silenced;
	const char *restart_reason;
	struct delayed_work health_work;

	/* From a start to the next stop. */
	struct mlx4_hcr *hcr;
	struct mlx4_vf_channel *vf_channel;
	struct mlx4_vf_cache *vf_cache;
	struct mlx4_fw_info fw_info;
	struct mlx4_fw_caps fw_caps;
	struct mlx4_profile profile;
	struct mlx4_loan *firmware_area;
	struct mlx4_loan *aux_icm;
	struct mlx4_icm_table tables[MLX4_TABLES];
	struct mlx4_resource resources[MLX4_RESOURCE_KINDS];
	u32 special_qpn;
	__be16 vxlan_port;	/* as the card has it */
	u32 rested_qpn;		/* where the search goes on, under the lock of the QPs */
	atomic_t keys_made;
	struct mlx4_uars uars;
	struct dma_pool *records;
	struct mlx4_group_table *groups;
	struct mlx4_interrupts interrupts;
	void __iomem *error_buffer;
};

static inline struct mlx4_core *to_core(struct mlx4_card *card)
{
	return container_of(card, struct mlx4_core, card);
}

static inline struct mlx4_core_port *to_core_port(struct mlx4_port *port)
{
	return container_of(port, struct mlx4_core_port, public);
}

DEFINE_GUARD(mlx4_devlink, struct mlx4_core *, devl_lock(priv_to_devlink(_T)),
	     devl_unlock(priv_to_devlink(_T)))

/* Steps through the ports that the card has, starting from NULL. */
static inline bool mlx4_next_port(struct mlx4_core *core, struct mlx4_core_port **port)
{
	*port = *port ? *port + 1 : core->ports;
	return *port < core->ports + core->card.num_ports;
}

static inline bool mlx4_is_managed(const struct mlx4_core *core)
{
	return core->profile.steering == MLX4_STEERING_MANAGED;
}

/* How many QPs the card can list for one destination. */
static inline u32 mlx4_group_places(const struct mlx4_core *core)
{
	u32 size = core->profile.tables[MLX4_TABLE_GROUP].entry_size;

	return mlx4_is_managed(core) ? core->fw_caps.max_rule_qps :
				       (size - MLX4_GROUP_HEADER_SIZE) / sizeof(u32);
}

static inline int mlx4_number_get(struct mlx4_core *core, enum mlx4_resource_kind kind,
				  u32 *number)
{
	return core->role->get(core, kind, 1, MLX4_QPN_PLAIN, number);
}

static inline void mlx4_number_put(struct mlx4_core *core, enum mlx4_resource_kind kind,
				   u32 number)
{
	core->role->put(core, kind, number, 1);
}

/* stages.c. The caller holds the devlink lock. */
void mlx4_core_init(struct mlx4_core *core, struct pci_dev *pdev);
int mlx4_core_start(struct mlx4_core *core);
void mlx4_core_stop(struct mlx4_core *core);
void mlx4_core_stop_ports(struct mlx4_core *core);
bool mlx4_core_is_running(const struct mlx4_core *core);

/* health.c */
void mlx4_health_init(struct mlx4_core *core);
int mlx4_error_buffer_start(struct mlx4_core *core);
void mlx4_error_buffer_stop(struct mlx4_core *core);
const char *mlx4_error_buffer_fault(struct mlx4_core *core);
int mlx4_health_start(struct mlx4_core *core);
void mlx4_health_stop(struct mlx4_core *core);
void mlx4_card_fail(struct mlx4_core *core, const char *reason);
int mlx4_core_start_or_retry(struct mlx4_core *core);
void mlx4_core_revive(struct mlx4_core *core);

/* bus_error.c */
void mlx4_bus_errors_init(struct mlx4_core *core);
void mlx4_bus_errors_remove(struct mlx4_core *core);
pci_ers_result_t mlx4_bus_error(struct pci_dev *pdev, pci_channel_state_t state);
pci_ers_result_t mlx4_bus_was_reset(struct pci_dev *pdev);
void mlx4_bus_recovered(struct pci_dev *pdev);

/* devlink.c, switches.c and hwmon.c */
extern const struct devlink_ops mlx4_devlink_ops;
int mlx4_ports_register(struct mlx4_core *core);
void mlx4_ports_unregister(struct mlx4_core *core);
void mlx4_switches_init(struct mlx4_core *core);
int mlx4_switches_add(struct mlx4_core *core);
void mlx4_switches_reload(struct mlx4_core *core);
void mlx4_switches_remove(struct mlx4_core *core);
void mlx4_hwmon_add(struct mlx4_core *core);
void mlx4_hwmon_remove(struct mlx4_core *core);

/* client.c */
int mlx4_clients_sync(struct mlx4_core *core);
void mlx4_clients_init(struct mlx4_core *core);
void mlx4_clients_remove(struct mlx4_core *core);
int mlx4_clients_start(struct mlx4_core *core);
void mlx4_clients_stop(struct mlx4_core *core);
const char *mlx4_clients_in_use(struct mlx4_core *core);
void mlx4_netdevs_diagnose(struct mlx4_core *core, enum mlx4_part part, struct devlink_fmsg *fmsg);
void mlx4_netdevs_repair(struct mlx4_core *core);

/* reset.c */
int mlx4_ownership_take(struct mlx4_core *core);
void mlx4_ownership_release(struct mlx4_core *core);
int mlx4_reset_start(struct mlx4_core *core);
void mlx4_reset_silence(struct mlx4_core *core);
void mlx4_dma_cut_off(struct mlx4_core *core);

/* hcr.c */
int mlx4_hcr_start(struct mlx4_core *core);
void mlx4_hcr_stop(struct mlx4_core *core);
int mlx4_hcr_execute(struct mlx4_core *core, const struct mlx4_cmd *cmd);
void mlx4_hcr_abort(struct mlx4_core *core);
void mlx4_hcr_use_events(struct mlx4_core *core, bool events);
void mlx4_hcr_complete(struct mlx4_core *core, u16 token, u8 status, u64 out_param);

/* firmware.c */
int mlx4_firmware_identify(struct mlx4_core *core);
int mlx4_firmware_start(struct mlx4_core *core);
void mlx4_firmware_stop(struct mlx4_core *core);
int mlx4_contexts_start(struct mlx4_core *core);
void mlx4_contexts_stop(struct mlx4_core *core);
void __iomem *mlx4_bar_range_map(struct mlx4_core *core, const struct mlx4_bar_range *range);

/* caps.c */
int mlx4_caps_read(struct mlx4_core *core);
int mlx4_caps_settle(struct mlx4_core *core);

/* profile.c */
int mlx4_profile_make(struct mlx4_core *core);
u32 mlx4_profile_mtts(void);

/* resources.c */
#define MLX4_SPECIAL_QPS	8	/* the card's, and each function's stand-ins for them */

int mlx4_resource_reserve(struct mlx4_core *core, enum mlx4_resource_kind kind, u32 count,
			  u32 align, enum mlx4_qpn_use use, u32 *first);
void mlx4_resource_unreserve(struct mlx4_core *core, enum mlx4_resource_kind kind, u32 first,
			     u32 count);
int mlx4_resource_map(struct mlx4_core *core, enum mlx4_resource_kind kind, u32 first, u32 count);
void mlx4_resource_unmap(struct mlx4_core *core, enum mlx4_resource_kind kind, u32 first,
			 u32 count);
u32 mlx4_proxy_qpn(const struct mlx4_core *core, u8 function);
u32 mlx4_tunnel_qpn(const struct mlx4_core *core, u8 function);
int mlx4_resources_start(struct mlx4_core *core);
void mlx4_resources_stop(struct mlx4_core *core);
int mlx4_special_qps_start(struct mlx4_core *core);
void mlx4_special_qps_stop(struct mlx4_core *core);
int mlx4_resource_get(struct mlx4_core *core, enum mlx4_resource_kind kind, u32 count,
		      enum mlx4_qpn_use use, u32 *first);
void mlx4_resource_put(struct mlx4_core *core, enum mlx4_resource_kind kind, u32 first, u32 count);
int mlx4_resource_write_mtt(struct mlx4_core *core, u32 first, const dma_addr_t *pages, u32 count);

/* uar.c. The first pages hold the doorbells of EQs, four each. */
#define MLX4_EQS_PER_UAR	4
#define MLX4_EQ_UARS		128
int mlx4_uars_start(struct mlx4_core *core);
void mlx4_uars_stop(struct mlx4_core *core);
void __iomem *mlx4_uar_eq_doorbell(struct mlx4_core *core, u32 eqn);
void __iomem *mlx4_uar_cq_doorbell(struct mlx4_core *core);
void __iomem *mlx4_uar_send_doorbell(struct mlx4_core *core, u32 uar);
phys_addr_t mlx4_uar_address(struct mlx4_core *core, u32 uar);

/* cq.c and mr.c. A key is the index of its entry in the protection table, rotated. */
#define MLX4_KEY_ROTATION	8
int mlx4_cq_activate(struct mlx4_core *core, struct mlx4_cq *cq, u32 uar);
void mlx4_cq_deactivate(struct mlx4_core *core, struct mlx4_cq *cq);

/* rdma/events.c. Gives false for an event that is not about RDMA. */
bool mlx4_rdma_event_deliver(struct mlx4_core *core, const struct mlx4_eqe *eqe);

/* ring.c */
int mlx4_rings_start(struct mlx4_core *core);
void mlx4_rings_stop(struct mlx4_core *core);
int mlx4_ring_create_paged(struct mlx4_core *core, struct mlx4_ring *ring, size_t size,
			   u8 page_shift, int node);
void mlx4_ring_mark_empty(struct mlx4_ring *ring);

/* port.c, port_table.c, port_type.c and sysfs.c */
int mlx4_port_write_settings(struct mlx4_core_port *port,
			     const struct mlx4_port_settings *settings);
int mlx4_port_set_open(struct mlx4_core_port *port, bool open);
int mlx4_port_table_get(struct mlx4_core_port *port, enum mlx4_port_table_id id, u64 value);
void mlx4_port_table_put(struct mlx4_core_port *port, enum mlx4_port_table_id id, u64 value);
int mlx4_port_table_find(struct mlx4_core_port *port, enum mlx4_port_table_id id, u64 value);
int mlx4_port_describe(struct mlx4_core_port *port);
int mlx4_ports_start(struct mlx4_core *core);
void mlx4_ports_stop(struct mlx4_core *core);
void mlx4_port_types_init(struct mlx4_core *core);
void mlx4_port_type_choose(struct mlx4_core_port *port, const struct mlx4_fw_port *info);
int mlx4_port_set_type(struct mlx4_core_port *port, enum mlx4_port_type type);
int mlx4_port_set_ib_mtu(struct mlx4_core_port *port, u16 mtu);
void mlx4_ports_sense_later(struct mlx4_core *core);
extern const struct attribute_group *mlx4_sysfs_groups[];

/* excuse.c. Brings @signs up to date. */
enum mlx4_excuse mlx4_excuse_since(struct mlx4_core_port *port, struct mlx4_wire_signs *signs);

/* debugfs.c */
void mlx4_debugfs_init(void);
void mlx4_debugfs_exit(void);
void mlx4_debugfs_add(struct mlx4_core *core);
void mlx4_debugfs_remove(struct mlx4_core *core);

/* congestion.c and classes.c */
int mlx4_congestion_start(struct mlx4_core *core);
void mlx4_congestion_stop(struct mlx4_core *core);
void mlx4_congestion_free(struct mlx4_core *core);
void mlx4_classes_replay(struct mlx4_core_port *port);

#endif
