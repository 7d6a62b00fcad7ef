import ctypes.util
import os
import re

import pytest


@pytest.mark.parametrize("command", ["", "stats", "sum", "norm", "dot", "compare", "eval", "devices", "bench"])
def test_help_has_examples(host, command):
    assert f"Examples:\n  vexact {command}" in host.text(*command.split(), "--help")


def test_version(host):
    assert re.fullmatch(r"vexact \d+\.\d+\.\d+\n", host.text("--version"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "needed: stats"),
        ("statistics", "statistics"),
        ("dot a.npy", "B is required"),
        ("sum absent.npy", "absent.npy: cannot open it: No such file"),
        ("sum .", "the folder has no .safetensors"),
        ("sum --as i32", "--as needs f16, bf16, f32 or f64"),
        ("sum --threads two", "--threads needs a whole number"),
        ("compare a b --rtol -1", "--rtol needs a number of 0 or more"),
        ("sum --device cuda:99", "GPU"),
        ("sum --device tpu", "tpu"),
        ("sum --raw f8", "--raw cannot be"),
        ("sum --delimiter ab", "--delimiter cannot be"),
        ("sum --header --no-header", "contradict"),
        ("dot - -", "standard input can be only one"),
        ("sum --all", "it has none"),
        ("norm --ddof 1", "--ddof"),
        ("eval 1 --json -o /dev/null", "give one of them"),
        ("words heads --json -o /dev/null", "give one of them"),
    ],
)
def test_mistakes_get_one_line(host, arguments, message):
    assert message.lower() in host.error(*arguments.split(), stdin=b"1\n").lower()


def test_table_options_reach_the_reader(host):
    text = b"junk 1\nn|r\n% note\n1.336|-99\n4|0,5|x\nend\n"
    options = "--skip-rows 1 --delimiter | --thousands . --missing -99 --missing x --comment % --ragged --skip-footer 1"
    n, r = host.json("stats", *options.split(), stdin=text)["arrays"]
    assert (n["sum"], r["sum"], r["skipped"]) == (1340, 0.5, 1)


def test_the_table_says_what_was_detected(host):
    lines = host.text("stats", stdin=b"Rain\n\nday;mm\nMo;1,5\nTu;2,5\n").splitlines()
    assert lines[1].split()[:9] == ["mm", "f64", "(2,)", "2", "0", "4", "2", "0.25", "0.5"]
    assert lines[3] == "ddof 0; semicolon-separated, decimal comma, header on line 3, 1 title row"
    assert lines[4] == '"day": unsupported type text'


def test_a_text_column_with_numbers_in_it_says_why_it_is_text(host):
    assert '"n.d." on line 2 is not a number; --missing' in host.text("stats", stdin=b"a,b\n1,n.d.\n2,n.d.\n3,4\n")


def test_devices_lists_the_cpu_and_a_gpu_or_a_reason(host):
    report = host.json("devices")
    assert report["devices"][0]["name"] == "cpu"
    assert (len(report["devices"]) == 1) == bool(report["no_gpu"])
    assert "cuda" in host.text("devices")


def test_devices_says_which_blas_is_in_use(host):
    def environment(use):
        return {"env": os.environ | {"VEXACT_BLAS": use, "OPENBLAS_NUM_THREADS": "1"}}

    assert host.json("devices", **environment("never"))["devices"][0]["blas"] is None
    assert "VEXACT_BLAS is 'yes'" in host.error("devices", **environment("yes"))
    if not ctypes.util.find_library("openblas"):
        pytest.skip("OpenBLAS is not installed")
    assert "OpenBLAS 0." in host.text("devices", **environment("always"))


def test_bench_puts_a_plain_read_beside_each_operation(vexact):
    results = vexact.json("bench", "--size", 4096)["results"]
    assert {"sum", "dot", "norm", "stats", "compare"} <= {row["operation"] for row in results}
    assert all(row["gb_per_second"] > 0 and row["plain_read_gb_per_second"] > 0 for row in results)
