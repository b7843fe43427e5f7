"""What a user's Python sees of the link, and what it is told when something is wrong."""

import os
import time
import tty
from itertools import count

import numpy as np
import pytest

from neuroswitch.fpga.host import (
    LinkError,
    PayloadError,
    StallError,
    commands,
    connect,
    session,
)
from neuroswitch.fpga.host.session import Session
from neuroswitch.hdl.host import protocol
from neuroswitch.hdl.parameters import ParameterError
from neuroswitch.sim.host.emulator import Emulator
from tests.fpga.host.rig import WIDE_BITS, Wire, link_over


@pytest.fixture
def link():
    return link_over(Wire())


@pytest.fixture
def silent_port():
    near, far = os.openpty()
    tty.setraw(far)
    yield os.ttyname(far)
    os.close(near)
    os.close(far)


def test_a_script_gives_its_answers_in_order_and_can_be_played_again(link):
    script = link.script()
    script.send("item", {"amount": np.int64(-3)})
    script.read("items")
    script.receive("balance")
    assert link.play(script) == [{"items": 1}, {"data": -3}]
    assert link.play(script) == [{"items": 2}, {"data": -6}]


def test_a_stall_says_what_was_done_and_loses_nothing(link):
    link.patience = 1
    with pytest.raises(StallError, match="item took nothing in 16,384 cycles") as stall:
        link.send("item", [{"amount": amount} for amount in (1, 10, 100)])
    assert (stall.value.offered, link.read("items")) == (2, {"items": 1})
    # The item on offer is not overwritten.
    with pytest.raises(StallError) as stall:
        link.send("item", {"amount": 100})
    assert stall.value.offered == 0
    with pytest.raises(StallError, match="balance gave nothing") as stall:
        link.receive("balance", 300)
    assert stall.value.answers == [{"data": 1}, {"data": 11}]


def test_a_reset_withdraws_what_is_on_offer(link):
    script = link.script()
    script.offer("item", {"amount": 1})
    script.set(small=6)
    script.reset()
    script.run(20)
    script.read("items", "same", "cycles")
    assert link.play(script) == [{"items": 0, "same": 6, "cycles": 20}]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda k: k.send("iten", {}), "no input stream 'iten'; give one of: item, unused"),
        (lambda k: k.send("balance", {}), "no input stream 'balance'"),
        (lambda k: k.receive("item"), "no output stream 'item'; give one of: balance, tick"),
        (lambda k: k.send("item", [{}, {"sum": 1}]), "no field of item 'sum'; .* amount, quiet"),
        (lambda k: k.send("item", [{}, {"amount": 4096}]), "item_amount is 4096; .* -4096 to 4095"),
        (lambda k: k.send("item", [{}, {"amount": 1.0}]), "item_amount is 1.0; give a whole"),
        (lambda k: k.send("item", 5), "give a dict of its fields: amount, quiet"),
        (lambda k: k.set(small=1, wide=-1), "wide is -1"),
        (lambda k: k.set(item_valid=1), "no plain input 'item_valid'; give one of: wide, small"),
        (lambda k: k.read("small"), "no plain output 'small'"),
        (lambda k: k.run(-1), "cycles is -1"),
        (lambda k: k.receive("tick", "2"), "count is '2'"),
    ],
)
def test_a_bad_call_is_explained_and_nothing_of_it_is_sent(link, call, message):
    with pytest.raises(PayloadError, match=message):
        call(link)
    assert link.read("same", "cycles") == {"same": 0, "cycles": 0}


def test_a_board_that_is_reloaded_in_a_session_is_noticed():
    wire = Wire()
    link = link_over(wire)
    wire.chip = Wire().chip
    with pytest.raises(LinkError, match="lost this session"):
        link.run(1)


@pytest.mark.parametrize("arrived", [True, False])
def test_after_an_interrupt_no_call_gets_another_s_answer(arrived):
    def interrupt(_):
        raise KeyboardInterrupt

    wire = Wire()
    link = link_over(wire)
    setattr(wire, "inward" if arrived else "outward", interrupt)
    with pytest.raises(KeyboardInterrupt):
        link.run(9)
    wire.inward = wire.outward = bytes
    if arrived:
        assert link.read("cycles") == {"cycles": 9}
    else:
        with pytest.raises(LinkError, match="interrupted"):
            link.read("cycles")


@pytest.mark.parametrize("frames", [1, 2, 3])
def test_a_host_that_stops_between_frames_leaves_no_question_unanswered(frames):
    def interrupt(line):
        if next(heard) == frames:
            raise KeyboardInterrupt
        return line

    wire, heard = Wire(), count(1)
    link = link_over(wire)
    wire.inward = interrupt
    with pytest.raises(KeyboardInterrupt):
        link.ask("item", [{"amount": 0}] * 200, "balance")
    assert link_over(wire).ask("item", {"amount": 5}, "balance") == [{"data": 5}]


def test_a_time_out_ends_the_session_so_that_a_retry_does_nothing_twice(monkeypatch):
    wire = Wire()
    link = link_over(wire, timeout=5)
    monkeypatch.setattr(session.time, "monotonic", count().__next__)
    wire.inward = lambda _: b""
    with pytest.raises(LinkError, match="did not answer"):
        link.send("item", {"quiet": 1})
    wire.inward = bytes
    with pytest.raises(LinkError, match="may have been done"):
        link.send("item", {"quiet": 1})
    assert link_over(wire).read("items") == {"items": 1}


def test_a_late_copy_of_an_earlier_reply_is_passed_over():
    heard = [b""]
    link = link_over(Wire(inward=lambda line: heard.append(line) or heard[-2] + line))
    assert link.receive("tick", 2) + link.receive("tick") == [{"data": n} for n in range(3)]


@pytest.mark.parametrize(
    ("heard", "message"),
    [
        (b"login: ", r"sent [\d,]+ bytes in 0.05 s, but no sound reply.*--baud 1000000"),
        (b"\x7e", "still running for a call that was interrupted"),
        (protocol.encode_frame(bytes([1, 1, 0])), "echoes"),
        (protocol.encode_frame(bytes([2, 3, 0])), "speaks version 2 .* version 1"),
    ],
)
def test_something_else_on_the_line_is_named(heard, message):
    with pytest.raises(LinkError, match=message):
        Session(Wire(inward=lambda _: heard), timeout=0.05)


def test_keep_alives_put_the_time_out_off_only_while_the_core_may_be_running(monkeypatch):
    wire = Wire()
    link = link_over(wire, timeout=5)
    # Each read takes a second, and brings a keep-alive or two.
    monkeypatch.setattr(session.time, "monotonic", count().__next__)
    wire.read = lambda _: wire.settle(batches=10)
    link.run(200_000)
    wire.read = lambda _: b"\x7e"
    with pytest.raises(LinkError, match="no sound reply"):
        link.run(200_000)


def test_silence_is_a_time_out_that_says_what_to_check(silent_port):
    start = time.monotonic()
    with pytest.raises(LinkError, match=r"did not answer in 0\.2 s.*heartbeat.*--baud.*--port"):
        with connect(silent_port, timeout=0.2):
            pass
    assert time.monotonic() - start >= 0.2


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("missing", {}, "No such file.*Plug the board in"),
        ("file", {}, "Check that --port is a serial port"),
        ("file", {"timeout": 1e300}, "up to 86,400"),
        ("file", {"baud": 0}, "--baud is 0"),
        ("file", {"timeout": float("nan")}, "--timeout is nan"),
    ],
)
def test_a_port_that_cannot_be_used_is_explained(tmp_path, name, options, message):
    (tmp_path / "file").write_text("kept")
    with pytest.raises((LinkError, ParameterError), match=message):
        with connect(tmp_path / name, **options):
            pass
    assert (tmp_path / "file").read_text() == "kept"


def test_an_emulated_board_serves_one_host_at_a_time_and_keeps_its_state():
    with Emulator(Wire().chip) as emulator:
        with connect(emulator.port, timeout=60) as link:
            link.run(7)
            with pytest.raises(LinkError, match="Another program"), connect(emulator.port):
                pass
        with connect(emulator.port, timeout=60) as link:
            assert link.read("cycles") == {"cycles": 7}
            emulator.close()
            with pytest.raises(LinkError, match="stopped working"):
                link.run(1)


def test_ports_and_runs_that_are_longer_than_a_command_take_several(link, monkeypatch):
    monkeypatch.setattr(commands, "_MOST_BYTES", 5)
    monkeypatch.setattr(protocol, "MOST_CYCLES", 20_000)
    link.patience, wide = 1, 3**90
    link.set(wide=wide)
    joined = [commands.Command(bytes(200), joined=True)] * 3
    assert [len(frame) for frame in commands.in_frames(joined, lambda: 64)] == [2, 1]
    link.run(40_001)
    assert link.read("cycles", "inverse") == {"cycles": 40_001, "inverse": 2**WIDE_BITS - 1 - wide}
