"""The peer: Scrapy with extruct and price-parser, a process on each core.

It runs in an environment of its own, on sources.csv. Its HTTP cache keeps each page as it arrived.
"""

import csv
import multiprocessing
import os
import sys
from pathlib import Path

import extruct
import scrapy
from price_parser import Price
from scrapy.crawler import CrawlerProcess


def products(node):
    if isinstance(node, list):
        for each in node:
            yield from products(each)
    elif isinstance(node, dict):
        if "Product" in str(node.get("@type")):
            yield node
        yield from products(node.get("@graph"))


class Products(scrapy.Spider):
    name = "products"

    async def start(self):
        for row in self.rows:
            yield scrapy.Request(row["url"], cb_kwargs={"source": row["id"]})

    def parse(self, response, source):
        syntaxes = ["json-ld", "microdata", "opengraph"]
        found = extruct.extract(response.text, response.url, syntaxes=syntaxes, uniform=True, errors="ignore")
        product = next(products([*found.get("json-ld", []), *found.get("microdata", [])]), {})
        offer = product.get("offers") or {}
        offer = offer[0] if isinstance(offer, list) else offer
        text = offer.get("price") if isinstance(offer, dict) else None
        text = text or next((tags.get("product:price:amount") for tags in found.get("opengraph", [])), None)
        price = Price.fromstring(str(text or ""))
        yield {"id": source, "name": product.get("name"), "sku": product.get("sku"), "price": price.amount}


def crawl(number, rows):
    process = CrawlerProcess(
        {
            "CONCURRENT_REQUESTS": 64,
            "CONCURRENT_REQUESTS_PER_DOMAIN": 64,
            "DOWNLOAD_DELAY": 0,
            "HTTPCACHE_ENABLED": True,
            "FEEDS": {f"items-{number}.jsonl": {"format": "jsonlines"}},
            "LOG_LEVEL": "ERROR",
            "TELNETCONSOLE_ENABLED": False,
        }
    )
    process.crawl(Products, rows=rows)
    process.start()


if __name__ == "__main__":
    sources = list(csv.DictReader(Path("sources.csv").read_text().splitlines()))
    cores = len(os.sched_getaffinity(0))
    forked = multiprocessing.get_context("fork")  # so that Scrapy is imported only once
    processes = [forked.Process(target=crawl, args=(n, sources[n::cores])) for n in range(cores)]
    for each in processes:
        each.start()
    for each in processes:
        each.join()
    sys.exit(any(each.exitcode for each in processes))
