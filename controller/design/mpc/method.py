"""The settings of `mpc`'s design that are not in the project file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class MpcMethod:
    lead_s: float  # how far ahead of a ramp it aims
    reference_share: float  # of the reference's change, that a command follows by itself
    clear_of_neutral: float  # no model lies nearer to neutral than this share of the top ratio
    physical_disturbances: bool  # If not, the disturbances lie along the measured outputs.
    plans_changes: bool  # If not, the QP's variables are the commands themselves.


RIG = MpcMethod(lead_s=0.0, reference_share=0.0, clear_of_neutral=0.0, physical_disturbances=False, plans_changes=False)
