"""The benchmarks, and what they share. docs/performance.md gives the method."""
