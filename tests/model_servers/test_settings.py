import pytest
from django.core.exceptions import ImproperlyConfigured

from tests.search.answers.test_answers import ANSWER, ask


def test_extra_fields_are_added_and_override_or_remove_kaiwus_own(alice, mountain, llm, configure):
    extra = '{"top_k": 5, "max_tokens": 77, "reasoning_effort": null}'
    configure(KAIWU_LLM_BASE_URL=llm.url("/v1"), KAIWU_LLM_MODEL="mock", KAIWU_LLM_EXTRA_BODY=extra)
    llm.says[ANSWER] = "很高[1]。"
    ask(alice, include_answer="advanced")
    (body,) = llm.asked_to(ANSWER)
    assert (body["top_k"], body["max_tokens"], "reasoning_effort" in body) == (5, 77, False)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("KAIWU_LLM_EXTRA_BODY", "{enable_thinking: false}"),
        ("KAIWU_LLM_EXTRA_BODY", "[]"),
        ("KAIWU_LLM_EXTRA_BODY", '{"stream": true}'),
        ("KAIWU_LLM_EXTRA_BODY", '{"max_tokens": "many"}'),
        ("KAIWU_LLM_CONTEXT", "32k"),
        ("KAIWU_LLM_CONTEXT", "32"),
        ("KAIWU_LLM_API_KEY", "sk-１２３"),
        ("KAIWU_NO_PROXY", "http://corp.example.com"),
    ],
)
def test_a_wrong_value_is_refused_by_name(configure, name, value):
    with pytest.raises(ImproperlyConfigured, match=name):
        configure(**{name: value})
