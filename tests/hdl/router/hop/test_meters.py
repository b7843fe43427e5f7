"""The measurements of a link, held to the golden kernels."""

from random import Random

import numpy as np
import pytest

from neuroswitch.hdl.router.hop.meter import DistanceMeter, PriceMeter
from neuroswitch.hdl.router.hop.numbering import LossMeter
from neuroswitch.hdl.router.hop.packet import LOSS_BITS
from neuroswitch.hdl.router.hop.rules import SAMPLE_TICKS
from neuroswitch.hdl.router.status import LINK_DELAY_BITS
from neuroswitch.sim.router.hop.meter import METER, count_arrival, measure_distance, take_sample
from tests.hdl.router.hop.cycles import any_size, hop, run


@pytest.mark.parametrize(("ports", "tick_shift"), [(1, 0), (3, 2)])
def test_distances_follow_the_delays(ports, tick_shift):
    random, meters, settling = Random(ports), np.zeros(ports, METER), ports + 6
    inputs, expected, delays = [], [], [0] * ports
    for _ in range(300):
        up = random.getrandbits(ports) | random.getrandbits(ports)
        for port, meter in enumerate(meters):
            nearby = min(2**LINK_DELAY_BITS - 1, int((delays[port] + 9) * random.uniform(0.8, 1.2)))
            delays[port] = nearby if random.random() < 0.8 else any_size(random, LINK_DELAY_BITS)
            measure_distance(meter, delays[port], tick_shift)
            meter.distance *= up >> port & 1
        inputs += [{"status": {"up": up, "link_delay": [*delays]}}] * settling
        expected.append(meters["distance"].tolist())
    outputs = run(DistanceMeter(hop(ports=ports, tick_shift=tick_shift)), inputs)
    assert expected == [
        [distance * (got["measured"] >> port & 1) for port, distance in enumerate(got["distances"])]
        for got in outputs[settling - 1 :: settling]
    ]


@pytest.mark.parametrize(("ports", "tick_shift"), [(1, 0), (3, 1)])
def test_prices_follow_load_queue_and_loss(ports, tick_shift):
    router, random = hop(ports=ports, tick_shift=tick_shift), Random(ports)
    period, samples, inputs = SAMPLE_TICKS << tick_shift, 90, []
    for sample in range(samples):
        if sample % 15 == 0:
            load, drops = random.choice([0.5, 0.9, 1]), [0, 0.02, 0, 0.9][sample // 15 % 4]
            queue_bits, loss_bits = random.choice([4, 8, 12]), random.choice([0, 10, LOSS_BITS])
        waiting = [any_size(random, queue_bits) for _ in range(ports)]
        losses = [any_size(random, loss_bits) for _ in range(ports)]
        for _ in range(period):
            busy = sum((random.random() < load) << port for port in range(ports))
            dropped = [(random.random() < drops) * random.randint(1, 2) for _ in range(ports)]
            status = {"busy": busy, "dropped": dropped, "waiting": waiting}
            inputs.append({"status": status, "losses": losses})
    outputs = run(PriceMeter(router), inputs)

    for port, meter in enumerate(np.zeros(ports, METER)):
        start, prices = 0, set()
        for end in range(period + 1 + port, len(inputs) - period, period):
            cycles, now = [each["status"] for each in inputs[start:end]], inputs[end]
            busy = sum(status["busy"] >> port & 1 for status in cycles)
            drops = sum(status["dropped"][port] for status in cycles)
            meter.loss_out, start = now["losses"][port], end
            take_sample(meter, busy, drops, now["status"]["waiting"][port], tick_shift)
            assert outputs[end + 9]["prices"][port] == meter.price
            prices.add(int(meter.price))
        assert len(prices) > 15


def test_gaps_in_the_numbers_make_the_loss():
    random, meter, inputs, expected = Random(1), np.zeros(1, METER)[0], [{"up": 1}], [0]
    for loss in (0, 0.1, 1, 0):
        for _ in range(700):
            number = (meter.expected + (random.random() < loss) * random.randint(1, 255)) % 256
            arrives = random.random() < 0.9
            if arrives:
                count_arrival(meter, int(number))
            inputs.append({"numbered": arrives, "number": int(number)})
            expected.append(meter.loss_in)
    outputs = run(LossMeter(hop()), [*inputs, {"numbered": 0}], latency=2)
    assert [got["loss_in"] for got in outputs[:-1]] == expected
    assert max(expected) > 0.99 * 2**LOSS_BITS and expected[-1] == 0
