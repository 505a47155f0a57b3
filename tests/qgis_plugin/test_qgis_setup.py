import ast
import io
import json
import sys
import zipfile
from pathlib import Path

import pytest

from archclust import __version__
from archclust.cli import qgis_setup, wheel
from archclust.errors import InputError
from archclust.methods import METHODS


@pytest.mark.parametrize(
    ("platform", "data", "maker"),
    [
        ("linux", ".local/share", "QGIS"),
        ("darwin", "Library/Application Support", "qgis.org"),
        ("win32", "Roaming", "QGIS"),
    ],
)
def test_the_usual_profile(tmp_path, monkeypatch, platform, data, maker):
    monkeypatch.setattr(qgis_setup, "_command", lambda: "archclust")
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setenv("APPDATA", str(tmp_path / "Roaming"))
    for name in ("XDG_DATA_HOME", "QGIS_CUSTOM_CONFIG_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(sys, "platform", platform)
    profile = tmp_path / data / "QGIS/QGIS3/profiles/default"
    assert qgis_setup.install() == [profile / "python/plugins/archclust_qgis"]
    assert "archclust_qgis=true" in (profile / maker / "QGIS3.ini").read_text()
    with pytest.raises(InputError, match=r"no QGIS profile 'feild'.*default"):
        qgis_setup.install("feild")
    (tmp_path / data / "QGIS/QGIS4").mkdir()
    assert [folder.parts[-6] for folder in qgis_setup.install()] == ["QGIS3", "QGIS4"]


def test_installing_again_keeps_the_other_settings(tmp_path):
    settings = tmp_path / "QGIS" / "QGIS3.ini"
    settings.parent.mkdir()
    kept = "[UI]\nstate=@ByteArray(\\0%é)\n\n[PythonPlugins]\n{}other=true\n\n[Processing]\n"
    old = kept.format("archclust_qgis=false\n") + "Configuration\\ARCHCLUST_COMMAND=/gone\n"
    settings.write_text(old, encoding="utf-8")
    for _ in range(2):
        (plugin,) = qgis_setup.install(folder=tmp_path)
    assert settings.read_text(encoding="utf-8") == kept.format("archclust_qgis=true\n")
    assert Path((plugin / "command.txt").read_text()).is_file()


def test_the_zip(tmp_path):
    with zipfile.ZipFile(qgis_setup.package(tmp_path / "plugin.zip")) as archive:
        files = {
            name.removeprefix("archclust_qgis/"): archive.read(name) for name in archive.namelist()
        }
    assert f"version={__version__}" in files["metadata.txt"].decode()
    assert list(json.loads(files["options.json"])["METHOD"]["choices"]) == list(METHODS)
    assert "command.txt" not in files and b"Redistribution" in files["LICENSE"]
    with zipfile.ZipFile(io.BytesIO(files[wheel.NAME])) as carried:
        recorded = carried.read(f"archclust-{__version__}.dist-info/RECORD").decode().split()
        assert [line.split(",")[0] for line in recorded] == carried.namelist()
        assert "archclust/sample_sites/pollen_core.csv" in carried.namelist()
    for name in (name for name in files if name.endswith(".py")):
        ast.parse(files[name], feature_version=(3, 8))
    with pytest.raises(InputError, match="already exists"):
        qgis_setup.package(tmp_path / "plugin.zip")
