"""The only layer that imports wgpu: adapters, buffers, pipelines and the command stream."""
