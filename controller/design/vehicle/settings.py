"""The keys of `[mpc]` and `[training]` on a vehicle: their defaults, and those that only the paper's rig has."""

USUAL_MOVE_WEIGHT = 10.0
MPC_DEFAULTS = {"horizon_s": 1.05, "moves": 4, "move_weight": USUAL_MOVE_WEIGHT}
TRAINING_DEFAULTS = {"hidden_units": [20, 12], "dagger_rounds": 4}
RIG_ONLY_KEYS = {
    "mpc": (
        *("models", "schedule_weight", "disturbance_gain", "pump_reserve_pct"),
        *("approach_pct", "approach_time_s", "board_solver"),
    ),
    "training": ("closed_loop_steps", "priorities"),
}
