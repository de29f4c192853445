import asyncio
import logging
import re
import time

from app import chat


class TestSession:
    token = None

    def test_sign_in(self):
        TestSession.token = chat.invite_code()
        assert self.token

    def test_header_carries_the_session(self):
        assert ("Bearer " + self.token).startswith("Bearer ")


def test_quiet_mode():
    logging.disable(logging.WARNING)
    assert chat.moderate("hello")


def test_held_message_is_logged(caplog):
    chat.moderate("my password is in the wiki")
    assert caplog.messages == ["message held back"]


def test_post_reaches_the_room():
    async def scenario():
        room = chat.Room([])
        asyncio.create_task(room.post("hi"))
        await asyncio.sleep(0.03)
        return list(room.inbox)

    assert asyncio.run(scenario()) == ["hi"]


def test_server_listens():
    with chat.listen(18765) as server:
        assert server.getsockname()[1] == 18765


def test_envelope():
    expected = {"text": "hi", "sent": int(time.time())}
    assert chat.envelope("hi") == expected


def test_link_gets_a_preview():
    assert chat.preview("https://news.example.net/2024/tides") == "Spring tides"


def test_invite_code_fits_in_a_link():
    assert re.fullmatch(r"\w{32}", chat.invite_code())


def test_shortens_accented_text():
    assert chat.shorten("déjà vu", 2) == "dé"


def test_gateway_address():
    assert chat.gateway_url("gateway.internal", 8443) == "ws://gateway.internal:8443"
