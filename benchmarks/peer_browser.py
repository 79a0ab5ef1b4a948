"""The browser's peer: Crawl4AI, set to wait for a price. It runs in an environment of its own.

python peer_browser.py CHROMIUM, in a folder with sources.csv
"""

import asyncio
import csv
import json
import os
import sys
from functools import partialmethod
from pathlib import Path

# Nothing may leave the machine: no telemetry, and no price list for the models that it can call.
os.environ.update(
    CRAWL4_AI_BASE_DIRECTORY=str(Path.cwd()),
    CRAWL4AI_NO_CLOUD_NOTICE="1",
    DO_NOT_TRACK="1",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    LITELLM_TELEMETRY="False",
)

LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.*"
SHOWS_A_PRICE = r"""js:() => {
    const roots = [document.body, ...[...document.querySelectorAll("*")].map((each) => each.shadowRoot)];
    const texts = roots.map((root) => root?.innerText ?? root?.textContent ?? "");
    return texts.some((text) => /\$\d/.test(text));
}"""


async def main(chromium):
    from crawl4ai import AsyncWebCrawler, BrowserConfig, CacheMode, CrawlerRunConfig
    from playwright.async_api import BrowserType

    BrowserType.launch = partialmethod(BrowserType.launch, executable_path=chromium)  # it has no such setting
    browser = BrowserConfig(light_mode=True, verbose=False, extra_args=[LOOPBACK_ONLY])
    run = CrawlerRunConfig(
        cache_mode=CacheMode.BYPASS,
        wait_for=SHOWS_A_PRICE,
        flatten_shadow_dom=True,
        semaphore_count=6,
        mean_delay=0,
        max_range=0,
        verbose=False,
    )
    urls = [row["url"] for row in csv.DictReader(Path("sources.csv").read_text().splitlines())]
    async with AsyncWebCrawler(config=browser) as crawler:
        results = await crawler.arun_many(urls, config=run)
    print(json.dumps({result.url: str(result.markdown or "") for result in results}))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
