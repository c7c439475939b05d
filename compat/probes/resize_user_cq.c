// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_verbs.h>

bool probe(const struct ib_device_ops *ops)
{
	return ops->resize_user_cq;
}
