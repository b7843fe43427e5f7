// Two senders, two receivers, and the switch between them.
//
//   neuroswitch gen switch --ports 2 --name edge_switch -o out
//   iverilog -o out/example out/edge_switch.v examples/switch_tb.v && vvp out/example
`timescale 1ns / 1ps

// Sends FRAMES frames of three beats, to each output in turn. The data counts the beats.
module sender #(parameter FRAMES = 4) (
    input clk, rst, tready,
    output tvalid, tlast, tdest,
    output reg [31:0] tdata
);
  assign tvalid = !rst && tdata < 3 * FRAMES;
  assign tlast = tdata % 3 == 2;
  assign tdest = (tdata / 3) % 2;
  always @(posedge clk)
    if (rst) tdata <= 0;
    else if (tvalid && tready) tdata <= tdata + 1;
endmodule

// Takes a beat in every other cycle, and prints each frame. tid says which input it came from.
module receiver #(parameter PORT = 0) (
    input clk, rst, tvalid, tlast, tid,
    input [31:0] tdata,
    output reg tready
);
  reg [31:0] older, old;
  always @(posedge clk) begin
    tready <= !rst && !tready;
    if (tvalid && tready) begin
      {older, old} <= {old, tdata};
      if (tlast) $display("input %0d to output %0d: %0d %0d %0d", tid, PORT, older, old, tdata);
    end
  end
endmodule

module switch_tb;
  reg clk = 0, rst = 1;
  wire [1:0] s_valid, s_ready, s_last, s_dest, m_valid, m_ready, m_last, m_id;
  wire [31:0] s_data[0:1], m_data[0:1];
  wire [31:0] oversize, misaddressed;

  genvar i;
  generate
    for (i = 0; i < 2; i = i + 1) begin : port
      sender source (
          .clk(clk), .rst(rst), .tvalid(s_valid[i]), .tready(s_ready[i]),
          .tdata(s_data[i]), .tlast(s_last[i]), .tdest(s_dest[i]));
      receiver #(.PORT(i)) sink (
          .clk(clk), .rst(rst), .tvalid(m_valid[i]), .tready(m_ready[i]),
          .tdata(m_data[i]), .tlast(m_last[i]), .tid(m_id[i]));
    end
  endgenerate

  // Tie an unused tkeep to ones and an unused tuser to 0. Unused outputs stay open.
  edge_switch switch (
      .clk(clk), .rst(rst),
      .s00_axis_tvalid(s_valid[0]), .s00_axis_tready(s_ready[0]), .s00_axis_tdata(s_data[0]),
      .s00_axis_tlast(s_last[0]), .s00_axis_tdest(s_dest[0]),
      .s00_axis_tkeep(4'hf), .s00_axis_tuser(1'b0),
      .s01_axis_tvalid(s_valid[1]), .s01_axis_tready(s_ready[1]), .s01_axis_tdata(s_data[1]),
      .s01_axis_tlast(s_last[1]), .s01_axis_tdest(s_dest[1]),
      .s01_axis_tkeep(4'hf), .s01_axis_tuser(1'b0),
      .m00_axis_tvalid(m_valid[0]), .m00_axis_tready(m_ready[0]), .m00_axis_tdata(m_data[0]),
      .m00_axis_tlast(m_last[0]), .m00_axis_tid(m_id[0]),
      .m01_axis_tvalid(m_valid[1]), .m01_axis_tready(m_ready[1]), .m01_axis_tdata(m_data[1]),
      .m01_axis_tlast(m_last[1]), .m01_axis_tid(m_id[1]),
      .oversize_frames(oversize), .misaddressed_frames(misaddressed));

  always #5 clk = !clk;
  initial begin
    @(negedge clk) rst = 0;
    repeat (300) @(negedge clk);
    $display("dropped: %0d", oversize + misaddressed);
    $finish;
  end
endmodule
