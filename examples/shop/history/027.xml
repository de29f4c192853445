<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="1" skipped="0" tests="5" time="0.458" timestamp="2026-12-31T11:29:10.424149+00:00"><testcase classname="tests.test_shop" name="test_total" time="0.001" /><testcase classname="tests.test_shop" name="test_discount" time="0.000" /><testcase classname="tests.test_shop" name="test_tags" time="0.025" /><testcase classname="tests.test_shop" name="test_exchange_rate" time="0.052" /><testcase classname="tests.test_shop" name="test_till_opens" time="0.000"><failure message="OSError: [Errno 98] Address already in use">tests/test_shop.py:22: in test_till_opens
    with shop.open_till(port=23917) as till:
         ^^^^^^^^^^^^^^^^^^^^^^^^^^
shop.py:32: in open_till
    till.bind(("127.0.0.1", port))
E   OSError: [Errno 98] Address already in use</failure></testcase></testsuite></testsuites>
