"""Reads and writes the JSON of the benchmarks."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Case = dict[str, Any]


@dataclass(frozen=True)
class Figures:
    device: str
    peers: str
    cases: list[Case]

    @staticmethod
    def read(path: Path) -> "Figures":
        document = json.loads(path.read_text(encoding="utf-8"))
        return Figures(document["device_description"], document["peer_versions"], document["cases"])

    @property
    def model(self) -> str:
        return self.device.split(",")[0]

    def seconds(self) -> dict[str, float]:
        """Verla's time in each case."""
        return {case["case"]: case["verla"]["seconds"] for case in self.cases}

    def write(self, path: Path) -> None:
        """A line to each case, so that a difference between two files can be read."""
        heading = json.dumps({"device_description": self.device, "peer_versions": self.peers})
        cases = ",\n".join(json.dumps(case) for case in self.cases)
        path.write_text(f'{heading[:-1]}, "cases": [\n{cases}\n]}}\n', encoding="utf-8")


def timed_case(name: str, seconds: float, peer: str, peer_seconds: float) -> Case:
    """As much of what verla-bench writes as a benchmark in Python measures."""
    timing = {"name": peer, "seconds": peer_seconds}
    return {"case": name, "verla": {"seconds": seconds}, "peer": timing, "peers": [timing]}
