"""A browser that dies, or that is not there."""

import pytest
from crawling import PROSE, page, run_crawl
from webserver import NEVER, Site


@pytest.mark.parametrize("mark", ["--remote-debugging-pipe", "run-driver"], ids=["browser", "driver"])
def test_the_crawl_goes_on_when_the_browser_is_killed(mark):
    killed = []

    def kill_browser(crawler):
        if site.hits("/stuck") == 2 and not killed:
            renderer = next(p for p in crawler.children(True) if "--type=renderer" in " ".join(p.cmdline()))
            owners = [p for p in renderer.parents() if crawler in p.parents()]
            killed.append(next(p for p in owners if mark in " ".join(p.cmdline())))
            killed[0].kill()

    with Site({"/stuck": NEVER, "/": page()}) as site:
        targets = {"first": site.url("/stuck"), "second": site.url("/stuck"), "next": site.url()}
        crawl = run_crawl(targets, watch=kill_browser, tabs=2)
    assert set(crawl.crashed) == {"first", "second"}
    assert crawl["next"].document.visible_text == PROSE


def test_a_site_is_tried_again_when_the_network_process_dies():
    def kill_network(crawler):
        if site.hits("/stuck"):
            for process in crawler.children(True):
                if "network.mojom" in " ".join(process.cmdline()):
                    process.kill()

    with Site({"/stuck": NEVER}) as site:
        capture = run_crawl({"stuck": site.url("/stuck")}, watch=kill_network)["stuck"]
    assert (capture.state, capture.passing) == ("unreachable", True)


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("PLAYWRIGHT_NODEJS_PATH", "/bin/false", "the browser does not start"),
        ("FONTCONFIG_FILE", "{}/fonts.conf", "the browser has no fonts: run `sudo apt-get install"),
    ],
)
def test_a_missing_driver_or_font_blames_no_page(variable, value, message, monkeypatch, tmp_path, capfd):
    (tmp_path / "fonts.conf").write_text("<fontconfig></fontconfig>")
    monkeypatch.setenv(variable, value.format(tmp_path))
    with Site() as site:
        crawl = run_crawl({name: site.url() for name in "abc"})
    assert crawl.error.startswith(message)
    assert crawl.captures == crawl.crashed == {}
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("browser", "message"),
    [(None, "no browser was found: run `sudo apt-get install"), ("/bin/false", "the browser does not start")],
)
def test_a_missing_browser_gives_one_message(browser, message, monkeypatch, tmp_path, capfd):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    with Site() as site:
        crawl = run_crawl({name: site.url() for name in "abc"}, browser=browser)
    assert crawl.error.startswith(message)
    assert crawl.captures == crawl.crashed == {}
    assert capfd.readouterr().err == ""
