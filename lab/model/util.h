/* SPDX-License-Identifier: GPL-2.0 */
/* Bits, big-endian fields and memory. */
#ifndef CX_UTIL_H
#define CX_UTIL_H

#include <stdlib.h>
#include <string.h>

#include "connectx.h"

#define BIT(n)			(0x1ULL << (n))
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define container_of(pointer, type, member) \
	((type *)((char *)(pointer) - offsetof(type, member)))
#define __printf(string, first)	__attribute__((__format__(printf, string, first)))

#define USEC	1000ULL
#define MSEC	(1000 * USEC)
#define SEC	(1000 * MSEC)

static inline u64 min(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline u64 max(u64 a, u64 b)
{
	return a > b ? a : b;
}

static inline u64 div_round_up(u64 value, u64 unit)
{
	return (value + unit - 1) / unit;
}

static inline u64 round_up(u64 value, u64 unit)
{
	return div_round_up(value, unit) * unit;
}

static inline u16 get16(const u8 *p)
{
	return p[0] << 8 | p[1];
}

static inline u32 get32(const u8 *p)
{
	return (u32)get16(p) << 16 | get16(p + 2);
}

/* Object numbers and queue counters: the low 24 bits of a dword. */
static inline u32 get24(const u8 *p)
{
	return get32(p) & 0xffffff;
}

static inline u64 get48(const u8 *p)
{
	return (u64)get16(p) << 32 | get32(p + 2);
}

static inline u64 get64(const u8 *p)
{
	return (u64)get32(p) << 32 | get32(p + 4);
}

static inline void put_be(u8 *p, u32 len, u64 value)
{
	while (len--) {
		p[len] = value;
		value >>= 8;
	}
}

static inline void put_le(u8 *p, u32 len, u64 value)
{
	for (u32 i = 0; i < len; i++)
		p[i] = value >> 8 * i;
}

static inline void put16(u8 *p, u16 value)
{
	put_be(p, 2, value);
}

static inline void put32(u8 *p, u32 value)
{
	put_be(p, 4, value);
}

static inline void put48(u8 *p, u64 value)
{
	put_be(p, 6, value);
}

static inline void put64(u8 *p, u64 value)
{
	put_be(p, 8, value);
}

/* Copies these bits of each of @len bytes, which lie at the same offset in both. */
static inline void copy_bits(u8 *to, const u8 *from, u32 offset, u32 len, u8 bits)
{
	for (u32 at = offset; at < offset + len; at++)
		to[at] = (to[at] & ~bits) | (from[at] & bits);
}

/* Zeroed memory. A model that has none left cannot give a true answer. */
static inline void *cx_alloc(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		abort();
	return memory;
}

#endif
