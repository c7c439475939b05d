// SPDX-License-Identifier: GPL-2.0
#include <rdma/uverbs_ioctl.h>

int probe(struct ib_udata *udata, u32 response)
{
	return ib_respond_udata(udata, response);
}
