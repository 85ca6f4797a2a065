"""The ceiling: the browser loads each URL in a fresh context, and gives its HTML and first screen."""

import asyncio
import re
import sys
from pathlib import Path

from playwright.async_api import async_playwright

from sitesift.crawler.capture.browser import launch_options
from sitesift.crawler.capture.reading import HEIGHT, WIDTH
from sitesift.settings import cores, load_settings


async def capture(urls: list[str]) -> None:
    async def tab() -> None:
        while urls:
            url = urls.pop()
            async with await browser.new_context(viewport={"width": WIDTH, "height": HEIGHT}) as context:
                page = await context.new_page()
                await page.goto(url)
                await page.content()
                session = await context.new_cdp_session(page)
                await session.send("Page.captureScreenshot", {"format": "jpeg", "optimizeForSpeed": True})

    options = launch_options(load_settings())
    # There is no gate, and nothing below the first screen needs painting.
    options["args"] = [flag for flag in options["args"] if not re.search("resolver|ClipsContent", flag)]
    options["args"].append(f"--window-size={WIDTH},{HEIGHT}")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(**options)
        await asyncio.gather(*(tab() for _ in range(2 * cores())))


if __name__ == "__main__":
    asyncio.run(capture(Path(sys.argv[1]).read_text().split()))
