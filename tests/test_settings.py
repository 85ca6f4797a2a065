import re
from ipaddress import ip_network
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitesift.errors import SitesiftError
from sitesift.settings import Settings, load_settings

DOC = (Path(__file__).parents[1] / "docs/settings.md").read_text()


@pytest.fixture
def file(home):
    home.mkdir()
    return home / "sitesift.toml"


def refusal(config=None, **flags):
    with pytest.raises(SitesiftError) as caught:
        load_settings(config, **flags)
    return str(caught.value)


def test_flag_beats_variable_beats_file_beats_default(file, monkeypatch):
    assert load_settings().deadline == 30
    file.write_text("deadline = 11\nrobots = true\nhost-delay = 4")
    monkeypatch.setenv("SITESIFT_DEADLINE", "")
    assert load_settings().deadline == 11
    monkeypatch.setenv("SITESIFT_DEADLINE", "12")
    assert load_settings(deadline=None).deadline == 12
    chosen = load_settings(deadline=13, robots=False, host_delay=0)
    assert (chosen.deadline, chosen.robots, chosen.host_delay) == (13, False, 0)


def test_the_named_file_replaces_the_one_in_the_home(file, tmp_path, monkeypatch):
    for path, retries in ((file, 3), (tmp_path / "variable", 4), (tmp_path / "flag", 5)):
        path.write_text(f"retries = {retries}")
    monkeypatch.setenv("SITESIFT_CONFIG", str(tmp_path / "variable"))
    assert (load_settings().retries, load_settings(tmp_path / "flag").retries) == (4, 5)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_file_from_windows(file, encoding):
    file.write_bytes("deadline = 9\r\n# 重试的次数\r\nocr_dir = 'weights\\ocr'\r\n".encode(encoding))
    assert (load_settings().deadline, load_settings().ocr_dir) == (9, file.parent / "weights/ocr")


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        (r'"C:\Users\ann"', "write / instead"),
        (r'"weights\ocr"', "write / instead"),
        (r'"weights\new"', "write / instead"),
        (r'"C:\temp"', "a Windows path"),
        (r"'C:\Users\ann'", "a Windows path"),
        (r"'\\server\share'", "a Windows path"),
        ('"D:/weights"', "a Windows path"),
    ],
)
def test_a_windows_path_is_not_taken_for_another(file, path, cause):
    file.write_text(f"ocr_dir = {path}")
    assert cause in refusal()


@pytest.mark.parametrize("content", [b"deadline = ", b"a = " + b"[" * 5000, b"proxy = a:hunter2@b"])
def test_an_unreadable_file_is_named(file, content):
    file.write_bytes(content)
    assert f"{file} as TOML" in refusal()
    assert "hunter2" not in refusal()


def test_a_named_file_must_exist(tmp_path):
    assert "absent.toml: No such file" in refusal(tmp_path / "absent.toml")


def test_unknown_names(file, monkeypatch, caplog):
    monkeypatch.setenv("SITESIFT_PROXI", "hunter2")
    file.write_text('proxi = "hunter2"')
    assert refusal() == f"bad setting proxi (from {file}): no such setting"
    assert caplog.messages == ["SITESIFT_PROXI is not a setting, and is ignored"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("deadline", "soon"),
        ("deadline", "nan"),
        ("deadline", "0"),
        ("tabs", "1.5"),
        ("sandbox", "maybe"),
        ("device", "tpu"),
        ("home", "~nobody-by-this-name/x"),
        ("allow_address", "localhost"),
        ("allow_address", "10.0.0.0/33"),
    ],
)
def test_a_bad_value_is_named_with_its_origin(name, value, monkeypatch):
    monkeypatch.setenv(f"SITESIFT_{name.upper()}", value)
    assert refusal().startswith(f"bad setting {name} (from SITESIFT_{name.upper()}): {value!r}: ")


@pytest.mark.parametrize(
    "line",
    [
        'proxy = ["hunter2"]',
        'database_url = "postgresql://ann:p@hunter2@127.0.0.1/db"',
        'allow_address = "http://ann:hunter2@127.0.0.1"',
        'allow_address = "http://ann:hunter2,x@127.0.0.1"',
    ],
)
def test_passwords_are_never_echoed(file, line):
    file.write_text(line)
    assert "hunter2" not in refusal()


@pytest.mark.parametrize("url", ["postgresql://a@b:p%40q@db/x", "postgresql://a:p@db/x?options=u@h"])
def test_other_at_signs_are_accepted(url):
    assert load_settings(database_url=url).database_url.get_secret_value() == url


@pytest.mark.parametrize(
    ("typed", "networks"),
    [
        (("127.0.0.1",), ["127.0.0.1/32"]),
        (("127.0.0.1/8",), ["127.0.0.0/8"]),
        (("127.0.0.1, ::1,", "10.0.0.0/8"), ["127.0.0.1/32", "::1/128", "10.0.0.0/8"]),
        ("127.0.0.1 10.0.0.0/8", ["127.0.0.1/32", "10.0.0.0/8"]),
    ],
)
def test_allow_address_as_people_type_it(typed, networks):
    assert list(map(str, load_settings(allow_address=typed).allow_address)) == networks


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.ip_addresses(), min_size=1), st.sampled_from([",", " ", ", "]))
def test_any_list_of_addresses(addresses, separator):
    chosen = Settings(allow_address=separator.join(map(str, addresses)))
    assert chosen.allow_address == tuple(map(ip_network, addresses))


def test_the_doc_has_every_setting_and_no_other():
    assert re.findall(r"^\| `(\w+)` \|", DOC, re.M) == list(Settings.model_fields)


def test_the_docs_example(file, monkeypatch):
    monkeypatch.delenv("SITESIFT_OCR_DIR", raising=False)
    file.write_text(re.search(r"```toml\n(.*?)```", DOC, re.S)[1])
    assert (load_settings().deadline, load_settings().ocr_dir) == (20, file.parent / "ocr")
