"""The web page. Nothing else in the project imports gradio."""

import os

# Gradio reads this on import and at launch, apart from the setting that each page has.
os.environ.setdefault("GRADIO_ANALYTICS_ENABLED", "False")
