"""The documents that the manual shows pass a save's checks."""

import pytest

from quayline.documents.yaml_files import read_documents
from tests.support.pages import blocks
from tests.support.pipeline import plan_of, surroundings


@pytest.mark.parametrize(
    "page", ["channels/mappings", "channels/sources", "channels/caches", "variables"]
)
def test_a_pages_documents_can_be_saved(page):
    texts = [text for kind, text in blocks(page) if kind == "yaml"]
    documents = [each for text in texts for each in read_documents(text.encode())]
    others = [each for each in documents if each["kind"] != "channel"]
    plans = [plan_of(each, objects=others) for each in documents if each not in others]
    assert len(plans) + len(surroundings(others).library.objects) == len(documents) > 0
