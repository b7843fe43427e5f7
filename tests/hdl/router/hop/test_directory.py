"""The directory, with a query in every cycle, so that each overtakes the writes before it."""

from random import Random

import pytest

from neuroswitch.hdl.router.hop.directory import Directory
from neuroswitch.hdl.router.hop.schedule import DIRECTORY_LATENCY
from tests.hdl.router.hop.cycles import hop, run

OWN = 3
FIND, CREATE, REMOVE = range(3)


def answers(router, operations):
    """Return the answer to each operation, which is an action and an address, or None to idle."""
    steps = [None] * (router.schedule.clearing + 1) + operations + [None] * 2
    inputs = [
        {
            "own_address": OWN,
            "query": {"valid": 1, "address": step[1], "removes": step[0] == REMOVE} if step else {},
            "creates": cycle > 2 and steps[cycle - 2] is not None and steps[cycle - 2][0] == CREATE,
        }
        for cycle, step in enumerate(steps)
    ]
    outputs = run(Directory(router), inputs, DIRECTORY_LATENCY)
    return [output["answer"] for output in outputs[-len(operations) - 2 : -2]]


@pytest.mark.parametrize(
    "addresses",
    [
        pytest.param(range(4, 261), id="counting"),
        pytest.param(range(2**15, 2**24, 2**15), id="stride"),
        pytest.param([(n // 16 << 16) + (n % 16 << 9) + 1 for n in range(257)], id="two fields"),
        pytest.param(Random(1).sample(range(4, 2**24), 257), id="random"),
    ],
)
def test_it_holds_as_many_addresses_as_it_has_slots(addresses):
    operations = [(action, address) for action in (CREATE, FIND) for address in addresses[:257]]
    got = answers(hop(address_bits=24), operations)
    assert [answer.slot for answer in got if answer.found] == [*range(256)] * 2
    assert [cycle for cycle, answer in enumerate(got) if answer.refused] == [256]


@pytest.mark.parametrize(("slots", "address_bits"), [(1, 2), (5, 8), (16, 16)])
def test_it_agrees_with_a_dictionary(slots, address_bits):
    random = Random(slots)
    # Addresses that differ only in their upper bits fall into the same rows most often.
    pool = [OWN, *((random.getrandbits(16) & ~0x3C) % 2**address_bits for _ in range(2 * slots))]
    operations = []
    for _ in range(1500):
        recent = [address for _, address in operations[-4:]]
        address = random.choice(recent if recent and random.random() < 0.4 else pool)
        operations.append((random.choice([FIND, CREATE, CREATE, REMOVE]), address))

    held, freed_at, refused = {}, [], 0
    got = answers(hop(destinations=slots, address_bits=address_bits), operations)
    for cycle, ((action, address), answer) in enumerate(zip(operations, got, strict=True)):
        known = address in held
        assert answer.own == (address == OWN)
        assert answer.created + answer.refused == (
            action == CREATE and not known and not answer.own
        )
        if answer.created:
            assert answer.slot < slots and answer.slot not in held.values()
            held[address] = answer.slot
        if answer.refused:
            # A slot, or a row, that has only just been freed is not yet on offer.
            assert len(held) == slots or cycle - freed_at[-1] <= 4
            refused += 1
        assert answer.found == (address in held)
        assert not answer.found or answer.slot == held[address]
        if answer.removed:
            assert action == REMOVE
            del held[address]
            freed_at.append(cycle)
    assert refused and len(freed_at) > 20
