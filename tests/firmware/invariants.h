/* The invariants of docs/design/faults.md that hold on any machine. A watch sees each measurement and command. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "quick_allocation.h"
#include "quick_supervisor.h"

#define IS_VEHICLE (QUICK_MANIPULATED == 1)
#define ROUNDING 1e-4f
#define ARMING_S 0.5f

#define REQUIRE(invariant, condition) require(invariant, condition, #condition)

static void require(const char *invariant, bool holds, const char *condition)
{
    if (!holds) {
        fprintf(stderr, "Broken: %s: %s\n", invariant, condition);
        abort();
    }
}

/* Starts as all zero, but for the last command. */
typedef struct {
    quick_command last;
    quick_measurement demand; /* the last measurement whose demand was in range */
    uint32_t neutral_for;
} watch;

static float seconds(uint32_t samples)
{
    return (float)samples * QUICK_SAMPLE_TIME_S;
}

static float ratio_of(const quick_command *command)
{
#if IS_VEHICLE
    return quick_allocation_ratio(command);
#else
    return command->pump_cc / command->motor_cc;
#endif
}

static void watch_demand(watch *seen, const quick_measurement *measurement)
{
    const quick_measurement *demand = &seen->demand;

    if (IS_VEHICLE && (measurement->by_speed != 0u) ? quick_speed_ref_kmh_in_range(measurement->speed_ref_kmh)
                                                    : quick_ratio_ref_in_range(measurement->ratio_ref)) {
        seen->demand = *measurement;
    }
    const bool neutral = (IS_VEHICLE && (demand->by_speed != 0u)) ? (fabsf(demand->speed_ref_kmh) < QUICK_NEUTRAL_KMH)
                                                                  : (fabsf(demand->ratio_ref) < QUICK_STOPPING_RATIO);

    seen->neutral_for = neutral ? (seen->neutral_for + 1u) : 0u;
}

static void check_outputs(const quick_command *last, const quick_command *command)
{
    const quick_allocation_parameters *limits = &quick_allocation_data;

    REQUIRE("outputs", quick_within(command->pump_cc, &limits->pump_cc));
    REQUIRE("outputs", quick_within(command->motor_cc, &limits->motor_cc));
    if (last->alive_count != 0u) { /* After a reset, the swash plates may have gone back already. */
        REQUIRE("outputs", fabsf(command->pump_cc - last->pump_cc) <= (limits->pump_step_cc + ROUNDING));
        REQUIRE("outputs", fabsf(command->motor_cc - last->motor_cc) <= (limits->motor_step_cc + ROUNDING));
    }
    REQUIRE("outputs", quick_engine_demand_rpm_in_range(command->engine_set_rpm));
    REQUIRE("outputs", isfinite(command->integral) && isfinite(command->ratio_target));
    REQUIRE("outputs", isfinite(command->leakage_l_min) && isfinite(command->estimated_efficiency_pct));
    REQUIRE("outputs", (command->wear_pct >= 0.0f) && (command->wear_pct <= 100.0f));
    REQUIRE("outputs", (command->mode == QUICK_MODE_RUNNING) == (command->status == QUICK_STATUS_OK));
}

static void check_stop(const quick_command *last, const quick_command *command)
{
    if (command->mode >= QUICK_MODE_STOPPING) {
        REQUIRE("stop", fabsf(ratio_of(command)) <= (fabsf(ratio_of(last)) + ROUNDING));
    }
    if ((command->mode == QUICK_MODE_STOPPING) && (last->engine_set_rpm > 0.0f)) {
        REQUIRE("stop", (command->engine_set_rpm > 0.0f) && (command->engine_set_rpm <= last->engine_set_rpm));
    }
    if (command->mode == QUICK_MODE_STOPPED) {
        REQUIRE("stop", command->pump_cc == 0.0f);
    }
}

/* The modes are numbered by how much has been given up. Only the driver can take a step back. */
static void check_arming(const watch *seen, const quick_command *command)
{
    if (command->mode < seen->last.mode) {
        REQUIRE("arming", seen->last.mode != QUICK_MODE_STOPPING);
        REQUIRE("arming", seconds(seen->neutral_for) >= (ARMING_S - ROUNDING));
    }
}

static void check_any_machine(watch *seen, const quick_measurement *measurement, const quick_command *command)
{
    watch_demand(seen, measurement);
    check_outputs(&seen->last, command);
    check_stop(&seen->last, command);
    check_arming(seen, command);
}
