"""The real Plumbline, on a checkout whose controller is the built-in autoscaler under a release's name."""

import json
import re
import shutil
from pathlib import Path

import pytest

from github import PLUMBLINE, ROOT, GitHub, Job, write_script

NIGHT = {"command": "run-and-gate", "karpenter": "bin/built", "scenarios": "join::one_node"}
GATE = {"command": "gate", "artifact": "cell"}
# The built-in autoscaler with this defect violates the invariant in the scenario.
DEFECT, SCENARIO = "leaked-instance", "finalizers::delete_running_claim"


def with_a_build(job: Job, defect: str = "") -> Job:
    shutil.copytree(ROOT / "fakes/reference/crds", job.workspace / "pkg/apis/crds")
    line = json.dumps({"message": "discovered karpenter version", "version": "1.14.0-3-gabc1234"})
    variable = f"PLUMBLINE_DEFECT={defect}" if defect else ""
    script = f"echo '{line}'\nexec env {variable} \"{PLUMBLINE}\" --become-reference"
    write_script(job.workspace / "bin/built", script)
    return job


@pytest.fixture(scope="module")
def nights(tmp_path_factory: pytest.TempPathFactory) -> list[Job]:
    """Two nights that pass, in a workflow that another job turns red."""
    github, jobs = GitHub(tmp_path_factory.mktemp("nights")), []
    for _ in range(2):
        jobs.append(with_a_build(github.start()))
        assert jobs[-1].uses(NIGHT), jobs[-1].log
        jobs[-1].end("failure")
    return jobs


@pytest.fixture
def earlier(nights: list[Job]) -> Path:
    return nights[0].workspace / "plumbline-run"


def gating(github: GitHub, nights: list[Job], event: str = "schedule", branch: str = "trunk") -> Job:
    job = github.start(event, branch)
    github.upload(job.run["id"], "cell", nights[1].workspace / "plumbline-run")
    return job


def add_run(github: GitHub, folder: Path, name: str, conclusion: str, **start: str) -> int:
    job = github.start(**start)
    job.end(conclusion)
    github.upload(job.run["id"], "another-cell-passed", folder)
    return github.upload(job.run["id"], name, folder)


def downloads(github: GitHub) -> list[int]:
    return [int(number) for number in re.findall(r"artifacts/(\d+)/zip", github.calls())]


def test_a_run_that_passed_is_a_baseline_although_its_workflow_was_red(nights: list[Job]) -> None:
    first, second = nights
    assert first.uploaded() == ["plumbline-run", "plumbline-run-passed"]
    assert (first.workspace / "plumbline-run/report.md").read_text() in first.summary
    assert "Karpenter v1.14.0 on local" in first.summary and "with 1 baseline" not in first.summary
    assert "with 1 baseline" in second.summary and second.outputs == {"decision": "passed"}


def test_only_what_passed_on_the_default_branch_is_a_baseline(
    github: GitHub, nights: list[Job], earlier: Path
) -> None:
    add_run(github, earlier, "cell-passed", "success")
    green = add_run(github, earlier, "cell", "success", event="push")
    passed = add_run(github, earlier, "cell-passed", "failure")
    add_run(github, earlier, "cell", "failure")
    add_run(github, earlier, "cell-passed", "success", branch="feature")
    add_run(github, earlier, "cell-passed", "success", event="pull_request")
    add_run(github, earlier, "cell-passed", "success")
    github.artifacts[-1]["expired"] = True
    job = gating(github, nights)
    own = github.artifacts[-1]["id"]
    assert job.uses(GATE | {"baselines": "2"}), job.log
    assert downloads(github) == [own, passed, green]


def test_a_baseline_that_the_gate_refuses_is_named_and_replaced(
    github: GitHub, nights: list[Job], earlier: Path, tmp_path: Path
) -> None:
    damaged = shutil.copytree(earlier, tmp_path / "damaged", ignore=shutil.ignore_patterns("*.jsonl"))
    add_run(github, earlier, "cell-passed", "success")
    add_run(github, damaged, "cell-passed", "success")
    job = gating(github, nights)
    assert job.uses(GATE | {"baselines": "1"}), job.log
    assert "Left out the baseline 2" in job.summary and "with 1 baseline" in job.summary


@pytest.mark.parametrize("request_", ["workflows/7/runs", "runs/1/artifacts", "artifacts/2/zip"])
def test_a_failed_request_does_not_pass_for_no_baseline(
    github: GitHub, nights: list[Job], earlier: Path, request_: str
) -> None:
    add_run(github, earlier, "cell-passed", "success")
    github.failing = request_
    job = gating(github, nights)
    assert not job.uses(GATE) and "GitHub did not answer" in job.log
    assert job.uploaded() == ["cell"]


def test_the_newest_attempt_is_gated(github: GitHub, nights: list[Job], earlier: Path) -> None:
    job = gating(github, nights)
    again = github.upload(job.run["id"], "cell", earlier)
    assert job.uses(GATE) and downloads(github) == [again]


def test_a_pull_request_or_a_blocked_run_leaves_no_baseline(github: GitHub, nights: list[Job]) -> None:
    for event, branch in [("pull_request", "trunk"), ("push", "feature")]:
        job = gating(github, nights, event, branch)
        assert job.uses(GATE) and job.uploaded() == ["cell"], job.log
    job = gating(github, nights)
    (job.workspace / "strict.yaml").write_text("limits: [{phase: pending_to_ready, max: 1ms}]")
    assert not job.uses(GATE | {"policy": "strict.yaml"})
    assert job.outputs == {"decision": "blocked"} and "pending_to_ready" in job.summary.replace("\\", "")
    assert job.uploaded() == ["cell"]


def test_a_violation_fails_a_run_and_is_uploaded(github: GitHub) -> None:
    job = with_a_build(github.start(), DEFECT)
    assert not job.uses({"karpenter": "bin/built", "scenarios": SCENARIO})
    assert "instance-ends-before-claim" in job.summary and job.uploaded() == ["plumbline-run"]


def test_a_waived_violation_passes(github: GitHub) -> None:
    job = with_a_build(github.start(), DEFECT)
    waiver = {"scenario": SCENARIO, "reason": "A test", "expires": "2999-01-01"}
    (job.workspace / "policy.yaml").write_text(json.dumps({"waivers": [waiver]}))
    scenarios = f"{SCENARIO},\n join::one_node\n"
    assert job.uses(NIGHT | {"scenarios": scenarios, "policy": "policy.yaml"}), job.log
    assert "VIOLATED" in job.log and job.outputs == {"decision": "passed"}


def test_an_interrupted_run_is_torn_down_and_does_not_pass(github: GitHub) -> None:
    job = with_a_build(github.start())
    assert not job.uses(NIGHT | {"scenarios": "", "profile": "smoke, core", "interrupt-after": "0.1"})
    assert "leaves nothing to remove" in job.log and "plumbline-run-passed" not in job.uploaded()
    assert job.outputs["decision"] in ("blocked", "refused")


@pytest.mark.parametrize(
    ("inputs", "cure"),
    [
        ({"command": "test"}, "write install, run, gate or run-and-gate"),
        ({"baselines": "seven"}, "write a number"),
        ({"interrupt-after": "4h"}, "write minutes"),
        ({"artifact": "eks/1.36"}, "GitHub takes no name"),
        (NIGHT | {"policy": "missing.yaml"}, "there is no policy file missing.yaml"),
        (NIGHT | {"artifact": ""}, "set `baselines` to 0"),
        (GATE, "no earlier job uploaded the artifact 'cell'"),
        (NIGHT | {"karpenter": "$(touch ran) *"}, "'$(touch ran) *'"),
        ({"partition": "5/4"}, "with M from 1 to N"),
        ({"upgrade-from": "nowhere"}, "'nowhere'"),
        ({"scenarios": "--keep"}, "--keep"),
    ],
)
def test_a_wrong_input_fails_with_its_cure(github: GitHub, inputs: dict[str, str], cure: str) -> None:
    job = github.start()
    assert not job.uses(inputs) and cure in job.log, job.log
    assert "plumbline-run-passed" not in job.uploaded() and not (job.workspace / "ran").exists()
