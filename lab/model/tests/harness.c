// SPDX-License-Identifier: GPL-2.0
/* Runs each test in a process of its own, and checks that every rule was tripped. */
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"
#include "rules.h"

#define MAX_TESTS	256
#define FUNCTION_SHIFT	40	/* in a bus address */

struct machine machine;

static struct {
	const char *name;
	void (*run)(void);
} tests[MAX_TESTS];

static u32 test_count;
static const char *expected_violation;
static bool violation_seen;
static bool *tripped;		/* shared between the processes */
static char *answer;

void test_register(const char *name, void (*run)(void))
{
	tests[test_count].name = name;
	tests[test_count++].run = run;
}

void check_equal(u64 found, u64 expected, const char *text, const char *file, int line)
{
	if (found == expected)
		return;
	fprintf(stderr, "%s:%d: %s is %#llx, not %#llx\n", file, line, text, found, expected);
	_exit(1);
}

void expect_violation(const char *name)
{
	expected_violation = name;
	violation_seen = false;
}

void require_violation(const char *file, int line)
{
	check_equal(violation_seen, true, expected_violation, file, line);
	expected_violation = NULL;
}

static void judge_violation(void *host, const char *name, const char *detail)
{
	if (!expected_violation || strcmp(name, expected_violation)) {
		fprintf(stderr, "unexpected violation %s: %s\n", name, detail);
		_exit(1);
	}
	violation_seen = true;
	for (u32 rule = 0; rule < CX_RULES; rule++)
		tripped[rule] |= !strcmp(name, cx_rule_name(rule));
}

static bool dma_enabled(void *host, u8 function)
{
	return machine.bus_master;
}

static bool reachable(u8 function, u64 address, size_t len)
{
	address -= (u64)function << FUNCTION_SHIFT;
	return machine.bus_master && address <= machine.allocated &&
	       len <= machine.allocated - address;
}

static bool dma_read(void *host, u8 function, u64 address, void *data, size_t len)
{
	return reachable(function, address, len) && memcpy(data, at(address), len);
}

static bool dma_write(void *host, u8 function, u64 address, const void *data, size_t len)
{
	return reachable(function, address, len) && memcpy(at(address), data, len);
}

static bool send_msix(void *host, u8 function, u32 vector)
{
	machine.interrupts += machine.msix;
	machine.last_vector = vector;
	machine.last_function = function;
	return machine.msix;
}

static void set_intx(void *host, bool level)
{
	machine.intx = level;
}

static void wipe_config_space(void *host)
{
	machine.config_wipes++;
}

static u64 now(void *host)
{
	return machine.now;
}

static void set_timer(void *host, u64 when)
{
	machine.timer = when;
}

static void transmit(void *host, u32 port, const u8 *frame, size_t len)
{
	bool lost = machine.losses & 1;

	machine.losses >>= 1;
	if (machine.frames < MAX_FRAMES) {
		memcpy(machine.frame[machine.frames], frame, len);
		machine.frame_len[machine.frames] = len;
	}
	machine.frames++;
	if (machine.cabled && !lost)
		cx_wire_receive(machine.card, 3 - port, frame, len);
}

static void advertise(void *host, u32 port, u32 modes)
{
	if (machine.cabled)
		cx_wire_partner(machine.card, 3 - port, modes);
}

void power_on(struct cx_properties properties)
{
	static const struct cx_host_ops ops = {
		dma_enabled, dma_read, dma_write, send_msix, set_intx, wipe_config_space,
		now, set_timer, transmit, advertise, judge_violation,
	};
	char error[128] = "";

	if (machine.card)
		cx_destroy(machine.card);
	free(machine.memory);
	memset(&machine, 0, sizeof(machine));
	machine.memory = cx_alloc(MEMORY_SIZE);
	machine.allocated = 4096;
	machine.bus_master = true;
	machine.msix = true;
	machine.card = cx_create(&properties, &ops, NULL, error, sizeof(error));
	check_equal(!machine.card, false, error, __FILE__, __LINE__);
	cx_reset(machine.card, CX_RESET_POWER);
}

void pass_time(u64 duration)
{
	u64 end = machine.now + duration;

	while (machine.timer && machine.timer <= end) {
		machine.now = max(machine.now, machine.timer);
		machine.timer = 0;
		cx_run_timers(machine.card);
	}
	machine.now = end;
}

u64 allocate(u64 size)
{
	u64 alignment = 1;

	while (alignment < size)
		alignment *= 2;
	machine.allocated = round_up(machine.allocated, alignment) + size;
	CHECK(machine.allocated <= MEMORY_SIZE);
	return ((u64)machine.function << FUNCTION_SHIFT) + machine.allocated - size;
}

u8 *at(u64 address)
{
	return machine.memory + address % BIT(FUNCTION_SHIFT);
}

u32 random_below(u32 limit)
{
	static unsigned short state[3] = { 0xc0, 0x33, 0x1007 };

	return nrand48(state) % limit;
}

void random_bytes(u8 *bytes, size_t len)
{
	for (size_t i = 0; i < len; i++)
		bytes[i] = random_below(256);
}

enum cx_reply labctl(const char *request)
{
	char *copy = strdup(request);
	enum cx_reply reply;
	size_t len;
	FILE *out;

	free(answer);
	out = open_memstream(&answer, &len);
	reply = cx_control(machine.card, copy, out);
	fclose(out);
	free(copy);
	return reply;
}

const char *labctl_answer(void)
{
	return answer;
}

u64 labctl_value(const char *request, const char *name)
{
	size_t len = strlen(name);

	CHECK_EQ(labctl(request), CX_REPLY_DONE);
	for (const char *line = answer; *line; line = strchr(line, '\n') + 1)
		if (!strncmp(line, name, len) && line[len] == ' ')
			return strtoull(line + len, NULL, 10);
	check_equal(false, true, name, __FILE__, __LINE__);
	return 0;
}

static bool passes(void (*run)(void))
{
	int status;

	fflush(stdout);
	if (!fork()) {
		run();
		if (machine.card)
			cx_destroy(machine.card);
		machine.card = NULL;
		exit(0);
	}
	return wait(&status) > 0 && !status;
}

static void every_rule_is_tripped(void)
{
	for (u32 rule = 0; rule < CX_RULES; rule++)
		check_equal(tripped[rule], true, cx_rule_name(rule), __FILE__, __LINE__);
}

/* With an argument, runs only the tests whose names contain it. */
int main(int argc, char **argv)
{
	u32 passed = 0, failed = 0;

	tripped = mmap(NULL, CX_RULES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (argc == 1)
		test_register("every_rule_is_tripped", every_rule_is_tripped);
	for (u32 i = 0; i < test_count; i++) {
		if (argc > 1 && !strstr(tests[i].name, argv[1]))
			continue;
		if (passes(tests[i].run)) {
			passed++;
		} else {
			printf("FAIL %s\n", tests[i].name);
			failed++;
		}
	}
	printf("%u passed, %u failed\n", passed, failed);
	return failed || !passed;
}
