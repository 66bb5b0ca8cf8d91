def test_history(kernel):
    for code in "value a/b", "print x", "raise alarm", "value a/b", "value [c]\nvalue " + "é" * 999:
        kernel.run(code)
    kernel.run("value hidden", silent=True)
    kernel.run("value hidden", store_history=False)

    def history(access, **options):
        reply, _ = kernel.ask("history_request", {"hist_access_type": access, **options})
        return reply["history"]

    def counts(access, **options):
        return [count for _, count, _ in history(access, **options)]

    assert history("range", start=1, stop=3) == [[1, 1, "value a/b"], [1, 2, "print x"]]
    results = [result for _, _, (_, result) in history("tail", n=3, output=True)]
    assert results == [None, "a/b", "é" * 512 + "…"]
    assert counts("tail", n=99) == counts("range", session=0, stop=None) == [1, 2, 3, 4, 5]
    assert counts("tail", n=0) == counts("tail", n=-1) == counts("range", session=-1) == []
    assert counts("search", pattern="v*b") == counts("search", pattern="value a??") == [1, 4]
    assert counts("search", pattern="v*", unique=True) == [4, 5]
    assert counts("search", pattern="*[c]*é", n=1) == [5]
    assert counts("search", pattern="value") == []
