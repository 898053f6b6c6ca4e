"""Jobs for the queue's tests. A worker imports them by this module's name."""

import time

from gssl.jobs.job import Job


class Idle(Job[None]):
    activity = property(lambda self: "Idling")
    seconds: float = 0
    megabytes: int = 0

    def make(self, entry, report):
        held = b"x" * (self.megabytes * 10**6)
        time.sleep(self.seconds)
        entry.write_json("held", len(held))


class LoseGpu(Idle):
    """Behaves as torch does after a kernel has crashed: every later call on the device fails too."""

    def make(self, entry, report):
        import torch

        from gssl.training.device import using

        def fail():
            raise RuntimeError("CUDA error: an illegal memory access was encountered\nCUDA kernel errors might be ...")

        torch.cuda.set_device, torch.cuda.is_initialized, torch.cuda.synchronize = print, lambda: True, fail
        with using("cuda:0"):
            fail()
