// SPDX-License-Identifier: GPL-2.0
#include <rdma/uverbs_ioctl.h>

int probe(struct ib_udata *udata, struct ib_sge request)
{
	return ib_copy_validate_udata_in(udata, request, lkey);
}
