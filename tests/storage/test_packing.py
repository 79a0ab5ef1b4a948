"""The compression of values on DynamoDB."""

import hashlib
import random
import zlib

import pytest

from sitefacts.aws.storage import packing
from sitefacts.aws.storage.packing import pack, unpack


@pytest.mark.parametrize("seed", range(5))
def test_any_value_unpacks_as_it_was_packed_also_by_format_1(seed):
    chance = random.Random(seed)
    value = chance.randbytes(chance.randrange(2000)) + b'"price":null,' * chance.randrange(50)
    assert unpack(pack(value)) == value
    assert unpack(zlib.compress(value)) == value


def test_a_value_that_is_cut_short_is_damaged():
    with pytest.raises(zlib.error):
        unpack(pack(b'{"data":{"name":"Valve"}}' * 20)[:-5])


def test_the_words_that_stored_rows_lean_on_stay_as_they_are():
    assert hashlib.sha256(packing._FAMILIAR).hexdigest()[:16] == "0940974db7242be9"
