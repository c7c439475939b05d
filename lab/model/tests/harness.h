/* SPDX-License-Identifier: GPL-2.0 */
/* Running tests, and a machine for the card under test to sit in. */
#ifndef TEST_HARNESS_H
#define TEST_HARNESS_H

#include "util.h"

#define MEMORY_SIZE	(48 << 20)
#define MAX_FRAMES	128
#define MAX_FRAME	10000

struct machine {
	struct cx_card *card;
	u8 *memory;
	u64 allocated;
	/* Whose memory is allocated and whose BAR is written. No function reaches another's. */
	u8 function;
	bool bus_master;
	bool msix;

	u64 now;
	u64 timer;
	u32 interrupts;
	u32 last_vector;
	u8 last_function;
	bool intx;
	u32 config_wipes;

	/* Whether the two ports are joined, and a bit for each of the next frames to lose. */
	bool cabled;
	u64 losses;

	/* What the ports have put on the wire. Only the first MAX_FRAMES are kept. */
	u32 frames;
	u8 frame[MAX_FRAMES][MAX_FRAME];
	u32 frame_len[MAX_FRAMES];
};

extern struct machine machine;

void test_register(const char *name, void (*run)(void));
void check_equal(u64 found, u64 expected, const char *text, const char *file, int line);
void expect_violation(const char *name);
void require_violation(const char *file, int line);

#define TEST(name)								\
	static void test_##name(void);						\
	static void __attribute__((__constructor__)) register_##name(void)	\
	{									\
		test_register(#name, test_##name);				\
	}									\
	static void test_##name(void)

#define CHECK_EQ(found, expected) check_equal(found, expected, #found, __FILE__, __LINE__)
#define CHECK(condition) check_equal(!!(condition), 1, #condition, __FILE__, __LINE__)

/* @action must break this rule. Any violation that is not announced so fails the test. */
#define TRIPS(rule, action) \
	(expect_violation(rule), (void)(action), require_violation(__FILE__, __LINE__))

void power_on(struct cx_properties properties);
void pass_time(u64 duration);
/* Zeroed memory, aligned to its size rounded up to a power of two. Returns its bus address. */
u64 allocate(u64 size);
u8 *at(u64 address);
/* Seeded, and the same in every test. */
u32 random_below(u32 limit);
void random_bytes(u8 *bytes, size_t len);

/* The answer lasts until the next request. */
enum cx_reply labctl(const char *request);
const char *labctl_answer(void);
/* The number on the line of the answer that starts with @name. */
u64 labctl_value(const char *request, const char *name);

#endif
