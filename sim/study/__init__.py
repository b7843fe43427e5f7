"""What every study shares: intervals, progress, plots and the files of `-o DIR`."""
