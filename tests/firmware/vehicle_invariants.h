/* The invariants that only a vehicle has. The figures are requirements, and so are not read from its parameters. */
#define WEAR_SHARE 0.165f   /* of the demand: for wear, and for the motor valve's hysteresis */
#define LEAKAGE_FACTOR 2.0f /* on the data sheet's */
#define VALVE_SHARE 0.05f   /* of the stroke */
#define BURST_S 0.25f       /* of the limit on acceleration, that one sample may bring */
#define RAMP_DOWN_S 120.0f  /* from any speed, while the sensors say that the engine can brake no more */
#define RELEASE_S 5.0f      /* from there to neutral, or to a hill hold */
#define DITHER_SHARE 0.021f /* of the stroke */
#define LEVEL_BAR 10.0f     /* a pressure sensor's offset */

/* Starts as all zero. */
typedef struct {
    float most_bar;
    uint32_t standing_for;
    bool was_driving;
    bool latched;
} vehicle_watch;

static float per_unit_ratio(const quick_command *command)
{
    return quick_model_data.per_knee * ratio_of(command);
}

/* The speed that the valve's errors and leakage can explain. */
static float slack(const quick_observer *observer)
{
    const float leakage = LEAKAGE_FACTOR * observer->leakage * fminf(fabsf(observer->pressure), 1.0f);

    return ((VALVE_SHARE * observer->engine.speed) + leakage) / observer->motor;
}

/* Whatever a law wants, the ratio does not rise from beyond its authority, nor faster than the vehicle may speed up. It
 * may only catch up with a vehicle that it is braking. */
static void check_rise(const watch *any, const quick_observer *observer, const quick_command *last,
                       const quick_command *command)
{
    const quick_model_parameters *model = &quick_model_data;
    const float engine = observer->engine.speed;
    const float way = copysignf(1.0f, command->pump_cc);
    const float before = way * per_unit_ratio(last) * engine;
    const float after = way * per_unit_ratio(command) * engine;
    const float demand_rpm = (any->demand.by_speed != 0u) ? (any->demand.speed_ref_kmh * quick_demand_data.rpm_per_kmh)
                                                          : (any->demand.ratio_ref * engine * model->rated_rpm);
    const float demand = fmaxf(way * demand_rpm / model->unit_speed_rpm, 0.0f);

    if ((before > (VALVE_SHARE * engine)) && (after > (before + ROUNDING)) && (any->last.alive_count != 0u)) {
        REQUIRE("authority", before <= (((1.0f + WEAR_SHARE) * demand) + slack(observer)));
        REQUIRE("acceleration", (after <= (before + (BURST_S * model->acceleration))) ||
                                    (after <= ((way * observer->speed) + ROUNDING)));
    }
}

static void check_neutral(vehicle_watch *seen, const watch *any, const quick_machine *machine,
                          const quick_command *command)
{
    const bool standing = (any->neutral_for > 0u) && (machine->commanded_rpm == 0.0f);

    seen->standing_for = standing ? (seen->standing_for + 1u) : 0u;
    REQUIRE("neutral", standing || (seconds(any->neutral_for) < RAMP_DOWN_S));
    if (seconds(seen->standing_for) >= RELEASE_S) {
        REQUIRE("neutral", (command->pump_cc == 0.0f) || (seen->most_bar > LEVEL_BAR));
    }
}

/* A sensor that failed while driving is not trusted again. */
static void check_latch(vehicle_watch *seen, const quick_machine *machine, const quick_command *command)
{
    const uint32_t sensors = QUICK_FAILED_PRESSURE | QUICK_FAILED_PUMP_SPEED | QUICK_FAILED_MOTOR_SPEED;

    seen->latched = seen->latched || (((command->failed_signals & sensors) != 0u) && seen->was_driving);
    seen->was_driving = machine->commanded_rpm != 0.0f;
    if (seen->latched) {
        REQUIRE("arming", (command->mode != QUICK_MODE_RUNNING) && ((command->failed_signals & sensors) != 0u));
    }
}

/* The ratio is judged without the dither. `undithered` is the last command. */
static void check_vehicle(vehicle_watch *seen, const watch *any, const quick_supervisor *supervisor,
                          const quick_command *undithered, const quick_command *command)
{
    const quick_machine *machine = &supervisor->machine;
    const float dither_cc = fabsf(command->pump_cc - supervisor->last.pump_cc);

    seen->most_bar = fmaxf(seen->most_bar, fabsf(machine->health.screened.pressure_bar));
    REQUIRE("outputs", dither_cc <= (DITHER_SHARE * quick_allocation_data.pump_cc.max));
    check_rise(any, &machine->observer, undithered, &supervisor->last);
    check_neutral(seen, any, machine, command);
    check_latch(seen, machine, command);
}
