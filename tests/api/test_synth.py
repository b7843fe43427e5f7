import json

import pytest

from neuroswitch.api import synth
from neuroswitch.fpga import cached_run
from neuroswitch.hdl.errors import NeuroswitchError
from neuroswitch.hdl.parameters import Parameters


def test_the_core_is_counted_alone_and_placed_whole(toy, tmp_path, monkeypatch):
    logs = tmp_path / "my logs"
    result = synth(toy, board="ULX3S-12F", output=logs)
    assert (result.board, result.device, result.speed_grade) == ("ulx3s-12f", "LFE5U-12F", "6")
    assert (result.ff, result.bram, result.dsp) == (toy.data_bits + 1, 0, 0)
    assert result.timing == toy.timing
    assert result.fmax_mhz == sorted(result.seed_fmax_mhz)[1]
    assert len(set(result.seed_fmax_mhz)) > 1
    path = result.critical_path
    assert 1000 / (path.logic_ns + path.routing_ns) == pytest.approx(result.fmax_mhz, rel=0.05)

    report = json.loads((logs / "nextpnr-seed1.json").read_text())
    inputs, outputs = 1 + 2 * toy.data_bits + 3, toy.data_bits + 2
    assert report["utilization"]["TRELLIS_FF"]["used"] >= result.ff + inputs + outputs
    assert report["utilization"]["TRELLIS_COMB"]["used"] >= result.lut4 > 2 * toy.data_bits
    assert [clock["constraint"] for clock in report["fmax"].values()] == [200]

    monkeypatch.setattr(cached_run, "run_yowasp", None)
    assert synth(toy, board="ulx3s-12f") == result
    synth(toy, board="ulx3s-12f", seeds=1, output=logs)
    assert [path.name for path in logs.glob("nextpnr-*.log")] == ["nextpnr-seed1.log"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"board": "ulx3s"}, "several sizes.*: ulx3s-12f, ulx3s-25f, ulx3s-45f, ulx3s-85f.$"),
        ({"board": "arty"}, "give one of: .*icebreaker"),
        ({"board": "butterstick", "output": __file__}, "has no LED"),
        ({"board": "icebreaker", "seeds": 0}, "--seeds is 0"),
        ({"board": "icebreaker", "output": __file__}, "is a file"),
    ],
)
def test_bad_options_are_refused(toy, options, message):
    with pytest.raises(NeuroswitchError, match=message):
        synth(toy, **options)


def test_parameters_of_no_core_are_refused():
    with pytest.raises(NeuroswitchError, match=r"not a core's parameters.*SppParameters"):
        synth(Parameters(), board="icebreaker")
