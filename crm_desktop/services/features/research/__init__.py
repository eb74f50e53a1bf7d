"""The research agent's queue, budget and reads. The runs themselves are in `host.research`.

Start with `planning`, which queues tasks, and `leases`, which claims and finishes them.
`read_scope` limits what a run may read through `tool_reads`.
"""
