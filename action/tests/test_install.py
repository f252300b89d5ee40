from github import TAG, GitHub, Job, write_script

INSTALL = {"command": "install"}


def with_cargo(github: GitHub) -> Job:
    job = github.start()
    write_script(job.machine / "bin/rustup", 'echo rustup "$@"')
    write_script(
        job.machine / "bin/cargo",
        f"""echo cargo "$@" in "$PWD"
        for target; do :; done
        mkdir -p "$target/debug" && cp "{github.binary}" "$target/debug/plumbline" """,
    )
    return job


def is_installed(job: Job) -> bool:
    return job.shell('"$RUNNER_TEMP/plumbline/bin/plumbline" -V && plumbline -V', {})[0] == "success"


def test_the_tag_or_the_commit_of_a_release_downloads_it_once_in_a_job(github: GitHub) -> None:
    for ref in (TAG, "released"):
        job = with_cargo(github)
        assert job.uses(INSTALL, ref) and job.uses(INSTALL, ref), job.log
        assert is_installed(job) and "cargo" not in job.log and job.used == []
    assert github.calls().count("release download") == 2


def test_any_other_commit_is_built_from_its_own_source(github: GitHub) -> None:
    for ref in ("main", "unknown", ""):
        job = with_cargo(github)
        assert job.uses(INSTALL, ref) and is_installed(job), job.log
        assert "--locked --package plumbline --features aws" in job.log
        assert f"in {github.action}\n" in job.log
        assert job.used == ["actions/cache/restore", "actions/cache/save"]
    assert "release download" not in github.calls()


def test_a_release_without_this_platform_is_built(github: GitHub) -> None:
    for asset in github.release.iterdir():
        asset.rename(asset.with_name(f"other-{asset.name}"))
    job = with_cargo(github)
    assert job.uses(INSTALL) and is_installed(job) and "cargo +" in job.log, job.log


def test_an_archive_that_does_not_match_its_checksum_is_not_installed(github: GitHub) -> None:
    (archive,) = github.release.glob("*.tar.gz")
    archive.write_bytes(archive.read_bytes() + b"\0")
    job = with_cargo(github)
    assert not job.uses(INSTALL) and "does not match its checksum" in job.log
    assert not is_installed(job) and "cargo" not in job.log
