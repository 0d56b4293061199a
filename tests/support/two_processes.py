"""One of two processes, under DDP and under FSDP. It saves its gradients with and without the other."""

import copy
import sys
from functools import partial
from itertools import product
from pathlib import Path

import torch
from torch import distributed, nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import FullyShardedDataParallel, fully_shard
from torch.utils.checkpoint import checkpoint

from matchproof import InputError, Nuisance
from matchproof.deep import Penalty
from matchproof.deep.views.batch_norm import affine

FLAT = partial(FullyShardedDataParallel, device_id=torch.device("cpu"))


class Checkpointed(nn.Sequential):
    def forward(self, x):
        return checkpoint(super().forward, x, use_reentrant=False)


class Centred(nn.Module):
    """Its buffer follows this process's rows, until DDP overwrites it with the first process's."""

    def __init__(self):
        super().__init__()
        self.register_buffer("centre", torch.zeros(5))

    def forward(self, x):
        self.centre += 0.5 * (x.detach().mean(0) - self.centre)
        return x - self.centre


def slopes(model, x, nuisance, **options):
    penalty = Penalty(model, nuisance, method="exact", **options)
    # The second step is the one that fails if the first left the reducer waiting.
    for _ in range(2):
        model.zero_grad()
        z, drift = penalty(x)
        (z.square().mean() + drift).backward()
    return torch.cat([getattr(p.grad, "full_tensor", p.grad.clone)().flatten() for p in model.parameters()])


def sharded(rank):
    """For each case, the gradient of this process alone and that of both under FSDP."""
    found, mesh = {}, init_device_mesh("cpu", (2,))
    cases = product((nn.Sequential, Checkpointed), (nn.LayerNorm, nn.BatchNorm1d), (None, "0.0"), (False, True))
    for kind, norm, at, is_fine in cases:
        torch.manual_seed(0)
        blocks = [kind(nn.Linear(6, 6), norm(6), nn.Tanh()) for _ in range(2)]
        model = nn.Sequential(*blocks, nn.Linear(6, 2)).double()
        nuisance, x = Nuisance.from_factor(torch.randn(6, 2)), torch.randn(2, 8, 6).double()[rank]
        options = {"at": at, "layers": ["1.2"] * is_fine}
        alone = slopes(copy.deepcopy(model), x, nuisance, **options)
        for part in (*(block[1] for block in blocks if is_fine), *blocks, model):
            fully_shard(part, mesh=mesh)
        found[f"{kind.__name__}, {norm.__name__}, at={at}, {is_fine}"] = alone, slopes(model, x, nuisance, **options)
    return found


def flattened():
    """Under the first FSDP: how a step moves the outputs, without it and with it, and what it says to a checkpoint."""
    outputs, refusal = [], ""
    for kind, wrap in ((nn.Sequential, lambda m: m), (nn.Sequential, FLAT), (Checkpointed, FLAT)):
        torch.manual_seed(0)
        blocks = [kind(nn.Linear(6, 6), nn.BatchNorm1d(6), nn.Tanh()).double() for _ in range(2)]
        nuisance, x = Nuisance.from_factor(torch.randn(6, 2)), torch.randn(8, 6).double()
        model = wrap(nn.Sequential(*map(wrap, blocks), nn.Linear(6, 2).double()))
        try:
            z, drift = Penalty(model, nuisance, method="exact", layers=[blocks[1][1]])(x)
        except InputError as error:
            refusal = str(error)
            continue
        (z.square().mean() + drift).backward()
        torch.optim.SGD(model.parameters(), 0.01).step()
        outputs.append(model(x).detach() - z.detach())
    return outputs, refusal


def synchronised(rank):
    """The layer itself runs only on GPUs, but its statistics can be gathered anywhere. The shares are unequal."""
    torch.manual_seed(0)
    both, weights = (3000 + torch.randn(40, 3)).requires_grad_(), torch.randn(3)
    rows = slice(30, None) if rank else slice(30)
    shared, whole = affine(nn.SyncBatchNorm(3), both[rows])[0], affine(nn.BatchNorm1d(3), both.double())[0]
    # Each of the two processes has this loss.
    by_rows = [torch.autograd.grad((scale * weights).sum(), both)[0][rows] for scale in (shared, 2 * whole)]
    return (shared.detach(), whole.detach()), by_rows


def main(rank, folder):
    distributed.init_process_group("gloo", init_method=(folder / "meeting").as_uri(), rank=rank, world_size=2)
    found = {}
    for case, kind in (("plain", nn.Sequential), ("checkpointed", Checkpointed)):
        torch.manual_seed(0)
        last = nn.Sequential(nn.Tanh(), nn.Linear(5, 3), nn.BatchNorm1d(3))
        model = nn.Sequential(kind(nn.Linear(6, 5), nn.BatchNorm1d(5)), last).double()
        nuisance, x = Nuisance.from_factor(torch.randn(6, 2)), torch.randn(2, 8, 6).double()[rank]
        alone = slopes(copy.deepcopy(model), x, nuisance)
        shared = slopes(nn.parallel.DistributedDataParallel(model), x, nuisance)
        found[case] = {"alone": alone, "shared": shared, "batches": int(last[2].num_batches_tracked)}
    model = nn.parallel.DistributedDataParallel(nn.Sequential(nn.Linear(6, 5), Centred(), nn.Tanh()).double())
    penalty = Penalty(model, Nuisance.from_factor(1e-9 * torch.ones(6, 1)), method="paired")
    found["broadcast"] = [float(penalty(x)[1].detach()) for _ in range(3)]
    found["synchronised"], found["sharded"] = synchronised(rank), sharded(rank)
    found["flattened"] = flattened()
    torch.save(found, folder / f"{rank}.pt")
    distributed.destroy_process_group()


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
