"""All that a run has found so far: the content of summary.json, best.json and the report."""

from dataclasses import dataclass

from mavevo.analysis.answer import answer
from mavevo.analysis.comparison import Comparison, compare
from mavevo.analysis.results import CellResult, cell_results
from mavevo.documents import Document
from mavevo.errors import InputError
from mavevo.storage.run import Run

SUMMARY_VERSION = 1


@dataclass(frozen=True)
class Findings:
    run: Run
    results: list[CellResult]
    comparisons: list[Comparison]

    @staticmethod
    def of(run: Run) -> "Findings":
        results = cell_results(run)
        if not results:
            raise InputError(f"{run.path}: has no checkpoint to report on yet")
        return Findings(run, results, compare(run.study, results))

    @property
    def unfinished(self) -> int:
        return len(self.run.study.cells) - sum(result.finished for result in self.results)

    @property
    def best(self) -> CellResult:
        """The cell with the best champion, by validation, on the last treatment's last task."""
        study = self.run.study
        target = study.last_cell(study.architectures[0]).stage.problem()
        return max(
            self.results,
            key=lambda result: (result.cell.stage.problem() == target, result.champion_rank),
        )

    @property
    def answer(self) -> str:
        return answer(self.best, self.comparisons)

    def summary(self) -> Document:
        return {
            "version": SUMMARY_VERSION,
            "answer": self.answer,
            "finished": not self.unfinished,
            "steps": sum(result.steps for result in self.results),
            "seconds": self.run.manifest["seconds"],
            "cells": [result.document() for result in self.results],
            "comparisons": [comparison.document() for comparison in self.comparisons],
        }
