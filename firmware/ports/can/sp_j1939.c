#include "sp_j1939.h"

#include <string.h>

#include "sp_bytes.h"

#define PGN_ACKNOWLEDGEMENT 0xE800u
#define PGN_REQUEST 0xEA00u
#define PGN_ADDRESS_CLAIM 0xEE00u
#define PGN_DM1 0xFECAu
#define PGN_DM2 0xFECBu
#define PGN_DM3 0xFECCu
#define PGN_DM4 0xFECDu
#define PGN_DM11 0xFED3u
#define NULL_ADDRESS 0xFEu
#define DONE 0u
#define NOT_SUPPORTED 1u
#define CANNOT_RESPOND 3u
#define DM1_PERIOD_MS 1000u
#define REPORTS 3u
#define DM1_BIT 1u

/* In the order of their turn. */
static const struct {
    uint32_t pgn;
    uint32_t (*write)(const sp_trouble *trouble, uint8_t *bytes);
} reports[REPORTS] = {{PGN_DM1, sp_trouble_dm1}, {PGN_DM2, sp_trouble_dm2}, {PGN_DM4, sp_trouble_dm4}};

static uint32_t report_of(uint32_t pgn)
{
    uint32_t report = 0u;

    while ((report < REPORTS) && (reports[report].pgn != pgn)) {
        report++;
    }
    return report;
}

/* The lower NAME wins. The node's own, which some ports echo, is no contest. */
static void contest(sp_j1939 *j1939, const uint8_t *name)
{
    uint32_t top = 7u;

    while ((top > 0u) && (name[top] == sp_j1939_name[top])) {
        top--;
    }
    if (!j1939->address_lost && (name[top] != sp_j1939_name[top])) {
        j1939->address_lost = name[top] < sp_j1939_name[top];
        j1939->claim_is_due = true;
    }
}

static void note_request(sp_j1939 *j1939, uint32_t pgn, uint32_t requester)
{
    const bool to_all = requester == SP_GLOBAL_ADDRESS;

    if (pgn == PGN_ADDRESS_CLAIM) {
        j1939->claim_is_due = true;
    } else if (to_all && (report_of(pgn) < REPORTS)) {
        j1939->due_to_all |= (uint32_t)1u << report_of(pgn);
    } else if (!j1939->requested && (!to_all || (pgn == PGN_DM3) || (pgn == PGN_DM11))) {
        j1939->requested = true;
        j1939->requested_pgn = pgn;
        j1939->requester = requester;
    } else {
        /* It is for other nodes, or its sender will ask again. */
    }
}

void sp_j1939_receive(sp_j1939 *j1939, const sp_can_frame *frame)
{
    const uint32_t pgn = (frame->id >> 8u) & 0x3FF00u;
    const uint32_t to = (frame->id >> 8u) & 0xFFu;
    const uint32_t from = frame->id & 0xFFu;

    if (((frame->id & SP_CAN_EXTENDED) != 0u) && ((to == SP_ADDRESS) || (to == SP_GLOBAL_ADDRESS))) {
        if ((pgn == PGN_ADDRESS_CLAIM) && (from == SP_ADDRESS) && (frame->length == 8u)) {
            contest(j1939, frame->data);
        }
        if ((pgn == PGN_REQUEST) && (frame->length >= 3u)) {
            note_request(j1939, sp_get_bytes(frame->data, 3u), (to == SP_ADDRESS) ? from : SP_GLOBAL_ADDRESS);
        }
        if ((pgn == SP_PGN_CONNECTION) && (to == SP_ADDRESS) && (frame->length == 8u)) {
            sp_transport_receive(&j1939->to_one, from, frame->data);
        }
    }
}

void sp_j1939_claim(sp_j1939 *j1939)
{
    if (j1939->claim_is_due) {
        sp_can_frame frame = sp_j1939_frame(6u, PGN_ADDRESS_CLAIM, SP_GLOBAL_ADDRESS);

        if (j1939->address_lost) {
            frame.id = (frame.id & ~(uint32_t)0xFFu) | NULL_ADDRESS;
        }
        (void)memcpy(frame.data, sp_j1939_name, sizeof(frame.data));
        sp_port_send(&frame);
        j1939->claim_is_due = false;
    }
}

/* A request to all nodes is not acknowledged. */
static void acknowledge(const sp_j1939 *j1939, uint32_t control)
{
    if (j1939->requester != SP_GLOBAL_ADDRESS) {
        sp_can_frame frame = sp_j1939_frame(6u, PGN_ACKNOWLEDGEMENT, SP_GLOBAL_ADDRESS);

        frame.data[0] = (uint8_t)control;
        frame.data[4] = (uint8_t)j1939->requester;
        sp_put_bytes(&frame.data[5], 3u, j1939->requested_pgn);
        sp_port_send(&frame);
    }
}

static void send_report(sp_transport *transport, uint32_t report, uint32_t to, const sp_trouble *trouble)
{
    sp_transport_begin(transport, reports[report].pgn, to, reports[report].write(trouble, transport->bytes));
}

static void answer(sp_j1939 *j1939, sp_trouble *trouble)
{
    const uint32_t pgn = j1939->requested_pgn;

    if ((pgn == PGN_DM3) || (pgn == PGN_DM11)) {
        sp_trouble_clear(trouble, pgn == PGN_DM11);
        acknowledge(j1939, DONE);
    } else if (report_of(pgn) == REPORTS) {
        acknowledge(j1939, NOT_SUPPORTED);
    } else if (j1939->to_one.busy) {
        acknowledge(j1939, CANNOT_RESPOND);
    } else {
        send_report(&j1939->to_one, report_of(pgn), j1939->requester, trouble);
    }
    j1939->requested = false;
}

void sp_j1939_diagnose(sp_j1939 *j1939, sp_trouble *trouble)
{
    const bool was_busy = j1939->to_all.busy;

    sp_transport_tick(&j1939->to_all);
    sp_transport_tick(&j1939->to_one);
    if (j1939->requested) {
        answer(j1939, trouble);
    }
    if ((j1939->dm1_wait_ms == 0u) || trouble->unreported) {
        j1939->due_to_all |= DM1_BIT;
        j1939->dm1_wait_ms = DM1_PERIOD_MS;
        trouble->unreported = false;
    }
    j1939->dm1_wait_ms -= SP_TICK_MS;
    if (!was_busy && (j1939->due_to_all != 0u)) {
        /* After a DM1 the others go first, or one that takes a second would leave them no turn. */
        uint32_t report = (j1939->to_all.pgn == PGN_DM1) ? (uint32_t)1u : 0u;

        while ((j1939->due_to_all & ((uint32_t)1u << report)) == 0u) {
            report = (report + 1u) % REPORTS;
        }
        j1939->due_to_all &= ~((uint32_t)1u << report);
        send_report(&j1939->to_all, report, SP_GLOBAL_ADDRESS, trouble);
    }
}
