"""The stock stack on a list: scrapy-playwright at its defaults, then one analysis process for each core."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path

from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import Response
from scrapy_playwright.page import PageMethod

from benchmarks.analysis import Judge, load_stock
from sitesift.crawler.capture.browser import find_browser
from sitesift.records import Capture, State
from sitesift.settings import cores, load_settings


@cache
def _judge() -> Judge:
    return load_stock("cpu", intra_op_num_threads=1)


def _analyse(screenshot: bytes) -> None:
    _judge()([Capture("", State.OK, screenshot=screenshot)])


def _load() -> None:
    _judge()


class StockSpider(Spider):
    name = "stock"
    urls: list[str]
    pool: Executor
    done = 0

    async def start(self) -> AsyncIterator[Request]:
        for url in self.urls:
            yield Request(
                url, meta={"playwright": True, "playwright_page_methods": [PageMethod("screenshot")]}
            )

    async def parse(self, response: Response) -> None:
        screenshot = response.meta["playwright_page_methods"][0].result
        await asyncio.wrap_future(self.pool.submit(_analyse, screenshot))
        StockSpider.done += 1


def main() -> None:
    urls = Path(sys.argv[1]).read_text().split()
    os.environ["OMP_NUM_THREADS"] = "1"
    process = AsyncCrawlerProcess(
        {
            "DOWNLOAD_HANDLERS": {"http": "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"},
            "PLAYWRIGHT_LAUNCH_OPTIONS": {"executable_path": find_browser(load_settings())},
            "EXTENSIONS_BASE": {},
            "LOG_LEVEL": "ERROR",
        }
    )
    with ProcessPoolExecutor(cores(), get_context("spawn")) as pool:
        for _ in range(cores()):
            pool.submit(_load)
        process.crawl(StockSpider, urls=urls, pool=pool)
        process.start()
    if StockSpider.done < len(urls):
        sys.exit(f"stock finished only {StockSpider.done} of {len(urls)} pages")


if __name__ == "__main__":
    main()
