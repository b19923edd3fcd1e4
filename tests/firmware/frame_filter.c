/* Reads frames from standard input, and frames each good message again onto standard output. */
#include <stdio.h>

#include "board/quick_frame.h"

int main(void)
{
    quick_frame_reader reader = {0};
    uint8_t frame[QUICK_FRAME_MAX];

    for (int byte = getchar(); byte != EOF; byte = getchar()) {
        const size_t length = quick_frame_read(&reader, (uint8_t)byte);

        if (length > 0u) {
            fwrite(frame, 1, quick_frame_write(reader.bytes, length, frame), stdout);
        }
    }
    return 0;
}
