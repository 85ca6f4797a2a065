import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitesift.crawler.urls import Address, BadAddress, host_of, parse_address, port_of, site_of
from sitesift.passwords import hide_passwords

seeded = settings(derandomize=True, deadline=None, max_examples=300)
PIECES = ["a", "xn--", "com", "test", "1", "%2e", "%", "é", "[.]", *"./:@?#&=,-_~'\"[]( *\\\0\ud800"]
addresses = st.builds(
    lambda start, pieces: start + "".join(pieces),
    st.sampled_from(["", "http://", "a.com", "https://a.test/", "a.com/"]),
    st.lists(st.sampled_from(PIECES), max_size=8),
)


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("HTTP://Bet.EXAMPLE.:80/a/../B#top", "http://bet.example/B"),
        ("“https://bet.example/a”", "https://bet.example/a"),
        ("<https://bet.example/a_(b)>", "https://bet.example/a_(b)"),
        ("[a bet](https://bet.example/a_(b))", "https://bet.example/a_(b)"),
        ("\u200bhttps://bet.example/\u202e\u200d", "https://bet.example/"),
        ("hXXps[://]bet[.]example(dot)com/", "https://bet.example.com/"),
        ("https://bet.example/#/slots", "https://bet.example/#/slots"),
        ("https://bet.example/#!slots", "https://bet.example/#!slots"),
        ("https://ann:s3cret@bet.example/@ann", "https://bet.example/@ann"),
        ("http://[2001:DB8::1]:8080", "http://[2001:db8::1]:8080/"),
        ("http://intranet", "http://intranet/"),
    ],
)
def test_urls(text, url):
    assert parse_address(text) == Address(url, bare=False)


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("*.bet.example", "https://bet.example/"),
        ("bet.example:8080/a?u=http://b.test", "https://bet.example:8080/a?u=http://b.test"),
        ("localhost:8000", "https://localhost:8000/"),
        ("ann:s3cret@bet.co.za", "https://bet.co.za/"),
        ("пример.рф", "https://xn--e1afmkfd.xn--p1ai/"),
        ("ｂｅｔ。test", "https://bet.test/"),
        ("192.0.2.1:81", "https://192.0.2.1:81/"),
        ("2001:db8::1", "https://[2001:db8::1]/"),
        ("[2001:db8::1]:81", "https://[2001:db8::1]:81/"),
    ],
)
def test_bare_hosts(text, url):
    assert parse_address(text) == Address(url, bare=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no host"),
        ("casino", "without a dot"),
        ("2024-03-01", "without a dot"),
        ("1", "number"),
        ("01.02.2024", "number or a date"),
        ("12:30", "number"),
        ("192.0.2.0/24", "range"),
        ("ann@bet.example", "e-mail"),
        ("report.pdf", "top-level"),
        ("mailto:ann@bet.example", "not mailto:"),
        ("ftp://bet.example", "not ftp:"),
        ("javascript:void(0)", "not javascript:"),
        ("https://bet..example", "empty label"),
        ("https://a,b.example", "forbidden"),
        ("a" * 64 + ".example", "too long"),
        ("abc." * 63 + "com", "too long"),
        ("https://bet.example:99999", "port"),
        pytest.param("https://bet.example/" + "é" * 6000, "32,768", id="long"),
    ],
)
def test_refusals_name_the_cause(text, cause):
    with pytest.raises(BadAddress, match=cause):
        parse_address(text)


@pytest.mark.parametrize("password", ["s3cret", "s3@cret", "s3/cret", "s3#cr:et", "s3 cret", "123"])
def test_passwords_are_hidden(password):
    assert hide_passwords(f"https://ann:{password}@bet.example/a") == "https://ann:***@bet.example/a"


def test_parts():
    assert host_of("http://Bet.example.:81/") == "bet.example"
    assert host_of("http://[::1]/") == "::1"
    assert host_of("about:blank") == host_of("nonsense") == ""
    assert [port_of(url) for url in ("http://a.test", "https://a.test", "http://a.test:81")] == [80, 443, 81]
    assert site_of("www.bet.co.uk") == "bet.co.uk"
    assert site_of("www.ann.github.io") == "ann.github.io"
    assert [site_of(host) for host in ("co.za", "192.0.2.1", "::1")] == ["co.za", "192.0.2.1", "::1"]


def outcome(text):
    try:
        return parse_address(text)
    except BadAddress:
        return None


@seeded
@given(addresses)
def test_the_shortcut_for_normal_urls_agrees_with_the_parser(text):
    assert outcome(text) == outcome(" " + text)


@seeded
@given(addresses)
def test_a_result_is_an_ascii_web_url(text):
    if address := outcome(text):
        assert address.url.isascii()
        assert address.url.startswith(("http://", "https://"))
        assert host_of(address.url)
