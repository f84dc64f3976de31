"""The figures of docs/benchmarks.md. Peers are measured beside lavasp in the same run."""
