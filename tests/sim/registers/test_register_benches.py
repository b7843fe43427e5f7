"""With registers, the cores' benches pass on the real RTL and fail on RTL with a fault."""

from dataclasses import replace

import pytest

from neuroswitch.api import check
from neuroswitch.hdl.spp import SppParameters
from neuroswitch.hdl.switch import SwitchParameters
from tests.faults import assert_bench_fails
from tests.marks import slow

CAM = SppParameters(ports=3, entries=4, key_bits=36, registers=True)
HASHED = replace(CAM, lanes=2, entries=8, table="hashed")
SWITCH = SwitchParameters(ports=3, classes=2, buffer_beats=256, counter_bits=33, registers=True)
TESTS = {"NSPP": 11, "NSWI": 7}


@pytest.mark.parametrize(
    "parameters",
    [
        pytest.param(CAM, id="cam"),
        pytest.param(SWITCH, id="switch"),
        slow(HASHED, id="hashed"),
        slow(SppParameters(registers=True), id="default-spp"),
        slow(SppParameters(1, 1, 1, "paper", counter_bits=4, registers=True), id="least-spp"),
        slow(SppParameters(64, 1024, 264, registers=True), id="large-spp"),
        slow(SwitchParameters(registers=True), id="default-switch"),
        slow(replace(SWITCH, ports=2, mode="cells", max_frame_beats=None), id="cells"),
        slow(SwitchParameters(2, 8, when_full="drop", counter_bits=4, registers=True), id="drop"),
    ],
)
def test_the_bench_passes(parameters):
    result = check(parameters, cycles=400)
    failures = [(test.name, test.message) for test in result.tests if test.outcome != "passed"]
    assert (result.passed, failures) == (TESTS[parameters.register_map.tag], [])


_EVERY, _EFFECT = "every_register_answers", "each_control_has_its_effect"
_WARM = "a_table_saved_reset_and_reloaded_routes_as_before"
_DEPTHS, _RANDOM = "queue_depths_and_counters_are_exact", "selftest"
_MEDDLED, _FLUSH = "the_table_is_changed_in_mid_traffic", "a_flushed_slot_is_the_next_to_be_used"


@pytest.mark.parametrize(
    ("parameters", "test", "module", "old", "new"),
    [
        (CAM, _EVERY, "registers.file", "(writing & strobe)", "writing"),
        slow(CAM, _EVERY, "registers.file", "Mux(mapped, OKAY, SLVERR)", "OKAY"),
        slow(CAM, _EVERY, "registers.file", "Cat(stores.values()).any()", "mapped"),
        slow(CAM, _EVERY, "registers.file", "<= described.most", "<= described.most + 1"),
        slow(CAM, _EVERY, "registers.file", "coordinate < size", "1"),
        slow(CAM, _EVERY, "registers.file", "index == place", "index >= place"),
        slow(CAM, _EFFECT, "spp.reward_queue", "admitted &= ~self.frozen", "pass"),
        slow(CAM, _EFFECT, "spp.processor", ' & ~file["force_down"]', ""),
        slow(CAM, _EFFECT, "counters", "if clear is not None", "if False"),
        slow(CAM, _RANDOM, "spp.processor", ' | file["force_up"]', ""),
        slow(CAM, _RANDOM, "spp.interface", "chance < register", "~chance < register"),
        slow(CAM, _RANDOM, "spp.processor", " | queue.command", ""),
        slow(CAM, _WARM, "spp.weights", "Mux(self.inert, given, ones)", "ones"),
        slow(CAM, _MEDDLED, "spp.threshold", "compared.surplus.eq(0), ", ""),
        slow(CAM, _MEDDLED, "spp.table.cam", "entries - 1, left", "0, left"),
        slow(CAM, _MEDDLED, "spp.table.cam", "self.used & ~write_key", "self.used"),
        slow(HASHED, _FLUSH, "spp.table.hashed", "claim.usage.used & ~chosen", "claim.usage.used"),
        slow(HASHED, _FLUSH, "spp.table.hashed", "~chosen, order)", "~chosen, claim.usage.order)"),
        slow(HASHED, _EFFECT, "spp.processor", '("directory", "routes")', '("directory",)'),
        slow(SWITCH, _DEPTHS, "switch.meters", "ends.tail - ends.head", "ends.tail"),
        slow(SWITCH, _DEPTHS, "switch.meters", "Array(depths)[port]", "depths[0]"),
        slow(SWITCH, _RANDOM, "switch.meters", "stream.valid & stream.ready", "stream.valid"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_bench_catches_a_planted_fault(parameters, test, module, old, new):
    assert_bench_fails(parameters, f"neuroswitch.hdl.{module}", old, new, only=test)
