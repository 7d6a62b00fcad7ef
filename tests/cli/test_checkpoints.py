"""8-bit floats, shards, gzip, and the reports on whole checkpoints."""

import gzip
import json
import math
from fractions import Fraction

import numpy as np
import pytest

INDEX = "model/model.safetensors.index.json"
TENSORS = {
    "h.0.weight": ("F32", np.float32([[3, 0], [0, -4]])),
    "h.0.attn.bias": ("F32", np.float32([99])),
    "h.1.weight": ("BF16", np.uint16([0x4140])),
    "steps": ("I64", np.int64([1000])),
    "h.10.weight": ("F8_E4M3", np.uint8([0, 0])),
}


def save_shards(host, tensors=TENSORS, index=True):
    (host.folder / "model").mkdir(exist_ok=True)
    parts = (len(tensors) + 1) // 2
    homes = {name: f"model-{i // 2 + 1:05}-of-{parts:05}" for i, name in enumerate(tensors)}
    for home in set(homes.values()):
        host.safetensors(f"model/{home}", {name: each for name, each in tensors.items() if homes[name] == home})
    homes = {name: f"{home}.safetensors" for name, home in sorted(homes.items())}
    if index:
        host.file(INDEX, json.dumps({"metadata": {"total_size": 1}, "weight_map": homes}, indent=2).encode())
    return homes


def fp8_value(bits, fraction_bits):
    """From the definition in the OCP 8-bit floating point specification."""
    sign, (exponent, fraction) = (-1.0 if bits > 127 else 1.0), divmod(bits & 127, 1 << fraction_bits)
    if bits & 127 == 127 or (fraction_bits == 2 and exponent == 31):
        return sign * math.inf if fraction == 0 else math.nan
    bias = 2 ** (6 - fraction_bits) - 1
    return sign * (fraction / 2**fraction_bits + (exponent > 0)) * 2.0 ** (max(exponent, 1) - bias)


@pytest.mark.parametrize(("dtype", "fraction_bits"), [("F8_E4M3", 3), ("F8_E5M2", 2)])
def test_all_256_values(host, dtype, fraction_bits):
    want = np.float32([fp8_value(bits, fraction_bits) for bits in range(256)])
    file = host.safetensors("x", {"x": (dtype, np.arange(256, dtype="u1"))})
    printed = np.float32(host.text("eval", "x", f"x={file}").split())
    assert list(map(repr, printed)) == list(map(repr, want))
    host.run("compare", file, host.npy("wide", want))
    (row,) = host.json("stats", file, "--skip-nan")["arrays"]
    assert (row["dtype"], row["nans"], row["infinities"]) == (dtype.lower(), np.isnan(want).sum(), np.isinf(want).sum())
    assert (float(row["max"]), row["argmin"]) == (np.nanmax(want), np.nanargmin(want))
    assert f"no {dtype.lower()}" in host.error("eval", "x", f"x={file}", "-o", "out.npy")


def test_a_cast_to_fp8_is_checked_in_its_own_steps(host):
    wide = host.npy("wide", [17, 19, 464, 2.0**-10, -1.1], "f4")
    for last, ulps in ((0xB9, 0), (0xB8, 1)):
        file = host.file("x.bin", bytes([0x58, 0x5A, 0x7E, 0, last]))
        report = host.json("compare", file, wide, "--raw", "f8_e4m3", "--max-ulps", 0, status=ulps)
        assert report["arrays"][0]["max_ulps"] == ulps


@pytest.mark.parametrize(("path", "index"), [("model", True), ("model/", False), (INDEX, True)])
def test_shards_give_what_one_file_gives(host, path, index):
    save_shards(host, index=index)
    host.file("model/config.json", b"{}")
    host.file("model/._model.safetensors", b"junk")
    single = host.safetensors("single", TENSORS)
    for command in (["stats"], ["stats", "--all", "--histogram"], ["norm", "--all"]):
        assert host.json(*command, path, "--strict") == host.json(*command, single)
    host.run("compare", path, single, "--bitwise", "--strict")
    assert host.text("sum", f"{path}:h.1.weight") == "12\n"


def test_a_model_hubs_links_are_followed(host):
    for number, shard in enumerate(set(save_shards(host).values())):
        (host.folder / "model" / shard).rename(host.folder / f"blob{number}")
        (host.folder / "model" / shard).symlink_to(f"../blob{number}")
    assert host.text("norm", "model", "--all", "--ignore", "*.bias") == "13\n"


def test_a_folder_of_arrays_is_in_the_order_of_their_numbers(host):
    (host.folder / "dump/old").mkdir(parents=True)
    for name in ("layer10-of-12", "layer2", "old/layer1"):
        host.npy(f"dump/{name}", [1.0])
    report = host.json("stats", "dump")
    assert [row["name"] for row in report["arrays"]] == ["layer2", "layer10-of-12"]
    assert report["notes"] == ['dump: left out the arrays in "old"']


def test_what_an_index_does_not_cover_is_noted(host):
    homes = save_shards(host)
    del homes["steps"]
    host.file(INDEX, json.dumps({"weight_map": homes}).encode())
    host.safetensors("model/consolidated", TENSORS)
    first, second = host.json("stats", "model")["notes"]
    assert ('also read "steps"' in first, 'left out the arrays in "consolidated.safetensors"' in second) == (True, True)


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("part", [1, 2, 3])
def test_a_missing_shard_is_named(host, index, part):
    save_shards(host, index=index)
    (host.folder / "model" / (shard := f"model-0000{part}-of-00003.safetensors")).unlink()
    assert f'model: the shard "{shard}" is missing' in host.error("norm", "model", "--all")


@pytest.mark.parametrize(
    ("weight_map", "message"),
    [
        ('{"x": "a.safetensors", "y": "b.safetensors"}', '"x" is named in two shards, "a.safetensors" and "b.saf'),
        ('{"y": "a.safetensors", "y": "b.safetensors"}', '"y" is named in two shards, "a.safetensors" and "b.saf'),
        ('{"y": "a.safetensors"}', 'puts "y" in "a.safetensors", which does not have it'),
        ('{"x": "../out.safetensors"}', 'the shard "../out.safetensors" of "x" is outside the index\'s folder'),
        ('{"x": "sub/../../out.safetensors"}', "outside the index's folder"),
        ('{"x": "FOLDER/out.safetensors"}', "outside the index's folder"),
        ('{"x": "model.safetensors.index.json"}', "a shard must be"),
        ('{"x": "."}', 'the shard "." is missing'),
        ('{"x": ""}', 'no file name for "x"'),
        ('{"x": ["a.safetensors"]}', 'no file name for "x"'),
        ("[]", "not an object"),
        ("{}", "no weight_map that names a tensor"),
        ('{"x": "a.safetensors",}', "not valid JSON"),
        ('{}, "metadata": ' + "[" * 40 + "]" * 40, "nesting is past the limit"),
    ],
)
def test_a_bad_index_is_named(host, weight_map, message):
    (host.folder / "model").mkdir()
    one = "F32", np.ones(1, "f4")
    for name, tensors in (("model/a", {"x": one}), ("model/b", {"x": one, "y": one}), ("out", {"x": one})):
        host.safetensors(name, tensors)
    host.file(INDEX, f'{{"weight_map": {weight_map}}}'.replace("FOLDER", str(host.folder)).encode())
    assert message in host.error("stats", INDEX)


def test_two_indices_are_ambiguous(host):
    save_shards(host)
    host.file("model/model.safetensors.index.fp16.json", (host.folder / INDEX).read_bytes())
    assert "several indices" in host.error("stats", "model")
    host.run("stats", "model/model.safetensors.index.fp16.json", "--strict")


def test_ignore_and_only_take_globs(host):
    def names(file, *options):
        return [row["name"] for row in host.json("stats", file, *options, "--strict")["arrays"]]

    file = host.safetensors("x", TENSORS)
    assert names(file, "--only", "h.?.*", "--ignore", "*bias") == ["h.0.weight", "h.1.weight"]
    assert names(file, "--only", "steps", "--only", "h.1[0-9].*") == ["steps", "h.10.weight"]
    assert names(host.file("t.csv", b"m[g],mg\n1,2\n"), "--ignore", "m[g]") == ["mg"]
    assert '--only "g.*" matches nothing; it has "h.0.weight"' in host.error("compare", file, file, "--only", "g.*")
    assert host.json("sum", file, "--only", "steps", "--only", "g")["notes"] == ['--only "g" matches nothing']
    host.run("compare", file, host.npy("bare", [12.0]), "--only", "h.1.*", "--strict")


def test_an_error_lists_only_the_first_few_arrays(host):
    message = host.error("sum", host.npz("x", **{f"w{i}": np.ones(1) for i in range(300)}))
    assert message.endswith('"w6", "w7" and 292 more')


def test_stats_counts_and_names_what_is_not_finite(vexact):
    file = vexact.npz(
        "x", fine=np.ones(3), bad=np.array([[1, math.nan], [-math.inf, math.nan]]), big=np.array([math.inf])
    )
    for options in ([], ["--skip-nan"], ["--chunk-bytes", 8]):
        report = vexact.json("stats", file, *options)
        assert [(row["nans"], row["infinities"]) for row in report["arrays"]] == [(0, 0), (2, 1), (0, 1)]
    done = vexact.run("stats", file, "--all", "--fail-on-nonfinite", "--json", status=1)
    assert done.stderr.decode().splitlines() == [
        'vexact: not finite: "bad" has 2 NaNs and 1 infinity',
        'vexact: not finite: "big" has 0 NaNs and 1 infinity',
    ]
    report = json.loads(done.stdout)
    assert (report["nonfinite"], report["arrays"][0]["nans"], report["arrays"][0]["infinities"]) == (
        ["bad", "big"],
        2,
        2,
    )


@pytest.mark.parametrize("options", [[], ["--keep-nan"], ["--skip-nan"], ["--axis", 0], ["--all"]])
def test_a_nan_cell_is_not_finite_and_a_missing_one_is_neither(host, options):
    host.run("stats", "--fail-on-nonfinite", *options, stdin=b"loss\n1.5\nNA\n")
    (row,) = host.json("stats", "--fail-on-nonfinite", *options, stdin=b"loss\n1.5\nNA\nnan\ninf\n", status=1)["arrays"]
    assert (row["nans"], row["infinities"]) == (1, 1)


def test_with_all_an_index_names_its_tensor(host):
    file = host.safetensors("x", TENSORS)
    (row,) = host.json("stats", file, "--all", "--ignore", "*.bias")["arrays"]
    assert [row[f"argmax{key}"] for key in ("", "_name", "_index")] == [4, "h.1.weight", 0]
    assert "min at h.0.weight[1, 1]\nmax at h.0.attn.bias[0]\n" in host.text("stats", file, "--all")


def two_runs(host):
    expected = {f"h.{i}": np.float32([i, 1]) for i in (1, 10, 2, 3)}
    actual = expected | {"h.10": np.float32([10, 2]), "h.2": np.float32([2, 1.5]), "h.3": np.float32([3, 99])}
    return host.npz("a", **actual), host.npz("e", **dict(reversed(expected.items())))


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ("", "h.3 h.2 h.10 h.1"),
        ("--order file", "h.1 h.10 h.2 h.3"),
        ("--order name", "h.1 h.2 h.3 h.10"),
        ("--first", "h.10"),
        ("--first --order name", "h.2"),
        ("--first --atol 1", "h.3"),
    ],
)
def test_the_order_of_a_comparison(host, options, names):
    report = host.json("compare", *two_runs(host), *options.split(), status=1)
    assert [array["name"] for array in report["arrays"]] == names.split()


def test_first_reads_no_further(host):
    actual, expected = two_runs(host)
    data = (host.folder / actual).read_bytes()
    host.file(actual, data.replace(np.float32([3, 99]).tobytes(), bytes(8)))
    assert "CRC" in host.error("compare", actual, expected)
    assert host.text("compare", actual, expected, "--first", status=1).startswith("different: first at h.10, after 1 ")
    assert host.text("compare", expected, expected, "--first") == "equal: 4 of 4 arrays match\n"


@pytest.mark.parametrize("options", [[], ["--chunk-bytes", 8]])
def test_the_summary_is_the_error_of_one_long_vector(host, options):
    error = math.sqrt(Fraction(1) + Fraction(1, 4) + 98**2) / math.sqrt(1 + 100 + 4 + 9 + 4)
    files = two_runs(host)
    assert host.text("compare", *files, "--summary", *options, status=1) == (
        f"different: 1 of 4 arrays match; relative L2 error {error}\n"
    )
    report = host.json("compare", *files, "--summary", "--atol", 100, *options)
    assert (report["equal"], report["matching"], report["relative_l2"], "arrays" in report) == (True, 4, error, False)


@pytest.mark.parametrize("options", [[], ["--chunk-bytes", 8]])
def test_bitwise(host, options):
    bits = np.uint32([0x7FC00001, 0, 0x7FC00000, 0x7F800001])
    actual, expected = (
        host.npy("a", bits.view("f4")),
        host.npy("e", (bits ^ np.uint32([0, 2**31, 1, 2**22])).view("f4")),
    )
    host.run("compare", actual, expected, *options)
    host.run("compare", actual, actual, "--bitwise", *options)
    (array,) = host.json("compare", actual, expected, "--bitwise", *options, status=1)["arrays"]
    assert (array["mismatches"], array["first_mismatch"], array["relative_l2"]) == (3, 1, 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--bitwise --rtol 1", "does not go with"),
        ("--order best", "--order needs"),
        ("--first --order worst", "--first needs"),
    ],
)
def test_options_that_contradict(host, options, message):
    assert message in host.error("compare", "a", "b", *options.split())


def test_gzip_holds_any_format(host):
    x = np.arange(6.0).reshape(2, 3)
    for file, *options in (
        [host.npy("x", np.asfortranarray(x))],
        [host.npz("x", x=x)],
        [host.safetensors("x", {"x": ("F64", x)})],
        [host.file("x.csv", b"x\n0\n1\n2\n3\n4\n5.0\n")],
        [host.file("x.bin", x.tobytes()), "--raw", "f64"],
    ):
        data = (host.folder / file).read_bytes()
        packed = host.file(f"{file}.gz", gzip.compress(data[:9]) + gzip.compress(data[9:]))
        assert host.json("stats", packed, "--histogram", *options) == host.json("stats", file, "--histogram", *options)
        assert host.text("sum", packed, *options) == "15\n"
    assert host.text("sum", stdin=gzip.compress(b"1\n2\n")) == "3\n"


def test_damaged_gzip_gives_no_result(host):
    packed = gzip.compress((host.folder / host.npy("x", np.arange(999.0))).read_bytes())
    for data, message in (
        (packed[:-1], "truncated"),
        (packed[:-8] + bytes(4) + packed[-4:], "damaged gzip data: incorrect data check"),
        (packed + b"junk", "damaged gzip data"),
        (gzip.compress(packed), "gzip twice"),
        (gzip.compress(b""), "empty"),
    ):
        assert message in host.error("sum", host.file("x.npy.gz", data))


@pytest.mark.parametrize(
    ("code", "dtype", "bits"), [("<V2", "bf16", b"\x40\x40"), ("<V1", "f8_e4m3", b"\x44"), ("<f1", "f8_e5m2", b"\x42")]
)
def test_raw_names_the_type_that_numpy_left_out(host, code, dtype, bits):
    x = np.frombuffer(bits * 6, f"V{len(bits)}").reshape(2, 3)
    data = (host.folder / host.npy("x", x)).read_bytes().replace(f"|V{len(bits)}".encode(), code.encode())
    assert f"--raw {dtype}" in host.error("sum", host.file("x.npy", data))
    for file in ("x.npy", "-", host.npz("x", x=x)):
        assert host.json("sum", file, "--raw", dtype, "--axis", 1, stdin=data) == {"value": [9, 9], "shape": [2]}
    assert "unsupported type" in host.error("sum", "x.npy", "--raw", "f32")
