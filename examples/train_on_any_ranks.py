"""Trains on eight micro-batches a step, and ends with the same weights on 1, 2 and 4 ranks.

Each rank adds the gradients of its own micro-batches to exact sums, and the ranks' sums are joined before anything is
rounded. Float sums, which the second column uses, depend on how the micro-batches were dealt out.
"""

import hashlib
import tempfile
from pathlib import Path

import torch
import torch.distributed as dist
import vexact as vx
import vexact.distributed
from torch.nn.utils import parameters_to_vector, vector_to_parameters

MICRO_BATCHES, STEPS = 8, 10


def train(exactly: bool) -> str:
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(16, 32), torch.nn.Tanh(), torch.nn.Linear(32, 1))
    weights = parameters_to_vector(model.parameters()).detach()
    sums = vx.ArrayAccumulator(weights.shape)
    for _ in range(STEPS):
        gradients = []
        for x in torch.randn(MICRO_BATCHES, 32, 16)[dist.get_rank() :: dist.get_world_size()]:
            loss = (model(x) - x.sin().sum(1, keepdim=True)).square().mean()
            gradients.append(parameters_to_vector(torch.autograd.grad(loss, list(model.parameters()))))
        if exactly:
            sums.clear()
            for each in gradients:
                sums.add(each)
            vexact.distributed.all_reduce(sums)
            gradient = sums.mean()
        else:
            gradient = torch.stack(gradients).sum(0) / MICRO_BATCHES
            dist.all_reduce(gradient)
        weights = weights - 0.1 * gradient
        vector_to_parameters(weights, model.parameters())
    return hashlib.sha256(weights.numpy().tobytes()).hexdigest()[:16]


def work(rank: int, ranks: int, meeting: str) -> None:
    # A micro-batch's own gradient must not depend on the number of ranks either.
    torch.set_num_threads(1)
    dist.init_process_group("gloo", init_method=meeting, rank=rank, world_size=ranks)
    exact, usual = train(exactly=True), train(exactly=False)
    if rank == 0:
        print(f"{ranks} ranks: weights {exact} with exact sums, {usual} with float sums", flush=True)
    dist.destroy_process_group()


if __name__ == "__main__":
    for ranks in (1, 2, 4):
        with tempfile.TemporaryDirectory() as folder:
            torch.multiprocessing.start_processes(
                work, (ranks, (Path(folder) / "meeting").as_uri()), ranks, start_method="fork"
            )
