import json
import shutil

import pytest
from click.testing import CliRunner

from sitefacts.cli import main
from sitefacts.demo import library as demo
from sitefacts.demo.stage import Stage
from sitefacts.domain.errors import EmbeddingError
from sitefacts.pipeline.search.queries import ask, search
from sitefacts.search.embeddings import embed_query
from sitefacts.search.model_files import model_files
from sitefacts.settings.embedding import EmbeddingSettings
from testkit.model import Model
from tests.pipeline.search.library import SALARIES, TORQUE


@pytest.fixture
def command(local, tmp_path):
    return lambda *words: CliRunner().invoke(main, [*words, "--store", str(tmp_path / "store")])


def test_search_prints_cited_passages_as_plain_text(local, command):
    local.add({"torque": TORQUE + " \x1b[2J"})
    local.add({"salaries": SALARIES}, groups=("board",))
    shown = command("search", "maximum", "torque").stdout
    assert "40 Nm" in shown
    assert local.spec("torque").url in shown
    assert "\x1b" not in shown
    assert "90,000" not in shown
    lines = command("search", "salary", "--group", "board", "--limit", "1", "--json").stdout.splitlines()
    assert [json.loads(line)["source_id"] for line in lines] == ["salaries"]
    assert command("search", " ").exit_code == 2


def test_ask_prints_quote_found_or_unknown(local, command):
    local.add({"torque": TORQUE})
    shown = command("ask", "What is the maximum torque?").stdout
    assert shown.startswith("The closest passages")
    assert "quote found" in shown
    assert command("ask", "Who painted the chapel?").stdout.startswith("unknown")
    assert json.loads(command("ask", "Who painted the chapel?", "--json").stdout)["status"] == "unknown"


def test_where_narrows_and_says_what_no_source_has(local, command):
    for year in ("2025", "2026", "a=b"):
        local.add({year: TORQUE}, labels={"year": year})
    lines = command("search", "torque", "--where", "Year=2026", "--where", "year = a=b", "--json").stdout
    assert {json.loads(line)["source_id"] for line in lines.splitlines()} == {"2026", "a=b"}
    assert "Did you mean 'year'?" in command("ask", "torque", "--where", "yeer=2026").stderr
    assert command("search", "torque", "--where", "2026").exit_code == 2


def test_search_warns_while_the_index_is_behind(local, command):
    local.fetch({"torque": TORQUE})
    assert "not indexed yet" in command("search", "torque").stderr
    local.index()
    assert command("search", "torque").stderr == ""


def test_commands_index_what_they_change(model, tmp_path, monkeypatch):
    def run(*words):
        result = CliRunner().invoke(main, words)
        assert result.exit_code == 0, result.output
        return result.stdout

    def configure(search):
        embedding = f'[embedding]\nmodel = "words-64"\nbase_url = "{model.base_url}"\n'
        (tmp_path / "sitefacts.toml").write_text(f'{embedding}[datasets.default]\nschema = "none"\n{search}')

    monkeypatch.chdir(tmp_path)
    (tmp_path / "torque.md").write_text(TORQUE)
    (tmp_path / "sources.csv").write_text("id,file\ntorque,torque.md\n")
    configure("")
    run("run", "sources.csv")
    configure("search = true")
    run("replay")
    assert "40 Nm" in run("search", "torque")
    shutil.rmtree(tmp_path / "sitefacts-data/index")
    run("run")
    assert "40 Nm" in run("export", "--chunks")
    run("remove", "torque")
    assert run("search", "torque") == ""


def test_ask_uses_the_model_of_its_settings_file_before_any_run_has_saved_it(local, command, tmp_path):
    local.add({"torque": TORQUE})
    with Model({"claims": []}) as chat:
        (tmp_path / "new.toml").write_text(f'[model]\nbase_url = "{chat.base_url}"\nname = "new"\n')
        command("ask", "What is the maximum torque of the valve?", "--config", str(tmp_path / "new.toml"))
        assert [request.json()["model"] for request in chat.requests] == ["new"]


def test_a_model_folder_names_what_it_lacks(tmp_path):
    with pytest.raises(EmbeddingError, match=r"needs tokenizer\.json"):
        embed_query(EmbeddingSettings(model=str(tmp_path)), "words")


@pytest.mark.extras
def test_the_default_model_answers_the_demos_questions(tmp_path):
    dataset = demo.build(Stage(tmp_path / "store", tmp_path), "help")
    assert search(dataset.store, "help", demo.QUERY)[0].url.endswith("v-22-manual.pdf#page=2")
    assert search(dataset.store, "help", "E-4021")[0].page == 3
    assert search(dataset.store, "help", "get my money back")[0].title == "Returns"
    answered, off_topic = (ask(dataset.store, "help", question) for question in demo.QUESTIONS)
    assert "30 days" in answered.claims[0].quote
    assert off_topic.status == "unknown"


@pytest.mark.extras
def test_a_shipped_model_is_the_same_as_a_downloaded_one(tmp_path, monkeypatch):
    (tmp_path / "shipped").mkdir()
    for file in model_files(EmbeddingSettings()):
        shutil.copy(file, tmp_path / "shipped")
    monkeypatch.setenv("SITEFACTS_MODELS", str(tmp_path))
    vectors = [
        embed_query(each, "a valve") for each in (EmbeddingSettings(model="shipped"), EmbeddingSettings())
    ]
    assert vectors[0].tolist() == vectors[1].tolist()


def test_a_run_prints_its_summary_though_indexing_fails(desk, site):
    embedding = f'[embedding]\nmodel = "m"\nbase_url = "{site.url("/nothing")}"\n'
    desk.settings(f'{embedding}[datasets.default]\nschema = "none"\nsearch = true\n')
    (desk.folder / "torque.md").write_text(TORQUE)
    (desk.folder / "sources.csv").write_text("id,file\ntorque,torque.md\n")
    result = desk.type("run sources.csv --json", 1)
    assert json.loads(result.stdout.splitlines()[-1])["outcomes"]["changed"] == 1
    assert "embedding endpoint" in result.stderr


def test_replay_says_that_failed_sources_need_a_run(desk):
    desk.settings('[datasets.default]\nschema = "none"\n')
    (desk.folder / "sources.csv").write_text("id,file\ntorque,missing.md\n")
    desk.type("run sources.csv", 3)
    assert "sitefacts run --refresh" in desk.type("replay").stderr
