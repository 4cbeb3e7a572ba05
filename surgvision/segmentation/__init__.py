"""Networks that tell tool from tissue: training, storage and inference."""
