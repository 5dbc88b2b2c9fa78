"""What every other folder leans on: errors, limits, atomic writes, progress and clocks."""
