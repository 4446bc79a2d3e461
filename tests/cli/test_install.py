# SPDX-License-Identifier: GPL-2.0-only
"""make install, deb, rpm, dist and kselftest; the man page and the completion."""

import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from saved_results import BINARY, EVIDENCE, FORMAT_1, ROOT, vpmu


def output_of(*command, **options) -> str:
    return subprocess.check_output(list(map(str, command)), text=True, **options)


def make(*arguments, tree: Path = ROOT) -> None:
    output_of("make", "-C", tree, *arguments)


def release() -> str:
    return vpmu("--version").stdout.split()[1].partition("+")[0]


@pytest.fixture(scope="module", name="prefix")
def installed(tmp_path_factory) -> Path:
    stage = tmp_path_factory.mktemp("stage") / "with space"
    make("install", f"DESTDIR={stage}", "PREFIX=/opt/vpmu")
    return stage / "opt/vpmu"


def commands(*parent: str):
    """Each command below parent, as a tuple of words, with its --help."""
    usage, *blocks = vpmu(*parent, "--help").stdout.split("\n\n")
    if "COMMAND" in usage:
        listing = next(block for block in blocks if block.startswith("  "))
        for name in re.findall(r"^  (\S+)", listing, re.M):
            text = vpmu(*parent, name, "--help").stdout
            if not text.startswith(usage):  # else the parent's help covers it
                yield (*parent, name), text
                yield from commands(*parent, name)


def flags(help_text: str) -> set[str]:
    return set(re.findall(r"^ +(?:-\w, )?(--[\w-]+)", help_text, re.M))


def complete(prefix: Path, *words: str) -> set[str]:
    script = ('source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _vpmu_check "$1"; '
              'printf "%s\\n" "${COMPREPLY[@]}"')
    completion = prefix / "share/bash-completion/completions" / words[0]
    return set(output_of("bash", "-c", script, completion, *words, cwd=FORMAT_1.parent,
                         env={"PATH": f"{prefix}/bin:{os.environ['PATH']}"}).split())


def test_help_lists_every_option_that_the_source_accepts():
    table = (ROOT / "lib/cli/options.c").read_text()
    accepted = {f"--{name}" for name in re.findall(r'\[OPTION_\w+\] = { "([\w-]+)"', table)}
    assert "--require-pmu" in accepted
    assert accepted - {"--help"} <= set().union(*(flags(text) for _, text in commands()))


def test_the_man_page_has_every_command_and_flag(prefix):
    shown = subprocess.run(["man", "--warnings", "-l", prefix / "share/man/man1/vpmu-check.1"],
                           env=os.environ | {"MANWIDTH": "200", "LC_ALL": "C"}, text=True,
                           capture_output=True, check=True)
    assert shown.stderr == ""
    sections = dict(re.findall(r"^   (\S.*)\n((?:\n| {7}.*\n)+)", shown.stdout, re.M))
    helps = {" ".join(words): text for words, text in commands()}
    helps["vpmu-check-fleet"] = output_of(prefix / "bin/vpmu-check-fleet", "--help")
    assert {"compare", "report", "events lint"} <= helps.keys() == sections.keys()
    for name, text in helps.items():
        assert flags(text) <= flags(sections[name]), name


def test_completion_has_every_command_and_flag(prefix):
    for words, text in commands():
        assert words[-1] in complete(prefix, "vpmu-check", *words[:-1], "")
        assert complete(prefix, "vpmu-check", *words, "--") == flags(text) | {"--help"}


@pytest.mark.parametrize("words, offers", [
    (["vpmu-check", "--v"], {"--version"}),
    (["vpmu-check", "report", "--format", ""], {"text", "junit", "html", "ktap"}),
    (["vpmu-check", "compare", "--format", "=", "j"], {"json", "junit"}),
    (["vpmu-check", "report", "--strict", "result-f"], {FORMAT_1.name, EVIDENCE.name}),
    (["vpmu-check", "run", "--cpus", ""], {"all", "per-node"}),
    (["vpmu-check", "run", "-v", "count.instructions.gp0"], {"count.instructions.gp0"}),
    (["vpmu-check-fleet", "--fa"], {"--fanout"}),
    (["vpmu-check-fleet", "--format", "h"], {"html"}),
    (["vpmu-check-fleet", "--timeout", ""], set()),
])
def test_completion_of_values(prefix, words, offers):
    assert complete(prefix, *words) == offers


def test_uninstall_leaves_no_file(tmp_path):
    make("install", f"PREFIX={tmp_path}")
    output_of(tmp_path / "bin/vpmu-check-fleet", "--help")
    make("uninstall", f"PREFIX={tmp_path}")
    assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == []


def test_the_package_installs_and_runs_outside_the_checkout(tmp_path):
    make("deb")
    package = ROOT / f"build/vpmu-check_{release()}_amd64.deb"
    (tmp_path / "var/lib/dpkg").mkdir(parents=True)
    environment = {"PATH": f"{tmp_path}/usr/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
    output_of("dpkg", f"--root={tmp_path}", "--force-not-root", "--log=/dev/null", "--install",
              package, env=environment)
    compared = subprocess.run(["vpmu-check", "compare", FORMAT_1, FORMAT_1], cwd="/",
                              env=environment, capture_output=True, text=True)
    assert "8 unchanged" in compared.stdout
    assert "NODESET" in output_of("vpmu-check-fleet", "--help", cwd="/", env=environment)
    assert (tmp_path / "usr/share/man/man1/vpmu-check-fleet.1.gz").exists()


def test_the_rpm_has_what_install_gives_and_runs_outside_the_checkout(tmp_path):
    make("rpm")
    package = ROOT / f"build/vpmu-check-{release()}-1.x86_64.rpm"
    make("install", "PREFIX=/usr", f"DESTDIR={tmp_path}/installed")
    (tmp_path / "rpm").mkdir()
    output_of("sh", "-c", 'rpm2cpio "$0" | cpio -id --quiet', package, cwd=tmp_path / "rpm")
    packed, installed = ({str(path.relative_to(tmp_path / name)).removesuffix(".gz")
                          for path in (tmp_path / name).rglob("*") if path.exists()}
                         for name in ("rpm", "installed"))
    assert packed == installed
    assert "count." in output_of(tmp_path / "rpm/usr/bin/vpmu-check", "list", cwd="/")
    assert "NODESET" in output_of(tmp_path / "rpm/usr/bin/vpmu-check-fleet", "--help", cwd="/")
    assert "python" not in output_of("rpm", "--query", "--package", "--requires", package)


def test_the_installed_manual_links_only_to_what_is_installed(prefix):
    links = [(page, link) for page in (prefix / "share/doc").rglob("*.md")
             for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())]
    assert links and [(page.name, link) for page, link in links
                      if not (page.parent / link).exists()] == []


def test_the_tarball_repacks_itself_without_git(tmp_path):
    make("dist")
    name = f"vpmu-check-{release()}"
    tarball = f"build/{name}.tar.gz"
    with tarfile.open(ROOT / tarball) as archive:
        archive.extractall(tmp_path)
    tree = tmp_path / name
    assert os.access(tree / "scripts/fleet", os.X_OK) and not (tree / "build").exists()
    (tree / "results").mkdir(exist_ok=True)
    (tree / "results/mine.json").touch()
    make("dist", tree=tree)
    assert (tree / tarball).read_bytes() == (ROOT / tarball).read_bytes()


def test_kselftest_joins_an_existing_installation(tmp_path):
    (tmp_path / "kselftest-list.txt").write_text("kvm:other\n")
    for _ in range(2):
        make("kselftest", f"KSELFTEST_DIR={tmp_path}")
    assert output_of(tmp_path / "run_kselftest.sh", "--list").split() == [
        "kvm:other", "vpmu-check:vpmu_check.sh"]


@pytest.mark.parametrize("linux", ["6.12", pytest.param("newest", marks=pytest.mark.slow)])
def test_the_kselftest_runner_of_each_tree_starts_the_suite(tmp_path, linux):
    output_of(ROOT / "packaging/make-kselftest", BINARY, tmp_path,
              env={**os.environ, "LINUX": linux})
    done = subprocess.run([tmp_path / "run_kselftest.sh"], capture_output=True, text=True,
                          env={**os.environ, "KSELFTEST_VPMU_CHECK_SH_ARGS": "--help"})
    assert (done.returncode, done.stderr) == (0, "")
    assert "# Usage: vpmu-check run" in done.stdout and "\nok 1 selftests" in done.stdout


@pytest.mark.slow
def test_a_clone_builds_installs_and_outlives_its_checkout(tmp_path):
    output_of("git", "clone", "--quiet", ROOT.as_uri(), tmp_path / "clone")
    make(f"-j{os.cpu_count()}", "install", f"PREFIX={tmp_path}", tree=tmp_path / "clone")
    shutil.rmtree(tmp_path / "clone")
    environment = {"PATH": f"{tmp_path}/bin:/usr/bin:/bin"}
    assert "count." in output_of("vpmu-check", "list", cwd="/", env=environment)
    assert "NODESET" in output_of("vpmu-check-fleet", "--help", cwd="/", env=environment)
