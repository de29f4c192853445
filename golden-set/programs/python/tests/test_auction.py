import random
import threading
import time
from datetime import UTC, datetime

from app import auction


def test_estimate_spans_a_range():
    appraisal = auction.Appraisal()
    appraisal.start(400)
    time.sleep(0.03)
    assert appraisal.estimate() == (400, 800), "appraisal not finished after 30 ms"


def test_every_bid_raises_the_price():
    lot = auction.Lot()
    bidders = [threading.Thread(target=lot.bid, args=(10,)) for _ in range(3)]
    for bidder in bidders:
        bidder.start()
    for bidder in bidders:
        bidder.join()
    assert lot.board() == "130 EUR", "a bid was lost"


def test_feed_keeps_its_address():
    room = auction.Saleroom()
    room.next_session()
    with room.feed:
        assert room.feed.getsockname() == room.address


def test_watchers_hear_of_the_sale():
    outbox = []
    mailer = auction.announce(["dealer", "museum", "estate"], "estate", outbox)
    time.sleep(0.01)
    mailer.join(2)
    assert outbox[-1] == "museum", f"last mail has not gone out, {len(outbox)} sent"


def test_commission_on_a_sale():
    paddle, hammer = random.randrange(1, 500), random.randrange(1, 90) * 100
    assert auction.settle(paddle, hammer) == {"paddle": paddle, "commission": hammer * 12 // 100}


def test_certificate_names_the_day():
    sold = datetime(2026, 3, 31, 23, 45, tzinfo=UTC)
    text = auction.certificate(7, sold)
    assert "31 March" in text, f"wrong day on the certificate (machine zone {time.strftime('%z')})"
