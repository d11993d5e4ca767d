from pathlib import Path

import pytest
import yaml

from harte_core import HarteError
from monitor.config import Settings, load_settings

SHIPPED = Path(__file__).parents[2] / "config.yaml"


@pytest.fixture
def load(tmp_path):
    def load_text(text, encoding="utf-8"):
        (tmp_path / "config.yaml").write_text(text, encoding)
        return load_settings(tmp_path / "config.yaml")

    return load_text


def test_the_shipped_file_lists_every_setting_at_its_default():
    def keys(values):
        return {key: keys(value) if isinstance(value, dict) else 0 for key, value in values.items()}

    assert load_settings(SHIPPED) == Settings()
    assert keys(yaml.safe_load(SHIPPED.read_text())) == keys(Settings().model_dump())


@pytest.mark.parametrize("topics", ["a,b", "a, b", '["a", "b"]'])
def test_the_environment_overrides_one_key_of_a_section(load, monkeypatch, topics):
    monkeypatch.setenv("HARTE_KAFKA__TOPICS", topics)
    kafka = load("kafka:\n  topics: [c]\n  group_id: desk").kafka
    assert (kafka.topics, kafka.group_id) == (["a", "b"], "desk")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
def test_a_file_saved_on_windows_is_read(load, encoding):
    assert load("# 风控\r\ndata_dir: 数据\r\n", encoding).data_dir == Path("数据")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("kafka:\n  topic: news", "kafka.topic: no such setting; did you mean topics?"),
        ("databse:\n  url: x", "databse: no such setting; did you mean database?"),
        ("kafka:\n  topicz:", "kafka.topicz: no such setting"),
        ("model:\n  mode: quick", "model.mode: Input should be 'fast' or 'full'"),
        ("batching:\n  max_tokens: 0", "batching.max_tokens: Input should be greater than 0"),
        ("kafka:\n  bootstrap_servers: http://a:1", "kafka.bootstrap_servers"),
        ("database:\n  url: mysql://me:hush@db/x", "database.url: .*postgresql://"),
        ("redis:\n  url: me:hush@cache", "redis.url"),
        ("alerts:\n  webhook_url: hooks/hush", "alerts.webhook_url"),
        ("database:\n  url: 'hush\nlog:", "config.yaml, line 3"),
        ("log:\n  level: info\nlog:\n  format: json", "line 3: log is given twice"),
        ("- a", "should hold"),
    ],
)
def test_a_fault_is_named_without_its_secret(load, text, cause):
    with pytest.raises(HarteError, match=cause) as error:
        load(text)
    assert "hush" not in str(error.value)


@pytest.mark.parametrize(
    "variable",
    [
        "HARTE_DATABASE_URL",
        "HARTE_DATABSE__URL",
        "HARTE_REDIS",
        "HARTE_WEBHOOK_URL",
        "HARTE_DATADIR",
    ],
)
def test_a_misspelt_variable_is_not_passed_over(load, monkeypatch, variable):
    monkeypatch.setenv(variable, "postgresql://db/x")
    with pytest.raises(HarteError, match=variable):
        load("")
