#include "sp_node.h"

#include <string.h>

#include "sp_stored_tuning.h"

#define SETTLING_MS 1000u /* after key-on, for the other nodes to start */

static void set_fault(sp_node_state *state, uint32_t bit, bool present)
{
    uint32_t *faults = &state->memory.named.status.node_faults;

    *faults = present ? (*faults | bit) : (*faults & ~bit);
}

static void load(sp_node_state *state)
{
    sp_store *store = &state->store;
    const bool intact = sp_store_load(store, SP_STORED_TUNING);
    const bool whole = sp_tuning_from_record(&state->memory, &store->slot.record);

    set_fault(state, SP_NODE_TUNING_LOST, !intact || !whole);
    (void)sp_store_load(store, SP_STORED_FAULTS);
    sp_trouble_from_record(&state->trouble, &store->slot.record);
}

void sp_node_start(sp_node *node, const sp_tuning *reference, bool kept)
{
    sp_node_state *state = &node->state;
    sp_node_words *named = &state->memory.named;

    (void)memset(state, 0, sizeof(*state));
    sp_node_set_constants(named);
    named->reference = *reference;
    named->working = *reference;
    load(state);
    named->in_force = named->working;
    named->status.tuning_answer = sp_node_drive_start(&node->drive, &named->in_force, kept);
    /* After a reset the address is still the node's, and the valve driver is waiting. */
    state->start_wait_ms = kept ? (uint32_t)SP_SAMPLE_MS : SP_START_MS;
    state->settling_ms = kept ? 0u : (uint32_t)SETTLING_MS;
    state->bus_is_up = kept;
    state->j1939.claim_is_due = true;
    state->alive = true;
}

void sp_node_receive(sp_node *node, const sp_can_frame *frame)
{
    if (frame->length <= sizeof(frame->data)) {
        sp_bus_receive(&node->state.bus, frame);
        sp_j1939_receive(&node->state.j1939, frame);
        sp_xcp_receive(&node->state.xcp, frame);
    }
}

/* A page that is refused on the move is offered again, and so takes effect at the next standstill. */
static void offer_tuning(sp_node *node)
{
    sp_node_state *state = &node->state;
    sp_node_words *named = &state->memory.named;
    const sp_tuning *page = (state->xcp.drive_page == SP_WORKING_PAGE) ? &named->working : &named->reference;

    if (sp_xcp_is_in_force(&state->memory, state->xcp.drive_page)) {
        named->status.tuning_answer = SP_TUNING_ACCEPTED;
    } else if (sp_xcp_may_write(&state->memory)) {
        named->status.tuning_answer = sp_node_drive_tune(&node->drive, page);
        if (named->status.tuning_answer == SP_TUNING_ACCEPTED) {
            named->in_force = *page;
        }
    } else {
        /* What was left waiting when the service switch went off stays waiting. */
    }
}

static void restart_drive(sp_node *node, bool kept)
{
    sp_node_words *named = &node->state.memory.named;

    (void)sp_node_drive_start(&node->drive, &named->in_force, kept);
    (void)memset(&named->outputs, 0, sizeof(named->outputs)); /* Its alive counter begins again too. */
}

static void step(sp_node *node)
{
    sp_node_state *state = &node->state;
    sp_node_words *named = &state->memory.named;
    const uint32_t control_count = named->inputs.control_count;

    sp_bus_read(&state->bus, &state->memory);
    if (state->stopping) { /* The drive function makes its safe stop, as it does when the controls fall silent. */
        named->inputs.control_count = control_count;
    }
    /* The other nodes may start later. What the drive function has made of their silence is then forgotten. */
    if (!state->bus_is_up && (named->inputs.control_count > 0u) && (named->inputs.sensor_count > 0u)) {
        restart_drive(node, false);
        state->bus_is_up = true;
    }
    state->alive = sp_node_drive_step(&node->drive, named);
    if (sp_node_calibrated(&node->drive, named, sp_xcp_may_write(&state->memory))) {
        state->xcp.drive_page = SP_WORKING_PAGE;
        state->store.changed[SP_STORED_TUNING] = true;
    }
    state->has_stepped = true;
    if (state->settling_ms == 0u) {
        sp_trouble_step(&state->trouble, &state->memory);
        set_fault(state, SP_NODE_OVERRUN, false);
    }
    sp_daq_sample(&state->xcp.daq, &state->memory);
}

static bool is_parked(const sp_drive_outputs *outputs)
{
    return (outputs->apply_parking_brake != 0u) && (outputs->forward_ma == 0.0f) && (outputs->reverse_ma == 0.0f);
}

/* To fall silent in motion would cut the currents. So a node that has lost its address first stops the vehicle. */
static void drive(sp_node *node)
{
    sp_node_state *state = &node->state;

    if (state->stopping && (!state->has_stepped || is_parked(&state->memory.named.outputs))) {
        if (state->has_stepped) {
            sp_bus_release_engine(&state->bus);
        }
        sp_trouble_step(&state->trouble, &state->memory);
        state->stopped = true;
    } else if (state->start_wait_ms > 0u) {
        state->start_wait_ms -= SP_TICK_MS;
    } else {
        if (state->step_wait_ms == 0u) {
            step(node);
            state->step_wait_ms = SP_SAMPLE_MS;
        }
        state->step_wait_ms -= SP_TICK_MS;
        state->settling_ms -= (state->settling_ms > 0u) ? SP_TICK_MS : 0u;
        sp_bus_send(&state->bus, &state->memory);
    }
}

static void save(sp_node_state *state)
{
    sp_store *store = &state->store;

    store->changed[SP_STORED_FAULTS] = store->changed[SP_STORED_FAULTS] || state->trouble.unsaved;
    state->trouble.unsaved = false;
    if (sp_store_is_due(store, SP_STORED_TUNING)) {
        sp_tuning_to_record(&state->memory, &store->slot.record);
        sp_store_begin(store, SP_STORED_TUNING);
        set_fault(state, SP_NODE_TUNING_LOST, false);
    }
    if (sp_store_is_due(store, SP_STORED_FAULTS)) {
        sp_trouble_to_record(&state->trouble, &store->slot.record);
        sp_store_begin(store, SP_STORED_FAULTS);
    }
    sp_store_tick(store);
    set_fault(state, SP_NODE_SAVE_FAILED, store->failed);
}

bool sp_node_tick(sp_node *node)
{
    sp_node_state *state = &node->state;

    sp_bus_age(&state->bus);
    sp_j1939_claim(&state->j1939);
    set_fault(state, SP_NODE_ADDRESS_LOST, state->j1939.address_lost);
    state->stopping = state->stopping || state->j1939.address_lost;
    if (!state->stopped) {
        drive(node);
    }
    if (state->has_stepped && !state->j1939.address_lost) {
        sp_j1939_diagnose(&state->j1939, &state->trouble);
        sp_xcp_tick(&state->xcp, &state->memory, &state->store);
        offer_tuning(node);
    }
    save(state);
    return state->alive;
}

void sp_node_overrun(sp_node *node)
{
    sp_node_state *state = &node->state;

    if (!state->stopped) {
        restart_drive(node, SP_RESUMES_AFTER_A_GAP != 0u);
    }
    state->step_wait_ms = 0u;
    (void)memset(state->bus.wait_ms, 0, sizeof(state->bus.wait_ms));
    set_fault(state, SP_NODE_OVERRUN, true);
}

bool sp_node_stop(sp_node *node)
{
    sp_node_state *state = &node->state;
    const sp_store *store = &state->store;
    const bool saved = !sp_store_is_behind(store, SP_STORED_TUNING) && !sp_store_is_behind(store, SP_STORED_FAULTS);

    state->stopping = true;
    state->store.pause_ms = 0u;
    return state->stopped && (saved || store->failed);
}
