"""Balance AXI4-Stream packets over four links, two of them at half speed, and then cut one.

python examples/balance_packets.py
"""

import random
from itertools import count

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.fifo import SyncFIFO, SyncFIFOBuffered
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator

from neuroswitch.hdl.balancer import Balancer, BalancerParameters

LINKS, QUEUE_BEATS = 4, 64
BEAT = data.StructLayout({"tdata": 32, "tlast": 1, "tid": 8})
# The gap covers the longest wait: both FIFOs full, and drained at 8 cycles a beat.
PARAMETERS = BalancerParameters(ports=LINKS, destinations=2, flowlets=512, gap_cycles=700)


class LinkAggregator(wiring.Component):
    """Sends each packet of `s_axis` whole to one of the links. Its `tid` names its stream.

    The packet's beats wait in a FIFO while its lookup is answered, so the input need not stop.
    A packet for which no link is up is discarded, and `unroutable` counts it.
    """

    s_axis: In(stream.Signature(BEAT))
    m0_axis: Out(stream.Signature(BEAT))
    m1_axis: Out(stream.Signature(BEAT))
    m2_axis: Out(stream.Signature(BEAT))
    m3_axis: Out(stream.Signature(BEAT))
    link_up: In(LINKS)
    unroutable: Out(PARAMETERS.counter_bits)

    @property
    def links(self):
        return [self.m0_axis, self.m1_axis, self.m2_axis, self.m3_axis]

    def elaborate(self, platform):
        m = Module()
        m.submodules.balancer = balancer = Balancer(PARAMETERS)
        m.submodules.waiting = waiting = SyncFIFO(width=BEAT.size, depth=16)
        m.d.comb += [
            balancer.link_up.eq(self.link_up),
            self.unroutable.eq(balancer.unroutable_lookups),
        ]

        # A packet's first beat enters together with its lookup. Small stream numbers need no hash.
        source, lookup, first = self.s_axis, balancer.lookup, Signal(init=1)
        m.d.comb += [
            source.ready.eq(waiting.w_rdy & (lookup.ready | ~first)),
            waiting.w_en.eq(source.valid & source.ready),
            waiting.w_data.eq(source.payload),
            lookup.valid.eq(source.valid & first & waiting.w_rdy),
            lookup.payload.stream.eq(source.payload.tid),
        ]
        with m.If(waiting.w_en):
            m.d.sync += first.eq(source.payload.tlast)

        # The route stays on offer until the packet's last beat has gone, so it steers every beat.
        route, beat = balancer.route, BEAT(waiting.r_data)
        offered, room, levels = route.valid & waiting.r_rdy, [], []
        for number, link in enumerate(self.links):
            queue = SyncFIFOBuffered(width=BEAT.size, depth=QUEUE_BEATS)
            m.submodules[f"queue_{number}"] = queue
            m.d.comb += [
                queue.w_en.eq(offered & ~route.payload.none & (route.payload.port == number)),
                queue.w_data.eq(beat),
                link.valid.eq(queue.r_rdy),
                link.payload.eq(queue.r_data),
                queue.r_en.eq(link.ready),
                # A packet has four beats on average.
                balancer.queue_depth[number].eq(queue.level >> 2),
            ]
            room.append(queue.w_rdy)
            levels.append(queue.level)
        moves = offered & (route.payload.none | Cat(room).bit_select(route.payload.port, 1))
        m.d.comb += [waiting.r_en.eq(moves), route.ready.eq(moves & beat.tlast)]
        self.report_costs(m, balancer, levels)
        return m

    def report_costs(self, m, balancer, levels):
        """Every 128 cycles, report each link's mean queue as its cost.

        A packet counts as 64, not the usual 8, so that a short run learns quickly.
        """
        report, timer = balancer.report, Signal(7)
        m.d.comb += balancer.summary.ready.eq(1)
        m.d.sync += timer.eq(timer + 1)
        with m.If(report.ready):
            m.d.sync += report.valid.eq(0)
        for link, level in enumerate(levels):
            total = Signal(len(level) + len(timer), name=f"total_{link}")
            m.d.sync += total.eq(Mux(timer == 0, 0, total) + level)
            with m.If((timer == 0) & ~report.valid):
                m.d.sync += [report.valid.eq(1), report.payload.cost[link].eq(total >> 3)]


CYCLES_PER_BEAT = [4, 4, 8, 8]
STREAMS, PACKETS, LOAD = 256, 400, 0.7
"""Each half of the run has this many packets, offered at this share of all four links' rate."""
sent = [[] for _ in range(STREAMS)]
received = [[] for _ in range(STREAMS)]
carried = [0] * LINKS


async def send_bursts(context, rng):
    """Send packets of 1 to 7 beats from three streams at a time, which now and then make way."""
    active, source = rng.sample(range(STREAMS), 3), design.s_axis
    beats_per_cycle = LOAD * sum(1 / cycles for cycles in CYCLES_PER_BEAT)
    for _ in range(PACKETS):
        if rng.random() < 1 / 4:
            active[rng.randrange(3)] = rng.randrange(STREAMS)
        tid, packet = rng.choice(active), [rng.getrandbits(32) for _ in range(rng.randint(1, 7))]
        sent[tid].append(packet)
        for number, word in enumerate(packet, 1):
            context.set(source.payload, {"tdata": word, "tlast": number == len(packet), "tid": tid})
            context.set(source.valid, 1)
            await context.tick().until(source.ready)
        context.set(source.valid, 0)
        await context.tick().repeat(round(len(packet) * (1 / beats_per_cycle - 1)))
    await context.tick().repeat(PARAMETERS.gap_cycles)


async def receive(context):
    """Let each link take a beat in its turn, and collect the packets by stream."""
    partial = [[] for _ in range(LINKS)]
    for cycle in count():
        for number, link in enumerate(design.links):
            turn = cycle % CYCLES_PER_BEAT[number] == 0
            context.set(link.ready, turn)
            if turn and context.get(link.valid):
                beat = context.get(link.payload)
                partial[number].append(beat.tdata)
                carried[number] += 1
                if beat.tlast:
                    received[beat.tid].append(partial[number])
                    partial[number] = []
        await context.tick()


async def run(context):
    rng = random.Random(1)
    for title, link_up in {"all links up": 0b1111, "link 3 down": 0b0111}.items():
        context.set(design.link_up, link_up)
        carried[:] = [0] * LINKS
        await send_bursts(context, rng)
        print(f"{title:>12}:", *(f"{beats / sum(carried):4.0%}" for beats in carried))
    assert received == sent, "A packet was lost, changed, or overtaken by another of its stream."
    print(f"All {2 * PACKETS} packets arrived whole, and in order within their streams.")


design = LinkAggregator()
simulator = Simulator(design)
simulator.add_clock(1e-8)
simulator.add_testbench(run)
simulator.add_testbench(receive, background=True)
simulator.run()
