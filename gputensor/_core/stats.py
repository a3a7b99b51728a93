"""The counters behind `gputensor.stats`."""

from dataclasses import dataclass


@dataclass(slots=True)
class Stats:
    """What a device has done since it was opened, and the memory that it holds."""

    #: Kernel launches; on `cpu`, primitives run.
    dispatches: int = 0
    #: Batches of commands handed to the driver.
    submits: int = 0
    #: Kernels compiled.
    compiles: int = 0
    #: Arrays copied to the device, and from it.
    uploads: int = 0
    readbacks: int = 0
    #: Bytes that hold values now, and the most that ever did.
    live_bytes: int = 0
    peak_bytes: int = 0
    #: Bytes kept for reuse; `free_memory` returns them.
    pooled_bytes: int = 0

    def add_live(self, nbytes: int) -> None:
        self.live_bytes += nbytes
        if self.live_bytes > self.peak_bytes:
            self.peak_bytes = self.live_bytes
