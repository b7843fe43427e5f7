"""Formal proofs, for every reachable state of small processors, resets included.

"No key is held twice" is proved in two halves: the directory keeps it if rewards for one key are
spaced apart, and the queue spaces them. The route table copies the directory's slots in order.
"""

import pytest
from amaranth.hdl import Assert, Assume, Cat, Mux, Signal

from neuroswitch.hdl.pipeline import delay, delay_flag, register
from neuroswitch.hdl.spp import SppParameters, reward_queue
from neuroswitch.hdl.spp.interface import SmartPacketInterface
from neuroswitch.hdl.spp.schedule import DIRECTORY_LATENCY
from neuroswitch.hdl.spp.table import CamDirectory, HashedDirectory
from tests.formal import holds


def watched_value(m, width):
    """Any one value, chosen in the first cycle."""
    choice, value, chosen = Signal(width), Signal(width, reset_less=True), Signal(reset_less=True)
    m.d.sync += chosen.eq(1)
    with m.If(~chosen):
        m.d.sync += value.eq(choice)
    return Mux(chosen, value, choice), choice


def too_soon(m, start, tag, interval):
    """Whether `start` comes less than `interval` cycles after one with the same tag."""
    earlier, earlier_tag, clashes = start, tag, []
    for _ in range(interval - 1):
        earlier = delay_flag(m, earlier, 1, "earlier")
        earlier_tag = register(m, earlier_tag, "earlier_tag")
        clashes.append(earlier & (earlier_tag == tag))
    return start & Cat(clashes).any()


def holds_one_slot_per_key(directory, folder, interval):
    parameters = directory.parameters

    def properties(m):
        key, choice = watched_value(m, parameters.key_bits)
        ours = directory.start & (directory.key == key)
        if parameters.hashed:
            # All keys crowd one set. Sets share nothing but the pipeline.
            m.d.comb += Assume(directory.set == 1)
            clearing = directory.clearing | register(m, directory.clearing, "was_clearing")
            m.d.comb += Assume(~(directory.start & clearing))
        tag = directory.set if parameters.hashed else directory.key
        m.d.comb += Assume(~too_soon(m, directory.start, tag, interval))

        held, slot = Signal(), Signal.like(directory.slot)
        answering = delay_flag(m, directory.start, DIRECTORY_LATENCY, "any")
        with m.If(delay_flag(m, ours, DIRECTORY_LATENCY, "ours")):
            m.d.comb += Assert(directory.fresh == ~held)
            m.d.comb += Assert(~held | (directory.slot == slot))
            m.d.sync += [held.eq(1), slot.eq(directory.slot)]
        with m.Elif(answering):
            with m.If(held & (directory.slot == slot)):
                m.d.comb += Assert(directory.fresh & directory.evicted)
                m.d.sync += held.eq(0)
        return [choice]

    return holds(directory, properties, folder)


@pytest.mark.parametrize(
    ("directory", "options"),
    [
        (CamDirectory, {"entries": 3, "key_bits": 2}),
        (HashedDirectory, {"entries": 4, "key_bits": 2, "table": "hashed"}),
    ],
)
def test_no_key_is_held_twice(directory, options, tmp_path, monkeypatch):
    monkeypatch.setattr("neuroswitch.hdl.spp.parameters._WAYS", 2)
    parameters = SppParameters(ports=1, **options)
    interval = parameters.schedule.same_key_interval
    assert holds_one_slot_per_key(directory(parameters), tmp_path, interval)


def test_that_proof_fails_without_the_spacing(tmp_path):
    directory = CamDirectory(SppParameters(entries=3, key_bits=2))
    assert not holds_one_slot_per_key(directory, tmp_path, interval=3)


@pytest.mark.parametrize(
    "options", [{}, {"lanes": 1}, {"lanes": 1, "entries": 8, "table": "hashed"}], ids=str
)
def test_the_queue_spaces_rewards_for_one_key(options, tmp_path, monkeypatch):
    monkeypatch.setattr(reward_queue, "REWARD_ROOM", 2)
    parameters = SppParameters(ports=2, key_bits=1, **options)
    queue = reward_queue.RewardQueue(parameters)

    def properties(m):
        tag = queue.set if parameters.hashed else queue.started.key
        watched, choice = watched_value(m, len(tag))
        ours = queue.start & (tag == watched)
        barred = Signal(parameters.schedule.same_key_interval - 1)
        m.d.sync += barred.eq(Mux(ours, -1, barred >> 1))
        m.d.comb += Assert(~(ours & barred[0]))
        return [choice]

    assert holds(queue, properties, tmp_path)


@pytest.mark.parametrize("ports", [1, 3, 4, 5])
def test_the_port_is_always_an_allowed_one(ports, tmp_path):
    """Whatever the table answers. Routes are taken at once; the next proof covers stalls."""
    parameters = SppParameters(ports=ports, key_bits=1)
    interface = SmartPacketInterface(parameters)

    def properties(m):
        lookup, route, up = interface.lookup.payload, interface.route, interface.link_up
        onward = up & ~(1 << lookup.in_port)[:ports]
        unvisited = onward & ~lookup.avoid
        allowed = Mux(unvisited != 0, unvisited, Mux(onward != 0, onward, up))
        allowed = delay(m, allowed, parameters.schedule.lookup_latency, "expected")
        m.d.comb += Assume(route.ready)
        with m.If(route.valid):
            m.d.comb += Assert(route.payload.none == (allowed == 0))
            m.d.comb += Assert(route.payload.none | allowed.bit_select(route.payload.port, 1))

    assert holds(interface, properties, tmp_path)


def test_routes_hold_still_and_match_their_lookups_in_order(tmp_path):
    """Nothing is lost, repeated or reordered under any stalls, and valid never waits for ready."""
    parameters = SppParameters(ports=1, key_bits=1)
    interface, schedule = SmartPacketInterface(parameters), parameters.schedule

    def properties(m):
        lookup, route = interface.lookup, interface.route
        before = register(m, route.payload, "before")
        with m.If(delay_flag(m, route.valid & ~route.ready, 1, "stalled")):
            m.d.comb += Assert(route.valid & (route.payload == before))

        # Each lookup is marked by whether its link was up, and its route must bear the same mark.
        accepted, answered = lookup.valid & lookup.ready, route.valid & route.ready
        due = delay_flag(m, accepted, schedule.lookup_latency - 1, "due")
        mark = delay(m, ~interface.link_up, schedule.lookup_latency - 1, "mark")
        marks, waiting = Signal(schedule.lookup_room + 1), Signal(schedule.lookup_room + 1)
        with m.If(due):
            m.d.sync += marks.eq(Cat(mark, marks))
        with m.If(due & ~answered):
            m.d.sync += waiting.eq(Cat(1, waiting))
        with m.Elif(answered & ~due):
            m.d.sync += waiting.eq(waiting[1:])
        oldest = (marks & waiting & ~Cat(waiting[1:], 0)).any()
        m.d.comb += Assert(route.valid == waiting[0])
        m.d.comb += Assert(~route.valid | (route.payload.none == oldest))

    assert holds(interface, properties, tmp_path)
