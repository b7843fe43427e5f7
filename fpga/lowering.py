"""Yosys techmap rules that rewrite cells whose plain Verilog would draw a lint warning.

Each rule keeps the cell's function, and synthesis trims the padding again.
"""

# A rule refuses a cell that is already in its final form, which ends techmap's recursion.
_BINARY = """
(* techmap_celltype = "${cell}" *)
module pad_{cell} (A, B, Y);
  parameter A_SIGNED = 0, B_SIGNED = 0, A_WIDTH = 1, B_WIDTH = 1, Y_WIDTH = 1;
  parameter _TECHMAP_CONSTMSK_A_ = 0, _TECHMAP_CONSTVAL_A_ = 0;
  parameter _TECHMAP_CONSTMSK_B_ = 0, _TECHMAP_CONSTVAL_B_ = 0;
  (* force_downto *) input [A_WIDTH-1:0] A;
  (* force_downto *) input [B_WIDTH-1:0] B;
  output [Y_WIDTH-1:0] Y;
  localparam OTHER = {pad_b} && B_WIDTH > Y_WIDTH ? B_WIDTH : Y_WIDTH;
  localparam AW = A_WIDTH > OTHER ? A_WIDTH : OTHER;
  localparam BW = {pad_b} ? AW : B_WIDTH > 0 ? B_WIDTH : 1;
  localparam YW = {pad_y} ? AW : Y_WIDTH;
  wire [AW-1:0] a;
  wire [BW-1:0] b;
  wire [YW-1:0] y;
  generate
    if (A_WIDTH == 0) assign a = 0; else if (A_SIGNED) assign a = $signed(A); else assign a = A;
    if (B_WIDTH == 0) assign b = 0; else if (B_SIGNED) assign b = $signed(B); else assign b = B;
  endgenerate
  localparam FIXED = !A_SIGNED && ({fixed});
  wire _TECHMAP_FAIL_ = !FIXED && A_WIDTH == AW && B_WIDTH == BW && Y_WIDTH == YW;
  generate
    if (FIXED) assign Y = {fixed_value};
    else begin
      \\${cell} #(.A_SIGNED(A_SIGNED), .B_SIGNED(B_SIGNED), .A_WIDTH(AW), .B_WIDTH(BW),
        .Y_WIDTH(YW)) _TECHMAP_REPLACE_ (.A(a), .B(b), .Y(y));
      assign Y = y;
    end
  endgenerate
endmodule
"""

_OTHERS = r"""
(* techmap_celltype = "$neg" *)
module negate (A, Y);
  parameter A_SIGNED = 0, A_WIDTH = 1, Y_WIDTH = 1;
  (* force_downto *) input [A_WIDTH-1:0] A;
  output [Y_WIDTH-1:0] Y;
  \$sub #(.A_SIGNED(A_SIGNED), .B_SIGNED(A_SIGNED), .A_WIDTH(1), .B_WIDTH(A_WIDTH),
          .Y_WIDTH(Y_WIDTH)) _TECHMAP_REPLACE_ (.A(1'b0), .B(A), .Y(Y));
endmodule

// `!a` is for one bit only.
(* techmap_celltype = "$logic_not" *)
module is_zero (A, Y);
  parameter A_SIGNED = 0, A_WIDTH = 1, Y_WIDTH = 1;
  input [A_WIDTH-1:0] A;
  output [Y_WIDTH-1:0] Y;
  assign Y = A == {A_WIDTH{1'b0}};
endmodule

// A one-hot multiplexer would be written as a `casez` whose items overlap.
(* techmap_celltype = "$pmux" *)
module and_or (A, B, S, Y);
  parameter WIDTH = 1, S_WIDTH = 1;
  input [WIDTH-1:0] A;
  input [WIDTH*S_WIDTH-1:0] B;
  input [S_WIDTH-1:0] S;
  output [WIDTH-1:0] Y;
  genvar i;
  generate
    // A binary tree in heap order, with the choices as its leaves.
    for (i = 2 * S_WIDTH - 1; i > 0; i = i - 1) begin : node
      wire [WIDTH-1:0] chosen;
      if (i >= S_WIDTH)
        assign chosen = S[i-S_WIDTH] ? B[WIDTH*(i-S_WIDTH) +: WIDTH] : {WIDTH{1'b0}};
      else assign chosen = node[2*i].chosen | node[2*i+1].chosen;
    end
  endgenerate
  assign Y = |S ? node[1].chosen : A;
endmodule
"""


def _never_less(low: str, high: str) -> str:
    """The condition under which the unsigned `low < high` is false whatever the signals hold."""
    return (
        f"{high}_WIDTH == 0 || &_TECHMAP_CONSTMSK_{high}_ && !_TECHMAP_CONSTVAL_{high}_ || "
        f"{low}_WIDTH == AW && &_TECHMAP_CONSTMSK_{low}_ && &_TECHMAP_CONSTVAL_{low}_"
    )


def _pad(cell: str, *, pad_b: int, pad_y: int, fixed: str = "0", fixed_value: int = 0) -> str:
    return _BINARY.format(cell=cell, pad_b=pad_b, pad_y=pad_y, fixed=fixed, fixed_value=fixed_value)


LINT_RULES = "".join(
    [
        *(_pad(cell, pad_b=1, pad_y=1) for cell in ("add", "sub", "divfloor", "modfloor")),
        *(_pad(cell, pad_b=0, pad_y=1) for cell in ("shl", "shr", "sshr", "shift")),
        *(_pad(cell, pad_b=1, pad_y=0) for cell in ("eq", "ne")),
        _pad("lt", pad_b=1, pad_y=0, fixed=_never_less("A", "B"), fixed_value=0),
        _pad("ge", pad_b=1, pad_y=0, fixed=_never_less("A", "B"), fixed_value=1),
        _pad("gt", pad_b=1, pad_y=0, fixed=_never_less("B", "A"), fixed_value=0),
        _pad("le", pad_b=1, pad_y=0, fixed=_never_less("B", "A"), fixed_value=1),
        _OTHERS,
    ]
)
