"""Runs the examples as a user does, and checks what they write against their twins in NumPy and SciPy."""

import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.io.wavfile

import spry_ctypes as spry

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "benches"))

import twins  # noqa: E402
from twins import fm_receiver, inputs, logmel, poisson, radar  # noqa: E402

NUMPY = twins.namespace()
DATA = os.environ.get("SPRY_TEST_DATA")
needs_data = pytest.mark.skipif(not DATA, reason="SPRY_TEST_DATA is not set")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(name, *arguments, status=0, stdin=b""):
    program = ROOT / "build" / ("go" if name == "logmel" else "examples") / name
    done = subprocess.run([program, *map(str, arguments)], input=stdin, capture_output=True)
    assert done.returncode == status, done.stderr
    return done


def refuses(name, *arguments, cause):
    assert cause in run(name, *arguments, status=1).stderr.decode()


def picture(path):
    return (pytest.importorskip("matplotlib.image").imread(path) * 255).round()


def written(name, array):
    array.tofile(name)
    return name


def test_the_spectrogram_of_the_sweep_is_a_rising_line_and_compiles_once():
    assert f"device: {spry.Stream().device}" in run("spectrogram").stdout.decode()
    # The frequency rises from 0 to half the sample rate over 160,000 samples.
    bins = (256 * (np.arange(624) * 256 + 256) / 160000).round()
    assert abs(256 - picture("spectrogram.png").argmax(0) - bins).max() <= 1
    assert run("spectrogram").stdout.decode().count(" 0 kernels compiled") == 2


@needs_data
def test_the_spectrogram_of_speech_matches_scipy():
    run("spectrogram", "speech.PNG", f"{DATA}/speech.s16")
    decibels = np.fromfile(f"{DATA}/spectrogram.f32", "float32").reshape(-1, 257)
    np.testing.assert_allclose(picture("speech.PNG") + 0.5, ((decibels.T[::-1] + 60) * 2.55).clip(0, 255), atol=0.65)


def test_the_spectrogram_names_what_is_wrong_with_its_input():
    zeros = np.zeros(4096, "uint8")
    for source, cause in {
        "absent.s16": "absent.s16: No such file",
        ".": "not a regular file",
        written("short.s16", zeros[:1022]): "511 samples",
        written("odd.s16", zeros[1:]): "odd number of bytes",
        written("sound.wav", np.frombuffer(b"RIFF" * 999, "uint8")): "WAV",
    }.items():
        refuses("spectrogram", "refused.png", source, cause=cause)


@pytest.mark.parametrize("name", ["spectrogram", "radar", "fm_receiver", "logmel"])
def test_an_input_in_the_place_of_the_output_is_not_overwritten(name):
    refuses(name, written("input.raw", np.zeros(4096, "uint8")), cause="would be overwritten")
    assert os.path.getsize("input.raw") == 4096


def detections(done):
    return np.loadtxt(io.BytesIO(done.stdout), delimiter=",", skiprows=1)


def test_the_radar_matches_its_twin():
    scene = inputs.radar_scene(2)
    listed = detections(run("radar", "map.png", written("pulses.cf32", scene)))
    power, places = radar.detect(NUMPY, scene.astype("complex128"), inputs.chirp())
    np.testing.assert_array_equal(listed[:, :3], places)
    assert {(40, 2), (64, 3097), (90, 8999)} <= set(map(tuple, places[:, 1:]))
    np.testing.assert_allclose(listed[:, 3], 10 * np.log10(power[tuple(places.T)]), atol=0.01)
    grey = (50 * np.log10(power[0].reshape(128, -1, 9).max(-1)) - 250).clip(0, 255).repeat(4, 0)
    np.testing.assert_allclose(picture("map.png") + 0.5, grey, atol=0.6)
    refuses("radar", "map.png", written("short.cf32", scene[0, 1:]), cause="expected channels of 9216000")


def test_the_radar_finds_its_own_targets_and_not_the_clutter():
    listed = detections(run("radar"))
    for channel in range(16):
        found = {tuple(row) for row in listed[listed[:, 0] == channel, 1:3]}
        assert {(30, 1500), (70, 4200), (100, 7000)} <= found and len(found) < 20
    assert abs(listed[:, 2] - 3000).min() > 10


@pytest.mark.parametrize("count", [2 * fm_receiver.BLOCK + 1001, fm_receiver.BLOCK, 7, 0])
def test_the_receiver_in_blocks_matches_its_twin_on_the_whole_signal(count):
    signal = inputs.fm_signal(count)
    audio = np.frombuffer(run("fm_receiver", "-", "-", stdin=signal.tobytes()).stdout, "int16")
    assert len(audio) == -(-count // 50)
    if count:
        # While the first filter fills, its output is too near 0 for its angle to mean anything.
        np.testing.assert_allclose(audio[60:], fm_receiver.Receiver(NUMPY).receive(signal)[60:], atol=1)


def test_the_receiver_plays_its_own_rising_tone():
    run("fm_receiver")
    tenths = np.fromfile("audio.s16", "int16")[:96000].reshape(20, -1)
    np.testing.assert_allclose(abs(np.fft.rfft(tenths)).argmax(1) * 10, np.arange(20) * 100 + 50, atol=50)
    refuses("fm_receiver", "audio.s16", "absent.cu8", cause="absent.cu8: No such file")
    assert os.path.getsize("audio.s16") > 2 * 96000


def check_potential(path, side):
    u, f = np.fromfile(path).reshape(side, side), inputs.charges(side)
    np.testing.assert_allclose(u, poisson.solve_poisson(NUMPY, f, 1e-8), atol=1e-7)
    assert np.linalg.norm(NUMPY.ndimage.laplace(u, mode="constant") + f) <= 2e-8 * np.linalg.norm(f)


@pytest.mark.parametrize("side", [1, 75, 512])
def test_conjugate_gradients_match_their_twin(side):
    run("poisson", side, "u.f64")
    check_potential("u.f64", side)
    refuses("poisson", "12x", cause="expected a number from 1")


# For Open MPI: stay on this machine, and allow root and more ranks than cores. One process cannot always read another's
# page-locked memory. Other MPIs ignore these.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1", "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader", "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_mpi_yield_when_idle": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe", "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
}  # fmt: skip


def test_conjugate_gradients_across_ranks():
    program, device = ROOT / "build/examples/mpi_poisson", spry.Stream().device
    if not (os.environ.get("CI") or (shutil.which("mpirun") and program.exists())):
        pytest.skip("needs mpicxx and mpirun")
    ranks = 4 if device == "cpu" else 2
    command = ["mpirun", "-n", str(ranks), program, "75", "u.f64"]
    done = subprocess.run(command, env=os.environ | OPEN_MPI, stdout=subprocess.PIPE, text=True, check=True)
    assert f"{ranks} ranks on {device}" in done.stdout
    check_potential("u.f64", 75)


def features(rate, sound):
    scipy.io.wavfile.write("sound.wav", rate, sound)
    run("logmel", "features.f32", "sound.wav")
    return np.fromfile("features.f32", "float32").reshape(logmel.BANDS, -1)


@pytest.mark.parametrize(("rate", "count"), [(16000, 160), (16000, 500_001), (44100, 30_000), (8000, 4321)])
def test_log_mel_at_any_length_and_rate_matches_its_twin(rate, count):
    sound = np.random.default_rng(count).uniform(-0.5, 0.5, count).astype("float32")
    sound[count // 2 : count * 3 // 4] = 0
    want = logmel.log_mel(NUMPY, sound.astype(float), rate, logmel.mel_filters(NUMPY), np.hanning(401)[:-1])
    np.testing.assert_allclose(features(rate, sound), want, atol=2e-4)


@needs_data
def test_log_mel_of_speech_matches_transformers():
    rate, speech = scipy.io.wavfile.read(f"{DATA}/speech.wav")
    want = np.fromfile(f"{DATA}/log_mel.f32", "float32").reshape(logmel.BANDS, -1)
    np.testing.assert_allclose(features(rate, np.pad(speech, (0, 30 * rate - len(speech)))), want, atol=2e-4)


def test_log_mel_draws_its_own_sweep_and_names_what_is_wrong():
    run("logmel")
    brightest = picture("logmel.png").argmax(0)
    assert len(brightest) == 500 and (np.diff(brightest[5:480:25]) < 0).all()
    scipy.io.wavfile.write("short.wav", 44100, np.zeros(440, "int16"))
    refuses("logmel", "out.f32", "short.wav", cause="less than one frame")
    refuses("logmel", "out.f32", "absent.wav", cause="no such file")


def lines_of_code(path):
    text = re.sub(r'""".*?"""|^import \(.*?\)', "", (ROOT / path).read_text(), flags=re.DOTALL | re.MULTILINE)
    return len(re.findall(r"^\s*(?!//|#|import |from |package )\S", text, re.MULTILINE))


@pytest.mark.parametrize(("twin", "example"), {
    "radar": "examples/radar.hpp", "poisson": "examples/poisson.hpp",
    "search": "go-bindings/examples/internal/corpus/nearest.go",
    "logmel": "go-bindings/examples/internal/whisper/features.go",
}.items())  # fmt: skip
def test_an_example_is_about_as_short_as_its_twin(twin, example):
    assert 0 < lines_of_code(example) <= 1.5 * lines_of_code(f"benches/twins/{twin}.py")
