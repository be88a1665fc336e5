from support.command import refusal, run


def test_the_limits_reach_the_libraries(live):
    report = (
        "import atexit, sys; atexit.register(lambda: print(sys.modules['polars'].thread_pool_size(), "
        "{pool['num_threads'] for pool in sys.modules['threadpoolctl'].threadpool_info()}))"
    )
    query = "select current_setting('threads') as threads, current_setting('memory_limit') as memory"
    result = run(
        live, "sql", query, "--format", "csv", "--threads", 1, "--memory-limit", "2GiB", prelude=report
    )
    assert result.stdout.splitlines() == ["threads,memory", "1,1.0 GiB", "1 {1}"]
    assert "such as 4GB" in refusal(live, "status", "--memory-limit", "lots")
    assert "needs about 1.9 GB" in refusal(live, "train", "--memory-limit", "1.5GB")
    assert "from 1 to 1024" in refusal(live, "status", "--threads", 0)
