from dataclasses import replace

import pytest

from neuroswitch.api import net
from neuroswitch.hdl.parameters import ParameterError
from neuroswitch.sim.net.parameters import NetParameters


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"engine": "rtl", "routing": "ecmp"}, "has no ecmp routing"),
        ({"engine": "rtl", "routing": "least-cost"}, "has no least-cost routing"),
        ({"engine": "rtl", "router_timing": "ideal"}, "--router-timing does not go"),
        ({"routing": "source", "control_share": 0.5}, "add --router-timing ideal"),
    ],
)
def test_what_real_routers_cannot_do_is_refused(options, message):
    with pytest.raises(ParameterError, match=message):
        NetParameters(**options)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("source,target\n" + "".join(f"hub,n{i}\n" for i in range(32)), "hub has 32 links"),
        ("source,target,capacity\na,b,1\nb,c,2\n", "differ in capacity"),
    ],
)
def test_a_network_that_the_rtl_cannot_form_is_refused(tmp_path, table, message):
    (path := tmp_path / "links.csv").write_text(table)
    with pytest.raises(ParameterError, match=message):
        net(path, NetParameters(engine="rtl"))


@pytest.mark.long
def test_source_routers_agree_with_the_model_and_recover_from_a_cut(tmp_path):
    (path := tmp_path / "ring.csv").write_text("source,target,delay\na,b,4\nb,c,5\nc,d,6\nd,a,8\n")
    events = {"fail": "a,b@1000", "slow": "c,d@2500:2", "lose": "b,c@500:0.01"}
    options = NetParameters(
        routing="source", load=0.2, slots=6000, timeout=128, flow="a,b", **events
    )
    model, rtl = net(path, options), net(path, replace(options, engine="rtl"), output=tmp_path)
    assert rtl.offered == model.offered
    assert rtl.mean_delay == pytest.approx(model.mean_delay, rel=0.1)
    assert rtl.loss == pytest.approx(model.loss, abs=0.02)
    assert rtl.routes[0].nodes == model.routes[0].nodes
    assert rtl.drops["link_down"] > 0 < rtl.drops["link_loss"]
    assert rtl.events[1].affected > 0
    assert rtl.control["lookups_replayed"] > 0 < rtl.control["rewards_replayed"]
    assert (tmp_path / "delay.png").exists()


def on_both_engines(network, **options):
    return (net(network, NetParameters(engine=each, **options)) for each in ("model", "rtl"))


@pytest.mark.parametrize("ring", [3, 5])
def test_an_idle_routers_timing_is_the_rtls(ring):
    """Paths of one link and of two tell the local ports' cycles apart from a crossing's."""
    model, rtl = on_both_engines(f"ring:{ring}", load=0.04, slots=1000)
    assert rtl.offered == model.offered and rtl.dropped == model.dropped == 0
    assert rtl.mean_delay == pytest.approx(model.mean_delay, abs=4 / 32)
    assert rtl.peak_control == pytest.approx(model.peak_control, rel=0.2)
    assert rtl.control["lookups_replayed"] > 0 < rtl.control["reports_replayed"]


def test_a_busy_routers_timing_is_the_rtls():
    model, rtl = on_both_engines("ring:5", load=0.28, slots=1200)
    assert rtl.mean_delay == pytest.approx(model.mean_delay, rel=0.03)
    assert rtl.delay_percentiles["99"] == pytest.approx(model.delay_percentiles["99"], rel=0.1)


@pytest.mark.long
def test_hop_routers_agree_with_the_model_through_a_cut_and_a_lossy_link():
    events = {"fail": "0,1@1000", "restore": "0,1@2500", "lose": "2,3@3000:0.1"}
    model, rtl = on_both_engines("ring:6", load=0.25, slots=8000, flow="2,3", **events)
    assert rtl.mean_delay == pytest.approx(model.mean_delay, rel=0.1)
    assert rtl.total_loss == pytest.approx(model.total_loss, abs=0.005)
    assert rtl.drops["no_route"] == model.drops["no_route"] == 0
    assert rtl.routes[0].nodes == model.routes[0].nodes
