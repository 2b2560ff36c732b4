"""Driving the page in headless Chromium."""

import os
import shutil

from playwright.sync_api import expect

PATIENCE = 90_000
expect.set_options(timeout=PATIENCE)
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


def chromium_path():
    return os.environ.get("CHROMIUM") or next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def upload(page, name, data):
    page.locator("#upload input[type=file]").set_input_files({"name": name, "mimeType": "image/jpeg", "buffer": data})
    expect(page.locator("#verdict .verdict")).to_be_visible()


def download(page, label):
    with page.expect_download() as started:
        page.get_by_text(label).click()
    return started.value.path()
