"""Defines jobs for the queue's tests. A worker imports them by this module's name, and only one needs torch."""

import time

from gssl.errors import GsslError
from gssl.jobs.job import Job, Progress


class Idle(Job[int]):
    """Holds some memory for a while, and reports progress meanwhile."""

    seconds: float = 0
    megabytes: int = 0
    label: int = 0  # tells otherwise equal jobs apart

    def compute(self, report):
        held = b"x" * (self.megabytes * 10**6)
        end = time.monotonic() + self.seconds
        while time.monotonic() < end:
            report(Progress(message="Idling"))
            time.sleep(0.02)
        return len(held)


class IdleElsewhere(Idle):
    lane = "elsewhere"


class Refuse(Job[None]):
    def compute(self, report):
        raise GsslError("That cannot be done.")


class LoseGpu(Job[None]):
    """Behaves as torch does after a kernel has crashed: every later call on the device fails too."""

    def compute(self, report):
        import torch

        from gssl.training.device import using

        def fail():
            raise RuntimeError("CUDA error: an illegal memory access was encountered\nCUDA kernel errors might be ...")

        torch.cuda.set_device = print
        torch.cuda.is_initialized = lambda: True
        torch.cuda.synchronize = fail
        with using("cuda:0"):
            fail()
