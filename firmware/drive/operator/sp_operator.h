/* From the operator's controls to a ground speed and an engine speed.
 *
 *   LOCKED --(fit to drive, the lever in neutral, the pedal released)--> READY
 *   READY --(the cruise switch goes on, under way)--> CRUISING
 *   CRUISING --(the switch goes off, the lever moves, a brake, inching, a sensor fails)--> READY
 *   READY, CRUISING --(the seat is left, a control fails, the supervisor stops)--> LOCKED
 */
#ifndef SP_OPERATOR_H
#define SP_OPERATOR_H

#include "sp_controls.h"
#include "sp_tuning_values.h"

/* What it needs to know of the vehicle. */
typedef struct {
    bool may_drive; /* the supervisor is in control, and a tuning has been accepted */
    bool stroked;   /* the pump is off neutral */
    uint32_t failed_signals;
    float speed_kmh;  /* that the command gives; positive forward */
    float moving_kmh; /* that it has: a command runs ahead of a vehicle that speeds up */
    float oil_temperature_c;
    float slowdown;    /* of the swash plates, by that oil */
    float lowered_rpm; /* the set-point that the controller chose last, or 0 */
    bool labouring;    /* the pump takes much of the engine's torque */
} sp_vehicle_state;

/* Starts as all zero, and so locked. */
typedef struct {
    uint32_t state; /* SP_DRIVE_... */
    uint32_t unseated_for;
    bool cruise_was_on;
    bool gliding;     /* the engine's set-point has yet to meet the lever */
    float cruise_kmh; /* positive forward */
    float cruise_engine_rpm;
    bool was_automotive;
    float pedal;      /* the drive pedal, without what a shaken foot adds */
    float size_kmh;   /* what the pedal asks for */
    float mode_kmh;   /* the most since a change of mode, or 0 */
    float mode_pedal; /* the least that the pedal has been pressed since */
    float speed_kmh;  /* what it asks for */
    float engine_rpm;
} sp_operator;

void sp_operator_step(sp_operator *driver, const sp_controls *controls, const sp_tuning *tuning,
                      const sp_vehicle_state *vehicle);

/* A driver is seated, and nothing asks the vehicle to move. */
bool sp_operator_at_rest(const sp_controls *controls);

bool sp_operator_braking(const sp_controls *controls);

/* Of full braking, which the parking brake gives too. */
float sp_operator_brake_share(const sp_controls *controls);

#endif
