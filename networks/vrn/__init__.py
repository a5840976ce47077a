"""Video-Restoration-Net: one generator for inpainting and for upscaling."""
