"""Every router's weight table, laid out so that a lookup reads one place in memory."""

from dataclasses import replace
from functools import cache

import numpy as np
from amaranth.utils import ceil_log2

from ...hdl.prng import first_state
from ...hdl.spp import SppParameters
from ..kernels import Integers, kernel
from ..router.records import Record, Records, record_type
from ..spp.learning import STRIDE, entry_size
from ..spp.rule import Rule, rule_of
from ..spp.table import Table, empty_table
from .scenario import Scenario
from .state import SPARE_ROWS, State, Tables


def processor_of(scenario: Scenario) -> SppParameters:
    """Return a processor with the table and the rule of the scenario's routers.

    A hop router has an entry for each destination, so the model needs only one for each node.
    """
    if scenario.kind.from_source:
        return scenario.routers.spp
    entries = max(8, 1 << ceil_log2(len(scenario.network.ids)))
    return SppParameters(entries=entries, key_bits=ceil_log2(entries), table="hashed")


def empty_tables(scenario: Scenario, nodes: Records) -> Tables:
    """Every number of an entry fits in 32 bits, and so does a key of QoS class 0."""
    spp, count = processor_of(scenario), len(nodes)
    ports = np.maximum(1, nodes["ports"])
    width = entry_size(int(ports.max(initial=1)))
    # With fewer than two rows the views would have another type, and be compiled for anew.
    rows = max(2, int((ports + SPARE_ROWS).sum()) * spp.entries)
    words = np.zeros(STRIDE * (rows + 1) + width, np.int32)
    step, word = STRIDE * words.itemsize, words.itemsize
    seeds = [first_state(scenario.prng_seed(node)) for node in range(count)]
    return Tables(
        rules=np.array([_rule(spp, int(n)) for n in ports], record_type(" ".join(Rule._fields))),
        keys=np.ndarray((rows, 1), np.int32, words, 0, (step, word)),
        rewarded_at=np.ndarray(rows, np.int64, words, word, (step,)),
        entries=np.ndarray((rows, width), np.int32, words, step, (step, word)),
        byte_hashes=empty_table(spp).byte_hashes[:word],
        updates=np.zeros((count, 1), np.int64),
        random=np.array(seeds, np.int64).reshape(-1, 1),
        key=np.zeros(1, np.int64),
    )


@cache
def _rule(spp: SppParameters, ports: int) -> tuple[int, ...]:
    """The processor has up to 64 ports, so the model has too, though the whole router has fewer."""
    return tuple(rule_of(replace(spp, ports=ports, lanes=1)))


@kernel
def table_of(state: State, node: int) -> Table:
    tables, router = state.tables, state.nodes[node]
    first, step = router.first_row, router.ports + SPARE_ROWS
    return Table(
        tables.keys[first::step],
        tables.rewarded_at[first::step],
        tables.entries[first::step],
        tables.byte_hashes,
        tables.updates[node],
        tables.random[node],
    )


@kernel
def key_of(state: State, packet: Record, key: Integers) -> Integers:
    """A node's address is its number plus 1, and all traffic is of QoS class 0."""
    settings = state.settings[0]
    source = settings.pair_key * (packet.source + 1)
    key[0] = packet.destination + 1 | source << settings.address_bits
    return key
