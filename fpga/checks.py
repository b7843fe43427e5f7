"""The check of a value that is meant for a port or a register."""

from neuroswitch.hdl.errors import NeuroswitchError
from neuroswitch.hdl.parameters import ParameterError, checked_whole


def checked_bits(
    name: str, value: object, low: int, high: int, error: type[NeuroswitchError]
) -> int:
    """As `checked_whole`, but True and False are 1 and 0, and a refusal is an `error`."""
    try:
        return checked_whole(name, int(value) if isinstance(value, bool) else value, low, high)
    except ParameterError as refusal:
        raise error(str(refusal)) from None
