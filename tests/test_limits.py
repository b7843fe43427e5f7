"""Every limit of size: what is beyond it is refused before any work, and the manual states it."""

import gc
import re
import subprocess
from collections.abc import Callable
from dataclasses import fields
from itertools import repeat
from multiprocessing.process import BaseProcess
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

import pytest

from neuroswitch import api
from neuroswitch.api.cores import CORES, Core
from neuroswitch.api.sweep_studies import STUDIES
from neuroswitch.cli import main
from neuroswitch.fpga.host.link import Link
from neuroswitch.hdl.errors import NeuroswitchError
from neuroswitch.hdl.parameters import option_name
from neuroswitch.hdl.wta.wta_parameters import WtaParameters
from neuroswitch.sim import kernels
from neuroswitch.sim.queue.parameters import QueueParameters
from tests.marks import slow

DOCS = Path(__file__).parents[1] / "docs"
FAR = (1e30, 10**400, -1, float("nan"), float("inf"))
MIB = 1 << 20
WTA = WtaParameters()


class Started(BaseException):
    """A tool, a worker, a kernel's compiler or a netlist was asked for."""


def start(*_, **__):
    raise Started


@pytest.fixture(autouse=True)
def nothing_can_start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NEUROSWITCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(subprocess.Popen, "_execute_child", start)
    monkeypatch.setattr(BaseProcess, "start", start)
    monkeypatch.setattr(kernels, "_compile", start)
    monkeypatch.setattr("neuroswitch.fpga.netlist.rtlil_text", start)


@pytest.fixture
def refusal(capsys):
    def run(line):
        output = [] if line.startswith("board") else ["-o", "out"]
        status, (printed, errors) = main([*line.split(), *output]), capsys.readouterr()
        assert status in (1, 2) and not printed and errors.count("\n") == 1
        assert not list(Path().glob("out/*"))
        return errors

    return run


def ranged_fields():
    classes = {f"gen {name}": core.parameter_class for name, core in CORES.items()}
    classes |= {name: resolve_name(study.parameters) for name, study in STUDIES.items()}
    for command, kind in classes.items():
        for spec in fields(kind):
            if span := spec.metadata.get("range") or spec.metadata.get("real_range"):
                line = f"{command}{' ring:4' * (command == 'net')} {option_name(spec.name)}"
                yield pytest.param(line, kind, spec.name, *span, id=line)


@pytest.mark.parametrize(("line", "kind", "name", "low", "high"), list(ranged_fields()))
def test_a_parameter_has_the_range_that_its_help_states(refusal, line, kind, name, low, high):
    out_of_range = rf"{option_name(name)} is .*; give a (whole )?number from"
    assert re.search(out_of_range, refusal(f"{line}={high + 1}"))
    for value in (low - 1, high + 1, *FAR):
        with pytest.raises(NeuroswitchError, match=out_of_range):
            kind(**{name: value})
    for value in (low, high):
        try:
            assert getattr(kind(**{name: value}), name) == value
        except NeuroswitchError as error:
            # It does not go with the other parameters' defaults.
            assert f"from {low} to {high}." not in str(error)


class Limit(NamedTuple):
    line: str
    """With `{}` for the size. A word that starts with `given.` is the file."""
    most: float
    page: str
    stated: str
    file: Callable[[int], str] | None = None
    beyond: float | None = None
    """The next size that has a meaning, if that is not one more."""
    named: str | None = None
    """What the refusal says, if not the most."""

    def at(self, size):
        if self.file:
            Path(re.search(r"given\.\w+", self.line)[0]).write_text(self.file(size), "utf-8")
        return self.line.format(size)


def rows(header, row):
    return lambda count: header + "".join(map(row.format, range(count), range(1, count + 1)))


def repeated(header, row, footer=""):
    return lambda count: header + row * count + footer


def crossbar(ports):
    return rows("from,to\n", "in{0},x\nx,out{0}\n")(ports)


def chain(links):
    return rows(f"from,to\nin0,0\nin1,0\n{links - 4},out0\n{links - 4},out1\n", "{},{}\n")(
        links - 4
    )


def two_stages(links):
    return repeated("from,to\nin0,a\nin1,a\nb,out0\nb,out1\n", "a,b\n")(links)


def graphml(nodes, edges):
    body = rows("", '<node id="{}"/>')(nodes) + '<edge source="0" target="1"/>' * edges
    return f"<graphml><graph>{body}</graph></graphml>"


def gml(nodes, edges):
    return rows("graph [", " node [ id {} ]")(nodes) + " edge [ source 0 target 1 ]" * edges + " ]"


def padded(text, filler):
    return lambda size: text + filler * (size - len(text))


SWEEP = 'format = 1\nstudy = "queue"\n'
TRACE, EDGE = "slot,input,output\n", "source,target\n"
OPTIONS = [
    Limit("check wta --cycles={}", 10**6, "verilog", "to 1,000,000"),
    Limit("check wta --seed={}", 2**32 - 1, "verilog", "Up to 2³² − 1"),
    Limit("synth wta --board ulx3s-85f --seeds={}", 100, "commands", "`--seeds`, up to 100"),
    Limit("build wta --board ulx3s-85f --seeds={}", 100, "commands", "`--seeds`, up to 100"),
    Limit("build wta --board ulx3s-85f --clock-mhz={}", 400, "boards", "4 to 400 MHz"),
    Limit("board test --port absent --cycles={}", 200_000, "host", "100 to 200,000"),
    Limit("board info --port absent --baud={}", 12_000_000, "host", "to 12,000,000"),
    Limit("board info --port absent --timeout={}", 86_400, "host", "86,400 seconds"),
    Limit("board emulate wta --drop={}", 0.002, "host", "up to 0.002", beyond=0.0021),
    Limit("board emulate wta --flip={}", 0.002, "host", "up to 0.002", beyond=0.0021),
    Limit("queue --ports={}", 64, "queue", "2 to 64 ports"),
    Limit("queue --loads={}", 1, "queue", "1e-6 to 1", beyond=1.001),
    Limit("queue --buffer 8192 --frame-beats={}", 4096, "queue", "1 to 4,096"),
    Limit("topo ring:4 --seed={}", 2**32 - 1, "networks", "2³² − 1"),
    Limit("topo ring:{}", 2000, "networks", "2,000 nodes"),
    Limit("net ring:4 --slow=0,1@5:{}", 100, "net", "from 1 to 100"),
    Limit("reproduce table-4.2 --ports 256 --slots={}", 10**9, "reproduce", "to 10⁹"),
    Limit("reproduce figure-4.8 --ports={}", 64, "reproduce", "2 to 64"),
    Limit("reproduce figure-2 --seed={}", 2**32 - 1, "reproduce", "2³² − 1"),
    Limit("sweep given.toml --dry-run --jobs={}", 1024, "sweep", "Up to 1,024", lambda _: SWEEP),
]
COMBINATIONS = [
    Limit("gen spp --table cam --entries {}", 64, "spp", "up to 64 keys"),
    Limit("gen wta --ports {}", 144, "wta", "one set of 144"),
    Limit("gen array --cols 8 --rows {}", 8, "array", "Up to 64", named="limit is 64"),
    Limit("gen clos --edge-ports 2 --ports {}", 128, "clos", "from 2 to 64", named="2 to 64"),
    Limit("calls --stage-sizes 128,{} --ports 256", 128, "pathfinder", "16,384", named="16,384"),
    Limit("queue --policy matching --ports {}", 8, "queue", "up to 8 ports", beyond=16),
    Limit("topo mesh:40x{}", 50, "networks", "2,000 nodes", named="2,000"),
    Limit("topo fattree:{}", 40, "networks", "2,000 nodes", beyond=42, named="2,000"),
    Limit("net ring:{} --capacity", 158, "net", "at most 50,000", named="50,000"),
]
FILES = [
    Limit("gen wta --sets given.csv", 1023, "wta", "1–1,024", "inputs\n0 {}".format),
    Limit("gen wta --sets given.csv", 65_536, "wta", "65,536 members", repeated("inputs\n", "0\n")),
    Limit("gen arbiter --wiring given.csv", 64, "arbiter", "64 ports", crossbar),
    Limit("gen arbiter --wiring given.csv", 4096, "arbiter", "4,096 links", chain),
    Limit("calls --wiring given.csv", 16_384, "pathfinder", "16,384 links", two_stages),
    Limit("gen arbiter --wiring given.csv", 64, "commands", "64 characters",
          lambda n: crossbar(2).replace("x", "x" * n)),
    Limit("queue --rates given.csv --load 1 --fabric crossbar", 64, "queue", "up to 64 ports",
          lambda n: ("1," * n + "\n") * n),
    Limit("queue --trace given.csv", 10**8, "queue", "up to 10⁸", (TRACE + "{},0,1").format),
    Limit("queue --trace given.csv", 63, "queue", "up to 64 ports", (TRACE + "0,0,{}").format),
    Limit("topo given.csv", 2000, "networks", "2,000 nodes",
          lambda n: rows(EDGE, "{},{}\n")(n - 1)),
    Limit("topo given.csv", 100, "networks", "100 characters", lambda n: f"{EDGE}a,{'b' * n}"),
    Limit("topo given.csv", 100_000, "networks", "Slots, up to 100,000", "0,1,{}".format),
    Limit("topo given.csv", 16_384, "commands", "16,384 columns",
          lambda n: f"{EDGE}a,b{',' * (n - 2)}\nb,c"),
    Limit("topo given.graphml", 2000, "networks", "2,000 nodes", lambda n: graphml(n, 1)),
    Limit("topo given.gml", 2000, "networks", "2,000 nodes", lambda n: gml(n, 1)),
    Limit("net given.csv", 64, "net", "up to 64 links", rows(EDGE, "hub,{}\n")),
    Limit("net given.csv", 1000, "net", "factor of 1,000",
          "source,target,capacity\na,b,1\nb,c,1\nc,a,{}".format),
    Limit("sweep given.toml --dry-run", 2_000_000, "sweep", "2,000,000 letters",
          padded(SWEEP, " ")),
]  # fmt: skip
LARGE_FILES = [
    Limit("queue --trace given.csv", 10**6, "queue", "1,000,000 cells", repeated(TRACE, "0,0,1\n")),
    Limit("topo given.csv", 100_000, "networks", "100,000 edges", repeated(EDGE, "a,b\n")),
    Limit("topo given.graphml", 100_000, "networks", "100,000 edges", lambda n: graphml(2, n)),
    Limit("topo given.gml", 100_000, "networks", "100,000 edges", lambda n: gml(2, n)),
    Limit("topo given.csv", 5_000_000, "commands", "5,000,000 lines",
          lambda n: EDGE + "\n" * (n - 2) + "a,b"),
    Limit("topo given.csv", 64 * MIB, "commands", "64 MiB",
          padded(f"{EDGE}a,b", "\n"), named="64 MiB"),
    Limit("sweep given.toml --dry-run", 100_000, "sweep", "100,000 points",
          (SWEEP + "seeds = {}").format),
]  # fmt: skip
LIMITS = [*OPTIONS, *COMBINATIONS, *FILES, *LARGE_FILES]


def states(page, words):
    return words in " ".join((DOCS / f"{page}.md").read_text("utf-8").split())


def name_of(limit):
    return f"{limit.line}, {limit.stated}"


@pytest.mark.parametrize("limit", LIMITS, ids=name_of)
def test_just_beyond_a_limit_is_refused_with_the_number_that_the_manual_gives(refusal, limit):
    message = refusal(limit.at(limit.beyond or limit.most + 1))
    assert any(each in message for each in (limit.named or f"{limit.most:,}", str(limit.most)))
    assert states(limit.page, limit.stated)


@pytest.mark.parametrize("limit", OPTIONS, ids=name_of)
def test_far_beyond_a_limit_is_refused(refusal, limit):
    for value in FAR:
        assert "Cannot open" not in refusal(limit.at(value))


@pytest.mark.parametrize(
    "limit", [slow(each) if each in LARGE_FILES else each for each in LIMITS], ids=name_of
)
def test_at_a_limit_the_work_starts(capsys, monkeypatch, limit):
    monkeypatch.setattr(Core, "make", start)
    monkeypatch.setattr("serial.Serial", start)
    monkeypatch.setattr("scipy.optimize.linprog", start)
    try:
        assert main(limit.at(limit.most).split()) == 0, capsys.readouterr().err
    except Started:
        assert not capsys.readouterr().err


@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
@pytest.mark.parametrize(
    ("line", "named", "page", "stated"),
    [
        ("gen switch --data-bits 512 --buffer-beats 16384", "is 64", "verilog", "64 Mbit"),
        (
            "gen pathfinder --ports 1024 --stage-sizes 16,512,16",
            "65,536",
            "pathfinder",
            "65,536 bits",
        ),
        ("check switch --ports 32 --cycles 1000000", "over 4 GB", "verilog", "may take 4 GB"),
        ("net torus:40x50 --routing paper", "limit is 2 GB", "net", "may take 2 GB"),
        ("gen wta --name " + "x" * 101, "100 characters", "verilog", "up to 100 letters"),
        ("queue --loads " + "0.5," * 100 + "0.5", "at most 100", "queue", "Up to 100"),
        ("calls --loads " + "0.5," * 100 + "0.5", "at most 100", "calls", "Up to 100"),
        ("net ring:4" + " --fail 0,1@5" * 201, "at most 200", "net", "200 events"),
        ("net ring:300 --seed 2 --routing source", "the limit is 128", "net", "128 hops"),
        ("net ring:600", "the limit is 255", "net", "255 hops"),
        ("net torus:30x30 --streams 65536", "limit is 2 GB", "net", "records 2 GB"),
        ("gen array --weights /dev/zero", "over 1 MiB", "train", "1 MiB"),
        ("queue --rates /dev/zero", "over 64 MiB", "commands", "64 MiB"),
    ],
    ids=lambda text: text[:30],
)
def test_what_is_too_large_as_a_whole_is_refused(refusal, line, named, page, stated):
    assert named in refusal(line)
    assert states(page, stated)
    gc.collect()  # A refused core warns when it is freed.


def receive(count):
    link = Link.__new__(Link)
    link.script = lambda: None
    link.receive("answer", count)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("--cycles", lambda n: api.check(WTA, cycles=n)),
        ("--seed", lambda n: api.check(WTA, seed=n)),
        ("--seeds", lambda n: api.synth(WTA, board="icebreaker", seeds=n)),
        ("--clock-mhz", lambda n: api.build(WTA, board="icebreaker", output="out", clock_mhz=n)),
        ("--cycles", lambda n: api.board_test(port="absent", cycles=n)),
        ("--baud", lambda n: api.board_info(port="absent", baud=n)),
        ("--baud", lambda n: api.train(baud=n)),
        ("--timeout", lambda n: api.board_info(port="absent", timeout=n)),
        ("--drop", lambda n: api.board_emulate(WTA, drop=n)),
        ("--seed", lambda n: api.board_emulate(WTA, seed=n)),
        ("--loads", lambda n: api.queue(loads=[n])),
        ("--loads", lambda n: api.calls(loads=repeat(n))),
        ("--rates", lambda n: QueueParameters(rates=[[n, 0], [0, 0]])),
        ("--trace", lambda n: QueueParameters(trace=[[n, 0, 0]])),
        ("--seed", lambda n: api.topo("ring:4", seed=n)),
        ("--slots", lambda n: api.reproduce("table-4.1a", slots=n)),
        ("--jobs", lambda n: api.sweep("absent.toml", jobs=n)),
        ("Set 0", lambda n: WtaParameters(sets=[[0, n]])),
        ("Set 0", lambda n: WtaParameters(sets=[repeat(n)])),
        ("count", receive),
    ],
)
def test_python_refuses_what_no_command_line_can_give(name, call):
    for value in FAR:
        with pytest.raises(NeuroswitchError, match=name):
            call(value)
