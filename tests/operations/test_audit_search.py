def test_pages_give_each_matching_entry_once_and_newest_first(engine):
    for number in range(6):
        engine.call("add_zone", name=f"ward-{number}")
        engine.call("add_user", name=f"nurse-{number}")
    wanted = [each for each in engine.audit() if each.get("tool") == "add_zone"][::-1]
    asked = {"words": "ADD_ZONE admin", "via": "cli", "limit": 5}
    pages = [engine.call("search_audit", **asked)]
    while cursor := pages[-1].get("nextCursor"):
        pages.append(engine.call("search_audit", cursor=cursor, **asked))
    assert [len(page["entries"]) for page in pages] == [5, 5, 2]
    assert [each for page in pages for each in page["entries"]] == wanted
    assert engine.call("search_audit", via="mcp") == {"entries": []}
    assert engine.call("search_audit", patient="12345") == {"entries": []}
