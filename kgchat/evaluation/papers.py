"""The papers' own figures, and the reasons why they may not stand beside ours."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from kgchat.evaluation.predictions import Origin
from kgchat.evaluation.splits import Split
from kgchat.settings import read_yaml

FIGURES = Path(__file__).with_name("papers.yaml")


@dataclass(frozen=True)
class Cited:
    citation: str
    caveat: str
    metrics: list[str]
    rows: dict[str, dict[str, float]]  # by system, then by metric


def cited_for(split: Split, origins: Iterable[Origin]) -> tuple[Cited | None, list[str]]:
    """The figures, or else why they are left out."""
    data_set, papers = split.data_set, read_yaml(FIGURES)
    paper = papers.get(data_set.manifest.get("name", data_set.name))
    if not data_set.manifest:
        return None, [f"{data_set.name} is a folder, not a preprocessed official set"]
    if not paper:
        return None, [f"they report on {', '.join(papers)}, not on {data_set.name}"]
    reasons = list(dict.fromkeys(reason for origin in origins for reason in origin.unlike_papers))
    if not data_set.official:
        reasons.append(f"{data_set.name} was not verified as the official files")
    if split.name not in paper["splits"]:
        reasons.append(f"they report on {' and '.join(paper['splits'])}, not on {split.name}")
    if split.limit:
        reasons.append(f"--limit {split.limit} left out part of the split")
    if reasons:
        return None, reasons
    rows = {
        system: {name: v for name, v in zip(paper["metrics"], row, strict=True) if v is not None}
        for system, row in paper["splits"][split.name].items()
    }
    return Cited(paper["citation"], paper["caveat"], paper["metrics"], rows), []
