"""The WGSL templates, installed as `gputensor.wgsl`."""
