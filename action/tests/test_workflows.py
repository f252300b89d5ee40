import json
import re
import shutil

import yaml

from github import PLUMBLINE, ROOT, GitHub


def test_the_guide_and_the_workflows_give_only_inputs_that_exist(github: GitHub) -> None:
    """actionlint checks the inputs of what it finds on disk, so all of it is put there."""
    job = github.start()
    shutil.copytree(ROOT / ".github", job.workspace / ".github")
    for folder in (".", ".plumbline"):
        shutil.copytree(github.action, job.workspace / folder, dirs_exist_ok=True)
    guide = (ROOT / "docs/guides/nightly-and-gate.md").read_text()
    examples = re.findall(r"```yaml\n(on:.*?)```", guide, re.DOTALL)
    assert len(examples) >= 2
    for number, example in enumerate(examples):
        local = re.sub(r"OWNER/plumbline/?(\S*)@\S+", r"./\1", example)
        (job.workspace / f".github/workflows/example-{number}.yml").write_text(local)
    assert job.shell("actionlint", {})[0] == "success", job.log


def test_the_eks_workflow_writes_its_inputs_into_a_file_that_plumbline_takes(github: GitHub) -> None:
    steps = yaml.safe_load((ROOT / ".github/workflows/eks.yml").read_text())["jobs"]["run"]["steps"]
    (step,) = (step for step in steps if "run" in step)

    def written(**inputs: str) -> object:
        job = github.start()
        assert job.shell(step["run"], dict.fromkeys(step["env"], "") | inputs)[0] == "success", job.log
        # This reads the file, and has no cluster to remove.
        job.shell(f'"{PLUMBLINE}" down --env plumbline-eks.yaml', {"PLUMBLINE_STATE_DIR": str(job.temp)})
        assert re.search("is not up here|built without the AWS SDK", job.log), job.log
        return json.loads((job.workspace / "plumbline-eks.yaml").read_text())["eks"]

    assert written(SETTINGS="{}") == {"expires_after": "6h", "helm": {}}
    settings = '{"cpu_limit": 32, "helm": {"values": {"replicas": 1}}}'
    assert written(KUBERNETES="1.30", IMAGE="a.test/k:dev", BOUNDARY="arn", SETTINGS=settings) == {
        "kubernetes": "1.30",
        "permissions_boundary": "arn",
        "expires_after": "6h",
        "cpu_limit": 32,
        "helm": {"image": "a.test/k:dev", "values": {"replicas": 1}},
    }
