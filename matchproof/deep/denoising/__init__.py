"""`denoised`: a trained model with a Wiener filter on an input or a layer."""
