/* Numbers as bytes, the lowest first on any processor, and the checksums over them. */
#ifndef SP_BYTES_H
#define SP_BYTES_H

#include <stdint.h>

static inline uint32_t sp_get_bytes(const uint8_t *bytes, uint32_t count)
{
    uint32_t value = 0u;

    for (uint32_t i = 0u; i < count; i++) {
        value |= (uint32_t)bytes[i] << (8u * i);
    }
    return value;
}

static inline void sp_put_bytes(uint8_t *bytes, uint32_t count, uint32_t value)
{
    for (uint32_t i = 0u; i < count; i++) {
        bytes[i] = (uint8_t)(value >> (8u * i));
    }
}

static inline uint8_t sp_byte_of(const uint32_t *words, uint32_t offset)
{
    return (uint8_t)(words[offset / 4u] >> (8u * (offset % 4u)));
}

/* The CRC-32 of Ethernet and zlib. */
static inline uint32_t sp_crc32(const uint32_t *words, uint32_t offset, uint32_t size)
{
    uint32_t crc = 0xFFFFFFFFu;

    for (uint32_t i = 0u; i < size; i++) {
        crc ^= sp_byte_of(words, offset + i);
        for (uint32_t bit = 0u; bit < 8u; bit++) {
            crc = (crc >> 1u) ^ (((crc & 1u) != 0u) ? 0xEDB88320u : 0u);
        }
    }
    return ~crc;
}

/* One more byte of a CRC-8 with the polynomial of SAE J1850. */
static inline uint8_t sp_crc8(uint8_t so_far, uint8_t byte)
{
    uint32_t crc = (uint32_t)so_far ^ byte;

    for (uint32_t bit = 0u; bit < 8u; bit++) {
        crc = (crc << 1u) ^ (((crc & 0x80u) != 0u) ? 0x1Du : 0u);
    }
    return (uint8_t)crc;
}

#endif
