"""The balancer's registers and counters."""

from enum import IntEnum
from typing import TYPE_CHECKING

from ..registers.description import Kind, Register, RegisterMap, counter_registers
from ..spp.registers import link_registers
from .rules import BUCKETS

if TYPE_CHECKING:
    from .parameters import BalancerParameters

COUNTER_NOTES = {
    "unroutable_lookups": "Lookups that found no usable port up, and got `route_none`.",
    "diverted_lookups": "Lookups sent elsewhere because their own port was down or not usable.",
    "new_flowlets": "Lookups that were placed afresh because their stream had been idle.",
    "reports": "Reports that have been learned from.",
    "bucket_moves": "Buckets whose port a report changed, other than by spreading them all afresh.",
}


class Command(IntEnum):
    """What can be done to the split of one destination."""

    READ = 1
    LOAD = 2


_COMMAND_NOTES = {
    Command.READ: "Fill `split_usable` and `split_bucket` with what lookups now use.",
    Command.LOAD: "Give the destination the split in `split_usable` and `split_bucket`.",
}


def counter_notes(parameters: "BalancerParameters") -> dict[str, str]:
    """Return the counters that are also ports, with their meanings."""
    absent = () if parameters.flowlets else ("new_flowlets",)
    return {name: note for name, note in COUNTER_NOTES.items() if name not in absent}


def balancer_map(parameters: "BalancerParameters") -> RegisterMap:
    """Return the registers that `--registers` gives a balancer."""
    ports, bits = parameters.ports, parameters.counter_bits
    return RegisterMap(
        "NBAL",
        {name: getattr(parameters, name) for name in ("ports", "destinations", "flowlets")},
        [
            *link_registers(ports, "Bit i is high while lookups see port i as up."),
            Register(
                "frozen",
                Kind.SETTING,
                1,
                "While 1, a report moves a bucket only off an unusable port, or on a restart.",
            ),
            *([_gap_register(parameters)] if parameters.flowlets else []),
            *_split_registers(parameters),
            *counter_registers(counter_notes(parameters), bits),
            Register("routes", Kind.COUNTER, bits, "Lookups sent to each port.", shape=(ports,)),
        ],
    )


def _gap_register(parameters: "BalancerParameters") -> Register:
    bits = parameters.formats.gap_bits
    note = "Cycles for which a stream must be idle before it may change ports."
    return Register("gap_cycles", Kind.SETTING, bits, note, parameters.gap_cycles, 2**bits - 1)


def _split_registers(parameters: "BalancerParameters") -> list[Register]:
    formats = parameters.formats
    return [
        Register(
            "command",
            Kind.COMMAND,
            max(Command).bit_length(),
            "Acts on the split of `split_destination`, after the reports accepted before it.",
            most=int(max(Command)),
            codes=tuple((c.name.lower(), c.value, note) for c, note in _COMMAND_NOTES.items()),
        ),
        Register(
            "split_destination",
            Kind.SETTING,
            formats.destination_bits,
            "The destination that a command acts on.",
            most=parameters.destinations - 1,
        ),
        Register(
            "split_usable", Kind.WINDOW, parameters.ports, "Bit i says that port i leads there."
        ),
        Register(
            "split_bucket",
            Kind.WINDOW,
            formats.port_bits,
            "The port of each bucket.",
            most=parameters.ports - 1,
            shape=(BUCKETS,),
        ),
    ]
