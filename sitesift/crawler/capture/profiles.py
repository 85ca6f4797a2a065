"""Who a visit appears to come from: a desktop, a phone that comes from a search, or a search crawler."""

from typing import Any

from sitesift.crawler.capture.reading import HEIGHT, WIDTH
from sitesift.records import Profile

# Cloaking scripts look for the name of their market's search engine, so the others are named after Google.
CRAWLER_AGENT = (
    "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html) "
    "(compatible; bingbot/2.0; Baiduspider/2.0; YandexBot/3.0; Sogou web spider/4.0; 360Spider)"
)
SEARCH_PAGE = (
    "https://www.google.com/search?q=www.bing.com+www.baidu.com+sogou.com+so.com+yandex.ru+yahoo.com"
)
PHONE_WIDTH = 412
LANDSCAPE = {"type": "landscapePrimary", "angle": 0}


def screen_of(profile: Profile) -> dict[str, Any]:
    """As a new context takes it."""
    if profile is Profile.PHONE:
        return {"viewport": {"width": PHONE_WIDTH, "height": HEIGHT}, "is_mobile": True, "has_touch": True}
    return {"no_viewport": True}  # Playwright would enlarge the window to match.


def emulation_of(profile: Profile, version: str) -> dict[str, dict[str, Any]]:
    """Commands for a tab. A screenshot lays the page out by its own session's screen, not the context's."""
    screen: dict[str, Any] = {"width": PHONE_WIDTH, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": True}
    if profile is not Profile.PHONE:
        screen |= {"width": WIDTH, "screenWidth": WIDTH, "screenHeight": HEIGHT}
        screen |= {"mobile": False, "dontSetVisibleSize": True, "screenOrientation": LANDSCAPE}
    return {
        "Emulation.setUserAgentOverride": identity(profile, version),
        "Emulation.setDeviceMetricsOverride": screen,
    }


def arrival_of(profile: Profile) -> dict[str, str]:
    """As Page.navigate takes it. Under the default policy, a site without https would get no referrer."""
    return {"referrer": SEARCH_PAGE, "referrerPolicy": "unsafeUrl"} if profile is Profile.PHONE else {}


def identity(profile: Profile, version: str) -> dict[str, Any]:
    """As Emulation.setUserAgentOverride takes it. A person's is an ordinary Chrome, on Windows or Android."""
    if profile is Profile.CRAWLER:
        return {"userAgent": CRAWLER_AGENT}
    major, is_phone = version.partition(".")[0], profile is Profile.PHONE

    def brands(number: str, filler: str) -> list[dict[str, str]]:
        versions = {"Chromium": number, "Google Chrome": number, "Not.A/Brand": filler}
        return [{"brand": brand, "version": value} for brand, value in versions.items()]

    system = "Linux; Android 10; K" if is_phone else "Windows NT 10.0; Win64; x64"
    hints = (
        {"platform": "Android", "platformVersion": "15.0.0", "architecture": "", "model": "Pixel 8"}
        if is_phone
        else {"platform": "Windows", "platformVersion": "10.0.0", "architecture": "x86", "model": ""}
    )
    return {
        "userAgent": f"Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) "
        f"Chrome/{major}.0.0.0 {'Mobile ' * is_phone}Safari/537.36",
        "acceptLanguage": "en-US,en",
        "platform": "Linux armv81" if is_phone else "Win32",
        "userAgentMetadata": {
            "brands": brands(major, "99"),
            "fullVersionList": brands(version, "99.0.0.0"),
            "bitness": "" if is_phone else "64",
            "mobile": is_phone,
            **hints,
        },
    }
