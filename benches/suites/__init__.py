"""The workloads, by subject. Each is a function from a Bench to rows of the report."""
