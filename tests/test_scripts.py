"""scripts/build and scripts/install-deps, on a minimal project and with mock system tools."""

import os
import shutil
from pathlib import Path

import pytest
from harness import TESTS, execute

SCRIPTS = TESTS.parent / "scripts"
CONFIGURE_AC = """
AC_INIT([example], [1])
AM_INIT_AUTOMAKE([foreign])
AC_ARG_VAR([MPICC], [MPI's compiler])
AC_CHECK_PROG([MPICC], [mock-mpicc], [mock-mpicc], [false])
AC_SUBST([CC], [true])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
"""
MAKEFILE_AM = """
CLEANFILES = product
all-local: product
product: Makefile
\techo "$(prefix) $$($(MPICC) -show)" >$@
"""


def write_command(name, script):
    Path("bin").mkdir(exist_ok=True)
    Path("bin", name).write_text(f"#!/bin/sh\n{script}\n")
    Path("bin", name).chmod(0o755)


def run_script(*command, **options):
    environment = {"PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}", "MAKEFLAGS": ""}
    return execute(*command, env=environment, **options)


def build_product():
    run_script("scripts/build")
    return Path("build/product").read_text().split()


def test_build_follows_what_is_installed_and_keeps_the_options(monkeypatch):
    monkeypatch.delenv("MPICC", raising=False)
    shutil.copytree(SCRIPTS, "scripts")
    Path("m4").mkdir()
    Path("configure.ac").write_text(CONFIGURE_AC)
    Path("Makefile.am").write_text(MAKEFILE_AM)
    run_script("scripts/configure-directory", "build", "--prefix=/chosen")
    assert build_product() == ["/chosen"]

    write_command("mock-mpicc", "echo mpich")
    assert build_product() == ["/chosen", "mpich"]
    build_time = Path("build/product").stat().st_mtime_ns
    build_product()
    assert Path("build/product").stat().st_mtime_ns == build_time

    write_command("mock-mpicc", "echo openmpi")
    assert build_product() == ["/chosen", "openmpi"]

    # As an interrupted autoreconf leaves it.
    Path("Makefile.in").unlink()
    Path("build/Makefile").unlink()
    assert build_product() == ["/chosen", "openmpi"]


@pytest.fixture
def install_test_packages():
    """Runs a copy of install-deps --tests whose system paths are in the working directory."""
    Path("init.d").mkdir()
    Path("init.d/nginx").touch()
    Path("install-deps").write_text(
        (SCRIPTS / "install-deps").read_text().replace("/etc/init.d", "./init.d")
        .replace("/usr/sbin/policy-rc.d", "./policy"))
    write_command("id", "echo 0")
    write_command("dpkg-query", "exit 1")
    write_command("update-rc.d", 'echo "$@" >>log')

    def install(unavailable_package, **options):
        write_command("apt-get", f"""
            for package; do [ $package != {unavailable_package} ] || exit 100; done
            for package; do
                case $package in nginx-light | postgresql | slurmd)
                    service=${{package%-light}}
                    touch init.d/$service
                    if ./policy --quiet $service.service start; then echo $service start >>log; fi
                esac
            done""")
        return run_script("sh", "install-deps", "--tests", **options)

    return install


def test_new_services_neither_start_nor_stay_enabled(install_test_packages):
    install_test_packages("none")
    assert Path("log").read_text().splitlines() == [
        "nginx start", "postgresql disable", "slurmd disable"]
    assert not Path("policy").exists()


def test_unavailable_slurm_is_no_failure(install_test_packages):
    assert "Slurm tests will be skipped" in install_test_packages("slurmd").stderr


def test_unavailable_required_package_is_a_failure(install_test_packages):
    install_test_packages("bison", status=100)
    assert not Path("policy").exists()
