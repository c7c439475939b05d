// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_verbs.h>

struct ib_mr *probe(const struct ib_device_ops *ops)
{
	return ops->reg_user_mr(NULL, 0, 0, 0, 0, NULL, NULL);
}
