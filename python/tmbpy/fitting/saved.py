"""A fit in a saved file."""

import numpy as np

from tmbpy.fitting.curvature import Curvature
from tmbpy.fitting.findings import Covariance, Findings
from tmbpy.fitting.function import Point
from tmbpy.fitting.method import Method
from tmbpy.fitting.optimiser import Optimum
from tmbpy.fitting.recording import Recording
from tmbpy.fitting.solution import Solution
from tmbpy.problem import Problem
from tmbpy.resources import FilePath
from tmbpy.saving import archive
from tmbpy.saving.archive import Part
from tmbpy.saving.problems import describe_problem, read_problem
from tmbpy.saving.values import describe_value, read_sparse, read_value


def write_fit(path: FilePath, solution: Solution, findings: Findings) -> None:
    method, point, curvature = solution.method, solution.optimum.point, solution.optimum.curvature
    content = {
        "method": {"profile": sorted(method.profile), "reml": sorted(method.reml), "quadrature": method.quadrature},
        "nll": point.value,
        "diagnosis": solution.diagnosis,
        "caveat": findings.caveat,
        "on_bounds": findings.on_bounds,
        "evaluations": solution.evaluations,
        "estimates": findings.estimates,
        "std_errors": findings.std_errors,
        "par": point.x,
        "gradient": point.gradient,
        "cov": findings.cov,
        "curvature": {
            "axes": curvature.axes,
            "signs": curvature.signs,
            "on_bounds": curvature.on_bounds,
            "flat": curvature.flat,
            "null": curvature.null,
            "scales": curvature.scales,
        },
        "report": describe_value(findings.report),
        "report_error": findings.report_error or None,
        "covariance": findings.covariance and findings.covariance._asdict(),
        "joint_precision": describe_value(findings.joint_precision),
        "bias_corrected": {name: np.asarray(values) for name, values in findings.bias_corrected.items()},
    }
    archive.write(path, "fit", content | describe_problem(solution.problem))


def read_fit(document: Part) -> tuple[Solution, Findings]:
    part = document["method"]
    method = Method.of(part["profile"].texts(), part["reml"].texts(), part["quadrature"].whole())
    problem = read_problem(document, reml=method.reml, profile=method.profile)
    part.require(method.profile | method.reml <= problem.blocks.keys(), "about the parameters")
    findings, size = _read_findings(document, problem), problem.fixed.size
    optimum = Optimum(
        Point(document["par"].array([size]), document["nll"].number(), document["gradient"].array([size])),
        _read_curvature(document["curvature"], size),
    )
    point = findings.estimates[problem.input_elements]
    diagnosis, evaluations = document["diagnosis"].text(), document["evaluations"].whole()
    return Solution(Recording(problem, method), None, optimum, point, diagnosis, evaluations), findings


def _read_curvature(part: Part, size: int) -> Curvature:
    signs = part["signs"].array([None])
    return Curvature(
        axes=part["axes"].array([size, len(signs)]),
        signs=signs,
        on_bounds=part["on_bounds"].array([size], bool),
        flat=part["flat"].array([size], bool),
        null=part["null"].array([size, None]),
        scales=part["scales"].array([size]),
    )


def _read_findings(document: Part, problem: Problem) -> Findings:
    report, error, precision = document["report"], document["report_error"], document["joint_precision"]
    report.require(not report.present or report["type"].text() == "mapping", "a mapping")
    corrected = document["bias_corrected"].entries()
    document["bias_corrected"].require(corrected.keys() <= problem.shapes.keys(), "about the quantities")
    return Findings(
        estimates=document["estimates"].array([problem.size]),
        std_errors=document["std_errors"].array([problem.size]),
        cov=document["cov"].array([problem.fixed.size] * 2),
        on_bounds=document["on_bounds"].texts(),
        caveat=document["caveat"].text(),
        report=read_value(report, reported=True),
        report_error=error.text() if error.present else "",
        covariance=_read_covariance(document["covariance"]) if document["covariance"].present else None,
        joint_precision=read_sparse(precision) if precision.present else None,
        bias_corrected={name: values.array(problem.shapes[name])[()] for name, values in corrected.items()},
    )


def _read_covariance(part: Part) -> Covariance:
    elements = part["elements"].array([None], int)
    part["elements"].require((np.diff(elements) > 0).all(), "rising")
    return Covariance(elements, part["matrix"].array([len(elements)] * 2))
