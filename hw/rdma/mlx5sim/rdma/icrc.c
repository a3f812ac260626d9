/*
 * The invariant CRC: CRC-32 of a packet, less what routers may change
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "rdma/packet.h"

#define POLYNOMIAL 0xedb88320
#define SLICES 8
#define MAX_IP_HEADER 60

/* Slice n has the CRC of a byte followed by n zeros. */
static uint32_t slices[SLICES][256];

static void *make_slices(void *unused)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;

        for (unsigned bit = 0; bit < SLICES * 8; bit++) {
            crc = crc >> 1 ^ (crc & 1 ? POLYNOMIAL : 0);
            slices[bit / 8][byte] = crc;
        }
    }
    return NULL;
}

static uint32_t crc_add(uint32_t crc, const uint8_t *bytes, size_t size)
{
    for (; size >= SLICES; size -= SLICES, bytes += SLICES) {
        uint64_t word = GUINT64_SWAP_LE_BE(load_be64(bytes)) ^ crc;

        crc = slices[7][word & 0xff] ^ slices[6][word >> 8 & 0xff] ^
              slices[5][word >> 16 & 0xff] ^ slices[4][word >> 24 & 0xff] ^
              slices[3][word >> 32 & 0xff] ^ slices[2][word >> 40 & 0xff] ^
              slices[1][word >> 48 & 0xff] ^ slices[0][word >> 56];
    }
    for (; size; size--, bytes++) {
        crc = crc >> 8 ^ slices[0][(crc ^ *bytes) & 0xff];
    }
    return crc;
}

static void mask_ip_header(uint8_t *ip)
{
    if (GET(ipv4_header, ip_version, ip) == 4) {
        SET(ipv4_header, ip_dscp, ip, UINT32_MAX);
        SET(ipv4_header, ip_ecn, ip, UINT32_MAX);
        SET(ipv4_header, ip_ttl, ip, UINT32_MAX);
        SET(ipv4_header, ip_checksum, ip, UINT32_MAX);
    } else {
        SET(ipv6_header, ip6_dscp, ip, UINT32_MAX);
        SET(ipv6_header, ip6_ecn, ip, UINT32_MAX);
        SET(ipv6_header, ip6_flow_label, ip, UINT32_MAX);
        SET(ipv6_header, ip6_hop_limit, ip, UINT32_MAX);
    }
}

uint32_t mlx5_icrc(const uint8_t *ip, size_t ip_header_size, size_t size)
{
    /* They stand in for InfiniBand's local routing header. */
    static const uint8_t ones[] = {
        0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff
    };
    static GOnce once = G_ONCE_INIT;
    uint8_t masked[MAX_IP_HEADER + SIZE(udp_header) + SIZE(bth)];
    uint8_t *udp = masked + ip_header_size;
    size_t headers = ip_header_size + SIZE(udp_header) + SIZE(bth);
    uint32_t crc;

    g_once(&once, make_slices, NULL);
    memcpy(masked, ip, headers);
    mask_ip_header(masked);
    SET(udp_header, udp_checksum, udp, UINT32_MAX);
    SET(bth, bth_congestion, udp + SIZE(udp_header), UINT32_MAX);
    crc = crc_add(UINT32_MAX, ones, sizeof(ones));
    crc = crc_add(crc, masked, headers);
    return ~crc_add(crc, ip + headers, size - headers);
}
