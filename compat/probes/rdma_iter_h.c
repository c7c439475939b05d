// SPDX-License-Identifier: GPL-2.0
#include <rdma/iter.h>

bool probe(struct ib_block_iter *block)
{
	return __rdma_block_iter_next(block);
}
