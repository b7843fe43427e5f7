"""The link's RTL against the frames as the manual gives them, and against a model under faults."""

import zlib
from itertools import accumulate

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from neuroswitch.fpga.host import commands
from neuroswitch.hdl.host import protocol
from neuroswitch.hdl.host.protocol import Outcome, decode_frame, encode_frame
from neuroswitch.sim.host.chip import SerialChip
from neuroswitch.sim.host.emulator import Noise
from tests.fpga.host.rig import WIDE_BITS, WIDE_BYTES, Wire, ledger_rtl, link_over

SPECIAL = st.lists(st.sampled_from([0x7E, 0x7D, 0x5E, 0x5D, 0x20, 0, 255]), min_size=3).map(bytes)
OPEN, EXECUTE = bytes([1, 1]), bytes([1, 2])
RUN_ONE = bytes([0x00, 0x80, 0])


def replies(wire, line):
    wire.write(line)
    return [decode_frame(piece) for piece in wire.settle().split(b"\x7e") if piece]


def ask(wire, content):
    """The reply's sequence number, data, outcome, commands completed and frames discarded."""
    (reply,) = replies(wire, encode_frame(content))
    assert reply[:2] == bytes([1, 3])
    return reply[2], reply[3:-3], *reply[-3:]


def cycles_run(wire):
    return link_over(wire).read("cycles")["cycles"]


@pytest.fixture
def wire():
    wire = Wire()
    assert ask(wire, OPEN + b"\xfe") == (0xFE, b"", Outcome.OPENED, 0, 0)
    return wire


def test_a_frame_is_laid_out_as_in_rfc_1662():
    assert encode_frame(b"123456789") == b"\x7e123456789" + bytes.fromhex("2639f4cb7e")
    assert encode_frame(b"\x7e\x7d\x5e").startswith(bytes.fromhex("7e 7d5e 7d5d 5e"))


@settings(derandomize=True, deadline=None)
@given(SPECIAL, st.data())
def test_a_frame_decodes_to_its_content_unless_it_is_damaged(content, data):
    assert protocol.CHECKSUM(8).compute(content) == zlib.crc32(content)
    line = bytearray(encode_frame(content)[1:-1])
    assert protocol.FLAG not in line
    assert decode_frame(bytes(line)) == content
    place = data.draw(st.integers(0, len(line) - 1))
    assert decode_frame(bytes(line[:place] + line[place + 1 :])) is None
    line[place] ^= 1 << data.draw(st.integers(0, 7))
    assert decode_frame(bytes(line)) is None


@pytest.mark.parametrize("sequence", [0x7D, 0x7E])
def test_a_reply_escapes_the_special_bytes(wire, sequence):
    assert ask(wire, OPEN + bytes([sequence])) == (sequence, b"", Outcome.OPENED, 0, 0)


def test_a_repeated_request_is_answered_again_and_executed_once(wire):
    read_two = bytes([0x00, 0x60, 2])
    for sequence in (0xFF, 0, 1):
        request = EXECUTE + bytes([sequence]) + RUN_ONE + read_two
        first = ask(wire, request)
        assert (first[0], len(first[1]), *first[2:]) == (sequence, 2, Outcome.DONE, 2, 0)
        assert ask(wire, request) == ask(wire, request) == first
    assert cycles_run(wire) == 3


@pytest.mark.parametrize(
    "header", ["0102 00", "0102 fd", "0202 ff", "0103 ff"], ids=["skip", "old", "version", "kind"]
)
def test_a_request_out_of_turn_is_refused_and_ends_the_session(wire, header):
    header = bytes.fromhex(header)
    assert ask(wire, header + RUN_ONE)[2:4] == (Outcome.REFUSED, 0)
    for step in (0, 1):
        following = bytes([(header[2] + step) % 256])
        assert ask(wire, EXECUTE + following + RUN_ONE)[2] == Outcome.REFUSED
    assert cycles_run(wire) == 0


def test_a_board_that_was_reloaded_executes_nothing_until_it_is_opened():
    wire = Wire()
    assert ask(wire, EXECUTE + b"\x01" + RUN_ONE)[2] == Outcome.REFUSED
    assert cycles_run(wire) == 0


def test_every_single_fault_in_a_request_is_discarded_and_counted(wire):
    line = encode_frame(EXECUTE + b"\xff" + RUN_ONE + bytes([1, 0, 2, 0x7E, 0x7D]))
    inner = range(1, len(line) - 1)
    for place in inner:
        assert replies(wire, line[:place] + line[place + 1 :]) == []
    assert ask(wire, EXECUTE + b"\xff")[2:] == (Outcome.DONE, 0, len(inner))
    line = encode_frame(EXECUTE + b"\x00" + RUN_ONE + bytes([1, 0, 2, 0x7E, 0x7D]))
    for place in range(1, len(line) - 1):
        for bit in range(8):
            flipped = bytes([line[place] ^ 1 << bit])
            assert replies(wire, line[:place] + flipped + line[place + 1 :]) == []
    assert replies(wire, b"\x7ebad\x7e" * 255) == []
    assert ask(wire, EXECUTE + b"\x00")[-1] == 255
    assert ask(wire, OPEN + b"\x00")[-1] == 0
    assert cycles_run(wire) == 0


@pytest.mark.parametrize("length", [0, 2, 509, 600, 1024 + 6])
def test_a_frame_that_is_too_short_or_too_long_is_discarded(wire, length):
    assert replies(wire, encode_frame((EXECUTE + b"\xff" + RUN_ONE * 400)[:length])) == []
    assert ask(wire, EXECUTE + b"\xff" + RUN_ONE * 168)[2:] == (Outcome.DONE, 168, 1)


def test_a_request_that_arrives_during_another_spoils_neither_it_nor_the_core(wire):
    slow = encode_frame(EXECUTE + b"\xff" + bytes([0xFF, 0x87, 0]) + RUN_ONE)
    (reply,) = replies(wire, slow + encode_frame(EXECUTE + b"\x00" + b"\xff" * 9))
    assert reply[2:] == bytes([0xFF, Outcome.DONE, 2, 1])
    assert cycles_run(wire) == 2048 + 1


@pytest.mark.parametrize(
    "rest", ["00", "0000", "0100 02 aa", "0040 ff 0040 ff"], ids=["1", "2", "write", "read"]
)
def test_a_malformed_request_stops_there(wire, rest):
    _, data, outcome, completed, _ = ask(wire, EXECUTE + b"\xff" + RUN_ONE + bytes.fromhex(rest))
    assert (outcome, completed, len(data)) == (Outcome.MALFORMED, *((2, 500) if data else (1, 0)))
    assert cycles_run(wire) == 1


def test_a_write_beyond_the_inputs_changes_none(wire):
    link = link_over(wire)
    link.execute(commands.write(32, b"\xff" * 600))
    assert link.read("inverse") == {"inverse": 2**WIDE_BITS - 1}


def test_a_long_run_is_exact_and_keeps_the_host_waiting(wire):
    (command,) = commands.run(50_000)
    wire.write(encode_frame(EXECUTE + b"\xff" + command.request))
    assert wire.settle().count(protocol.FLAG) == 2 + 50_000 // protocol.KEEP_ALIVE_CYCLES
    assert cycles_run(wire) == 50_000


@pytest.mark.long
@pytest.mark.parametrize("host_cycles_per_bit", [97, 103])
def test_the_uart_bears_a_host_that_is_three_percent_off(host_cycles_per_bit):
    wire = Wire(SerialChip(ledger_rtl(100).fresh(), host_cycles_per_bit))
    assert ask(wire, OPEN + b"\x55\x00\xff\xaa")[:3] == (0x55, b"", Outcome.OPENED)


STEPS = st.one_of(
    st.tuples(st.sampled_from(["ask", "send"]), st.lists(st.integers(-4096, 4095), max_size=90)),
    st.tuples(
        st.just("wide"),
        st.binary(max_size=WIDE_BYTES) | SPECIAL.map(lambda b: (b * 99)[:WIDE_BYTES]),
    ),
    st.tuples(st.sampled_from(["run", "tick", "small", "reset"]), st.integers(0, 7)),
)


def play_beside_the_model(link, steps):
    balance = items = ticks = 0
    inputs = {"wide": 0, "small": 0}
    for action, argument in steps:
        if action in ("ask", "send"):
            sums = list(accumulate(argument, initial=balance))
            balance, items = sums[-1], items + len(argument)
            payloads = [{"amount": amount, "quiet": action == "send"} for amount in argument]
            if action == "send":
                link.send("item", payloads)
            else:
                assert link.ask("item", payloads, "balance") == [{"data": s} for s in sums[1:]]
        elif action in inputs:
            inputs[action] = argument if action == "small" else int.from_bytes(argument)
            link.set(**{action: inputs[action]})
        elif action == "tick":
            seen = [item["data"] for item in link.receive("tick", argument)]
            assert seen == [(ticks + step) % 256 for step in range(argument)]
            ticks += argument
        elif action == "run":
            before = link.read("cycles")["cycles"]
            link.run(argument)
            assert link.read("cycles")["cycles"] == before + argument
        else:
            link.reset()
            balance = items = ticks = 0
    outputs = link.read()
    inverse = inputs["wide"] ^ 2**WIDE_BITS - 1
    assert (outputs["items"], outputs["same"]) == (items, inputs["small"])
    assert outputs["inverse"] == inverse
    return outputs


@settings(max_examples=30, derandomize=True, deadline=None, phases=[Phase.generate])
@given(st.lists(STEPS, min_size=3, max_size=12), st.integers(0, 2**32))
def test_a_faulty_line_changes_nothing_not_even_a_cycle(steps, seed):
    noise = Noise(drop=0.0015, flip=0.0015, seed=seed)
    clean = play_beside_the_model(link_over(Wire()), steps)
    assert play_beside_the_model(link_over(Wire(outward=noise, inward=noise)), steps) == clean


def test_every_kind_of_step_works_when_each_first_reply_is_lost():
    sent = []
    wire = Wire(
        outward=lambda line: sent.append(line) or line,
        inward=lambda line: line if sent.count(sent[-1]) > 1 else b"",
    )
    link = link_over(wire)
    steps = [
        ("ask", [5, -9]),
        ("send", [126, 125]),
        ("wide", b"\x7e\x7d" * (WIDE_BYTES // 2)),
        ("run", 3),
    ]
    play_beside_the_model(link, [*steps, ("small", 5), ("tick", 3), ("reset", 0), *steps])
    assert link.session.resent == len(set(sent))
