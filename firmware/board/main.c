/* The PIL firmware for a Linux board. Usage: firmware [SERIAL_DEVICE]; without a device, standard input and output. */
#define _DEFAULT_SOURCE

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

#include "sp_server.h"

static uint32_t now_ns(void)
{
    struct timespec now;

    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return ((uint32_t)now.tv_sec * 1000000000u) + (uint32_t)now.tv_nsec;
}

static int open_serial(const char *device)
{
    const int port = open(device, O_RDWR | O_NOCTTY);
    struct termios mode;

    if ((port < 0) || (tcgetattr(port, &mode) != 0)) {
        return -1;
    }
    cfmakeraw(&mode);
    mode.c_cflag |= CLOCAL | CREAD;
    return ((cfsetspeed(&mode, B115200) == 0) && (tcsetattr(port, TCSANOW, &mode) == 0)) ? port : -1;
}

static bool send_all(int port, const uint8_t *bytes, size_t length)
{
    while (length > 0u) {
        const ssize_t sent = write(port, bytes, length);

        if (sent > 0) {
            bytes += sent;
            length -= (size_t)sent;
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

/* Returns when the line is hung up. */
static void serve(int from, int to)
{
    static sp_server server = {.now_ns = now_ns};
    uint8_t received[256];
    uint8_t frame[SP_FRAME_MAX];

    for (;;) {
        const ssize_t count = read(from, received, sizeof received);

        if ((count == 0) || ((count < 0) && (errno != EINTR))) {
            return;
        }
        for (ssize_t i = 0; i < count; i++) {
            if (!send_all(to, frame, sp_server_receive(&server, received[i], frame))) {
                return;
            }
        }
    }
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        serve(STDIN_FILENO, STDOUT_FILENO);
        return 0;
    }
    const int port = open_serial(argv[1]);
    if (port < 0) {
        perror(argv[1]);
        return 1;
    }
    serve(port, port);
    return 0;
}
