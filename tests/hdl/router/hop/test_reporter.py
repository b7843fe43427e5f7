"""Reports and summaries, held to the golden kernels."""

from random import Random

import numpy as np

from neuroswitch.hdl.router.hop.packet import SURCHARGE_BITS
from neuroswitch.hdl.router.hop.reporter import Reporter
from neuroswitch.sim.router.hop.routes import ROUTE, needs_report, take_summary
from tests.hdl.router.hop.cycles import any_size, hop, simulate


def test_a_report_goes_when_needed_and_its_summary_makes_the_split():
    reporter, random, moves = Reporter(hop()), Random(1), []

    async def visit(context, route, checksum, reported):
        split = {name: int(route[name]) for name in ("balanced", "used", "surcharge", "unsettled")}
        context.set(reporter.split, split | {"checksum": int(route.reported_sum)})
        context.set(reporter.old, {"restart": int(route.restart), "reported": reported})
        context.set(reporter.checksum, checksum)
        context.set(reporter.allowed, int(route.allowed))
        context.set(reporter.visit.valid, 1)
        await context.tick()
        context.set(reporter.visit.valid, 0)
        await context.tick()

    async def summarise(context, route, checksum):
        surcharge = int(route.surcharge)
        nearby = max(
            0, surcharge + random.choice([-1, 1]) * (surcharge // 16 + random.randint(7, 10))
        )
        cost = nearby if random.random() < 0.7 else any_size(random, 16)
        summary = {"cost": cost, "used": random.getrandbits(4), "unsettled": random.getrandbits(1)}
        take_summary(route, checksum, *summary.values())
        context.set(reporter.summary.payload, summary)
        context.set(reporter.summary.valid, 1)
        (split,) = (
            await context.tick().sample(reporter.learned.payload).until(reporter.learned.valid)
        )
        await context.tick().until(reporter.summary.ready)
        context.set(reporter.summary.valid, 0)
        assert (split.surcharge, split.used, split.unsettled, split.checksum, split.balanced) == (
            route.surcharge,
            route.used,
            route.unsettled,
            route.reported_sum,
            1,
        )
        assert split.edition == (route.surcharge != surcharge)
        moves.append(split.edition)

    async def bench(context):
        context.set(reporter.report.ready, 1)
        context.set(reporter.learned.ready, 1)
        for _ in range(600):
            route, checksum, reported = (
                np.zeros(1, ROUTE)[0],
                random.getrandbits(16),
                random.random() < 0.1,
            )
            route.allowed, route.balanced = random.random() < 0.9, random.random() < 0.8
            route.restart, route.unsettled = random.random() < 0.2, random.random() < 0.2
            route.reported_sum = checksum ^ random.getrandbits(1) << random.randrange(16)
            route.surcharge = any_size(random, SURCHARGE_BITS)
            await visit(context, route, checksum, reported)
            due = needs_report(route, checksum) and not reported
            assert context.get(reporter.report.valid) == due
            assert context.get(reporter.new.reported) == (due or reported)
            if due:
                assert context.get(reporter.report.payload.restart) == (
                    route.restart or not route.balanced
                )
                await summarise(context, route, checksum)

    simulate(reporter, bench)
    assert 0.3 < np.mean(moves) < 0.9
