"""URLs in prose."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitesift.crawler.mentions import find_addresses
from sitesift.crawler.urls import parse_address

FOUND = {
    "I paid at https://shop.example/pay?id=7, then it closed.": "https://shop.example/pay?id=7",
    "(see http://a.example/x_(y)).": "http://a.example/x_(y)",
    "[bank](https://a.example/kyc) and <tea.example>": "https://a.example/kyc https://tea.example/",
    "hxxps://kyc[.]example/in and refund(dot)help": "https://kyc.example/in https://refund.help/",
    "http://me:secret@a.example/ http://a.example": "http://a.example/",
    "https://a.example/1,https://b.example/2": "https://a.example/1 https://b.example/2",
    "link:bit.ly/3xYz. Join t.me/tips!": "https://bit.ly/3xYz https://t.me/tips",
    "I paid on shop.example.Then it closed": "https://shop.example/",
    "it was https://a.example/pay.He left": "https://a.example/pay",
    "WWW.LUCKY.EXAMPLE or Lucky88.Com": "https://www.lucky.example/ https://lucky88.com/",
    "请访问ｗｉｎ８８．ｅｘａｍｐｌｅ注册，a1.example/r，送彩金": "https://win88.example/ https://a1.example/r",
    "the site quickloan.in took it": "https://quickloan.in/",
    "kyc-update.in asked, and so did bank.co.in too": "https://kyc-update.in/ https://bank.co.in/",
    "maine sastaphone.in pe order kiya": "https://sastaphone.in/",
    "fastcash dot com": "https://fastcash.com/",
    "यह लिंक a.example/kyc। खोला": "https://a.example/kyc",
    "192.0.2.7:8080/in and http://[2001:db8::1]/": "https://192.0.2.7:8080/in http://[2001:db8::1]/",
    "mail help@desk.example or see desk.example": "https://desk.example/",
    "Follow @tips and bücher.example": "https://xn--bcher-kva.example/",
}
NOT_URLS = [
    "write to first.in@mail.example, a[at]mail[.]example or b @ mail.example",
    "UPI id shop.online@okbank and 9000000000@ybl",
    "he sent photo.jpg, bank.apk, files.zip, clip.mov and bill.com.pdf",
    "I lost Rs.500 and Rs.1,20,000.00 on 12.03.2024 at 10.30.pm from a/c.no. 12",
    "it was done.In the evening he called.So I paid.Now what",
    "i sent the money.in the evening he blocked.my number.it is gone.please help.call me",
    "paise kat gaye.me kya karu",
    "a B.Com student of Lucky Pvt.Ltd, i.e. not M.Sc, e.g. version 1.2.3.4",
    "ftp://files.example/a upi://pay?pa=shop.online@okbank co.in",
]


@pytest.mark.parametrize(("text", "urls"), FOUND.items())
def test_found(text, urls):
    assert [address.url for address in find_addresses(text)] == urls.split()


@pytest.mark.parametrize("text", NOT_URLS)
def test_not_urls(text):
    assert find_addresses(text) == []


PIECES = [
    "http://",
    "a",
    "Com",
    "example",
    ".",
    "[.]",
    "/",
    "@",
    " ",
    ":",
    "8",
    "(",
    ")",
    "é",
    "\ud800",
    "\0",
    "-",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_whatever_is_found_can_be_queued(text):
    for address in find_addresses(text + " a.example/" + text):
        assert parse_address(address.url).url == address.url
