"""As much of GitHub as the action needs: a repository's workflow runs, and a runner for its steps."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import tomllib
import zipfile
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parents[2]
PLUMBLINE = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve() / "debug/plumbline"
TAG = "v" + tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]


def write_script(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


class GitHub:
    """Holds makers/plumbline with one release, and users/karpenter, whose default branch is trunk."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.commits = {TAG: "released", "released": "released", "main": "later"}
        self.runs: list[dict[str, Any]] = []
        self.artifacts: list[dict[str, Any]] = []
        self.failing = ""
        self.action = folder / "action"
        shutil.copytree(ROOT / "action", self.action / "action")
        for name in ("action.yml", "Cargo.toml", "Cargo.lock", "LICENSE"):
            shutil.copy(ROOT / name, self.action)
        self.release = folder / "releases/makers/plumbline" / TAG
        self.binary = write_script(folder / "binary", f'exec "{PLUMBLINE}" "$@"')
        subprocess.run([self.action / "action/package.sh", self.binary, self.release], check=True)

    def start(self, event: str = "schedule", branch: str = "trunk") -> "Job":
        run = {"id": len(self.runs) + 1, "event": event, "head_branch": branch}
        self.runs.append(run | {"status": "in_progress", "conclusion": None})
        return Job(self, self.runs[-1])

    def upload(self, run: int, name: str, path: Path, expired: bool = False) -> int:
        """Like actions/upload-artifact, this keeps neither hidden files nor empty folders."""
        number = len(self.artifacts) + 1
        with zipfile.ZipFile(self.folder / f"{number}.zip", "w") as archive:
            for file in filter(Path.is_file, path.rglob("[!.]*")):
                assert not re.search(r'[":<>|*?]', str(file)), f"GitHub refuses the name {file}"
                archive.write(file, file.relative_to(path))
        created = f"2027-01-01T00:{number:02}:00Z"
        artifact = {"id": number, "name": name, "expired": expired, "created_at": created}
        self.artifacts.append(artifact | {"workflow_run": {"id": run}})
        return number

    def save(self) -> None:
        state = {name: getattr(self, name) for name in ("commits", "runs", "artifacts", "failing")}
        (self.folder / "state.json").write_text(json.dumps(state))

    def calls(self) -> str:
        return (self.folder / "calls").read_text()


class Job:
    """A job on a new machine, in an empty repository."""

    def __init__(self, github: GitHub, run: dict[str, Any]) -> None:
        self.github, self.run = github, run
        self.machine = Path(tempfile.mkdtemp(dir=github.folder))
        self.workspace, self.temp = self.machine / "the workspace", self.machine / "temp"
        self.workspace.mkdir()
        self.temp.mkdir()
        subprocess.run(["git", "init", "--quiet", self.workspace], check=True)
        self.path = [str(self.machine / "bin"), str(Path(__file__).parent), os.environ["PATH"]]
        self.log = self.summary = ""
        self.used: list[str] = []
        self.outputs: dict[str, str] = {}

    def end(self, conclusion: str) -> None:
        self.run.update(status="completed", conclusion=conclusion)

    def uploaded(self) -> list[str]:
        own = [it for it in self.github.artifacts if it["workflow_run"]["id"] == self.run["id"]]
        return [artifact["name"] for artifact in own]

    def uses(self, inputs: dict[str, str], ref: str = TAG) -> bool:
        """Takes the steps of action.yml as a runner would, and says whether the action succeeded."""
        action = yaml.safe_load((self.github.action / "action.yml").read_text())
        assert inputs.keys() <= action["inputs"].keys()
        context = {
            "github.action_repository": "makers/plumbline" if ref else "",
            "github.action_ref": ref,
            "github.token": "not-a-secret",
            "runner.temp": str(self.temp),
        }
        for name, declared in action["inputs"].items():
            default = expand(declared.get("default", ""), context)
            context[f"inputs.{name}"] = inputs.get(name, default)
        succeeded = True
        for step in action["runs"]["steps"]:
            condition, outcome, outputs = step.get("if", "True"), "skipped", {}
            if (succeeded or "always()" in condition) and evaluate(condition, context):
                outcome, outputs = self.take(step, context)
                succeeded &= outcome == "success" or step.get("continue-on-error", False)
            name = f"steps.{step.get('id')}"
            context[f"{name}.outcome"] = outcome
            context |= {f"{name}.outputs.{key}": value for key, value in outputs.items()}
        self.outputs = {key: expand(it["value"], context) for key, it in action["outputs"].items()}
        return succeeded

    def take(self, step: dict[str, Any], context: dict[str, str]) -> tuple[str, dict[str, str]]:
        if "run" in step:
            assert "${{" not in step["run"], "an input must reach a script as a variable"
            variables = {name: expand(text, context) for name, text in step.get("env", {}).items()}
            return self.shell(step["run"], variables)
        self.used.append(step["uses"].split("@")[0])
        given = {name: expand(text, context) for name, text in step["with"].items()}
        path = self.workspace / given["path"]
        if self.used[-1] == "actions/upload-artifact" and path.exists():
            self.github.upload(self.run["id"], given["name"], path)
        return "success", {}

    def shell(self, script: str, variables: dict[str, str]) -> tuple[str, dict[str, str]]:
        self.github.save()
        files = {name: self.machine / name for name in ("OUTPUT", "PATH", "STEP_SUMMARY")}
        for file in files.values():
            file.write_text("")
        ours = {
            "ACTION_PATH": self.github.action,
            "EVENT_NAME": self.run["event"],
            "REF": f"refs/heads/{self.run['head_branch']}",
            "REPOSITORY": "users/karpenter",
            "RUN_ID": self.run["id"],
            "STATE": self.github.folder,
        }
        # The rest may say where the control plane's programs come from.
        left_out = re.compile("AWS_|GH_|GITHUB_|PLUMBLINE_(?!BINARIES|CACHE_DIR|CONDA_MIRROR)")
        environment = {name: value for name, value in os.environ.items() if not left_out.match(name)}
        environment |= {f"GITHUB_{name}": str(value) for name, value in (ours | files).items()}
        environment |= {"PATH": ":".join(self.path), "RUNNER_TEMP": str(self.temp)} | variables
        ended = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
            cwd=self.workspace,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        self.log += ended.stdout
        self.summary += files["STEP_SUMMARY"].read_text()
        self.path = files["PATH"].read_text().splitlines() + self.path
        outputs = dict(line.split("=", 1) for line in files["OUTPUT"].read_text().splitlines())
        return "success" if ended.returncode == 0 else "failure", outputs


def evaluate(expression: str, context: dict[str, str]) -> object:
    """Of the names that the context lacks, only the outputs of an earlier step are empty."""

    def value(name: re.Match[str]) -> str:
        step, is_output, _ = name[0].partition(".outputs.")
        may_be_unset = is_output and f"{step}.outcome" in context
        return repr(context.get(name[0], "") if may_be_unset else context[name[0]])

    python = expression.replace("always()", "True").replace("&&", "and")
    return eval(re.sub(r"\w+(\.[\w-]+)+", value, python))


def expand(text: str, context: dict[str, str]) -> str:
    return re.sub(r"\$\{\{(.*?)\}\}", lambda found: str(evaluate(found[1], context)), text)
