"""Compressing a row's value. DynamoDB bills each started kilobyte written, and each byte kept.

A row is too short to repeat its own field names, so zlib is given them beforehand.
"""

import zlib

# Part of the stored format: it can never change. Rows that were packed without it unpack all the same.
_FAMILIAR = (
    b'"listed_by":"entry":"listed_in":"listing":{"labels":{"groups":["title":"reason":"not_found","detail":"'
    b'"in_review":true,"gone_since":"etag":"W/\\"","last_modified":" GMT","whole_at":17"phase":"waiting",'
    b'"phase":"queued","phase":"running","token":".","due_at":17,"attempts":1,"run":"20-schedule",'
    b'"requested_at":17{"spec":{"id":"","url":"https://www.","host":"www..com","recipe":"","wanted":1,'
    b'"serving":1,"settled":1,"outcome":"unchanged","last_attempt_at":17,"page":{"content_hash":"sha256:",'
    b'"url":"https://www.","retrieved_at":17,"status":200,"content_type":"text/html; charset=UTF-8",'
    b'"judged_by":"","stage":4,"nulls":["brand","sku","gtin","variant","price","list_price","price_low",'
    b'"price_high","currency","unit","availability","tax","price_net","price_quantity","min_order","tiers",'
    b'"stock","lead_time_days","mpn","image","url","no_price"],"canonical":""},"accepted":{"generation":'
    b'{"started_at":17,"finished_at":17,"generation":1,"number":1,"outcome":"changed","host":"www.",'
    b'"http_status":200,"final_url":"https://www.","seconds":{"retrieve":0.,"decode":0.00,"map":0.0,'
    b'"store":0.0},{"generation":2,"outcome":"unchanged","at":17,"retrieved_at":17,"provenance":'
    b'{"retrieved_at":"20"record":{"data":{"name":"","brand":null,"sku":null,"gtin":null,"variant":null,'
    b'"price":"","list_price":null,"price_low":null,"price_high":null,"currency":"EUR""GBP""USD","unit":null,'
    b'"availability":"out_of_stock""in_stock","tax":null,"price_net":null,"price_quantity":null,'
    b'"min_order":null,"tiers":null,"stock":null,"lead_time_days":null,"mpn":null,"image":"https://cdn.'
    b'/images/products/.jpg","url":"https://www./product/.html","no_price":null},"evidence":{"name":'
    b'[{"method":"json-ld","locator":"html > head > script:nth-of-type(1) @ $.name","quote":""}],"brand":'
    b'[{"method":"json-ld"," @ $.brand.name","quote":""}],"sku":[{"method":"microdata"," @ $.sku"}],"gtin":'
    b'[{"method":"json-ld"," @ $.mpn"}],"url":[{"method":"opengraph","locator":"html @ og:url","quote":'
    b'"https://www."}],"image":[{"method":"opengraph","locator":"html @ og:image","quote":"https://"}],'
    b'[{"method":"state","locator":"html > head > link:nth-of-type(1) @ href","quote":"html @ og:title"}],'
    b'"availability":[{"method":"json-ld"," @ $.offers.availability","quote":"https://schema.org/InStock"}],'
    b'"price":[{"method":"json-ld"," @ $.offers.price","quote":""}],"list_price":[{"method":"text","locator":'
    b'"html > body > main > section > h1"}],"currency":[{"method":"json-ld"," @ $.offers.priceCurrency",'
    b'"quote":""},{"method":"text","locator":"#product > div > div:nth-of-type(2) > div:nth-of-type(1) > '
    b'span","quote":""}]},"quality":{"schema_valid":true,"evidence_check":"single_source""corroborated"},'
    b'"provenance":{"requested_url":"https://www.","final_url":"https://www.","analyzed_urls":["https://www.'
    b'"],"retrieved_at":"20Z","http_status":200,"title":"","language":"en","extracted_at":"20Z","changed_at":'
    b'"20Z","content_hash":"sha256:","schema_version":"2+","extractor_version":"2+","content_type":'
    b'"text/html; charset=utf-8","provider":null},"kind":"product","subject":"","generation":'
)


def pack(value: bytes) -> bytes:
    packer = zlib.compressobj(zdict=_FAMILIAR)
    return packer.compress(value) + packer.flush()


def unpack(packed: bytes) -> bytes:
    """Raises zlib.error if it is damaged."""
    unpacker = zlib.decompressobj(zdict=_FAMILIAR)
    value = unpacker.decompress(packed)
    if not unpacker.eof:
        raise zlib.error("The value is cut short.")
    return value
