/* What moves the plant: displacements, or the coils' currents as controller/loop/closed_loop.c has them. */
#ifndef PLANT_INPUTS_H
#define PLANT_INPUTS_H

#ifdef BY_CURRENTS

static double pump_push(double current_ma, double threshold_ma, double end_ma)
{
    const double command = DEADBAND + ((1.0 - DEADBAND) * ((current_ma - threshold_ma) / (end_ma - threshold_ma)));

    return (current_ma > 0.0) ? fmax(command, 0.0) : 0.0;
}

/* In neutral, on the parking brake. */
static void first_command(double *values, double *command, double *loads)
{
    command[0] = 0.0;
    command[1] = UNPOWERED_MOTOR_CC;
    command[2] = 0.0;
    values[parking_brake_INDEX] = 1.0;
    memcpy(loads, &values[FIRST_LOAD], LOADS * sizeof *loads);
}

/* The parking brake moves at once by as much as it would in `duration_s`, which is at most a sample. */
static void next_command(double *values, double duration_s, double *command)
{
    const double pump = pump_push(values[forward_ma_INDEX], FORWARD_THRESHOLD_MA, FORWARD_END_MA) -
                        pump_push(values[reverse_ma_INDEX], REVERSE_THRESHOLD_MA, REVERSE_END_MA);
    const double motor = (values[motor_ma_INDEX] - MOTOR_THRESHOLD_MA) / (MOTOR_END_MA - MOTOR_THRESHOLD_MA);
    const double least = (UNPOWERED_MOTOR_CC < POWERED_MOTOR_CC) ? -0.1 : 0.0;
    const double brake = values[parking_brake_INDEX];
    const double brake_step = duration_s / PARKING_BRAKE_S;

    command[0] = pump * MOST_PUMP_CC;
    command[1] = UNPOWERED_MOTOR_CC - (fmin(fmax(motor, least), 1.0) * (UNPOWERED_MOTOR_CC - POWERED_MOTOR_CC));
    command[2] = values[engine_request_rpm_INDEX];
    values[parking_brake_INDEX] = fmin(fmax(values[apply_parking_brake_INDEX], brake - brake_step), brake + brake_step);
}

#else

static void first_command(double *values, double *command, double *loads)
{
    command[0] = values[initial_pump_cc_INDEX];
    command[1] = values[initial_motor_cc_INDEX];
    command[2] = 0.0;
    memcpy(loads, &values[FIRST_LOAD], LOADS * sizeof *loads);
#ifdef SLOPE_LOAD
    /* In neutral a vehicle would settle at a creep down the hill. It is to begin at rest. */
    if (values[initial_pump_cc_INDEX] == 0.0) {
        loads[SLOPE_LOAD] = 0.0;
    }
#endif
}

/* The swash plates have end stops. */
static void next_command(double *values, double duration_s, double *command)
{
    (void)duration_s;
    command[0] = fmin(fmax(values[pump_cc_INDEX], LEAST_PUMP_CC), MOST_PUMP_CC);
    command[1] = fmin(fmax(values[motor_cc_INDEX], LEAST_MOTOR_CC), MOST_MOTOR_CC);
    command[2] = values[engine_set_rpm_INDEX];
}

#endif

#endif
