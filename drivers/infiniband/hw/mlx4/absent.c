// SPDX-License-Identifier: GPL-2.0
/* The module for a kernel without RDMA. DKMS must build every module that it lists. */
#include <linux/module.h>

MODULE_DESCRIPTION("Mellanox ConnectX-2, -3 and -3 Pro: nothing, as this kernel has no RDMA");
MODULE_LICENSE("GPL");
MODULE_VERSION(MLX4_VERSION);
