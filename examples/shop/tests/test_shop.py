import shop


def test_total():
    assert shop.total([120, 80]) == 200


def test_discount():
    assert shop.total([120, 80], discount_percent=10) == 180


def test_tags():
    products = [{"tag": "tea"}, {"tag": "coffee"}, {"tag": "tea"}]
    assert shop.tags(products) == ["tea", "coffee"]


def test_exchange_rate():
    assert shop.exchange_rate("EUR") > 0


def test_till_opens():
    with shop.open_till(port=23917) as till:
        assert till.fileno() > 0
