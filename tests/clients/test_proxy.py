"""The pages behind nginx, with TLS and a path prefix, on loopback."""

import os
import re
import socket
import subprocess
import threading
import time
from contextlib import contextmanager

import pytest
from driving import (
    DOCUMENTS,
    HOST,
    LEAVE,
    SECRET,
    TOKEN,
    TWO_SENTENCES,
    ask,
    clipboard,
    enter,
    scripted_judge,
    serving,
    write_documents,
)
from playwright.sync_api import expect

CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log access.log;
    client_body_temp_path temp;
    proxy_temp_path temp;
    fastcgi_temp_path temp;
    scgi_temp_path temp;
    uwsgi_temp_path temp;
    server {
        listen 127.0.0.1:%(port)d ssl;
        server_name %(host)s;
        ssl_certificate certificate.pem;
        ssl_certificate_key key.pem;
        location /handbook/ {
            proxy_pass http://127.0.0.1:%(upstream)d/;
            proxy_set_header Host $host;
            proxy_read_timeout 300s;
            client_max_body_size 4m;
        }
    }
}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def nginx(folder, upstream):
    """Gives the address that staff would use."""
    port = free_port()
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem -subj"
    subprocess.run([*certify.split(), f"/CN={HOST}"], cwd=folder, check=True, timeout=60)
    settings = {"port": port, "host": HOST, "upstream": upstream}
    (folder / "nginx.conf").write_text(CONFIGURATION % settings)
    command = [os.environ.get("NGINX", "nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(command) as proxy:
        try:
            # It writes this file once it is listening.
            deadline = time.monotonic() + 30
            while not (folder / "nginx.pid").exists():
                assert proxy.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
            yield f"https://{HOST}:{port}/handbook/"
        finally:
            proxy.kill()


@pytest.mark.parametrize("page", ["phone"], indirect=True)
def test_everything_works_under_a_prefix_and_the_proxy_logs_no_words(page, tmp_path):
    options = [*write_documents(tmp_path, DOCUMENTS), "--no-judge", "--allow-host", HOST]
    options += ["--log-unanswered", str(tmp_path / "log.jsonl")]
    upstream = free_port()
    with nginx(tmp_path, upstream) as address:
        with serving(*options, port=upstream):
            enter(page, address.removesuffix("/"))
            turn = ask(page, LEAVE)
            turn.get_by_role("button", name="Copy link").click()
            expect(turn).to_contain_text("Link copied")
            assert clipboard(page).startswith(f"{address}#ask=")
            turn.get_by_role("link", name="leave.md").click()
            page.reload()
            expect(page.locator(".sheet mark")).to_contain_text("26 days")
            page.goto(f"{address}#documents=soup")
            expect(page.get_by_text("Soup is at noon.")).to_be_visible()
            page.get_by_role("link", name="Ask", exact=True).click()

        turn = ask(page, "Who painted Guernica?")
        expect(turn.get_by_role("alert")).to_contain_text("cannot be reached")
        expect(turn.locator("details")).to_contain_text("HTTP 502")
        with serving(*options, port=upstream):
            turn.get_by_role("button", name="Try again").click()
            expect(turn).to_contain_text("I don't know.")
            page.goto(f"{address}review#token={SECRET}")
            expect(page.get_by_role("heading", name="Who painted Guernica?")).to_be_visible()
            page.get_by_role("link", name="Staff page").click()
            expect(page.locator("article")).to_have_count(2)

    log = (tmp_path / "access.log").read_text()
    assert "POST /handbook/api/ask" in log
    assert not re.search(f"leave|soup|Guernica|keeper|{TOKEN}", log)


@pytest.mark.parametrize("page", ["desktop"], indirect=True)
def test_a_sentence_passes_the_proxy_before_the_answer_is_finished(page, tmp_path):
    options = [*write_documents(tmp_path, {"leave.md": TWO_SENTENCES}), "--allow-host", HOST]
    upstream, may_finish = free_port(), threading.Event()
    with (
        nginx(tmp_path, upstream) as address,
        scripted_judge(TWO_SENTENCES, may_finish) as judge,
        serving(*options, *judge, port=upstream),
    ):
        enter(page, address)
        page.get_by_placeholder("Ask a question").fill(LEAVE)
        page.keyboard.press("Enter")
        expect(page.locator(".waiting .answer")).to_have_text("Staff get 26 days of leave.")
        may_finish.set()
        expect(page.locator(".generated .answer")).to_have_text(TWO_SENTENCES)
