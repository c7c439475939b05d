// SPDX-License-Identifier: GPL-2.0
/* Protection domains and XRC domains. */
#include "ib.h"

static int mlx4_ib_pd_destroy(struct ib_pd *ibpd, struct ib_udata *udata)
{
	mlx4_pd_destroy(card_of(ibpd->device), to_pd(ibpd)->pdn);
	return 0;
}

static int mlx4_ib_pd_create(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct mlx4_ib_alloc_pd_resp response = {};
	int err;

	err = mlx4_pd_create(card_of(ibpd->device), &to_pd(ibpd)->pdn);
	if (err || !udata)
		return err;
	response.pdn = to_pd(ibpd)->pdn;
	err = ib_respond_udata(udata, response);
	if (err)
		mlx4_ib_pd_destroy(ibpd, udata);
	return err;
}

const struct ib_device_ops mlx4_ib_pd_ops = {
	.alloc_pd = mlx4_ib_pd_create,
	.dealloc_pd = mlx4_ib_pd_destroy,
	INIT_RDMA_OBJ_SIZE(ib_pd, mlx4_ib_pd, ib),
};

static int mlx4_ib_xrcd_create(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	const struct ib_cq_init_attr smallest = { .cqe = 1 };
	struct mlx4_ib_xrcd *xrcd = to_xrcd(ibxrcd);
	int err;

	xrcd->pd = ib_alloc_pd(ibxrcd->device, 0);
	if (IS_ERR(xrcd->pd))
		return PTR_ERR(xrcd->pd);
	xrcd->cq = ib_create_cq(ibxrcd->device, NULL, NULL, NULL, &smallest);
	err = PTR_ERR_OR_ZERO(xrcd->cq);
	if (err)
		goto destroy_pd;
	err = mlx4_xrcd_create(card_of(ibxrcd->device), &xrcd->number);
	if (err)
		goto destroy_cq;
	return 0;

destroy_cq:
	ib_destroy_cq(xrcd->cq);
destroy_pd:
	ib_dealloc_pd(xrcd->pd);
	return err;
}

static int mlx4_ib_xrcd_destroy(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	struct mlx4_ib_xrcd *xrcd = to_xrcd(ibxrcd);

	mlx4_xrcd_destroy(card_of(ibxrcd->device), xrcd->number);
	ib_destroy_cq(xrcd->cq);
	ib_dealloc_pd(xrcd->pd);
	return 0;
}

const struct ib_device_ops mlx4_ib_xrcd_ops = {
	.alloc_xrcd = mlx4_ib_xrcd_create,
	.dealloc_xrcd = mlx4_ib_xrcd_destroy,
	INIT_RDMA_OBJ_SIZE(ib_xrcd, mlx4_ib_xrcd, ib),
};
