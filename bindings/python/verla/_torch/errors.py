"""The error for a tensor."""

import torch

from .._exceptions import LinAlgError


class TensorError(LinAlgError, torch.linalg.LinAlgError):  # type: ignore[misc]
    """Code that was written for `torch.linalg` catches it too."""
