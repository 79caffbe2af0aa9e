"""eigh and QR as PyTorch operators. Imported when the first tensor is passed."""
