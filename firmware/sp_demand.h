/* On a vehicle: turns a demanded ground speed into a ratio and, in eco mode, into an engine set-point as well. */
#ifndef SP_DEMAND_H
#define SP_DEMAND_H

#include "sp_law.h"

#define SP_ECO_SPEEDS 12

typedef struct {
    float rpm_per_kmh;
    float speed_gain; /* of the filters, for each sample */
    float load_gain;
    float rising_rpm; /* the set-point's largest steps */
    float falling_rpm;
    float most_ratio;
    float most_pressure_bar;
    float nm_per_cc_bar;
    float leakage_limit_l_min;
    float engine_rpm[SP_ECO_SPEEDS];    /* the set-points that eco mode chooses from */
    float usable_nm[SP_ECO_SPEEDS];     /* the engine's torque at each, less the reserve */
} sp_demand_design;

typedef struct {
    float pump_rpm;    /* filtered */
    float load_cc_bar; /* the motor's displacement times its pressure, filtered */
    float chosen_rpm;
    float best_rpm; /* so far in this sweep */
    float best_pct;
    uint32_t candidate;
} sp_demand;

extern const sp_demand_design sp_demand_data;

void sp_demand_start(sp_demand *demand, const sp_measurement *measurement, const sp_command *last);

/* Returns the ratio to follow. `command` arrives as the last one; its engine set-point and estimates are set. */
float sp_demand_step(sp_demand *demand, const sp_measurement *measurement, sp_command *command);

#endif
