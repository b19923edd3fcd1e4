/* The hardware under the interface sheet's ECU task. It reads a sample's inputs from stdin, and writes what was set. */
#include <stdio.h>
#include <stdlib.h>

#include "task.c"

static quick_drive_inputs now;
static float set[8]; /* the coils, the engine, and the switched outputs */
static bool enabled, fed;

float ecu_read(ecu_analog input)
{
    const float values[] = {now.drive_pedal_pct,  now.drive_pedal_check_pct, now.inch_pedal_pct, now.service_brake_pct,
                            now.engine_lever_rpm, now.pressure_bar,          now.pump_rpm,       now.motor_rpm,
                            now.oil_temperature_c};

    return values[input];
}

uint32_t ecu_read_switch(ecu_switch input)
{
    const uint32_t values[] = {now.forward,    now.reverse, now.parking_switch, now.seat,
                               now.automotive, now.eco,     now.creep,          now.cruise};

    return values[input];
}

uint32_t ecu_control_count(void)
{
    return now.control_count;
}

uint32_t ecu_sensor_count(void)
{
    return now.sensor_count;
}

void ecu_set_current(ecu_coil coil, float milliamperes)
{
    set[coil] = milliamperes;
    if ((set[ECU_FORWARD_COIL] > 0.0f) && (set[ECU_REVERSE_COIL] > 0.0f)) {
        abort();
    }
}

void ecu_set_engine_speed(float rpm)
{
    set[3] = rpm;
}

void ecu_set(ecu_output output, bool on)
{
    set[4 + output] = on ? 1.0f : 0.0f;
}

void ecu_enable_coils(bool on)
{
    enabled = on;
}

void ecu_feed_watchdog(void)
{
    fed = true;
}

int main(void)
{
    quick_tuning beyond = quick_default_tuning;

    beyond.forward_speed_kmh *= 2.0f;
    if (!at_start_up(&quick_default_tuning, false) || on_new_tuning(&beyond) || !on_new_tuning(&quick_default_tuning)) {
        return 1;
    }
    while (fread(&now, sizeof now, 1, stdin) == 1u) {
        fed = false;
        every_period();
        if (!enabled || !fed) {
            return 2;
        }
        fwrite(set, sizeof set, 1, stdout);
        fflush(stdout);
    }
    return 0;
}
