/* The efficiency and leakage surrogates, with their inputs mapped to what the firmware knows. */
#ifndef SP_ESTIMATES_H
#define SP_ESTIMATES_H

/* Magnitudes, whichever way the vehicle drives or brakes. */
typedef struct {
    float pump_rpm;
    float motor_rpm;
    float pressure_bar;
    float displacement_ratio;
    float pump_cc;
    float motor_cc;
    float oil_temperature_c;
} sp_duty_point;

float sp_estimate_efficiency_pct(const sp_duty_point *point);
float sp_estimate_leakage_l_min(const sp_duty_point *point);

#endif
