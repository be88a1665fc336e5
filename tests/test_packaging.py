"""The product works once installed, away from the checkout."""

import json
import os
import shutil
import site
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = {"recsys": "recsys", "cli": "recsys/cli", "sql": "recsys/sql", "warehouse": "recsys/warehouse"}
PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check")
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir")


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def copy_source(target):
    """Copy the working tree, so that uncommitted work is tested and stale build output is not."""
    for folder in PACKAGES:
        shutil.copytree(ROOT / folder, target / folder, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for pattern in ("pyproject.toml", ".gitignore", "README*", "LICENSE*"):
        for path in ROOT.glob(pattern):
            shutil.copy(path, target)
    return target


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, copy_source(folder / "source"))
    return next(folder.glob("*.whl"))


@pytest.fixture
def git_url(tmp_path):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    source = copy_source(tmp_path / "source")
    git = ("git", "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message", "Snapshot")
    return f"git+{source.as_uri()}"


def test_the_wheel_holds_every_source_file_under_one_name(wheel, tmp_path):
    source = copy_source(tmp_path)
    expected = {
        f"{package}/{path.relative_to(source / folder).as_posix()}"
        for folder, package in PACKAGES.items()
        for path in (source / folder).rglob("*")
        if path.is_file() and path.suffix != ".md"
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def test_the_package_works_in_a_clone_whose_own_folder_hides_the_installed_copy(wheel, tmp_path):
    target, clone = tmp_path / "installed", copy_source(tmp_path / "clone")
    run(*PIP, "install", *OFFLINE, "--target", target, wheel)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(target), *site.getsitepackages()])}
    program = """
import recsys
from recsys import Recsys
from recsys.warehouse.datasets import synthetic
from pathlib import Path
synthetic.generate(Path("log"), users=20, items=50, events=300)
print(recsys.__file__, Recsys().build_features("log/events.csv")["users"], sep="\\n")
"""
    location, users = run(sys.executable, "-S", "-c", program, cwd=clone, env=environment).splitlines()
    assert Path(location).is_relative_to(clone)
    assert users == "20"


@pytest.mark.parametrize("origin", ["wheel", "git_url"])
def test_an_installed_copy_runs_the_main_job(origin, request, tmp_path):
    target = tmp_path / "installed"
    run(*PIP, "install", *OFFLINE, "--target", target, request.getfixturevalue(origin))
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(target), *site.getsitepackages()]),
        "RECSYS_WAREHOUSE": str(tmp_path / "store"),
    }

    def python(*arguments):
        # -S skips .pth files, through which an editable install would supply whatever the copy lacks.
        return run(sys.executable, "-S", *arguments, cwd=tmp_path, env=environment)

    location = python("-c", "import recsys.cli; print(recsys.cli.__file__)")
    assert Path(location.strip()).is_relative_to(target)

    recsys = target / "bin" / "recsys"
    python(recsys, "generate", "data", "--layout", "movielens", "--users", "100", "--events", "4000")
    python(recsys, "build-features", "data")
    python(recsys, "train", "--preset", "classic")
    rows = json.loads(python(recsys, "recommend", "--user", "1", "-k", "5", "--format", "json"))
    assert [(row["user_id"], row["rank"]) for row in rows] == [("1", rank) for rank in range(1, 6)]
    assert all(row["title"].startswith("Synthetic ") for row in rows)


@pytest.mark.parametrize("platform", ["aarch64-apple-darwin", "x86_64-manylinux_2_28"])
def test_the_dependencies_have_builds_for(platform):
    extras = [f"--extra={extra}" for extra in ("databases", "mf", "ray", "serve")]
    target = [f"--python-platform={platform}", "--python-version=3.14", "--only-binary=:all:"]
    command = [sys.executable, "-m", "uv", "pip", "compile", ROOT / "pyproject.toml", *extras, *target]
    assert "tensorflow==" in run(*command, env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"})
