<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="1" skipped="0" tests="5" time="0.367" timestamp="2026-12-31T11:27:32.735717+00:00"><testcase classname="tests.test_shop" name="test_total" time="0.001" /><testcase classname="tests.test_shop" name="test_discount" time="0.000" /><testcase classname="tests.test_shop" name="test_tags" time="0.001"><failure message="AssertionError: assert ['coffee', 'tea'] == ['tea', 'coffee']&#10;  &#10;  At index 0 diff: 'coffee' != 'tea'&#10;  Use -v to get more diff">tests/test_shop.py:14: in test_tags
    assert shop.tags(products) == ["tea", "coffee"]
E   AssertionError: assert ['coffee', 'tea'] == ['tea', 'coffee']
E     
E     At index 0 diff: 'coffee' != 'tea'
E     Use -v to get more diff</failure></testcase><testcase classname="tests.test_shop" name="test_exchange_rate" time="0.015" /><testcase classname="tests.test_shop" name="test_till_opens" time="0.004" /></testsuite></testsuites>
