"""Users' own WGSL, and the devices and buffers that they share with other wgpu code."""
