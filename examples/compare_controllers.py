"""Run the paper's study from Python, and compare the controllers on a worn pump."""

from swashplate import Chain

chain = Chain("paper", quiet=False)  # or the path of a project file
for controller in ("pi", "mpc", "ann-paper", "ann"):
    run = chain.sil(controller, scenario="worn")
    print(f"{controller:10} offset {run.metrics.offset_pct:.3f} %, at up to {run.trace['pressure_bar'].max():.0f} bar")
print(f"The firmware is {chain.build()}")
