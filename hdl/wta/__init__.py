"""Winner-take-all circuits and switch arbiters, after Brown (1991), chapters 2 and 4."""

from .arbiter import Arbiter
from .arbiter_parameters import ArbiterParameters
from .constraints import Constraints
from .wta import WinnerTakeAll
from .wta_parameters import WtaParameters

__all__ = ["Arbiter", "ArbiterParameters", "Constraints", "WinnerTakeAll", "WtaParameters"]
