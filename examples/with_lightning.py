"""Lightning needs no adapter. Digits learn to ignore a brightness gradient that they are never trained on."""

import lightning
import torch
from sklearn.datasets import load_digits
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from matchproof import Nuisance
from matchproof.deep import Matched

lightning.seed_everything(0)
images, labels = map(torch.tensor, load_digits(return_X_y=True))
images, slope = images.float() / 16, torch.linspace(-2, 2, 8).repeat(8)


class Classifier(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.encoder, self.head = nn.Sequential(nn.Linear(64, 64), nn.ReLU()), nn.Linear(64, 10)
        self.matched = Matched(self.encoder, Nuisance.from_factor(slope))

    def training_step(self, batch):
        z, penalised = self.matched(batch[0])
        loss = penalised(nn.functional.cross_entropy(self.head(z), batch[1]))
        self.log_dict(self.matched.metrics())
        return loss

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), 0.01)


model = Classifier()
trainer = lightning.Trainer(
    max_steps=300, devices=1, logger=False, enable_checkpointing=False, enable_progress_bar=False
)
trainer.fit(model, DataLoader(TensorDataset(images[:1300], labels[:1300]), 64, shuffle=True))
shifted = images[1300:] + torch.randn(497, 1) * slope
accuracy = (model.head(model.encoder(shifted)).argmax(1) == labels[1300:]).float().mean()
print(f"accuracy under the shift: {accuracy:.2f}")
print({name: round(float(value), 4) for name, value in trainer.callback_metrics.items()})
