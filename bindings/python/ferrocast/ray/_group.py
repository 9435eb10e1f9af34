"""The workers of a Ray Train run as a `Group`. Ray Train has no all-reduce of its own, and Ray's needs PyTorch."""

from __future__ import annotations

import asyncio
import sys
import uuid
from typing import Any

import numpy as np
import ray
from numpy.typing import NDArray

from .._group import Group


class _Sum:
    """An actor that answers each rank with the sum of what all have sent."""

    def __init__(self, world_size: int) -> None:
        self._world_size = world_size
        self._terms: dict[int, NDArray[np.float32]] = {}
        self._total: asyncio.Future[NDArray[np.float32]]

    async def add(self, rank: int, values: NDArray[np.float32]) -> NDArray[np.float32]:
        if not self._terms:
            self._total = asyncio.get_running_loop().create_future()
        self._terms[rank] = values
        if len(self._terms) == self._world_size:
            # In the order of the ranks, so that the order of arrival changes no bit.
            total = self._terms.pop(0).copy()
            for other in range(1, self._world_size):
                total += self._terms.pop(other)
            self._total.set_result(total)
        return await self._total


def join(timeout_seconds: float) -> Group:
    """Make this worker's end of the group: over torch.distributed if the backend has set that up, else over Ray."""
    from ray.train import collective, get_context

    rank, world_size = get_context().get_world_rank(), get_context().get_world_size()
    torch: Any = sys.modules.get("torch")
    if world_size == 1:
        return Group(rank, world_size, lambda values: None)
    if torch and torch.distributed.is_available() and torch.distributed.is_initialized():
        return Group(rank, world_size, lambda values: torch.distributed.all_reduce(torch.from_numpy(values)))

    # Rank 0 owns the actor, so that each attempt has a new one and leaves none behind.
    name = f"ferrocast-sum-{uuid.uuid4().hex}"
    if rank == 0:
        here = ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy(
            ray.get_runtime_context().get_node_id(), soft=False
        )
        options = {"name": name, "num_cpus": 0, "max_concurrency": world_size, "scheduling_strategy": here}
        actor = ray.remote(_Sum).options(**options).remote(world_size)
    name = collective.broadcast_from_rank_zero(name)
    if rank != 0:
        actor = ray.get_actor(name)

    def all_reduce(values: NDArray[np.float32]) -> None:
        values[:] = ray.get(actor.add.remote(rank, values), timeout=timeout_seconds)

    return Group(rank, world_size, all_reduce)
