import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets; tests that ask for it skip without FORGERY_DATA."""
    if "FORGERY_DATA" not in os.environ:
        pytest.skip("FORGERY_DATA is not set")
    return Path(os.environ["FORGERY_DATA"])
