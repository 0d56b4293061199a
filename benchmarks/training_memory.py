"""Peak memory of estimating at rank 64 and training on 224×224×3 inputs, above plain training. Linux or macOS."""

import resource
import subprocess
import sys


def run(penalised):
    import torch
    from torch import nn

    from matchproof.deep import Matched
    from matchproof.estimators import Pairs

    stages = [(3, 32, 4), (32, 64, 2), (64, 128, 2), (128, 256, 2)]
    layers = [part for m, n, k in stages for part in (nn.Conv2d(m, n, k, k), nn.BatchNorm2d(n), nn.ReLU())]
    encoder, head = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten()), nn.Linear(256, 10)
    optimiser = torch.optim.Adam([*encoder.parameters(), *head.parameters()])
    x, labels = torch.rand(32, 3, 224, 224), torch.randint(10, (32,))
    if penalised:
        estimator = Pairs(rank=64)
        for _ in range(16):
            estimator.update(x, torch.rand_like(x).add_(x))
        matched = Matched(encoder, estimator.nuisance(), every=1)
    for _ in range(3):
        z, total = matched(x) if penalised else (encoder(x), lambda loss: loss)
        optimiser.zero_grad()
        total(nn.functional.cross_entropy(head(z), labels)).backward()
        optimiser.step()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


if sys.argv[1:]:
    print(run(sys.argv[1] == "matched"))
else:
    plain, matched = (float(subprocess.check_output([sys.executable, __file__, arm])) for arm in ("plain", "matched"))
    print(f"plain {plain:.0f} MB, matched {matched:.0f} MB: {matched - plain:.0f} MB more, {matched / plain:.2f}×")
