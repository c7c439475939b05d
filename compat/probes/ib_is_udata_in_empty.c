// SPDX-License-Identifier: GPL-2.0
#include <rdma/uverbs_ioctl.h>

int probe(struct ib_udata *udata)
{
	return ib_is_udata_in_empty(udata);
}
