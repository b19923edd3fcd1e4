/* A signal's bits in a frame, and their scaling. */
#ifndef SP_FIELD_H
#define SP_FIELD_H

#include <stdbool.h>
#include <stdint.h>

#define SP_FIELD_UNSIGNED 0u
#define SP_FIELD_SIGNED 1u
#define SP_FIELD_FLOAT 2u

typedef struct {
    float from;
    float to;
} sp_curve_point;

/* The scaling leads from the raw number to the value in a frame that is received, and back in one that is sent. */
typedef struct {
    uint8_t message; /* among those that are received, or those that are sent */
    uint8_t word;    /* of the node's memory */
    uint8_t shift;   /* of its lowest bit, with the frame taken as one number */
    uint8_t length;
    uint8_t type;
    bool big_endian;
    bool integer; /* the word is, and not a float */
    bool holds;   /* its last value while its message is late, since one of the counts then stands still */
    float gain;
    float bias;
    float least; /* of the raw number */
    float most;
    uint8_t points; /* of a curve, which takes the place of gain and bias */
    uint8_t codes;  /* raw numbers that mean "error" or "not available". The first is sent for NaN. */
    const sp_curve_point *curve;
    const uint32_t *code;
} sp_field;

/* Returns false for a code, or a raw number out of range. */
bool sp_field_read(const sp_field *field, const uint8_t *data, float *value);

/* A float saturates. An unscaled integer wraps, as a counter should. */
void sp_field_write(const sp_field *field, uint32_t word, uint8_t *data);

float sp_float_of_word(uint32_t word);
uint32_t sp_word_of_float(float value);

#endif
