/* The drive ECU: the drive function behind J1939 and XCP. It knows only frames and a tick.
 *
 *   frames -> bus -> inputs -> drive function -> outputs -> bus -> frames
 *
 * Call all of these from one task. The node's own needs are in sp_port.h.
 */
#ifndef SP_NODE_H
#define SP_NODE_H

#ifdef __cplusplus
extern "C" {
#endif

#include "sp_bus.h"
#include "sp_j1939.h"
#include "sp_xcp.h"

typedef struct {
    sp_node_memory memory;
    sp_bus bus;
    sp_j1939 j1939;
    sp_xcp xcp;
    sp_trouble trouble;
    sp_store store;
    uint32_t start_wait_ms; /* until the first step */
    uint32_t step_wait_ms;
    uint32_t settling_ms; /* until trouble codes are set */
    bool has_stepped;
    bool bus_is_up; /* the controls and the sensors have been heard */
    bool alive;
    bool stopping;
    bool stopped;
} sp_node_state;

typedef struct {
    sp_node_drive drive; /* all that `kept` relies on */
    sp_node_state state;
} sp_node;

/* `reference` is the reference page, as a rule &sp_node_tuning. `kept` says that `node` has survived a reset: a vehicle
 * in motion is then ramped to a stop. Without SP_RESUMES_AFTER_A_GAP, the reset must be over before the valve driver's
 * time-out. */
void sp_node_start(sp_node *node, const sp_tuning *reference, bool kept);

/* For each frame that has arrived. It sends nothing, and takes a short, fixed time. */
void sp_node_receive(sp_node *node, const sp_can_frame *frame);

/* Every SP_TICK_MS. Feed the watchdog if it returns true. */
bool sp_node_tick(sp_node *node);

/* If ticks were missed for SP_OUTPUT_TIMEOUT_MS, the valve driver has cut the currents. This starts the drive function
 * again, as after a reset. Throw away the frames that have been waiting. */
void sp_node_overrun(sp_node *node);

/* Before a shutdown, in each tick until it returns true: ramps to a stop, parks, releases the engine and saves. */
bool sp_node_stop(sp_node *node);

#ifdef __cplusplus
}
#endif

#endif
