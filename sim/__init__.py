"""Golden models, cocotb benches and simulators."""
