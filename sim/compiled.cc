// The batch loop behind compiled.py. "members.h" lists the design's ports and state as X(...).
#include <algorithm>

#include "design.cc"
#include "members.h"

namespace {

using cxxrtl::chunk_t;
using Design = cxxrtl_design::p_top;

template <size_t Bits> cxxrtl::value<Bits> &now(cxxrtl::value<Bits> &port) { return port; }
template <size_t Bits> cxxrtl::value<Bits> &now(cxxrtl::wire<Bits> &port) { return port.curr; }

template <class Port> void load(Port &port, const chunk_t *column, size_t row) {
  cxxrtl::value<Port::bits> value;
  std::copy_n(column + row * value.chunks, value.chunks, value.data);
  port = value;
}

template <class Port> void store(Port &port, chunk_t *column, size_t row) {
  auto &value = now(port);
  std::copy_n(value.data, value.chunks, column + row * value.chunks);
}

// CXXRTL's own commit tests each register for a change, and those branches are unpredictable.
template <size_t Bits> CXXRTL_ALWAYS_INLINE void latch(cxxrtl::wire<Bits> &state) {
  state.curr = state.next;
}

template <size_t Bits> void latch(cxxrtl::memory<Bits> &state) {
  cxxrtl::observer nobody;
  state.commit(nobody);
}

struct Simulation {
  Design design;
  // Whether one pass settles the logic. It is a property of the design, and nearly always true.
  bool one_pass = design.eval();
};

}  // namespace

extern "C" {

Simulation *create() { return new Simulation; }

void destroy(Simulation *simulation) { delete simulation; }

void run(Simulation *simulation, size_t cycles, const chunk_t **stimulus, chunk_t **trace) {
  Design &design = simulation->design;
  size_t rows[STREAM_COUNT + 1] = {};
  for (size_t cycle = 0; cycle < cycles; cycle++) {
#define X(column, member) load(design.member, stimulus[column], cycle);
    PLAIN_INPUTS
#undef X
#define X(column, member, stream) load(design.member, stimulus[column], rows[stream]);
    STREAM_INPUTS
#undef X
    if (!simulation->one_pass) design.step();
    // One pass with the clock high gives both this cycle's outputs and the next state.
    design.p_clk.set(true);
    design.eval();
#define X(column, member) store(design.member, trace[column], cycle);
    PORTS
#undef X
#define X(stream, valid, ready) \
  rows[stream] += design.p_rst || !now(design.valid) || now(design.ready);
    STREAMS
#undef X
    design.p_clk.set(false);
#define X(member) latch(design.member);
    STATE
#undef X
  }
}
}
