"""One of two processes. It saves the default weight and the gradient of a model alone, and under each wrapper."""

import copy
import sys
from pathlib import Path

import torch
from torch import distributed, nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.nn.parallel import DistributedDataParallel

from matchproof import Nuisance
from matchproof.deep import Matched


class Regressor(nn.Module):
    def __init__(self):
        super().__init__()
        self.body, self.last = nn.Sequential(nn.Linear(6, 6), nn.Tanh()), nn.Linear(6, 2)

    def forward(self, x):
        out = self.last(self.body(x))
        return {"loss": (out - x[:, :2]).square().mean(), "out": out}


def steps(model, head, x, nuisance, **options):
    matched = Matched(model, nuisance, method="exact", warm_up=0, every=1, **options)
    for _ in range(3):
        model.zero_grad()
        output, penalised = matched(x)
        penalised(head(output["out"]).square().mean() if head else output["loss"]).backward()
    gradients = [getattr(p.grad, "full_tensor", p.grad.clone)().flatten() for p in model.parameters()]
    return float(matched.weight_in_force), torch.cat(gradients)


def main(rank, folder):
    distributed.init_process_group("gloo", init_method=(folder / "meeting").as_uri(), rank=rank, world_size=2)
    torch.manual_seed(0)
    mesh, start, head = init_device_mesh("cpu", (2,)), Regressor().double(), nn.Linear(2, 2).double()
    nuisance, x = Nuisance.from_factor(torch.randn(6, 2)), torch.randn(2, 8, 6).double()[rank]

    def sharded(model):
        fully_shard(model.body, mesh=mesh)
        return fully_shard(model, mesh=mesh)

    def unused(model):
        return DistributedDataParallel(model, find_unused_parameters=True)

    found = {}
    for name, wrap in (("DDP", DistributedDataParallel), ("DDP, unused", unused), ("FSDP", sharded)):
        found[name] = [steps(change(copy.deepcopy(start)), None, x, nuisance) for change in (lambda m: m, wrap)]
    apart = fully_shard(nn.Sequential(fully_shard(copy.deepcopy(head), mesh=mesh)), mesh=mesh)
    shared = steps(sharded(copy.deepcopy(start)), apart, x, nuisance)
    found["FSDP, with a head"] = [steps(start, head, x, nuisance, weight=shared[0]), shared]
    torch.save(found, folder / f"{rank}.pt")
    distributed.destroy_process_group()


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
