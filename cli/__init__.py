"""The `neuroswitch` program: options in, tables out."""
