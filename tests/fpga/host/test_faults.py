"""Faults planted in the link's RTL, each with a test that has to notice it."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

HERE = Path(__file__).parent
# Nothing of the project is imported before the loader is changed, so all of it gets the mutant.
RUN_MUTANT = """
import sys
from importlib.machinery import SourceFileLoader
import pytest
module, source, get_code = sys.argv[1], sys.stdin.read(), SourceFileLoader.get_code
SourceFileLoader.get_code = lambda loader, name: (
    compile(source, loader.path, "exec") if name == module else get_code(loader, name)
)
from tests.fpga.host.rig import ledger_rtl
ledger_rtl()
sys.exit(pytest.main(sys.argv[2:]))
"""

FAULTS = {
    "a repeat is executed again": (
        "link",
        "follows.eq(content.payload == (sequence + 1)[: len(sequence)]),",
        "follows.eq(1), repeats.eq(0),",
        "faulty_line",
    ),
    "a number may be skipped": (
        "link",
        "== (sequence + 1)[: len(sequence)]",
        "!= sequence",
        "turn",
    ),
    "no session is needed": ("link", " & is_open)", ")", "reloaded"),
    "any version will do": ("link", "content.payload == VERSION", "1", "turn"),
    "the count of discards wraps": ("link", " & ~discarded.all()", "", "single_fault"),
    "no checksum": ("framing", "checksum.match_detected & ", "", "single_fault"),
    "a held frame is overwritten": ("framing", "self.held | count[-1]", "count[-1]", "during"),
    "a flag goes out bare": ("framing", "(byte == FLAG) | ", "", "escapes"),
    "an escape goes out bare": ("framing", " | (byte == ESCAPE)", "", "escapes"),
    "the reply overflows": ("executor", "m.If(self.full)", "m.If(0)", "malformed"),
    "a run is a cycle long": ("executor", "step.eq(~cycles[-1])", "step.eq(1)", "long_run"),
    "a read is early": ("executor", "wait(self._latency - 2)", "wait(1)", "first_reply_is_lost"),
    "an item is taken twice": ("core_access", "enable & ours & theirs", "0", "script_gives"),
    "a stopped core takes": (
        "core_access",
        "enable & ours & theirs",
        "ours & theirs",
        "script_gives",
    ),
    "an answer comes twice": ("core_access", "theirs & ~ours", "theirs", "first_reply_is_lost"),
    "writes wrap around": (
        "core_access",
        "self.access.write & within",
        "self.access.write",
        "beyond",
    ),
    "bits are sampled early": ("uart", "self._cycles // 2 - 1", "0", "three_percent"),
}


@pytest.mark.long
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_the_link_is_noticed(fault):
    name, old, new, test = FAULTS[fault]
    module = f"neuroswitch.hdl.host.{name}"
    source = Path(find_spec(module).origin).read_text(encoding="utf-8")
    assert source.count(old) == 1
    suites = [HERE / "test_protocol.py", HERE / "test_link.py"]
    done = subprocess.run(
        [sys.executable, "-c", RUN_MUTANT, module, *suites, "-x", "-q", "-m", "", "-k", test],
        input=source.replace(old, new),
        cwd=HERE.parents[2],
        capture_output=True,
        text=True,
    )
    # A mutant that does not build never reaches pytest, and so never counts as caught.
    assert "1 failed" in done.stdout, done.stdout + done.stderr
