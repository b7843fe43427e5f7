import json

import pytest

from neuroswitch.api.reproduce import ENTRIES

FILES = {
    "rates.csv": "0.5,0.25\n0,0.5\n",
    "german.csv": "Verkehr\r\n\r\n;out0;out1\r\nin0;0,5;0,25\r\nin1;;0,5\r\n",
    "bytes.csv": "400,200\n0,400\n",
    "trace.csv": "Output,Slot,Input,Priority\n1,0,0,low\n1,0,2,HIGH\n0,7,1,\n",
    "bad.csv": "slot,input,output\n0,1,2\n1,x,2\n",
    "wiring.csv": "from,to\nin0,a\nin1,a\na,b\nb,out0\nb,out1\n",
}


@pytest.fixture
def neuroswitch(neuroswitch, tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return neuroswitch


def result_of(neuroswitch, line):
    status, text, errors = neuroswitch(f"{line} --json")
    assert (status, errors) == (0, "")
    return json.loads(text)


def test_it_runs_with_no_arguments(neuroswitch):
    result, (_, table, _) = result_of(neuroswitch, "queue"), neuroswitch("queue")
    assert list(result["buffer"]) == ["1e-3", "1e-6", "1e-9"]
    for key in ("throughput", "mean_queue", "mean_wait", "max_wait"):
        assert result[key] > 0 and key in table


def test_an_overloaded_run_says_so_in_place_of_a_buffer(neuroswitch):
    status, table, _ = neuroswitch("queue --traffic hot-output --slots 2000")
    assert status == 0
    assert "Unstable" in table and "buffer for" not in table


def test_rates_are_used_as_they_are_or_scaled_to_a_load(neuroswitch):
    plain, german, scaled = (
        result_of(neuroswitch, f"queue --slots 9000 --rates {words}")
        for words in ("rates.csv", "german.csv", "bytes.csv --load 0.75")
    )
    assert plain == german == scaled
    assert (plain["ports"], plain["load"]) == (2, 0.75)
    assert plain["throughput"] == pytest.approx(0.625, abs=0.02)


def test_a_trace_is_read_by_its_headings(neuroswitch):
    result = result_of(neuroswitch, "queue --trace trace.csv -o out")
    assert (result["ports"], result["sent"], result["classes"]["high"]["sent"]) == (4, 3, 1)


def test_a_wiring_limits_the_throughput(neuroswitch):
    result = result_of(neuroswitch, "queue --wiring wiring.csv --policy fifo --slots 1000")
    assert result["throughput"] == 0.5
    assert "from a to b" in result["verdict"]


def test_reproduce_lists_its_entries(neuroswitch):
    assert list(result_of(neuroswitch, "reproduce")["entries"]) == list(ENTRIES)
    assert "0x4A0F" in neuroswitch("reproduce spp-cases")[1]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("queue --load 1.5", "--load is 1.5"),
        ("queue --load nan", "--load is nan"),
        ("queue --load 0", "--load is 0"),
        ("queue --loads 0.5,x", "--loads"),
        ("queue --loads 0.5,2", "--loads"),
        ("queue --ports 65", "at most 64, or --fabric hybrid"),
        ("queue --ports 6 --fabric banyan", "power of two"),
        ("queue --ports 6 --traffic bit-reversal", "power of two"),
        ("queue --slots 10000000000", "--slots"),
        ("queue --buffer 0", "--buffer"),
        ("queue --policy best", "give one of"),
        ("queue --policy islip --fabric banyan", "does not suit"),
        ("queue --policy matching --ports 16", "at most 8"),
        ("queue --policy fifo --engine rtl", "no RTL"),
        ("queue --policy fifo --rounds 2", "--rounds applies only"),
        ("queue --policy islip --prng-seed 4", "--prng-seed applies only"),
        ("queue --fabric crossbar --stages-per-clock 2", "--stages-per-clock applies only"),
        ("queue --window 4", "--window applies only"),
        ("queue --burst 4", "--burst applies only"),
        ("queue --traffic batch --arrivals bursts", "contradicts"),
        ("queue --classes 1 --high-share 0.1", "--classes 1"),
        ("queue --traffic matrix", "no --rates"),
        ("queue --rates absent.csv", "absent.csv"),
        ("queue --rates bytes.csv", "give --load"),
        ("queue --rates rates.csv --ports 4", "for 2 ports"),
        ("queue --rates rates.csv --trace trace.csv", "--trace applies only"),
        ("queue --trace bad.csv", "line 3"),
        ("queue --trace trace.csv --ports 2", "port 2"),
        ("queue --trace trace.csv --load 0.5", "not to a trace"),
        ("reproduce", "Name what"),
        ("reproduce table-9", "table-4.1a"),
        ("reproduce table-4.1a --ports 16", "8, 32"),
        ("reproduce table-4.1a --slots 0", "--slots is 0"),
        ("reproduce figure-4.8 --ports 0", "--ports is 0"),
        ("reproduce figure-4.7 --ports 6", "2, 4, 8, 16, 32, 64"),
        ("reproduce spp-cases --slots 500", "does not apply"),
    ],
)
def test_bad_input_gets_one_message_and_no_files(neuroswitch, tmp_path, line, cause):
    status, printed, errors = neuroswitch(f"{line} -o out")
    assert (status, printed, errors.count("\n")) == (1, "", 1)
    assert cause in errors
    assert not list(tmp_path.glob("out/*"))
