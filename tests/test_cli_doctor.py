import json
import os
import socket


def checks_of(result):
    return {row["check"]: row for row in map(json.loads, result.stdout.splitlines())}


def test_a_working_installation(sitesift, home):
    result = sitesift("doctor", "--format=jsonl")
    checks = checks_of(result)
    assert (result.returncode, result.stderr.splitlines()[-1]) == (0, "Ready to scan.")
    assert ", ".join(checks) == "settings, home, database, browser, cjk font, thai font, weights, device, ocr"
    assert all(row["ok"] and row["fix"] is None for row in checks.values())
    assert checks["database"]["detail"] == str(home / "sitesift.db")
    assert ("sandbox off: running as root" in checks["browser"]["detail"]) == (
        os.geteuid() == 0 and "SITESIFT_SANDBOX" not in os.environ
    )


def test_each_broken_part_has_its_fix_and_no_password(sitesift, tmp_path):
    (tmp_path / "fonts.conf").write_text("<fontconfig><dir>/nonexistent</dir></fontconfig>")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        broken = {
            "SITESIFT_HOME": str(tmp_path / "fonts.conf"),
            "SITESIFT_DATABASE_URL": f"postgresql://ann:hunter2@{address}/db?password=hunter2",
            "SITESIFT_BROWSER": "/usr/bin/false",
            "SITESIFT_OCR_DIR": str(tmp_path),
            "SITESIFT_DEVICE": "cpu",
            "SITESIFT_PROXY": f"socks5://ann:hunter2@{address}",
            "SITESIFT_RESOLVER": f"https://ann:hunter2@{address}/",
            "FONTCONFIG_FILE": str(tmp_path / "fonts.conf"),
        }
        result = sitesift("doctor", "--format=jsonl", env=os.environ | broken)
    checks = checks_of(result)
    assert result.returncode == 1
    assert [name for name, row in checks.items() if row["ok"]] == ["settings", "device"]
    assert all(row["ok"] or row["fix"] for row in checks.values())
    assert checks["weights"]["fix"] == "sitesift doctor --download"
    assert result.stderr == "Not ready to scan. To mend: home, database, browser, weights, proxy, resolver\n"
    assert "hunter2" not in result.stdout


def test_bad_settings_are_a_row(sitesift):
    result = sitesift("doctor", "--format=jsonl", env=os.environ | {"SITESIFT_TABS": "many"})
    assert result.returncode == 1
    assert "(from SITESIFT_TABS): 'many'" in checks_of(result)["settings"]["detail"]
