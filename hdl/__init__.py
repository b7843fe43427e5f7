"""Amaranth components and their parameters. Nothing here touches files or runs a tool."""
