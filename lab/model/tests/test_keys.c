// SPDX-License-Identifier: GPL-2.0
/* Regions, windows, and the work requests that change them. */
#include "verbs.h"

#define OTHER		(MPT + 10)
#define WINDOW		(MPT + 11)
#define MPT_TABLE	0xb0000
#define WQE_WRITE	BIT(30)

static const struct options user = { RC }, kernel = { RC, .privileged = true };

/* Returns the syndrome, and leaves a working connection. */
static u8 try(u8 opcode, u32 key, u32 offset, u32 len)
{
	struct wqe wqe = remote_wqe(opcode, key, offset);
	const u8 *cqe;
	u8 syndrome;

	wqe.size += opcode == FETCH_ADD ? 16 : 0;
	add_local(&wqe, &near.region, 0, len);
	post_send(&near, &wqe);
	cqe = poll_cq(&near.cq);
	syndrome = (cqe[31] & 0x1f) == 0x1e ? cqe[0x1b] : 0;
	if (syndrome)
		connect(kernel);
	return syndrome;
}

TEST(a_remote_key_has_bounds_rights_and_a_domain)
{
	struct region other;

	start_roce();
	connect(kernel);
	CHECK_EQ(try(WRITE, far.region.key, REGION_SIZE - 10, 10), 0);
	CHECK_EQ(try(WRITE, far.region.key, REGION_SIZE - 10, 11), REMOTE_ACCESS);
	CHECK_EQ(try(READ, far.region.key, REGION_SIZE - 2000, 2001), REMOTE_ACCESS);
	CHECK_EQ(try(WRITE, far.region.key + 1, 0, 1), REMOTE_ACCESS);
	CHECK_EQ(try(WRITE, 0x8000, 0, 1), REMOTE_ACCESS);
	CHECK_EQ(try(FETCH_ADD, far.region.key, 4, 8), REMOTE_INVALID);

	other = make_region(OTHER, LOCAL | MAY_READ);
	CHECK_EQ(try(READ, other.key, 0, 8), 0);
	CHECK_EQ(try(WRITE, other.key, 0, 8), REMOTE_ACCESS);
	CHECK_EQ(try(FETCH_ADD, other.key, 0, 8), REMOTE_ACCESS);
	put32(prepare_region(&other, OTHER + 1, ANY_ACCESS) + 0x0c, PD + 1);
	CHECK_EQ(create(SW2HW_MPT, OTHER + 1), 0);
	CHECK_EQ(try(READ, other.key, 0, 8), REMOTE_ACCESS);
	CHECK_EQ(diagnostic(2, 0x50), 7);
}

TEST(a_bad_local_key_is_the_drivers_fault_only_on_its_own_qp)
{
	start_roce();
	connect(user);
	post_transfer(WRITE, REGION_SIZE, 1);
	completion(&near, PROTECTION_ERROR);
	connect(kernel);
	TRIPS("bad_key", post_transfer(WRITE, REGION_SIZE, 1));
	completion(&near, PROTECTION_ERROR);

	connect(user);
	post_receive(&far, REGION_SIZE - 1, 2);
	post_transfer(SEND, 0, 2);
	completion(&far, PROTECTION_ERROR);
	completion(&near, REMOTE_OPERATION);
}

TEST(a_regions_translations_must_be_there_and_stay)
{
	struct region other;

	start_roce();
	connect(kernel);
	prepare_region(&other, OTHER, ANY_ACCESS);
	put64(at(other.mtt + 8 * (REGION_PAGES - 1)), 0);
	TRIPS("mtt_invalid", create(SW2HW_MPT, OTHER));
	put64(at(far.region.mtt), near.region.memory | 1);
	TRIPS("mtt_changed", CHECK_EQ(try(WRITE, far.region.key, 0, 1), REMOTE_ACCESS));
}

TEST(an_entry_that_is_edited_in_icm_counts_after_sync_tpt)
{
	u8 *entry;

	start_roce();
	connect(kernel);
	entry = at(driver.tables + MPT_TABLE + 64 * (far.region.key >> 8));
	CHECK_EQ(command(HW2SW_MPT, 1, far.region.key >> 8, 0), 0);
	CHECK_EQ(entry[0], 0xf0);
	CHECK_EQ(command(SYNC_TPT, 0, 0, 0), 0);
	CHECK_EQ(try(WRITE, far.region.key, 0, 1), REMOTE_ACCESS);

	put64(entry + 0x18, 100);
	entry[0] = 0;
	TRIPS("mpt_not_synced", CHECK_EQ(try(WRITE, far.region.key, 0, 1), REMOTE_ACCESS));
	CHECK_EQ(command(SYNC_TPT, 0, 0, 0), 0);
	CHECK_EQ(try(WRITE, far.region.key, 0, 100), 0);
	CHECK_EQ(try(WRITE, far.region.key, 0, 101), REMOTE_ACCESS);
}

/* Registers the far end's pages under another key. */
static void post_register(u32 key, u32 len, u32 list_offset)
{
	struct wqe wqe = new_wqe(REGISTER, SIGNAL);
	u64 list = allocate(128) + list_offset;

	memcpy(at(list), at(far.region.mtt), 8 * REGION_PAGES);
	put32(wqe.bytes + 0x10, WQE_WRITE | BIT(28) | BIT(27));
	put32(wqe.bytes + 0x14, key);
	put64(wqe.bytes + 0x18, list);
	put64(wqe.bytes + 0x20, REGION_START);
	put64(wqe.bytes + 0x28, len);
	put32(wqe.bytes + 0x34, 12);
	wqe.size = 0x40;
	post_send(&far, &wqe);
}

static void make_fast_region(void)
{
	struct region unused;
	u8 *entry = prepare_region(&unused, OTHER, 0);

	entry[0] = 0x30;
	entry[0x0c] |= 0x18;
	memset(entry + 0x10, 0, 16);
	put64(entry + 0x34, 4ULL << 32);
	CHECK_EQ(create(SW2HW_MPT, OTHER), 0);
}

static void post_invalidate(struct end *end, u32 key)
{
	struct wqe wqe = new_wqe(INVALIDATE, SIGNAL);

	put32(wqe.bytes + 0x18, key);
	wqe.size = 0x30;
	post_send(end, &wqe);
}

TEST(a_fast_registration_lasts_until_either_end_invalidates_it)
{
	struct wqe wqe = new_wqe(SEND_INVALIDATE, SIGNAL);
	u32 key = OTHER << 8 | 7;
	const u8 *cqe;

	start_roce();
	connect(kernel);
	make_fast_region();
	CHECK_EQ(try(WRITE, OTHER << 8, 0, 1), REMOTE_ACCESS);
	post_register(key, 10000, 0);
	completion(&far, 0);
	fill(&near.region, 0, 10000);
	CHECK_EQ(try(WRITE, key, 0, 10000), 0);
	CHECK(same(&near.region, 0, &far.region, 0, 10000));
	CHECK_EQ(try(READ, key, 0, 1), REMOTE_ACCESS);
	post_register(key + 1, 1, 0);
	completion(&far, BIND_ERROR);

	connect(kernel);
	post_invalidate(&far, key);
	post_register(key + 1, 1, 0);
	completion(&far, 0);
	completion(&far, 0);
	CHECK_EQ(try(WRITE, key, 0, 1), REMOTE_ACCESS);
	post_receive(&far, 0, 1);
	put32(wqe.bytes + 12, key + 1);
	post_send(&near, &wqe);
	completion(&near, 0);
	cqe = completion(&far, 0);
	CHECK_EQ(cqe[31] & 0x1f, 3);
	CHECK_EQ(get32(cqe + 4), key + 1);
	CHECK_EQ(try(WRITE, key + 1, 0, 1), REMOTE_ACCESS);
}

TEST(a_fast_registration_has_its_rules)
{
	start_roce();
	make_fast_region();
	connect(kernel);
	TRIPS("page_list", post_register(OTHER << 8, 1, 8));
	connect(kernel);
	TRIPS("page_list", post_register(OTHER << 8, 4 * PAGE, 0));
	connect(kernel);
	TRIPS("bad_key", post_register(far.region.key, 1, 0));
	connect(user);
	post_register(OTHER << 8, 1, 0);
	completion(&far, OPERATION_ERROR);
}

static void make_window(bool type_2)
{
	u8 *entry = new_inbox();

	put64(entry, type_2 ? 0x3000000000000080 : 0);
	put32(entry + 0x08, WINDOW);
	put32(entry + 0x0c, (type_2 ? 3 << 24 : 0) | PD);
	CHECK_EQ(create(SW2HW_MPT, WINDOW), 0);
}

static void bind(struct end *end, u32 key, u32 flags, u32 offset, u32 len, u8 syndrome)
{
	struct wqe wqe = new_wqe(BIND, SIGNAL);

	put64(wqe.bytes + 0x10, WQE_WRITE << 32 | flags);
	put64(wqe.bytes + 0x18, (u64)key << 32 | far.region.key);
	put64(wqe.bytes + 0x20, REGION_START + offset);
	put64(wqe.bytes + 0x28, len);
	wqe.size = 0x30;
	post_send(end, &wqe);
	completion(end, syndrome);
	if (syndrome)
		connect(kernel);
}

TEST(a_window_shows_a_part_of_its_region_and_pins_it)
{
	u32 key = WINDOW << 8 | 1;

	start_roce();
	connect(user);
	make_window(false);
	bind(&far, key, 0, 1, REGION_SIZE, BIND_ERROR);
	bind(&far, key, BIT(31), 0, 1, BIND_ERROR);
	bind(&far, key, 0, 5000, 100, 0);
	fill(&near.region, 0, 100);
	CHECK_EQ(try(WRITE, key, 5000, 100), 0);
	CHECK(same(&near.region, 0, &far.region, 5000, 100));
	CHECK_EQ(try(WRITE, key, 4999, 1), REMOTE_ACCESS);
	CHECK_EQ(try(READ, key, 5000, 1), REMOTE_ACCESS);
	post_invalidate(&far, key);
	completion(&far, BIND_ERROR);

	connect(user);
	CHECK_EQ(command(HW2SW_MPT, 1, far.region.key >> 8, 0), 0x21);
	bind(&far, key + 1, 0, 0, 0, 0);
	CHECK_EQ(command(HW2SW_MPT, 1, far.region.key >> 8, 0), 0);
}

TEST(a_window_of_type_2_belongs_to_the_qp_that_bound_it)
{
	u32 key = WINDOW << 8 | 1;

	start_roce();
	connect(user);
	make_window(true);
	bind(&near, key, BIT(31), 0, 100, 0);
	CHECK_EQ(try(WRITE, key, 0, 1), REMOTE_ACCESS);
	bind(&far, key + 1, BIT(31), 0, 100, BIND_ERROR);
	post_invalidate(&near, key);
	completion(&near, 0);
	bind(&far, key + 1, BIT(31), 0, 100, 0);
	CHECK_EQ(try(WRITE, key + 1, 0, 100), 0);

	start_infiniband("cx2");
	put32(new_inbox() + 0x08, WINDOW);
	TRIPS("no_capability", create(SW2HW_MPT, WINDOW));
}
