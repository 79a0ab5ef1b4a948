import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import sitefacts
from sitefacts.storage.layout import Folder, Partition

RELEASED = Path(__file__).parents[1] / "releases" / "format-1.zip"
FORMAT_1 = """STORE DATASETS GATE#* ROBOTS#* POISON HOOK LEFTOVER#* LEFTOVERS DISCOVERY FEEDS SEARCH HEADLINES
    POLLED SWEEPS TIDIED ANNOUNCED INDEXER UPLOADS READERS SOURCE#0#* RECORD#0#* HELD#0#* RULING#0#* WAVE#0
    URL#0#1 SEEN#0#1 TRY#0#1 RUN#0 STARTED#0 OPEN#0 MEMBER#0#1#* RENEWED#0 SPENT#0 SCHEDULE#0 PLAN#0#*
    DRIFT#0#* CANONICAL#0#* FEED#0 DECISION#0 LISTED#0 BATCH#0 MONITOR#0 HANDLED#0 SIGHTED#0 CENSUS#0
    NOTICE#0 CHANGE#0 INDEX#0 FINISHED#0 PURGE#0"""
SOURCES = {file: file.read_text("utf-8") for file in Path(sitefacts.__file__).parent.rglob("*.py")}


def test_no_released_name_has_changed():
    assert set(FORMAT_1.split()) <= {partition.key("0", "1") for partition in Partition}


def test_no_two_partitions_can_share_a_key():
    prefixes = [partition.value.partition("#")[0] for partition in Partition.__members__.values()]
    assert len(set(prefixes)) == len(prefixes)


def test_rows_are_made_only_from_the_list():
    makers = {file.name for file, text in SOURCES.items() if re.search(r"(?<!class )\b(Rows|Key)\(", text)}
    # The last two give back what they hold.
    assert makers == {"rows.py", "store.py", "protocols.py", "sqlite.py", "items.py"}


def test_everything_on_the_list_is_used():
    used = set(re.findall(r"\b(?:Partition|Folder)\.[A-Z_]+\b", "".join(SOURCES.values())))
    assert used == {f"{type(each).__name__}.{each.name}" for each in (*Partition, *Folder)}


def test_a_released_store_holds_nothing_else(tmp_path):
    shutil.unpack_archive(RELEASED, tmp_path)
    store = tmp_path / "sitefacts-data"
    with closing(sqlite3.connect(store / "table.sqlite")) as table:
        prefixes = {pk.partition("#")[0] for (pk,) in table.execute("SELECT pk FROM rows")}
    assert prefixes <= {partition.value.partition("#")[0] for partition in Partition}
    assert {folder.name for folder in store.glob("*/")} - {"commands", "owners"} <= set(Folder)
