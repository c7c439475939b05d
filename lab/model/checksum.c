// SPDX-License-Identifier: GPL-2.0
/* The Internet checksum and the Ethernet FCS. */
#include "packet.h"

#define CRC32_POLYNOMIAL	0xedb88320

u16 cx_sum(const u8 *data, size_t len, u32 sum)
{
	u64 total = sum;
	size_t at = 0;

	for (; at + 4 <= len; at += 4)
		total += get32(data + at);
	for (; at < len; at++)
		total += data[at] << (at % 2 ? 0 : 8);
	while (total >> 16)
		total = (total & 0xffff) + (total >> 16);
	return total;
}

static u16 ip_header_sum(const struct cx_packet *packet)
{
	return cx_sum(packet->data + packet->l3, packet->l4 - packet->l3, 0);
}

bool cx_ip_header_ok(const struct cx_packet *packet)
{
	return packet->version == 6 || ip_header_sum(packet) == 0xffff;
}

u16 cx_l4_sum(const struct cx_packet *packet)
{
	u32 len = packet->end - packet->l4, address_len;
	const u8 *addresses = cx_addresses(packet, &address_len);

	return cx_sum(packet->data + packet->l4, len,
		      cx_sum(addresses, 2 * address_len, packet->protocol + len));
}

/* The card sums the pseudo-header itself, and so ignores what the fields held. */
void cx_insert_checksums(u8 *frame, size_t len, bool ip, bool l4)
{
	struct cx_packet packet;

	cx_parse_outgoing(&packet, frame, len, false);
	if (ip && packet.version == 4) {
		u8 *field = frame + packet.l3 + IPV4_CHECKSUM;

		put16(field, 0);
		put16(field, ~ip_header_sum(&packet));
	}
	if (l4 && cx_is_transport(&packet)) {
		bool udp = packet.protocol == PROTOCOL_UDP;
		u8 *field = frame + packet.l4 + (udp ? UDP_CHECKSUM : TCP_CHECKSUM);
		u16 checksum;

		put16(field, 0);
		checksum = ~cx_l4_sum(&packet);
		/* In UDP, zero means that there is no checksum. */
		put16(field, udp && !checksum ? 0xffff : checksum);
	}
}

u32 cx_crc32(u32 crc, const u8 *data, size_t len)
{
	static u32 table[256];

	for (u32 byte = table[1] ? 256 : 0; byte < 256; byte++) {
		table[byte] = byte;
		for (u32 bit = 0; bit < 8; bit++)
			table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? CRC32_POLYNOMIAL : 0);
	}
	crc = ~crc;
	for (size_t at = 0; at < len; at++)
		crc = crc >> 8 ^ table[(crc ^ data[at]) & 0xff];
	return ~crc;
}

void cx_put_fcs(u8 *to, const u8 *frame, size_t len)
{
	put_le(to, ETH_FCS, cx_crc32(0, frame, len));
}
