"""Verilog export, the outside tools, synthesis and board designs."""
