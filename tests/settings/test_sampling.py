import pytest

from coding_agent.core.errors import UsageError
from coding_agent.core.settings import chosen_sampling
from coding_agent.settings.loading import load_settings
from coding_agent.storage.places import config_file


def test_a_name_beats_a_glob_and_the_project_beats_the_user_option_by_option(tmp_path):
    config_file().parent.mkdir(parents=True, exist_ok=True)
    config_file().write_text('[sampling."Coder:latest"]\ntemperature = 0.2\ntop-k = 20\n[sampling."*"]\nmin_p = 0.2')
    own = '[sampling."cod*"]\ntemperature = 1\nmin_p = 0.1\n[sampling."Coder:latest"]\ntop_k = 5'
    (tmp_path / ".coding-agent.toml").write_text(own)
    settings = load_settings({}, tmp_path)
    assert chosen_sampling(settings, "coder") == {"temperature": 0.2, "top_k": 5, "min_p": 0.1}
    assert chosen_sampling(settings, "other:7b") == {"min_p": 0.2}


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("sampling = 1", "a table for each model"),
        ("[sampling]\ntemperature = 1", "a table for each model"),
        ("[sampling.qwen3.5]\ntemperature = 1", r'\[sampling\."qwen3'),
        ("[sampling.a]\nnum_ctx = 1", "'num_ctx' is none of these"),
        ("[sampling.a]\ntop_p = 95", "top_p is a number from 0 to 1"),
        ("[sampling.a]\ntemperature = nan", "temperature is a number"),
        ("[sampling.a]\ntemperature = true", "temperature is a number"),
        ("[sampling.a]\ntop_k = 0.5", "whole number"),
    ],
)
def test_a_wrong_table_is_explained(tmp_path, text, advice):
    (tmp_path / ".coding-agent.toml").write_text(text)
    with pytest.raises(UsageError, match=advice):
        load_settings({}, tmp_path)
