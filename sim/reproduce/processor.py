"""The two worked cases of Kocak et al. (2003), on the smart packet processor's RTL."""

from ...hdl.spp import SppParameters
from ..spp.probe import learn_in_rtl
from .comparison import Claim, Comparison, Settings

_ONE = 1 << 15
_NOTE = (
    "The RTL with --rule paper --iterations 4, on a new entry. For q3 the paper prints 4A0F,\n"
    "a slip, and 0.4990, which is used here. It gives no value for the punishment; we take 0."
)


def worked_cases(settings: Settings) -> Comparison:
    parameters = SppParameters(rule="paper", iterations=4)
    (rewarded,) = learn_in_rtl(parameters, [(0, 0x3FF9)])
    (punished,) = learn_in_rtl(parameters, [(3, 0)])
    reward, punishment = "reward 0x3FF9, port 0", "punishment, port 3"
    numbers = [
        (reward, "q0", 0x4A0F, rewarded.q[0]),
        (reward, "threshold", 0x017B, rewarded.threshold),
        *((punishment, f"q{port}", 0x400A, punished.q[port]) for port in range(3)),
        (punishment, "q3", round(0.4990 * _ONE), punished.q[3]),
    ]
    rows = tuple(
        (case, name, f"0x{paper:04X}", f"0x{ours:04X}", ours - paper)
        for case, name, paper, ours in numbers
    )
    stored = (punished.best, punished.second)
    claims = (
        Claim("The rewarded port ranks first.", rewarded.best == 0, f"Port {rewarded.best} does."),
        Claim(
            "After the punishment, ports 0 and 1 are stored.", stored == (0, 1), f"{stored} are."
        ),
    )
    return Comparison(("case", "quantity", "paper", "rtl", "difference"), rows, claims, _NOTE)
