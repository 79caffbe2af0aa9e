"""Tests Verla, with the compiler and the driver under it, on this machine's devices."""

from dataclasses import dataclass
from typing import NamedTuple

from . import _core
from ._devices import backends, queues, resolve


class Examination(NamedTuple):
    device: str
    routine: str
    dtype: str
    calls: int
    fault: str
    """The first wrong element and its case; empty if every answer was right."""
    lack: str = ""
    """Why the device cannot run some or all of the cases, which is no fault."""


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """True if every answer was right. It prints as a report."""

    versions: dict[str, str]
    """What each device that was examined runs on."""
    examinations: list[Examination]
    seconds: float

    @property
    def faults(self) -> list[Examination]:
        return [each for each in self.examinations if each.fault]

    def __bool__(self) -> bool:
        return not self.faults

    def __repr__(self) -> str:
        calls = sum(each.calls for each in self.examinations)
        lines = [f"verla {_core.version()}", *(f"{device}: {text}" for device, text in self.versions.items())]
        lines += sorted({each.lack for each in self.examinations if each.lack})
        lines += [f"{each.routine} in {each.dtype} on {each.device}: {each.fault}" for each in self.faults]
        return "\n".join([*lines, f"{'all right' if self else 'WRONG'}: {calls} calls in {self.seconds:.1f} s"])


def doctor(device: object = None) -> Diagnosis:
    """Runs every routine, type and kernel variant against known answers, on one device or by default on all.

    It takes seconds for each device. A wrong answer is reported, not raised, so `assert verla.doctor()` is a test.
    """
    names = [d.name for backend in backends() for d in backend.devices] if device is None else [resolve(device, "cpu")]
    versions, examinations, total = {}, [], 0.0
    for name in names:
        if name != "cpu":
            queues.start_gpu()
        versions[name], rows, seconds = _core.doctor(name)
        examinations += [Examination(name, *row) for row in rows]
        total += seconds
    return Diagnosis(versions, examinations, total)
