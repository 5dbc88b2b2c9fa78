"""HiDilated (Yu, Chen and Lin, 2024): gated dilated convolutions, and graph convolutions over the tree."""
