/* The node on Linux: SocketCAN, real-time scheduling and the watchdog. It keeps its records in the current folder.
 * Usage: PROGRAM INTERFACE [WATCHDOG], where the watchdog is /dev/watchdog, another device, or `none`. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/can.h>
#include <linux/can/raw.h>
#include <linux/watchdog.h>
#include <net/if.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "../sp_node.h"

#define RECORDS "records"
#define BLOCK_BYTES 4096 /* each slot has one of the file system's blocks to itself */
#define PRIORITY 40      /* below the kernel's interrupt threads, which bring the frames */
#define NS_A_MS 1000000
#define NS_A_S 1000000000
#define MOST_WAITING_FRAMES 4096

static int bus = -1;
static int records = -1;
static volatile sig_atomic_t told_to_stop;

/* A write may take the disk seconds, so it has a thread of its own. */
static struct {
    sem_t begun;
    sem_t ended;
    uint32_t slot;
    const void *bytes;
    bool busy;
    bool written;
} saving;

static void need(bool done, const char *what, const char *name)
{
    if (!done) {
        (void)fprintf(stderr, "cannot %s%s: %s\n", what, name, strerror(errno));
        exit(EXIT_FAILURE);
    }
}

void sp_port_send(const sp_can_frame *frame)
{
    struct can_frame sent = {.can_id = frame->id, .can_dlc = frame->length}; /* CAN_EFF_FLAG is SP_CAN_EXTENDED */

    memcpy(sent.data, frame->data, sizeof(sent.data));
    (void)send(bus, &sent, sizeof(sent), MSG_DONTWAIT);
}

void sp_port_load(uint32_t slot, void *bytes)
{
    memset(bytes, 0, SP_SLOT_BYTES);
    need(pread(records, bytes, SP_SLOT_BYTES, (off_t)slot * BLOCK_BYTES) >= 0, "read ", RECORDS);
}

uint32_t sp_port_save(uint32_t slot, const void *bytes)
{
    if (!saving.busy) {
        saving.slot = slot;
        saving.bytes = bytes;
        saving.busy = true;
        (void)sem_post(&saving.begun);
    }
    if (sem_trywait(&saving.ended) != 0) {
        return SP_SAVE_BUSY;
    }
    saving.busy = false;
    return saving.written ? SP_SAVE_DONE : SP_SAVE_FAILED;
}

static void *write_records(void *unused)
{
    for (;;) {
        if (sem_wait(&saving.begun) == 0) {
            const ssize_t size = pwrite(records, saving.bytes, SP_SLOT_BYTES, (off_t)saving.slot * BLOCK_BYTES);

            saving.written = (size == (ssize_t)SP_SLOT_BYTES) && (fdatasync(records) == 0);
            (void)sem_post(&saving.ended);
        }
    }
    return unused;
}

static void open_records(void)
{
    const int folder = open(".", O_RDONLY);
    pthread_t writer;

    records = open(RECORDS, O_RDWR | O_CREAT, 0644);
    need((records >= 0) && (fsync(folder) == 0), "open ", RECORDS);
    need(flock(records, LOCK_EX | LOCK_NB) == 0, "run beside another node that has ", RECORDS);
    (void)close(folder);
    (void)sem_init(&saving.begun, 0, 0);
    (void)sem_init(&saving.ended, 0, 0);
    errno = pthread_create(&writer, NULL, write_records, NULL);
    need(errno == 0, "start a thread", "");
}

/* The kernel drops what is not for the node, so that other traffic cannot crowd its frames out of the socket. */
static void open_bus(const char *interface)
{
    const canid_t kind = CAN_EFF_FLAG | CAN_RTR_FLAG;
    struct can_filter wanted[SP_RECEIVED_MESSAGES + 2u] = {
        {CAN_EFF_FLAG | 0xE00000u | (SP_ADDRESS << 8u), kind | 0x3F0FF00u}, /* J1939's own PGNs, and XCP */
        {CAN_EFF_FLAG | 0xE00000u | (SP_GLOBAL_ADDRESS << 8u), kind | 0x3F0FF00u},
    };
    const struct sockaddr_can address = {.can_family = AF_CAN, .can_ifindex = (int)if_nametoindex(interface)};

    need(address.can_ifindex != 0, "find the CAN interface ", interface);
    for (uint32_t i = 0u; i < SP_RECEIVED_MESSAGES; i++) {
        wanted[2u + i] = (struct can_filter){sp_received_messages[i].id, kind | sp_received_messages[i].mask};
    }
    bus = socket(PF_CAN, SOCK_RAW, CAN_RAW);
    need((bus >= 0) && (setsockopt(bus, SOL_CAN_RAW, CAN_RAW_FILTER, wanted, sizeof(wanted)) == 0) &&
             (bind(bus, (const struct sockaddr *)&address, sizeof(address)) == 0),
         "open the CAN interface ", interface);

    int error = 0;
    socklen_t size = sizeof(error);

    (void)getsockopt(bus, SOL_SOCKET, SO_ERROR, &error, &size); /* such as that it is down */
    errno = error;
    need(error == 0, "use the CAN interface ", interface);
}

static void become_real_time(void)
{
    const struct sched_param priority = {.sched_priority = PRIORITY};

    need(mlockall(MCL_CURRENT | MCL_FUTURE) == 0, "lock the program in memory", "");
    errno = pthread_setschedparam(pthread_self(), SCHED_FIFO, &priority);
    need(errno == 0, "get real-time scheduling", "");
}

static int open_watchdog(const char *device)
{
    int timeout_s = 1;
    const int watchdog = open(device, O_WRONLY);

    need(watchdog >= 0, "open the watchdog ", device);
    if (ioctl(watchdog, WDIOC_SETTIMEOUT, &timeout_s) != 0) {
        (void)fprintf(stderr, "%s keeps its own time-out: %s\n", device, strerror(errno));
    }
    return watchdog;
}

static void tell(int watchdog, char what)
{
    need((watchdog < 0) || (write(watchdog, &what, 1u) == 1), "write to the watchdog", "");
}

static int64_t now_ns(void)
{
    struct timespec now;

    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return ((int64_t)now.tv_sec * NS_A_S) + now.tv_nsec;
}

static bool next_frame(sp_can_frame *frame)
{
    struct can_frame got;
    const bool arrived = recv(bus, &got, sizeof(got), MSG_DONTWAIT) == (ssize_t)sizeof(got);

    if (arrived) {
        *frame = (sp_can_frame){.id = got.can_id, .length = got.can_dlc};
        memcpy(frame->data, got.data, sizeof(frame->data));
    }
    return arrived;
}

/* It looks at the clock between any two frames, so no flood can hold a tick back. */
static void receive_until(sp_node *node, int64_t due_ns)
{
    int64_t left_ns;

    do {
        sp_can_frame frame;
        const bool arrived = next_frame(&frame);

        if (arrived) {
            sp_node_receive(node, &frame);
        }
        left_ns = due_ns - now_ns();
        if (!arrived && (left_ns > 0)) {
            struct pollfd waiting = {.fd = bus, .events = POLLIN};
            const struct timespec left = {.tv_nsec = (long)left_ns};

            (void)ppoll(&waiting, 1u, &left, NULL);
        }
    } while (left_ns > 0);
}

static void discard_waiting_frames(void)
{
    sp_can_frame frame;

    for (int i = 0; (i < MOST_WAITING_FRAMES) && next_frame(&frame); i++) {
    }
}

static void on_signal(int number)
{
    told_to_stop = number;
}

int main(int count, char **arguments)
{
    static sp_node node;

    if ((count < 2) || (count > 3)) {
        (void)fprintf(stderr, "usage: %s INTERFACE [WATCHDOG | none]\n", arguments[0]);
        return EXIT_FAILURE;
    }
    const char *device = (count == 3) ? arguments[2] : "/dev/watchdog";

    open_bus(arguments[1]);
    open_records();
    sp_node_start(&node, &sp_node_tuning, false);
    become_real_time();
    (void)signal(SIGTERM, on_signal);
    (void)signal(SIGINT, on_signal);
    (void)signal(SIGHUP, on_signal);
    (void)printf("serving build %s as an ECU on %s\n", SP_NODE_BUILD_ID, arguments[1]);
    (void)fflush(stdout);

    const int watchdog = (strcmp(device, "none") == 0) ? -1 : open_watchdog(device);
    int64_t due_ns = now_ns();

    while ((told_to_stop == 0) || !sp_node_stop(&node)) {
        receive_until(&node, due_ns);
        if ((now_ns() - due_ns) > ((int64_t)(SP_OUTPUT_TIMEOUT_MS - SP_SAMPLE_MS) * NS_A_MS)) {
            discard_waiting_frames();
            sp_node_overrun(&node);
            due_ns = now_ns();
        }
        if (sp_node_tick(&node)) {
            tell(watchdog, '\0');
        }
        due_ns += (int64_t)SP_TICK_MS * NS_A_MS;
    }
    tell(watchdog, 'V'); /* which switches it off. After a crash it resets the board. */
    return EXIT_SUCCESS;
}
