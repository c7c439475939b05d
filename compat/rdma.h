/* SPDX-License-Identifier: GPL-2.0 */
/* The newest RDMA core's interfaces, for kernels that lack them. Only mlx4_ib reads this. */
#ifndef MLX4_COMPAT_RDMA_H
#define MLX4_COMPAT_RDMA_H

#include <linux/uaccess.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>

#ifdef HAVE_RDMA_ITER_H
#include <rdma/iter.h>
#endif

#ifndef HAVE_IB_UMEM_GET_VA
#define ib_umem_get_va	ib_umem_get
#endif

static inline int mlx4_compat_udata_in(struct ib_udata *udata, void *request, size_t size,
				       size_t least)
{
	int err;

	if (udata->inlen < least)
		return -EINVAL;
	err = copy_struct_from_user(request, size, udata->inbuf, udata->inlen);
	return err == -E2BIG ? -EOPNOTSUPP : err;
}

#ifndef HAVE_IB_COPY_VALIDATE_UDATA_IN
#define ib_copy_validate_udata_in(udata, request, last) \
	mlx4_compat_udata_in(udata, &(request), sizeof(request), offsetofend(typeof(request), last))
#endif

#ifndef HAVE_IB_IS_UDATA_IN_EMPTY
static inline int ib_is_udata_in_empty(struct ib_udata *udata)
{
	return !udata || ib_is_udata_cleared(udata, 0, udata->inlen) ? 0 : -EOPNOTSUPP;
}
#endif

#ifndef HAVE_IB_RESPOND_UDATA
static inline int mlx4_compat_udata_out(struct ib_udata *udata, void *response, size_t size)
{
	return ib_copy_to_udata(udata, response, min(size, udata->outlen));
}

#define ib_respond_udata(udata, response) \
	mlx4_compat_udata_out(udata, &(response), sizeof(response))
#endif

#endif
