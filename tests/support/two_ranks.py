"""Runs a script of the tests as the two processes of one distributed job."""

import subprocess
import sys
from pathlib import Path

import torch


def saved_by(script, folder):
    """What each of the two processes saved. The script takes its rank and the folder."""
    ranks = [subprocess.Popen([sys.executable, Path(__file__).with_name(script), str(k), folder]) for k in range(2)]
    try:
        assert [process.wait(200) for process in ranks] == [0, 0]
    finally:
        for process in ranks:
            process.kill()
    return [torch.load(folder / f"{rank}.pt", weights_only=True) for rank in range(2)]
